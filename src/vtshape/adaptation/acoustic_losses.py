"""Formant targets, and the loss between them and the formants of a tract."""

from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from vtshape.acoustics.formants import formants
from vtshape.adaptation.formant_tracking import FORMANT_COUNT, FormantTracks
from vtshape.tract_frames import TractFrames

# Roughly inverse to the variance of each log formant, so that the three contribute about equally.
FORMANT_WEIGHTS = (0.8, 2.0, 5.0)
# Log ratios beyond this are mostly tracking errors, and the loss grows only linearly with them.
_HUBER_THRESHOLD = 0.15
# At a high F0 the tracker finds a harmonic in place of F1. The weight of F1 is interpolated between these.
_F1_WEIGHTS_BY_F0_HZ = {220.0: 1.0, 320.0: 0.05}
# Near a consonant the analysis window is dominated by the louder vowel, which biases F1 upwards.
_F1_WEIGHTS_BY_BOUNDARY_SECONDS = {0.0: 0.5, 0.02: 1.0}


class FormantTargets(NamedTuple):
    """The formants that a tract must have at N time points of one timeline.

    Attributes:
        times: Increasing time points in seconds, shape (N,).
        frequencies: F1-F3 in Hz, shape (N, 3).
        weights: Reliability of each frequency, 1 for a normal measurement, shape (N, 3).
    """

    times: NDArray[np.float64]
    frequencies: NDArray[np.float64]
    weights: NDArray[np.float64]


NO_TARGETS = FormantTargets(np.empty(0), np.empty((0, FORMANT_COUNT)), np.empty((0, FORMANT_COUNT)))


def compute_reliability(tracks: FormantTracks) -> NDArray[np.float64]:
    """Estimate the reliability of each tracked formant from its F0 and its position in the vowel.

    Args:
        tracks: N measured frames.

    Returns:
        Weights from 0 to 1, shape (N, 3).
    """
    weights = np.ones_like(tracks.frequencies)
    for values, knots in (
        (tracks.f0, _F1_WEIGHTS_BY_F0_HZ),
        (tracks.boundary_distances, _F1_WEIGHTS_BY_BOUNDARY_SECONDS),
    ):
        weights[:, 0] *= np.interp(values, list(knots), list(knots.values()))
    return weights


def build_formant_targets(tracks: FormantTracks, recording_count: int) -> list[FormantTargets]:
    """Split measured frames into the targets of each recording.

    Args:
        tracks: The measured frames of all recordings.
        recording_count: The number of recordings, including those without frames.

    Returns:
        The targets, by recording index.
    """
    split_indices = np.searchsorted(tracks.recording_indices, np.arange(1, recording_count))
    columns = (tracks.times, tracks.frequencies, compute_reliability(tracks))
    return list(map(FormantTargets, *(np.split(column, split_indices) for column in columns)))


def compute_formant_loss(frames: TractFrames, frequencies: Tensor, weights: Tensor) -> Tensor:
    """Compute the weighted Huber loss between the log formants of a tract and their targets.

    Args:
        frames: T frames of a tract.
        frequencies: Target F1-F3 in Hz, positive, shape (T, 3).
        weights: Reliability of each target, shape (T, 3).

    Returns:
        A scalar: the loss per frame. For small errors it is a weighted sum of squared log ratios.
    """
    has_target = weights.any(dim=1)
    if not has_target.any():
        return weights.sum()
    area_function = frames.compute_area_function()
    predicted = formants(area_function.areas[has_target], area_function.lengths[has_target])[0]
    losses = torch.nn.functional.huber_loss(
        predicted[:, :FORMANT_COUNT].log(),
        frequencies[has_target].log(),
        reduction="none",
        delta=_HUBER_THRESHOLD,
    )
    return 2 * (losses * weights[has_target] * losses.new_tensor(FORMANT_WEIGHTS)).sum() / len(weights)
