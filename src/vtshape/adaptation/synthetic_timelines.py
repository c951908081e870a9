"""Random French timelines that cover the phone sequences and durations that a corpus lacks."""

import math

import numpy as np

from vtshape.phonetics.phone_set import FRENCH_TOKENS, SILENCE, VOWELS
from vtshape.phonetics.timeline import Timeline

Phones = list[tuple[str, float]]

_CONSONANTS = tuple(token for token in FRENCH_TOKENS if token not in (*VOWELS, SILENCE))
_SYLLABLE_COUNT = 12
_ONSET_SIZE_PROBABILITIES = (0.15, 0.45, 0.3, 0.1)  # for 0 to 3 consonants
_PAUSE_PROBABILITY = 0.2


def generate_logatomes(rng: np.random.Generator) -> Phones:
    """Generate nonsense syllables in which any phone may follow any other, at a random rate.

    Args:
        rng: The source of randomness.

    Returns:
        (token, seconds) pairs.
    """
    median_seconds = _draw_log_uniform(rng, 0.045, 0.16)
    phones = []
    for _ in range(_SYLLABLE_COUNT):
        onset_size = rng.choice(len(_ONSET_SIZE_PROBABILITIES), p=_ONSET_SIZE_PROBABILITIES)
        tokens = [*rng.choice(_CONSONANTS, onset_size), rng.choice(VOWELS)]
        syllable = [(str(token), median_seconds * rng.lognormal(0, 0.35)) for token in tokens]
        if rng.random() < _PAUSE_PROBABILITY:
            syllable.insert(int(rng.integers(len(syllable) + 1)), (SILENCE, rng.uniform(0.02, 0.4)))
        phones += syllable
    return phones


def generate_sustained_phones(rng: np.random.Generator) -> Phones:
    """Generate one to four long phones or pauses, during which the tract must reach its target and stay.

    Args:
        rng: The source of randomness.

    Returns:
        (token, seconds) pairs.
    """
    token_classes = (VOWELS, _CONSONANTS, (SILENCE,))
    max_seconds = rng.choice((0.6, 2.5))
    return [
        (str(rng.choice(token_classes[index])), _draw_log_uniform(rng, 0.15, max_seconds))
        for index in rng.choice(len(token_classes), rng.integers(1, 5), p=(0.62, 0.18, 0.2))
    ]


def build_timeline(phones: Phones, fps: float) -> Timeline:
    """Build a timeline that starts at 0 and lasts a whole number of frames, at least three.

    Args:
        phones: (token, seconds) pairs. The last phone is lengthened to fill its frame.
        fps: The frame rate in Hz.

    Returns:
        The timeline.
    """
    tokens, durations = zip(*phones, strict=True)
    edges = np.r_[0, np.cumsum(durations)]
    edges[-1] = max(3, math.ceil(edges[-1] * fps)) / fps
    return Timeline(tokens, edges)


def _draw_log_uniform(rng: np.random.Generator, minimum: float, maximum: float) -> float:
    return math.exp(rng.uniform(math.log(minimum), math.log(maximum)))
