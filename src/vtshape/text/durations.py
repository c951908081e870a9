"""Phone durations, predicted by a small network from the phone context and the position in the phrase.

`recipes/durations.py` fits the network to automatically aligned speech. Every feature is categorical and
selects one row of an embedding table. `predict_durations` then removes two biases of the aligner.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from vtshape.phonetics.phone_set import (
    FRENCH_TOKENS,
    GLIDES,
    LIQUIDS,
    NASAL_VOWELS,
    SILENCE,
    STOPS,
    VOICELESS,
    VOWELS,
)
from vtshape.text.transcription import TranscribedWord
from vtshape.text.word_lists import DATA_DIRECTORY

# The duration corpus has no A, 2, J or N. It transcribes them with these tokens.
CORPUS_TOKEN_SUBSTITUTES = {"A": "a", "2": "@", "J": "n", "N": "n"}

# The aligner assigned its 15 ms minimum to many phones, which is too short for an articulator to reach a
# target. These lower bounds are design values, not measurements: each covers two or three 20 ms frames.
MIN_DURATION_SECONDS = (
    dict.fromkeys(FRENCH_TOKENS, 0.05)
    | dict.fromkeys(GLIDES + LIQUIDS, 0.045)
    | dict.fromkeys(VOICELESS, 0.06)
    | dict.fromkeys((*NASAL_VOWELS, "J", "N"), 0.075)
)
MAX_DURATION_SECONDS = dict.fromkeys(FRENCH_TOKENS, 0.3) | dict.fromkeys(STOPS, 0.15)
SUSTAINED_VOWEL_SECONDS = 0.5

# The aligner assigns most of a vowel to the preceding glide: in phrase-final /wa/ its medians are 165 ms
# for /w/ and 55 ms for /a/. The sum is kept and the boundary is moved, with these design values.
_MAX_GLIDE_FRACTION = 0.3
_MAX_GLIDE_SECONDS = 0.085
# An aligned phrase-final stop includes the release and part of the pause. Its closure is taken as
# the geometric mean of the predicted duration and this value, which maps 130-300 ms to 80-120 ms.
_FINAL_STOP_REFERENCE_SECONDS = 0.05

_TOKEN_INDICES = {
    token: FRENCH_TOKENS.index(CORPUS_TOKEN_SUBSTITUTES.get(token, token)) for token in FRENCH_TOKENS
}
_IS_VOWEL = np.isin(FRENCH_TOKENS, VOWELS)
_PUNCTUATION_MARKS = ("", ",", ".", "?", "!")
_CONTEXT_RADIUS = 3  # phones on each side
_BLOCK_PHONE_COUNT = 4096  # bounds the memory of the embedding lookup


def predict_durations(words: Sequence[TranscribedWord]) -> NDArray[np.float64]:
    """Predict the duration of each token of `words` at the default rate.

    An utterance that consists only of isolated vowels is sustained: each lasts `SUSTAINED_VOWEL_SECONDS`.

    Args:
        words: Transcribed words with N tokens in total, N >= 1. A non-empty `mark` ends a phrase.

    Returns:
        Durations in seconds, shape (N,).
    """
    tokens = np.array([token for word in words for token in word.tokens])
    is_vowel = np.isin(tokens, VOWELS)
    if is_vowel.all() and all(len(word.tokens) <= 1 for word in words):
        return np.full(len(tokens), SUSTAINED_VOWEL_SECONDS)
    durations = predict_aligned_durations(words)

    word_end_indices = np.cumsum([len(word.tokens) for word in words]) - 1
    is_phrase_final = np.zeros(len(tokens), bool)
    is_phrase_final[word_end_indices[[bool(word.mark) for word in words]]] = True
    is_phrase_final[-1] = True
    is_final_stop = np.isin(tokens, STOPS) & is_phrase_final
    durations[is_final_stop] = np.sqrt(durations[is_final_stop] * _FINAL_STOP_REFERENCE_SECONDS)

    glide_indices = np.flatnonzero((np.isin(tokens, GLIDES) & ~is_phrase_final)[:-1] & is_vowel[1:])
    pair_durations = durations[glide_indices] + durations[glide_indices + 1]
    max_glide_durations = np.minimum(_MAX_GLIDE_FRACTION * pair_durations, _MAX_GLIDE_SECONDS)
    durations[glide_indices] = np.minimum(durations[glide_indices], max_glide_durations)
    durations[glide_indices + 1] = pair_durations - durations[glide_indices]

    bounds = np.array([(MIN_DURATION_SECONDS[token], MAX_DURATION_SECONDS[token]) for token in tokens])
    # Rounding to 0.1 ms makes the result independent of the platform's floating-point summation order.
    return np.clip(durations, *bounds.T).round(4)


def predict_aligned_durations(words: Sequence[TranscribedWord]) -> NDArray[np.float64]:
    """Run the network alone, which predicts the durations that the corpus aligner would assign.

    Args:
        words: Transcribed words with N tokens in total, N >= 1.

    Returns:
        Unbounded durations in seconds, shape (N,).
    """
    weights = _load_weights()
    feature_indices, _ = compute_feature_indices(words)
    blocks = []
    for start in range(0, len(feature_indices), _BLOCK_PHONE_COUNT):
        embedding_sum = weights["table"][feature_indices[start : start + _BLOCK_PHONE_COUNT]].sum(1)
        hidden = np.maximum(embedding_sum + weights["table_bias"], 0)
        hidden = np.maximum(hidden @ weights["middle"] + weights["middle_bias"], 0)
        blocks.append(np.exp(hidden @ weights["last"] + weights["last_bias"]))
    return np.concatenate(blocks).astype(np.float64)


def compute_feature_indices(words: Sequence[TranscribedWord]) -> tuple[NDArray[np.intp], int]:
    """Encode the context of each token as rows of the embedding table.

    Args:
        words: Transcribed words with N tokens in total, N >= 1.

    Returns:
        Row indices, shape (N, feature count), and the row count of the table.
    """
    words = [word for word in words if word.tokens]
    token_ids = np.array([_TOKEN_INDICES[token] for word in words for token in word.tokens])
    word_indices = np.repeat(np.arange(len(words)), [len(word.tokens) for word in words])
    mark_ids = np.array([_PUNCTUATION_MARKS.index(word.mark) for word in words])
    is_accented = np.array([word.accented for word in words], int)
    phrase_indices: NDArray[np.intp] = (np.cumsum(mark_ids > 0) - (mark_ids > 0))[word_indices]
    closing_mark_ids = np.append(mark_ids[mark_ids > 0], _PUNCTUATION_MARKS.index("."))[phrase_indices]
    is_vowel, is_phone = _IS_VOWEL[token_ids].astype(int), np.ones_like(token_ids)
    is_full_vowel = is_vowel * (token_ids != _TOKEN_INDICES["@"])

    def shift_within_phrase(values: NDArray[np.intp], offset: int, fill_value: int) -> NDArray[np.intp]:
        """Return `values[i + offset]`, or `fill_value` where that index is outside the phrase of i."""
        shifted_indices = np.arange(len(token_ids)) + offset
        clipped_indices = np.clip(shifted_indices, 0, len(token_ids) - 1)
        is_valid = (phrase_indices[clipped_indices] == phrase_indices) & (clipped_indices == shifted_indices)
        return np.where(is_valid, values[clipped_indices], fill_value)

    phones_before, phones_after = _count_within_groups(is_phone, word_indices)
    vowels_before, vowels_after = _count_within_groups(is_vowel, word_indices)
    position_ids = (
        np.minimum(phones_before, 1) + 2 * np.minimum(phones_after, 1) + 4 * is_accented[word_indices]
    )
    next_word_indices = np.minimum(word_indices + 1, len(words) - 1)
    previous_word_indices = np.maximum(word_indices - 1, 0)
    # Each feature is (values, category count). Larger values are clipped to the last category.
    features = [
        (shift_within_phrase(token_ids, offset, _TOKEN_INDICES[SILENCE]), len(FRENCH_TOKENS))
        for offset in range(-_CONTEXT_RADIUS, _CONTEXT_RADIUS + 1)
    ]
    features += [(shift_within_phrase(position_ids, offset, 8), 9) for offset in range(-2, 3)]
    features += [(counts, 6) for counts in (phones_before, phones_after, vowels_before, vowels_after)]
    features += [(counts, 4) for counts in _count_within_groups(is_full_vowel, word_indices)]
    features += [(counts, 6) for counts in _count_within_groups(is_phone, phrase_indices)]
    features += [(counts, 12) for counts in _count_within_groups(is_vowel, phrase_indices)]
    features += [(closing_mark_ids, len(_PUNCTUATION_MARKS))]
    features += [(is_accented[next_word_indices], 2), (is_accented[previous_word_indices], 2)]
    features += [(np.bincount(word_indices, is_vowel).astype(int)[next_word_indices], 5)]

    category_counts = np.array([count for _, count in features])
    categories = np.minimum(np.stack([values for values, _ in features], axis=1), category_counts - 1)
    return categories + np.cumsum(category_counts) - category_counts, int(category_counts.sum())


def _count_within_groups(
    indicator: NDArray[np.intp], group_indices: NDArray[np.intp]
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Sum `indicator` before and after each token within its group. `group_indices` must be sorted."""
    cumulative_counts = np.concatenate([[0], np.cumsum(indicator)])
    group_starts = np.searchsorted(group_indices, group_indices)
    group_stops = np.searchsorted(group_indices, group_indices, side="right")
    return (
        cumulative_counts[:-1] - cumulative_counts[group_starts],
        cumulative_counts[group_stops] - cumulative_counts[1:],
    )


@cache
def _load_weights() -> dict[str, NDArray[np.float32]]:
    with np.load(DATA_DIRECTORY / "durations.npz") as arrays:
        return {name: arrays[name].astype(np.float32) for name in arrays.files}
