"""The closure stage, which makes the stops of a trained speaker close in the area function.

Tracked contours rarely touch, and a regression averages away the contacts that remain. This stage corrects
the offset of the palate, then fine-tunes the network to meet `compute_closure_loss` with the least
displacement from its trained output. That output is the target instead of the measurements, so the phones
can have any timing.
"""

import copy
import warnings
from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from tqdm.auto import trange

from vtshape.geometry.parts import POINT_COUNT
from vtshape.model.frame_times import DEFAULT_FPS
from vtshape.model.motion import Motion
from vtshape.model.speaker import Speaker
from vtshape.phonetics.phone_set import SILENCE
from vtshape.phonetics.timeline import Timeline
from vtshape.training.closure_loss import compute_closure_loss
from vtshape.training.constrictions import classify_tokens
from vtshape.training.palate_offset import estimate_palate_offsets, lower_palate
from vtshape.training.recipe import compute_one_cycle_factor

_MIN_PALATE_OFFSET_CM = 0.05  # a smaller offset is left to the fine-tuning

_LEARNING_RATE = 6e-3
_MAX_GRADIENT_NORM = 1.0
_CLOSURE_LOSS_WEIGHT = 2.5  # cm
# Added per squared standard deviation of a component, which favours the shapes that occur in the corpus.
_COEFFICIENT_WEIGHT_CM2 = 0.002
_PART_DISPLACEMENT_WEIGHTS = {"hard_palate": 10.0, "pharynx": 10.0}  # 1 for the other parts

# A batch concatenates excerpts of consecutive phones, and is divided into examples of equal duration.
_EXCERPT_COUNT, _EXCERPT_PHONE_COUNT = 30, 10
_EXAMPLE_SECONDS = 1.0
_MIN_EXAMPLE_FRAME_COUNT = 8
_MAX_PHONE_SECONDS = 0.4
_LOG_DURATION_FACTOR_RANGE = (-0.2, 0.3)


def close_stops(
    speaker: Speaker, timelines: Sequence[Timeline], step_count: int, *, seed: int, progress: bool
) -> None:
    """Run the closure stage. It does nothing for a speaker that has no area function.

    Args:
        speaker: The trained speaker, whose network is modified in place on its current device.
        timelines: The phones of its training corpus.
        step_count: The number of optimizer steps.
        seed: The seed of the sampling.
        progress: Whether to show a progress bar.
    """
    if speaker.anatomy.error_message:
        return
    french_tokens = classify_tokens(speaker.tokens)
    if set(french_tokens.values()) <= {SILENCE}:
        warnings.warn(
            f"The stops cannot be closed, because the tokens {' '.join(speaker.tokens[:40])} are not in a "
            "French alphabet, IPA or ARPAbet. Map them to French phones with alphabet= (--alphabet).",
            stacklevel=3,
        )
        return
    # `soft_contact` requires the reference anatomy, and the paper's network does not depend on `mean`.
    if "hard_palate" in speaker.parts and speaker.network.basis is not None and not speaker.soft_contact:
        offsets = estimate_palate_offsets(speaker, timelines)
        if max(offsets.values()) > _MIN_PALATE_OFFSET_CM:
            lower_palate(speaker, offsets)
            speaker.description += (
                f" The palate was lowered by {10 * offsets['tongue_tip']:.1f} mm at the alveolar ridge and "
                f"{10 * offsets['tongue_body']:.1f} mm at the vault, to close the stops."
            )
    _fine_tune_network(speaker, timelines, step_count, seed, progress)


def _fine_tune_network(
    speaker: Speaker, timelines: Sequence[Timeline], step_count: int, seed: int, progress: bool
) -> None:
    network, rng = speaker.network.train(), np.random.default_rng(seed)
    trained_network = copy.deepcopy(network).to(network.mean.device).requires_grad_(False)
    optimizer = torch.optim.Adam(network.parameters(), betas=(0.9, 0.99), fused=True)
    french_tokens, coefficient_weights = (
        classify_tokens(speaker.tokens),
        _compute_coefficient_weights(speaker),
    )
    corpus_tokens = np.concatenate([timeline.tokens for timeline in timelines])
    corpus_durations = np.concatenate([np.diff(timeline.edges) for timeline in timelines])

    for step_index in trange(step_count, desc="closing stops", unit="step", disable=not progress):
        timeline = _sample_timeline(corpus_tokens, corpus_durations, rng)
        token_ids, token_weights = _split_into_examples(speaker, timeline)
        coefficients, side_passage = network(token_ids, token_weights)
        trained_coefficients, trained_side_passage = trained_network(token_ids, token_weights)
        displacement_loss = ((coefficients - trained_coefficients).square() * coefficient_weights).sum()
        displacement_loss = displacement_loss + (side_passage - trained_side_passage).square().sum()

        times, token_indices = _sample_phone_midpoints(timeline, speaker.fps, side_passage.shape, rng)
        phones = np.array([french_tokens.get(timeline.tokens[index], "") for index in token_indices])
        motion = Motion(
            0.0, speaker.fps, speaker.parts, coefficients.flatten(0, 1), network.mean, network.basis,
            side_passage.flatten(),
        )  # fmt: skip
        closure_loss = compute_closure_loss(speaker, *motion.at(times), phones)

        schedule_factor = compute_one_cycle_factor((step_index + 0.5) / step_count)
        optimizer.param_groups[0]["lr"] = _LEARNING_RATE * schedule_factor
        optimizer.zero_grad()
        ((displacement_loss + _CLOSURE_LOSS_WEIGHT * closure_loss) / side_passage.numel()).backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), _MAX_GRADIENT_NORM)
        optimizer.step()


def _compute_coefficient_weights(speaker: Speaker) -> Tensor:
    """Return the weights (C,) that convert squared coefficients to mean squared displacements in cm²."""
    network = speaker.network
    part_weights = network.mean.new_tensor(
        [_PART_DISPLACEMENT_WEIGHTS.get(part, 1.0) for part in speaker.parts]
    )
    if network.basis is None:
        return part_weights.repeat_interleave(2 * POINT_COUNT) / POINT_COUNT
    return network.basis.square().sum(dim=(2, 3)) @ part_weights / POINT_COUNT + _COEFFICIENT_WEIGHT_CM2


def _sample_timeline(
    tokens: NDArray[np.str_], durations: NDArray[np.float64], rng: np.random.Generator
) -> Timeline:
    """Concatenate random excerpts of the corpus, and multiply each phone duration by a random factor."""
    first_indices = rng.integers(len(tokens), size=(_EXCERPT_COUNT, 1))
    indices = (first_indices + np.arange(_EXCERPT_PHONE_COUNT)).ravel() % len(tokens)
    factors = np.exp(rng.uniform(*_LOG_DURATION_FACTOR_RANGE, len(indices)))
    edges = np.append(0, (durations[indices].clip(max=_MAX_PHONE_SECONDS) * factors).cumsum())
    return Timeline(tuple(tokens[indices].tolist()), edges)


def _split_into_examples(speaker: Speaker, timeline: Timeline) -> list[Tensor]:
    """Return the token indices and weights, shape (B, T, K). An incomplete last example is dropped."""
    inputs = speaker.network.encode_timeline(timeline, speaker.tokens, speaker.fps)
    example_length = min(max(round(_EXAMPLE_SECONDS * speaker.fps), _MIN_EXAMPLE_FRAME_COUNT), len(inputs[0]))
    frame_count = len(inputs[0]) // example_length * example_length
    device = speaker.network.mean.device
    return [tensor[:frame_count].unflatten(0, (-1, example_length)).to(device) for tensor in inputs]


def _sample_phone_midpoints(
    timeline: Timeline, fps: float, batch_shape: Sequence[int], rng: np.random.Generator
) -> tuple[NDArray[np.float64], NDArray[np.intp]]:
    """Return the times and the token indices of the phones that are inside an example.

    A time is within half an exported frame of the middle of its phone, as the nearest exported frame is.
    """
    example_count, example_length = batch_shape
    jitter = rng.uniform(-0.5, 0.5, len(timeline.tokens)) / DEFAULT_FPS
    times = (timeline.edges[:-1] + timeline.edges[1:]) / 2 + jitter
    example_indices, frame_positions = np.divmod(times * fps, example_length)
    is_inside = (
        (example_indices < example_count) & (frame_positions > 1) & (frame_positions < example_length - 1)
    )
    return times[is_inside], np.flatnonzero(is_inside)
