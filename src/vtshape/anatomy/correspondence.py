"""Resampling of measured frames to 50 points that correspond between frames, and head motion detection."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from vtshape.anatomy.weighted_curve import is_closed, resample_uniformly, to_complex
from vtshape.geometry.parts import POINT_COUNT

ContourArray = NDArray[np.float32]

# A frame is reordered only if that reduces its squared distance to the first frame below this ratio.
_REORDER_ERROR_RATIO = 0.25
# An edge is a closing chord only above this fraction of the perimeter. With a shorter edge removed, the
# curve would still be classified as closed.
_MIN_CHORD_FRACTION = 0.2
_REORDER_BLOCK_FRAME_COUNT = 4096
# Articulation moves these parts little, so a large common displacement indicates head motion.
_STATIC_PARTS = ("hard_palate", "pharynx", "upper_lip", "soft_palate")
# Subtracted from the head displacement when only one of `_STATIC_PARTS` is present, because tangential
# tracking drift cannot then be distinguished from head motion.
_SINGLE_PART_DRIFT_TOLERANCE_CM = 2.0
_SEGMENT_COUNT = 5  # per part, for the estimation of head motion


def remove_closing_chord(contour_sequence: ContourArray) -> ContourArray:
    """Remove the long edge with which a polygon tool closes an open tracing.

    Args:
        contour_sequence: Coordinates in cm, shape (T, P, 2).

    Returns:
        The open contours, shape (T, P - 1, 2), or the input if it has no closing chord.
    """
    edge_lengths = abs(np.diff(to_complex(contour_sequence.mean(axis=0))))
    if len(edge_lengths) < 4 or not np.array_equal(contour_sequence[:, 0], contour_sequence[:, -1]):
        return contour_sequence
    second_length, max_length = np.sort(edge_lengths)[-2:]
    if max_length > max(_MIN_CHORD_FRACTION * edge_lengths.sum(), 2.5 * second_length):
        return np.roll(contour_sequence[:, :-1], -1 - edge_lengths.argmax(), axis=1)
    return contour_sequence


def resample_by_index(contours: ContourArray) -> ContourArray:
    """Resample contours whose points correspond between frames, by linear interpolation of the index.

    Args:
        contours: Coordinates in cm, shape (..., P, 2).

    Returns:
        Coordinates in cm, shape (..., 50, 2).
    """
    point_count = contours.shape[-2]
    if point_count == POINT_COUNT:
        return contours
    index_distances = np.linspace(0, point_count - 1, POINT_COUNT)[:, None] - np.arange(point_count)
    return np.maximum(1 - abs(index_distances), 0).astype(np.float32) @ contours


def resample_by_arc_length(contour: ContourArray) -> ContourArray:
    """Resample one contour at equal arc length intervals, for frames with different point counts.

    Args:
        contour: Coordinates in cm, shape (P, 2).

    Returns:
        Coordinates in cm, shape (50, 2).
    """
    points = resample_uniformly(to_complex(contour), POINT_COUNT)
    return np.stack([points.real, points.imag], axis=1).astype(np.float32)


def align_point_order(contour_sequence: ContourArray, template: ContourArray | None = None) -> ContourArray:
    """Give each frame the direction of a template, and its starting point if the contour is closed.

    Args:
        contour_sequence: Coordinates in cm, shape (T, 50, 2).
        template: Coordinates in cm, shape (50, 2). Defaults to the first frame.

    Returns:
        The reordered contours, shape (T, 50, 2).
    """
    template_points = to_complex(contour_sequence[0] if template is None else template)
    template_points -= template_points.mean()
    start_indices = np.arange(POINT_COUNT if is_closed(template_points) else 1)
    permutations = (start_indices[:, None] + np.arange(POINT_COUNT)) % POINT_COUNT
    permutations = np.vstack([permutations, permutations[:, ::-1]])
    permuted_templates = template_points[permutations.argsort(axis=1)].conj().T
    blocks = []
    for start_frame in range(0, len(contour_sequence), _REORDER_BLOCK_FRAME_COUNT):
        block = contour_sequence[start_frame : start_frame + _REORDER_BLOCK_FRAME_COUNT]
        points = to_complex(block)
        variance_sums = points.var(axis=1) + template_points.var()
        errors = POINT_COUNT * variance_sums[:, None] - 2 * (points @ permuted_templates).real
        best_indices = errors.argmin(axis=1) * (errors.min(axis=1) < _REORDER_ERROR_RATIO * errors[:, 0])
        if best_indices.any():
            block = np.take_along_axis(block, permutations[best_indices][..., None], axis=1)
        blocks.append(block)
    return np.concatenate(blocks)


def estimate_head_displacement(contour_sequences: Mapping[str, ContourArray]) -> NDArray[np.float64]:
    """Estimate a lower bound of the rigid displacement of `_STATIC_PARTS` from their median position.

    Tracking noise and articulation are not rigid, so twice the residual of the rigid fit is subtracted.

    Args:
        contour_sequences: Part name -> coordinates in cm, shape (T, 50, 2) or (1, 50, 2).

    Returns:
        Displacement in cm, shape (T,) or (1,). It may be negative.
    """
    segment_centroids = [
        to_complex(
            contour_sequences[part].reshape(-1, _SEGMENT_COUNT, POINT_COUNT // _SEGMENT_COUNT, 2).mean(2)
        )
        for part in _STATIC_PARTS
        if part in contour_sequences
    ]
    if not segment_centroids:
        return np.zeros(1)
    points = np.hstack(np.broadcast_arrays(*segment_centroids))
    median_points = np.median(points.real, axis=0) + 1j * np.median(points.imag, axis=0)
    displacements = points - median_points
    centred_points = median_points - median_points.mean()
    rotations = displacements @ centred_points.conj() / (np.vdot(centred_points, centred_points).real + 1e-12)
    rigid_displacements = displacements.mean(axis=1, keepdims=True) + rotations[:, None] * centred_points
    residuals = abs(displacements - rigid_displacements).mean(axis=1)
    drift_tolerance = _SINGLE_PART_DRIFT_TOLERANCE_CM if len(segment_centroids) == 1 else 0
    return abs(rigid_displacements).mean(axis=1) - 2 * residuals - drift_tolerance
