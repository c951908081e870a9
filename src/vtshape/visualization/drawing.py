"""Moving vector drawings. matplotlib and the player render the same shapes from the same points."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

ComplexPoints = NDArray[np.complex128]  # x + iy in cm
Indices = NDArray[np.intp]
Bounds = tuple[float, float, float, float]  # left, bottom, right, top in cm

_POINTS_PER_SPLINE_SEGMENT = 5


class Shape(NamedTuple):
    """A filled polygon, a polyline or both, through a subset of a drawing's points."""

    name: str
    indices: Indices
    fill: str | None
    stroke: str | None = None
    line_width: float = 0.03  # cm
    is_dashed: bool = False
    is_schematic: bool = False  # an annotation that the user can hide


@dataclass(frozen=True, eq=False)
class Drawing:
    """T frames of a drawing. Only the points change between frames."""

    points: NDArray[np.float32]  # (T, P, 2) cm
    shapes: list[Shape]  # in drawing order, back to front
    bounds: Bounds
    curve_indices: dict[str, Indices]  # curve name -> its indices on the P axis


def concatenate_curves(curves: Mapping[str, ComplexPoints]) -> tuple[NDArray[np.float32], dict[str, Indices]]:
    """Join named curves into the point array of a `Drawing`.

    Args:
        curves: Name -> points, shape (T, N) with a different N for each curve.

    Returns:
        The points, shape (T, P, 2), and the indices of each curve on the P axis.
    """
    end_indices = np.cumsum([curve.shape[1] for curve in curves.values()])
    curve_indices = dict(zip(curves, np.split(np.arange(end_indices[-1]), end_indices[:-1]), strict=True))
    points = np.concatenate(list(curves.values()), axis=1)
    return np.stack([points.real, points.imag], axis=-1).astype(np.float32), curve_indices


@cache
def compute_spline_basis(knot_count: int, is_closed: bool = False) -> NDArray[np.float64]:
    """Return the matrix that maps control points to points on their quadratic B-spline.

    The spline stays inside the convex hull of the control points. An open one passes through the first
    and the last.

    Args:
        knot_count: Number K of control points.
        is_closed: Whether the curve returns to its first point.

    Returns:
        Weights, shape (K, P). Multiply control points of shape (..., K) by it.
    """
    knots = np.eye(knot_count)
    if is_closed:
        knots = np.vstack([knots[-1], knots, knots[0]])
    joints = (knots[:-1] + knots[1:]) / 2
    if not is_closed:
        joints[[0, -1]] = knots[[0, -1]]
    t = np.arange(_POINTS_PER_SPLINE_SEGMENT)[:, None] / _POINTS_PER_SPLINE_SEGMENT
    segments = (
        (1 - t) ** 2 * joints[:-1, None] + 2 * t * (1 - t) * knots[1:-1, None] + t**2 * joints[1:, None]
    )
    return np.vstack([*segments, joints[-1]]).T
