"""Distances and correlations between predicted and measured contours."""

import numpy as np
import torch
from numpy.typing import NDArray

Contours = NDArray[np.float32]  # (T, parts, 50, 2) in cm

_MIN_STANDARD_DEVIATION_CM = 1e-5  # below it, a point is static and its correlation is undefined
_BLOCK_FRAME_COUNT = 64  # bounds the memory of the 50 x 50 distance matrices


def compute_point_distance(predicted: Contours, measured: Contours) -> NDArray[np.float32]:
    """Compute the paper's measure: the mean Euclidean distance between points of the same index.

    Args:
        predicted: Coordinates in cm, shape (T, parts, 50, 2).
        measured: Coordinates in cm, of the same shape.

    Returns:
        Distances in cm, shape (T, parts).
    """
    return np.linalg.norm(predicted - measured, axis=-1).mean(axis=-1)


def compute_closest_point_distance(predicted: Contours, measured: Contours) -> NDArray[np.float32]:
    """Average the distance from each point to the nearest point of the other contour, in both directions.

    Args:
        predicted: Coordinates in cm, shape (T, parts, 50, 2).
        measured: Coordinates in cm, of the same shape.

    Returns:
        Distances in cm, shape (T, parts).
    """
    predicted_blocks, measured_blocks = (
        torch.tensor(contours).split(_BLOCK_FRAME_COUNT) for contours in (predicted, measured)
    )
    mean_distances = []
    for predicted_block, measured_block in zip(predicted_blocks, measured_blocks, strict=True):
        distances = torch.cdist(predicted_block, measured_block, compute_mode="donot_use_mm_for_euclid_dist")
        mean_distances.append((distances.amin(-1).mean(-1) + distances.amin(-2).mean(-1)) / 2)
    return torch.cat(mean_distances).numpy()


def compute_correlation(predicted: Contours, measured: Contours) -> NDArray[np.float64]:
    """Compute Pearson's correlation along time for each coordinate of each point.

    Args:
        predicted: Coordinates in cm, shape (T, parts, 50, 2).
        measured: Coordinates in cm, of the same shape.

    Returns:
        Shape (parts, 50, 2). NaN where the measured point is static, and 0 where only the predicted one is.
    """
    predicted_offsets, measured_offsets = (
        contours - contours.mean(axis=0, dtype=np.float64) for contours in (predicted, measured)
    )
    predicted_std, measured_std = predicted_offsets.std(axis=0), measured_offsets.std(axis=0)
    covariances = (predicted_offsets * measured_offsets).mean(axis=0)
    correlations = covariances / np.maximum(predicted_std * measured_std, _MIN_STANDARD_DEVIATION_CM**2)
    correlations[predicted_std < _MIN_STANDARD_DEVIATION_CM] = 0.0
    correlations[measured_std < _MIN_STANDARD_DEVIATION_CM] = np.nan
    return correlations
