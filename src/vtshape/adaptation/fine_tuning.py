"""Training of a speaker's network on formant targets, through the differentiable geometry and acoustics."""

import copy
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from vtshape import functional
from vtshape.adaptation.acoustic_losses import compute_formant_loss
from vtshape.adaptation.articulatory_losses import PhoneRuns, compute_articulatory_loss
from vtshape.adaptation.displacement_prior import DisplacementPrior, compute_displacement_loss
from vtshape.adaptation.frame_sampler import FrameBatch, FrameSampler
from vtshape.geometry.parts import to_shapes
from vtshape.model.speaker import Speaker

_WARM_UP_FRACTION = 0.05
_MAX_GRADIENT_NORM = 0.3


@dataclass(frozen=True)
class FineTuningSettings:
    """The settings of `fine_tune_speaker`. Loss weights are relative to the formant loss.

    Attributes:
        step_count: The number of optimiser steps.
        learning_rate: The peak of a schedule with a linear rise and a cosine decay.
        position_weight: Weight of the displacement from the starting speaker.
        velocity_weight: Weight of the change of that displacement between frames.
        articulatory_weight: Weight of the closures and constrictions.
        side_passage_weight: Weight of the squared change of the side passage in cm².
    """

    step_count: int
    learning_rate: float = 2.5e-3
    position_weight: float = 4e-4
    velocity_weight: float = 1.5e-3
    articulatory_weight: float = 1.0
    side_passage_weight: float = 0.1


def fine_tune_speaker(
    speaker: Speaker,
    samplers: Sequence[FrameSampler],
    settings: FineTuningSettings,
    *,
    seed: int = 0,
    device: torch.device | str = "cpu",
    on_step: Callable[[], object] = lambda: None,
) -> Speaker:
    """Fit a copy of a speaker to formant targets, with its own movement as the prior.

    Args:
        speaker: A speaker with the French tokens, on the reference anatomy, that resolves collisions.
        samplers: The sources of examples. Each adds its crops to every batch.
        settings: The schedule and the loss weights.
        seed: The seed of the sampling.
        device: The torch device of the computation.
        on_step: Called after each step.

    Returns:
        The fitted speaker, on the CPU.
    """
    rng = np.random.default_rng(seed)
    prior_network = copy.deepcopy(speaker.network).to(device).requires_grad_(False)
    network = copy.deepcopy(prior_network).requires_grad_().train()

    def sample_batch() -> FrameBatch:
        columns = zip(*(sampler.sample_batch(rng) for sampler in samplers), strict=True)
        return FrameBatch(*(torch.cat(column).to(device) for column in columns))

    prior = DisplacementPrior(speaker, device=device)
    stiffness = torch.cat([sampler.crop_stiffness for sampler in samplers]).to(device)
    optimizer = torch.optim.Adam(network.parameters(), betas=(0.9, 0.99), fused=True)
    for step_index in range(settings.step_count):
        progress = (step_index + 0.5) / settings.step_count
        schedule_factor = min(progress / _WARM_UP_FRACTION, (1 + math.cos(math.pi * progress)) / 2)
        optimizer.param_groups[0]["lr"] = settings.learning_rate * schedule_factor

        batch = sample_batch()
        coefficients, side_passage = network(batch.token_ids, batch.token_weights)
        prior_coefficients, prior_side_passage = prior_network(batch.token_ids, batch.token_weights)
        whitened = (
            prior.whiten_displacements(coefficients - prior_coefficients) * stiffness.sqrt()[:, None, None]
        )
        formant_loss, articulatory_loss = compute_tract_losses(
            speaker, network.decode_coefficients(coefficients), side_passage, batch
        )
        loss = (
            formant_loss
            + settings.articulatory_weight * articulatory_loss
            + compute_displacement_loss(whitened, settings.position_weight, settings.velocity_weight)
            + settings.side_passage_weight * (side_passage - prior_side_passage).square().mean()
        )
        optimizer.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), _MAX_GRADIENT_NORM)
        optimizer.step()
        on_step()
    network.zero_grad()
    return replace(speaker, network=network.cpu().eval())


def compute_tract_losses(
    speaker: Speaker, contours: Tensor, side_passage: Tensor, batch: FrameBatch
) -> tuple[Tensor, Tensor]:
    """Compute the two losses that depend on the geometry.

    Args:
        speaker: The speaker that defines the anatomy.
        contours: Decoded network output in cm, shape (B, T, parts, 50, 2).
        side_passage: The network's side passage in cm², shape (B, T).
        batch: The phones and the formant targets of the frames.

    Returns:
        The formant loss and the articulatory loss, each a scalar per frame.
    """
    frames = functional.build_frames_from_network_output(contours, side_passage, speaker)
    articulatory_loss = compute_articulatory_loss(
        frames,
        to_shapes(speaker.parts, contours.flatten(0, 1)),
        side_passage.flatten(),
        PhoneRuns(batch.dominant_token_ids, speaker.tokens),
    )
    weights = batch.formant_weights.flatten(0, 1)
    formant_loss = compute_formant_loss(frames, batch.frequencies.flatten(0, 1), weights)
    return formant_loss, articulatory_loss
