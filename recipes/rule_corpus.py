"""The synthetic corpus: real phone sequences, logatomes and sustained phones, articulated by rule."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from recipes.gestures import FPS, GestureModel
from recipes.utterances import read_utterances
from vtshape.adaptation.synthetic_timelines import (
    build_timeline,
    generate_logatomes,
    generate_sustained_phones,
)
from vtshape.geometry.parts import PARTS
from vtshape.phonetics.phone_set import SILENCE
from vtshape.phonetics.timeline import Timeline
from vtshape.training.recording import Recording

Phones = list[tuple[str, float]]

# token -> (a token that is rare in the aligned corpora, the probability that it replaces the first)
_RARE_SUBSTITUTIONS = {
    "9": ("2", 0.4),
    "@": ("2", 0.1),
    "a": ("A", 0.06),
    "n": ("J", 0.1),
    "g": ("N", 0.2),
    "e~": ("9~", 0.3),
}


def generate_timelines(data_directory: Path, rng: np.random.Generator, sentence_count: int) -> list[Timeline]:
    """Generate the timelines of the corpus.

    Args:
        data_directory: The directory that holds durations/.
        rng: The source of randomness.
        sentence_count: The number of read sentences. The numbers of other timelines are proportional.

    Returns:
        Timelines of a few seconds each.
    """
    utterances = read_utterances(data_directory)
    sentences = [
        _perturb_phones(utterances[k].phones, rng) for k in rng.permutation(len(utterances))[:sentence_count]
    ]
    return [
        *(build_timeline(excerpt, FPS) for phones in sentences for excerpt in _split_phones(phones, rng)),
        *(build_timeline(generate_logatomes(rng), FPS) for _ in range(sentence_count // 2)),
        *(build_timeline(generate_sustained_phones(rng), FPS) for _ in range(sentence_count // 2)),
    ]


def articulate_timeline(gesture_model: GestureModel, timeline: Timeline) -> Recording:
    """Articulate a timeline by rule.

    Args:
        gesture_model: The rules.
        timeline: French tokens and their times.

    Returns:
        A training recording. Its contours are those before collisions are resolved.
    """
    motion, times = gesture_model.compute_motion(timeline), timeline.compute_frame_times(FPS)
    contours = motion.at(times)[0].numpy()
    return Recording(
        timeline, times, dict(zip(PARTS, contours.swapaxes(0, 1), strict=True)), motion.side_passage.numpy()
    )


def _perturb_phones(phones: Phones, rng: np.random.Generator) -> Phones:
    """Change the rate of a sentence, move its boundaries off the aligner's grid and insert rare tokens."""
    duration_factor = np.exp(rng.uniform(np.log(0.65), np.log(1.4)))
    perturbed = []
    for token, seconds in phones:
        substitute, probability = _RARE_SUBSTITUTIONS.get(token, (token, 0))
        seconds = min(seconds, rng.uniform(0.05, 0.6)) if token == SILENCE else seconds * duration_factor
        seconds = max(0.008, seconds * rng.uniform(0.88, 1.12))
        perturbed.append((substitute if rng.random() < probability else token, seconds))
    return perturbed


def _split_phones(phones: Phones, rng: np.random.Generator) -> Iterator[Phones]:
    """Yield excerpts of a few seconds, so that a timeline may begin or end with any phone."""
    while phones:
        count = int(rng.integers(25, 70))
        count = count if len(phones) > count + 10 else len(phones)
        yield phones[:count]
        phones = phones[count:]
