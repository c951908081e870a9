"""The F0 contour of a timeline: French intonation by rule, or the user's contour."""

from collections.abc import Iterator
from numbers import Real

import numpy as np
from numpy.typing import NDArray

from vtshape.phonetics.phone_set import SILENCE, VOWELS
from vtshape.phonetics.timeline import Timeline
from vtshape.prosody.pitch_points import F0_RANGE_HZ, PitchContour, read_pitch_points
from vtshape.validation import validate_number_in_range

Pitch = float | PitchContour | None
AccentGroup = list[int]  # token indices of its vowels

DEFAULT_MEAN_F0_HZ = 190.0
MEAN_F0_RANGE_HZ = (60.0, 400.0)

# Tonal targets relative to the mean F0. An accent group is low and rises on its last full vowel. A long
# group also rises near its start: the LHiLH* pattern of Jun and Fougeron.
_LOW_TONE_SEMITONES = -1.0
_INITIAL_RISE_SEMITONES = 1.5
_PRE_FALL_SEMITONES = 0.5
# (onset, offset) of the accented vowel, inside a phrase and by the punctuation that ends a phrase.
_MEDIAL_ACCENT_SEMITONES = (1.0, 3.0)
_FINAL_ACCENT_SEMITONES = {
    "": (1.0, 4.0),
    ",": (1.0, 5.0),
    ".": (-1.5, -4.5),
    "!": (3.0, -4.0),
    "?": (2.0, 9.0),
}
_DECLINATION_SEMITONES = (1.2, -1.2)  # at the start and at the end of a phrase

_MIN_PHRASE_PAUSE_SECONDS = 0.12
_DEFAULT_GROUP_SYLLABLE_COUNT = 3  # for a timeline without words


def compute_f0_contour(
    timeline: Timeline, times: NDArray[np.float64], pitch: Pitch = None
) -> NDArray[np.float64]:
    """Compute F0 at `times`. The contour is continuous through voiceless phones and pauses.

    Args:
        timeline: French SAMPA tokens, with optional words.
        times: Time points in seconds, shape (T,).
        pitch: The mean F0 in Hz of the rule-based contour, the path of a Praat PitchTier, or
            (seconds, Hz) pairs. Defaults to `DEFAULT_MEAN_F0_HZ`.

    Returns:
        F0 in Hz, within `F0_RANGE_HZ`, shape (T,).

    Raises:
        VtshapeError: A mean F0 is outside `MEAN_F0_RANGE_HZ`, or a contour is invalid or lies outside
            the speech.
    """
    if pitch is None:
        pitch = DEFAULT_MEAN_F0_HZ
    if not isinstance(pitch, Real | float):
        return np.interp(times, *read_pitch_points(pitch, _find_speech_range(timeline)).T)
    mean_f0 = validate_number_in_range("pitch", pitch, *MEAN_F0_RANGE_HZ, "Hz")
    targets = [
        target for phrase in _split_phrases(timeline) for target in _compute_tonal_targets(timeline, *phrase)
    ]
    if not targets:
        return np.full(len(times), mean_f0)
    target_times, target_semitones = np.array(targets).T
    # Raised-cosine interpolation keeps the derivative of F0 continuous at the targets.
    target_indices = np.arange(len(targets))
    linear_position = np.interp(times, target_times, target_indices)
    eased_position = np.floor(linear_position) + (1 - np.cos(np.pi * (linear_position % 1))) / 2
    semitones = np.interp(eased_position, target_indices, target_semitones)
    return np.clip(mean_f0 * 2 ** (semitones / 12), *F0_RANGE_HZ)


def _find_speech_range(timeline: Timeline) -> tuple[float, float] | None:
    phone_indices = np.flatnonzero(np.array(timeline.tokens) != SILENCE)
    if not len(phone_indices):
        return None
    return float(timeline.edges[phone_indices[0]]), float(timeline.edges[phone_indices[-1] + 1])


def _split_phrases(timeline: Timeline) -> Iterator[tuple[list[AccentGroup], str]]:
    """Yield the accent groups of each phrase, and the punctuation mark that ends it."""
    tokens, edges, words = np.array(timeline.tokens), timeline.edges, timeline.words
    vowel_indices = np.flatnonzero([token in VOWELS for token in timeline.tokens])
    is_phrase_pause = (tokens == SILENCE) & (np.diff(edges) >= _MIN_PHRASE_PAUSE_SECONDS)
    pause_counts = np.cumsum(is_phrase_pause)[vowel_indices]
    vowel_midpoints = (edges[vowel_indices] + edges[vowel_indices + 1]) / 2
    word_indices = np.searchsorted([word.end for word in words], vowel_midpoints).clip(0, len(words) - 1)
    groups: list[AccentGroup] = [[]]
    for syllable_index, vowel_index in enumerate(vowel_indices):
        groups[-1].append(int(vowel_index))
        is_last = syllable_index == len(vowel_indices) - 1
        ends_word = bool(words) and (
            is_last or word_indices[syllable_index + 1] != word_indices[syllable_index]
        )
        ended_word = words[word_indices[syllable_index]] if ends_word else None
        punctuation = ended_word.mark if ended_word else ""
        if ended_word:
            ends_group = ended_word.accented and len(groups[-1]) > 1
        else:
            ends_group = not words and len(groups[-1]) == _DEFAULT_GROUP_SYLLABLE_COUNT
        if is_last or punctuation or pause_counts[syllable_index + 1] != pause_counts[syllable_index]:
            yield groups, punctuation or ("." if is_last else "")
            groups = [[]]
        elif ends_group:
            groups.append([])


def _compute_tonal_targets(
    timeline: Timeline, groups: list[AccentGroup], punctuation: str
) -> Iterator[tuple[float, float]]:
    """Yield the (seconds, semitones) targets of one phrase."""
    edges = timeline.edges
    phrase_range = (edges[groups[0][0]], edges[groups[-1][-1] + 1])
    for group in groups:
        is_final = group is groups[-1]
        # A group-final schwa is never accented.
        has_final_schwa = len(group) > 1 and timeline.tokens[group[-1]] == "@"
        *unaccented_indices, accented_index = group[:-1] if has_final_schwa else group
        # Each tone is (token index, fraction of the vowel's duration, semitones).
        tones = [(vowel_index, 0.5, _LOW_TONE_SEMITONES) for vowel_index in unaccented_indices]
        if len(tones) > 2:
            tones[1] = (unaccented_indices[1], 0.6, _INITIAL_RISE_SEMITONES)
        onset, offset = _FINAL_ACCENT_SEMITONES[punctuation] if is_final else _MEDIAL_ACCENT_SEMITONES
        if offset < 0 and tones:
            tones[-1] = (unaccented_indices[-1], 0.5, _PRE_FALL_SEMITONES)
        tones += [(accented_index, 0.05, onset), (accented_index, 0.9, offset)]
        for vowel_index, fraction, semitones in tones:
            time = edges[vowel_index] + fraction * (edges[vowel_index + 1] - edges[vowel_index])
            yield time, semitones + float(np.interp(time, phrase_range, _DECLINATION_SEMITONES))
