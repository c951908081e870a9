"""Comparison of two tiers, to distinguish a segmentation from an annotation or from another speaker."""

import re
from bisect import bisect
from functools import lru_cache
from itertools import accumulate

import numpy as np

from vtshape.inputs.textgrid_types import Tier
from vtshape.phonetics.alphabets import NOISE_LABELS, PAUSE_LABELS, VARIANTS, parse_transcription
from vtshape.phonetics.phone_set import VOWELS

# Coverage is the fraction of the phones of the text that have a label. A full segmentation has about 0.95,
# reduced speech such as "je ne sais pas" [Se pa] has 0.5, and so has an annotation of all vowels.
_MIN_COVERAGE = 0.75
_MIN_REDUCED_SPEECH_COVERAGE = 0.45
_MAX_UNSEGMENTED_FRACTION = 0.2

_VOWEL_LETTERS = "aeiouyàâäéèêëîïôöùûüœæ"
_UNPRONOUNCED_PATTERN = re.compile(
    r"\[[^\[\]]*\]|<[^<>]*>|\([^()]*\)|\{[^{}]*\}|\b\w+\d\w*|(?<=\w\w)(?:es?|ent|[rtdp]?[sx]|[rtdzp])\b"
)
_GRAPHEME_PATTERN = re.compile(
    rf"[{_VOWEL_LETTERS}]+(?:[nm](?![{_VOWEL_LETTERS}nm]))?|[cps]h|gn|(?!h)([a-zç])\1?"
)


def is_complete_segmentation(phone_tier: Tier, text_tier: Tier, *, has_phone_name: bool) -> bool:
    """Test whether a tier has a label for about every phone of a text tier.

    Args:
        phone_tier: An interval tier with phone labels.
        text_tier: An interval tier of words or sentences.
        has_phone_name: Whether `phone_tier` is named as a phone tier. If so, strongly reduced speech is
            accepted, and text under a noise label is ignored.

    Returns:
        False if `phone_tier` labels only some phones or only some words. True otherwise, and also if the
        times of either tier cannot be parsed.
    """
    if phone_tier.parse_error or text_tier.parse_error:
        return True
    entries = sorted(zip(phone_tier.times.tolist(), phone_tier.labels, strict=True))
    starts = [start for (start, _), _ in entries]
    midpoints = [(start + end) / 2 for (start, end), _ in entries]
    cumulative_counts = [0, *accumulate(_count_label_phones(label) for _, label in entries)]
    expected_total = covered_total = unsegmented_total = max_actual_count = 0
    for (start, end), text in zip(text_tier.times.tolist(), text_tier.labels, strict=True):
        if end <= start:
            continue
        central_label = entries[max(bisect(starts, (start + end) / 2) - 1, 0)][1] if entries else ""
        expected_count = (
            0 if has_phone_name and central_label in NOISE_LABELS else _estimate_phone_count(text)
        )
        actual_count = cumulative_counts[bisect(midpoints, end)] - cumulative_counts[bisect(midpoints, start)]
        expected_total += expected_count
        covered_total += min(actual_count, expected_count)
        # Speakers often omit a word of one or two phones, such as "ne".
        unsegmented_total += expected_count if actual_count == 0 and expected_count > 2 else 0
        max_actual_count = max(max_actual_count, actual_count)

    if covered_total >= _MIN_COVERAGE * expected_total:
        return has_phone_name or max_actual_count > 1
    labels = phone_tier.speech_label_counts
    tokens = [token for label in labels for token in parse_transcription(label) or ()]
    has_vowels_and_consonants = len({VARIANTS.get(token, token) in VOWELS for token in tokens}) == 2
    return (
        has_phone_name
        and has_vowels_and_consonants
        and covered_total >= _MIN_REDUCED_SPEECH_COVERAGE * expected_total
        and max_actual_count > 1
        and unsegmented_total <= _MAX_UNSEGMENTED_FRACTION * expected_total
    )


def is_simultaneous(tier: Tier, reference_tier: Tier) -> bool:
    """Test whether the labels of a tier occur while another tier has speech.

    Args:
        tier: An interval tier.
        reference_tier: Another interval tier.

    Returns:
        True if at least half of the labelled intervals of `tier` overlap a labelled interval of
        `reference_tier`, or if the times of either tier cannot be parsed.
    """
    if tier.parse_error or reference_tier.parse_error:
        return True
    times, reference_times = (
        item.times[[label not in PAUSE_LABELS for label in item.labels]] for item in (tier, reference_tier)
    )
    reference_starts, reference_ends = np.sort(reference_times, axis=0).T
    started_counts = np.searchsorted(reference_starts, times[:, 1], side="left")
    ended_counts = np.searchsorted(reference_ends, times[:, 0], side="right")
    return bool(2 * (started_counts > ended_counts).sum() >= len(times))


@lru_cache(maxsize=1024)
def _count_label_phones(label: str) -> int:
    if label in PAUSE_LABELS or label in NOISE_LABELS:
        return 0
    return max(1, len(parse_transcription(label) or ()))


@lru_cache(maxsize=2**14)
def _estimate_phone_count(text: str) -> int:
    """Return a low estimate of the phone count of French text, from its spelling alone."""
    if text in PAUSE_LABELS or text in NOISE_LABELS:
        return 0
    return len(_GRAPHEME_PATTERN.findall(_UNPRONOUNCED_PATTERN.sub("", text.lower())))
