"""Measure `predict(audio=)` on real recordings, and on sound that is synthesised from known contours.

python -m benchmarks.utterance_fit DIRECTORY [--count N]

Needs plugins/vtshape-vtl.
"""

import argparse
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import numpy as np

import vtshape
from benchmarks.phone_checks import CLOSURE_CHECKS, run_phone_checks
from benchmarks.real_speech import print_row
from benchmarks.sentences import SENTENCES
from vtshape.adaptation.audio_corpus import read_audio_corpus
from vtshape.adaptation.formant_scoring import compute_formant_errors
from vtshape.adaptation.formant_tracking import track_formants
from vtshape.phonetics.phone_set import ORAL_VOWELS

# Articulator parameter -> standard deviation of its displacement in a vowel of the synthetic check, in cm
DISPLACEMENTS_CM = {
    "jaw_opening": 0.15,
    "tongue_body_backness": 0.3,
    "tongue_body_height": 0.2,
    "lip_height": 0.1,
}
NEIGHBOURING_VOWELS = {
    "i": "e",
    "e": "E",
    "E": "e",
    "a": "A",
    "O": "o",
    "o": "O",
    "u": "o",
    "y": "2",
    "@": "9",
    "2": "9",
}
SYNTHETIC_F0_HZ = 150
COMPARED_PARTS = ("tongue", "lower_lip", "upper_lip", "lower_incisor")


def print_real_fit(audio_paths, speaker):
    recordings = read_audio_corpus(audio_paths)
    # The tracker's settings differ from those of the fit, which sees one recording at a time.
    tracks = track_formants(recordings)
    frequencies, check_results, fit_seconds, audio_seconds = defaultdict(list), defaultdict(list), 0.0, 0.0
    for index, path in enumerate(audio_paths):
        times = tracks.times[tracks.recording_indices == index]
        unfitted = vtshape.predict(path.with_suffix(".TextGrid"), speaker=speaker)
        start_time = time.process_time()
        fitted = vtshape.predict(path.with_suffix(".TextGrid"), speaker=speaker, audio=path)
        fit_seconds += time.process_time() - start_time
        audio_seconds += fitted.end - fitted.start
        frequencies["Unfitted"].append(unfitted.at(times).formants()[:, :3])
        frequencies["Fitted"].append(fitted.at(times).formants()[:, :3])
        run_phone_checks(fitted, check_results)
    print(f"| {len(audio_paths)} recordings | F1 / F2 / F3 error, % |\n|---|---|")
    for label, predicted in frequencies.items():
        print_row(label, compute_formant_errors(np.concatenate(predicted), tracks.frequencies))
    closures = [passed for check in CLOSURE_CHECKS for passed, _ in check_results[check]]
    open_vowels = [passed for passed, _ in check_results["vowels stay open"]]
    print(f"Closures: {np.mean(closures):.1%} of {len(closures)}; open vowels: {np.mean(open_vowels):.1%}")
    print(f"CPU time: {fit_seconds / audio_seconds:.2f} of the duration of the audio")


def displace_vowels(speech, rng):
    """Give each oral vowel a random articulation error that is 0 at its boundaries."""
    timeline = speech.timeline
    indices = timeline.get_token_indices(speech.times)
    fractions = (speech.times - timeline.edges[indices]) / np.diff(timeline.edges)[indices]
    gains = np.sin(np.pi * fractions.clip(0, 1)) * np.isin(speech.phones, ORAL_VOWELS)
    parameters = speech.get_articulator_parameters()
    targets = {
        name: parameters[name] + gains * rng.normal(0, cm, len(timeline.tokens))[indices]
        for name, cm in DISPLACEMENTS_CM.items()
    }
    return speech.edit_articulators(**targets | {"lip_height": targets["lip_height"].clip(min=0)})


def shift_vowel_qualities(speech, speaker):
    """Articulate each oral vowel as a neighbouring one, as a talker with another accent might."""
    timeline = speech.timeline
    tokens = [NEIGHBOURING_VOWELS.get(token, token) for token in timeline.tokens]
    return vtshape.predict(phones=list(zip(tokens, np.diff(timeline.edges), strict=True)), speaker=speaker)


def measure_contour_distances(speech, reference):
    """Return the mean distance in cm between corresponding points, in each frame of an oral vowel."""
    offsets = [speech.contours[part] - reference.contours[part] for part in COMPARED_PARTS]
    return np.linalg.norm(offsets, axis=-1).mean(axis=2)[:, np.isin(speech.phones, ORAL_VOWELS)]


def print_synthetic_fit(label, change_articulation, sentences, speaker):
    distances = defaultdict(list)
    with tempfile.TemporaryDirectory() as directory:
        textgrid_path, audio_path = Path(directory, "a.TextGrid"), Path(directory, "a.wav")
        for sentence in sentences:
            vtshape.predict(text=sentence, speaker=speaker).export(textgrid_path)
            unfitted = vtshape.predict(textgrid_path, speaker=speaker)
            known = change_articulation(unfitted)
            known.export(audio_path, pitch=SYNTHETIC_F0_HZ)
            fitted = vtshape.predict(textgrid_path, speaker=speaker, audio=audio_path)
            distances["unfitted"].append(measure_contour_distances(unfitted, known))
            distances["fitted"].append(measure_contour_distances(fitted, known))
    print(f"\n| {label}: RMS contour error, mm | {' / '.join(COMPARED_PARTS)} |\n|---|---|")
    for condition, values in distances.items():
        print_row(condition, 10 * np.sqrt(np.square(np.hstack(values)).mean(axis=1)), 2)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("directory", type=Path)
    parser.add_argument("--count", type=int, default=12, help="the number of recordings and of sentences")
    parser.add_argument("--speaker", default="french")
    arguments = parser.parse_args()
    speaker = vtshape.Speaker.load(arguments.speaker)
    print_real_fit(sorted(arguments.directory.glob("*.flac"))[: arguments.count], speaker)
    sentences, rng = SENTENCES[: arguments.count], np.random.default_rng(0)
    print_synthetic_fit(
        "Other vowel qualities", lambda s: shift_vowel_qualities(s, speaker), sentences, speaker
    )
    print_synthetic_fit("Random displacements", lambda s: displace_vowels(s, rng), sentences, speaker)


if __name__ == "__main__":
    main()
