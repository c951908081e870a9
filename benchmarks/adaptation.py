"""Cross-validate `adapt_speaker` on one person's recordings.

python -m benchmarks.adaptation DIRECTORY [--prefix TEXT] [--folds N] [--start NAME_OR_FILE]

Each fold adapts to at most 3 minutes of the other files. Errors are absolute: no scale factor is removed.
"""

import argparse
import time
from collections import defaultdict
from pathlib import Path

import numpy as np

import vtshape
from benchmarks.phone_checks import CLOSURE_CHECKS, run_phone_checks
from benchmarks.real_speech import print_row
from benchmarks.sentences import SENTENCES
from vtshape.adaptation.audio_corpus import read_audio_corpus
from vtshape.adaptation.audio_recording import ANALYSIS_SAMPLE_RATE
from vtshape.adaptation.formant_scoring import compute_formant_errors, predict_formants, predict_vowel_means
from vtshape.adaptation.formant_tracking import track_formants

MAX_AUDIO_SECONDS = 180


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("directory", type=Path)
    parser.add_argument("--prefix", default="", help="use only the files whose name starts with this")
    parser.add_argument("--folds", type=int, default=4)
    parser.add_argument("--tested-folds", type=int, help="stop after this many folds")
    parser.add_argument("--start", default="french")
    parser.add_argument("--plot", type=Path, help="write the vowel plot of the last fold to this file")
    arguments = parser.parse_args()
    recordings = read_audio_corpus(sorted(arguments.directory.glob(f"{arguments.prefix}*.flac")))
    timelines, tracks = [recording.timeline for recording in recordings], track_formants(recordings)
    durations = np.array([len(recording.samples) / ANALYSIS_SAMPLE_RATE for recording in recordings])
    shuffled_indices = np.random.default_rng(0).permutation(len(recordings))
    start_speaker = vtshape.Speaker.load(arguments.start)

    frequencies, check_results = defaultdict(list), defaultdict(list)
    for tested_indices in np.array_split(shuffled_indices, arguments.folds)[: arguments.tested_folds]:
        fitted_indices = shuffled_indices[~np.isin(shuffled_indices, tested_indices)]
        fitted_indices = fitted_indices[durations[fitted_indices].cumsum() <= MAX_AUDIO_SECONDS]
        start_time = time.process_time()
        speaker = vtshape.adapt_speaker(
            [recordings[index].path for index in fitted_indices],
            start=start_speaker,
            plot=arguments.plot,
            progress=False,
        )
        cpu_seconds = time.process_time() - start_time
        print(f"{durations[fitted_indices].sum():.0f} s of audio, {cpu_seconds:.0f} CPU s, {speaker.scaling}")
        fitted, tested = (
            tracks.select_frames(np.isin(tracks.recording_indices, indices))
            for indices in (fitted_indices, tested_indices)
        )
        frequencies["measured"].append(tested.frequencies)
        frequencies["Before adaptation"].append(predict_formants(start_speaker, timelines, tested))
        frequencies["Own vowel means"].append(predict_vowel_means(fitted, tested))
        frequencies["After adaptation"].append(predict_formants(speaker, timelines, tested))
        run_phone_checks(vtshape.predict(text=" ".join(SENTENCES), speaker=speaker), check_results)

    measured = np.concatenate(frequencies.pop("measured"))
    print(f"\n| {len(measured)} held-out frames | F1 / F2 / F3 error, % |\n|---|---|")
    for label, predicted in frequencies.items():
        print_row(label, compute_formant_errors(np.concatenate(predicted), measured))
    closures = [passed for check in CLOSURE_CHECKS for passed, _ in check_results[check]]
    print(f"\nClosures in other sentences: {np.mean(closures):.1%} of {len(closures)}")


if __name__ == "__main__":
    main()
