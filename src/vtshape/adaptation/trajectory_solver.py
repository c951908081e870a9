"""The smooth displacement of an articulation that gives it measured formants.

The displacement of the shape coefficients is a Gaussian process over time. It is 0 outside oral vowels, so
closures and constrictions stay as predicted. Gauss-Newton iterations find its most probable value.
"""

from dataclasses import replace

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.linalg import spsolve
from scipy.spatial import KDTree
from torch import Tensor

from vtshape.adaptation.acoustic_losses import FORMANT_WEIGHTS
from vtshape.adaptation.displacement_prior import DisplacementPrior
from vtshape.adaptation.formant_tracking import FORMANT_COUNT, FormantTracks
from vtshape.frame_evaluator import BLOCK_FRAME_COUNT
from vtshape.functional import build_frames_from_network_output
from vtshape.model.motion import Motion
from vtshape.model.speaker import Speaker
from vtshape.phonetics.phone_set import ORAL_VOWELS
from vtshape.phonetics.timeline import Timeline

FloatArray = NDArray[np.float64]

# Variance of an observed log formant in each iteration, relative to the prior variance of the displacement.
_NOISE_VARIANCES = (0.3, 0.1, 0.03, 0.012, 0.006, 0.003, 0.003)
# Each vowel takes the fraction of the Gauss-Newton step that reduces its error most.
_STEP_FRACTIONS = np.array([0.0, 0.4, 1.0])
_CORRELATION_SECONDS = 0.14  # displacements further apart than this are independent
_RAMP_SECONDS = 0.035  # over which the displacement rises from 0 beside a consonant
_MIN_VOWEL_AREA_CM2 = 0.17
_AREA_WEIGHT = 30.0
_MAX_BLOCK_PAIR_COUNT = 20_000  # bounds the memory of the products of Jacobians


def fit_displacement(
    speaker: Speaker, motion: Motion, timeline: Timeline, tracks: FormantTracks, max_errors: FloatArray
) -> Tensor:
    """Displace the oral vowels of a motion until their formants are near the measured ones.

    Args:
        speaker: The speaker that defines the shape components and the anatomy.
        motion: The speaker's prediction for `timeline`, on the CPU.
        timeline: The phones.
        tracks: N measured frames.
        max_errors: The RMS log ratios of F1-F3 at which the iterations stop, shape (3,).

    Returns:
        The fitted shape coefficients of the frames of `motion`, shape (T, C).
    """
    frame_times = timeline.compute_frame_times(motion.fps)
    frame_gains = _compute_displacement_gains(timeline, frame_times)
    gains = np.interp(tracks.times, frame_times, frame_gains)
    # Consecutive vowels form one group. The groups are separated by frames that do not move.
    frame_groups = (np.diff(frame_gains > 0, prepend=False) & (frame_gains > 0)).cumsum()
    groups = frame_groups[np.searchsorted(frame_times, tracks.times).clip(max=len(frame_times) - 1)]
    kernel, frame_kernel = _build_kernel(tracks.times, tracks.times), _build_kernel(frame_times, tracks.times)
    covariance = DisplacementPrior(speaker, tokens=ORAL_VOWELS).covariance.double().numpy()
    predicted_coefficients, side_passage = motion.interpolate_coefficients(tracks.times)
    expected_values = np.column_stack([np.log(tracks.frequencies), np.full(len(gains), _MIN_VOWEL_AREA_CM2)])

    def interpolate_coefficients(coefficients: Tensor) -> Tensor:
        return replace(motion, coefficients=coefficients).interpolate_coefficients(tracks.times)[0]

    def compute_weights(residuals: FloatArray, area_margin: float) -> FloatArray:
        """The area is an observation only where a vowel is nearly closed, and there it holds it open."""
        is_narrow = (residuals[:, FORMANT_COUNT] > -area_margin) & (gains > 0.5)
        return np.sqrt(np.column_stack([np.tile(FORMANT_WEIGHTS, (len(gains), 1)), _AREA_WEIGHT * is_narrow]))

    def compute_group_errors(coefficients: Tensor) -> FloatArray:
        residuals = expected_values - _observe_frames(
            speaker, interpolate_coefficients(coefficients), side_passage
        )
        errors = np.square(compute_weights(residuals, 0) * residuals).sum(axis=1)
        return np.bincount(groups, errors, frame_groups[-1] + 1).astype(np.float64)

    coefficients = motion.coefficients
    for noise_variance in _NOISE_VARIANCES:
        observed_coefficients = interpolate_coefficients(coefficients)
        residuals = expected_values - _observe_frames(speaker, observed_coefficients, side_passage)
        if (np.sqrt(np.square(residuals[:, :FORMANT_COUNT]).mean(axis=0)) <= max_errors).all():
            break
        weights = compute_weights(residuals, _MIN_VOWEL_AREA_CM2 / 4)
        jacobians = _compute_jacobians(speaker, observed_coefficients, side_passage)
        displacements = (observed_coefficients - predicted_coefficients).double().numpy()
        targets = weights * (residuals + np.einsum("noc,nc->no", jacobians, displacements))
        jacobians *= (weights * gains[:, None])[..., None]
        directions = jacobians @ covariance
        multipliers = _solve_multipliers(kernel.tocoo(), jacobians, directions, targets, noise_variance)
        solution = frame_gains[:, None] * (frame_kernel @ np.einsum("no,noc->nc", multipliers, directions))
        step = motion.coefficients + torch.from_numpy(solution).float() - coefficients
        best_indices = np.argmin(
            [compute_group_errors(coefficients + f * step) for f in _STEP_FRACTIONS], axis=0
        )
        coefficients = (
            coefficients + step * torch.from_numpy(_STEP_FRACTIONS[best_indices[frame_groups], None]).float()
        )
    return coefficients


def _compute_displacement_gains(timeline: Timeline, frame_times: FloatArray) -> FloatArray:
    """Return 0 for the frames that keep their prediction, rising to 1 inside vowels, shape (T,)."""
    token_indices = timeline.get_token_indices(frame_times)
    is_free = np.isin(timeline.tokens, ORAL_VOWELS)[token_indices]
    if is_free.all():
        return np.ones(len(frame_times))
    distances, _ = KDTree(frame_times[~is_free, None]).query(frame_times[:, None])
    return np.sin(np.pi / 2 * np.minimum(distances / _RAMP_SECONDS, 1))


def _build_kernel(row_times: FloatArray, column_times: FloatArray) -> sparse.csr_array:
    """Return Wendland's compactly supported correlation between two sets of time points."""
    pairs = KDTree(row_times[:, None]).sparse_distance_matrix(
        KDTree(column_times[:, None]), _CORRELATION_SECONDS, output_type="ndarray"
    )
    distances = pairs["v"] / _CORRELATION_SECONDS
    correlations = (1 - distances) ** 3 * (1 + 3 * distances)
    return sparse.csr_array((correlations, (pairs["i"], pairs["j"])), (len(row_times), len(column_times)))


def _compute_observations(speaker: Speaker, coefficients: Tensor, side_passage: Tensor) -> Tensor:
    """Return log F1-F3 and the minimum area in cm² of B frames, shape (B, 4)."""
    frames = build_frames_from_network_output(
        speaker.network.decode_coefficients(coefficients), side_passage, speaker
    )
    profile = frames.profile
    areas = (profile.areas + profile.gaps.clamp(max=0)).masked_fill(profile.lengths == 0, torch.inf)
    return torch.column_stack([frames.compute_resonances()[0][:, :FORMANT_COUNT].log(), areas.amin(dim=1)])


@torch.no_grad()
def _observe_frames(speaker: Speaker, coefficients: Tensor, side_passage: Tensor) -> FloatArray:
    """Evaluate `_compute_observations` in blocks, without gradients."""
    blocks = zip(coefficients.split(BLOCK_FRAME_COUNT), side_passage.split(BLOCK_FRAME_COUNT), strict=True)
    return torch.cat([_compute_observations(speaker, *block) for block in blocks]).double().numpy()


@torch.inference_mode(False)
@torch.enable_grad()
def _compute_jacobians(speaker: Speaker, coefficients: Tensor, side_passage: Tensor) -> FloatArray:
    """Return the derivatives of `_compute_observations` by the coefficients, shape (N, 4, C)."""
    jacobians = []
    for block in zip(
        coefficients.split(BLOCK_FRAME_COUNT), side_passage.split(BLOCK_FRAME_COUNT), strict=True
    ):
        block_coefficients = block[0].clone().requires_grad_()
        # Frames are independent, so the gradient of a sum over frames is one row of each Jacobian.
        sums = _compute_observations(speaker, block_coefficients, block[1].clone()).sum(dim=0)
        rows = [torch.autograd.grad(total, block_coefficients, retain_graph=True)[0] for total in sums]
        jacobians.append(torch.stack(rows, dim=1))
    return torch.cat(jacobians).double().numpy()


def _solve_multipliers(
    kernel: sparse.coo_array,
    jacobians: FloatArray,
    directions: FloatArray,
    targets: FloatArray,
    noise_variance: float,
) -> FloatArray:
    """Solve the banded system of Gaussian process regression for the weight of each observation."""
    rows, columns = (
        np.array_split(index, 1 + kernel.nnz // _MAX_BLOCK_PAIR_COUNT) for index in (kernel.row, kernel.col)
    )
    products = np.concatenate(
        [jacobians[r] @ directions[c].swapaxes(1, 2) for r, c in zip(rows, columns, strict=True)]
    )
    row_starts = np.searchsorted(kernel.row, np.arange(len(targets) + 1))
    covariance = sparse.bsr_array((kernel.data[:, None, None] * products, kernel.col, row_starts))
    system = (covariance + noise_variance * sparse.identity(targets.size)).tocsc()
    return spsolve(system, targets.ravel(), permc_spec="NATURAL").reshape(targets.shape)
