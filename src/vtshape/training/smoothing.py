"""B-spline smoothing of contours for display. As in the paper, no score or area is computed from it."""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.interpolate import make_lsq_spline

from vtshape.errors import VtshapeError

_SPLINE_DEGREE = 3


def smooth_contours(contours: ArrayLike, *, control_points: int = 12) -> NDArray[np.float64]:
    """Fit a cubic B-spline to each contour by least squares, and evaluate it at the same point indices.

    Args:
        contours: Coordinates in any unit, shape (..., P, 2).
        control_points: Control point count, from 4 to P. A lower count gives a smoother curve.

    Returns:
        Smoothed coordinates, shape (..., P, 2).

    Raises:
        VtshapeError: If `contours` has the wrong shape or is not finite, or `control_points` is out of range.

    Example:
        >>> smooth_contours(np.zeros((10, 50, 2))).shape
        (10, 50, 2)
    """
    points = np.asarray(contours, dtype=np.float64)
    if points.ndim < 2 or points.shape[-1] != 2 or not np.isfinite(points).all():
        raise VtshapeError(
            f"contours has shape {points.shape}. Pass finite values of shape (..., points, 2)."
        )
    point_count = points.shape[-2]
    if not _SPLINE_DEGREE < control_points <= point_count:
        raise VtshapeError(
            f"control_points={control_points} is invalid. Pass an integer from {_SPLINE_DEGREE + 1} to the "
            f"point count, {point_count}."
        )
    parameters = np.linspace(0, 1, point_count)
    knots = np.pad(np.linspace(0, 1, control_points - _SPLINE_DEGREE + 1), _SPLINE_DEGREE, mode="edge")
    return make_lsq_spline(parameters, np.eye(point_count), knots, _SPLINE_DEGREE)(parameters) @ points
