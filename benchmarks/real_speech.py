"""Compare a speaker's formants with recordings of people whom it was not trained on.

python -m benchmarks.real_speech DATA/speech-french [--speaker NAME_OR_FILE]

docs/model-card.md describes the method.
"""

import argparse
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.spatial import ConvexHull

import vtshape
from vtshape.adaptation.audio_corpus import read_audio_corpus
from vtshape.adaptation.formant_scoring import compute_formant_errors, predict_formants, predict_vowel_means
from vtshape.adaptation.formant_tracking import FormantTracks, track_formants

LOCUS_CONSONANTS = ("b p", "d", "t", "l", "R", "s z")
MIN_VOWEL_TOKEN_COUNT = 5  # for a vowel to count in the vowel space
MAX_ONSET_DELAY_SECONDS = 0.02


class Talker(NamedTuple):
    timelines: list
    tracks: FormantTracks


class VowelTokens(NamedTuple):
    """One entry per spoken vowel. The indices refer to the frames of a `FormantTracks`."""

    vowels: np.ndarray
    previous_phones: np.ndarray
    onset_indices: np.ndarray
    middle_indices: np.ndarray
    has_onset: np.ndarray


def read_talkers(directory):
    """Track the formants of each person of a set."""
    paths_by_talker = defaultdict(list)
    for path in sorted(directory.glob("*.flac")):
        names = {"sppas-samples": path.stem.split("-")[0], "fleurs-clips": path.stem}
        paths_by_talker[names.get(directory.name)].append(path)
    corpora = [read_audio_corpus(paths) for paths in paths_by_talker.values()]
    return [
        Talker([recording.timeline for recording in corpus], track_formants(corpus)) for corpus in corpora
    ]


def remove_scale(predicted, measured):
    """Multiply each predicted formant by the one factor that makes its mean log ratio 0."""
    return predicted * np.exp(np.log(measured / predicted).mean(axis=0))


def cross_validate_vowel_means(tracks, fold_count=5):
    """Predict each frame by the means of the other folds. The frames of a spoken vowel share a fold."""
    folds = (tracks.recording_indices + tracks.token_indices) % fold_count
    predicted = np.empty_like(tracks.frequencies)
    for fold in np.unique(folds):
        is_tested = folds == fold
        predicted[is_tested] = predict_vowel_means(
            tracks.select_frames(~is_tested), tracks.select_frames(is_tested)
        )
    return predicted


def list_vowel_tokens(talker):
    tracks = talker.tracks
    keys = np.stack([tracks.recording_indices, tracks.token_indices], axis=1)
    onset_indices = np.unique(keys, axis=0, return_index=True)[1]
    rows = []
    for onset_index, end_index in zip(onset_indices, [*onset_indices[1:], len(keys)], strict=True):
        timeline, token_index = talker.timelines[keys[onset_index, 0]], keys[onset_index, 1]
        middle_index = onset_index + tracks.boundary_distances[onset_index:end_index].argmax()
        has_onset = tracks.times[onset_index] - timeline.edges[token_index] <= MAX_ONSET_DELAY_SECONDS
        previous_phone = timeline.tokens[token_index - 1] if token_index else ""
        rows.append((tracks.tokens[onset_index], previous_phone, onset_index, middle_index, has_onset))
    return VowelTokens(*map(np.array, zip(*rows, strict=True)))


def compute_locus_slopes(tokens, frequencies):
    """Regress F2 at the onset of a vowel on F2 at its middle, after each group of `LOCUS_CONSONANTS`."""
    f2 = frequencies[:, 1]
    masks = (np.isin(tokens.previous_phones, group.split()) & tokens.has_onset for group in LOCUS_CONSONANTS)
    return np.array(
        [np.polyfit(f2[tokens.middle_indices[m]], f2[tokens.onset_indices[m]], 1)[0] for m in masks]
    )


def compute_vowel_space_area(tokens, frequencies):
    """Return the area of the convex hull of the vowels' mean log F1 and F2 at their middles."""
    log_frequencies = np.log(frequencies[tokens.middle_indices, :2])
    vowels, counts = np.unique(tokens.vowels, return_counts=True)
    means = [
        log_frequencies[tokens.vowels == v].mean(axis=0) for v in vowels[counts >= MIN_VOWEL_TOKEN_COUNT]
    ]
    return ConvexHull(means).volume


def print_row(label, values, digit_count=1):
    print(f"| {label} |", " / ".join(f"{value:.{digit_count}f}" for value in values), "|")


def print_set(directory, speaker):
    talkers = read_talkers(directory)
    measured = [talker.tracks.frequencies for talker in talkers]
    predicted = [
        remove_scale(predict_formants(speaker, talker.timelines, talker.tracks), talker.tracks.frequencies)
        for talker in talkers
    ]
    vowel_means = [cross_validate_vowel_means(talker.tracks) for talker in talkers]
    print(f"\n| {directory.name}: {len(talkers)} talkers, {sum(map(len, measured))} frames | |\n|---|---|")
    for label, frequencies in (("the speaker", predicted), ("own vowel means", vowel_means)):
        errors = compute_formant_errors(np.concatenate(frequencies), np.concatenate(measured))
        print_row(f"F1 / F2 / F3 error of {label}, %", errors)
    if len(talkers) == 1:
        tokens, conditions = list_vowel_tokens(talkers[0]), {"real": measured[0], "predicted": predicted[0]}
        for label, frequencies in conditions.items():
            slopes = compute_locus_slopes(tokens, frequencies)
            print_row(f"Locus slopes of {', '.join(LOCUS_CONSONANTS)}: {label}", slopes, 2)
        real_area, predicted_area = (compute_vowel_space_area(tokens, f) for f in conditions.values())
        print_row("Vowel space, predicted over real", [predicted_area / real_area], 2)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("speech_directory", type=Path)
    parser.add_argument("--speaker", default="french")
    parser.add_argument("--sets", nargs="+", default=["elisa-sentences", "sppas-samples", "fleurs-clips"])
    arguments = parser.parse_args()
    speaker = vtshape.Speaker.load(arguments.speaker)
    for name in arguments.sets:
        print_set(arguments.speech_directory / name, speaker)


if __name__ == "__main__":
    main()
