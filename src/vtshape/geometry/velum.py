"""The surfaces of the soft palate (velum), and the nasal port behind it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Generic

import numpy as np
import torch
from torch import Tensor

from vtshape.geometry.curves import compute_bisector, normalize_vectors, project_onto_wall, rotate_left
from vtshape.geometry.parts import POINT_COUNT, Array, PlanarContours, to_frames_first, to_frames_last
from vtshape.geometry.row_indexing import create_column, create_constant
from vtshape.geometry.tract_scale import UNIT_SCALE, TractScale

# Thickness on each side of the centre line, at fractions of its length from the uvula to the hard palate.
# Measured on the mean outline of Serrurier and Neuschaefer-Rube (2023).
_THICKNESS_FRACTIONS = (0.0, 0.02, 0.05, 0.1, 0.2, 0.4, 0.55, 0.8, 1.0)
_ORAL_THICKNESS_CM = (0.0, 0.16, 0.25, 0.31, 0.35, 0.48, 0.44, 0.2, 0.0)
_NASAL_THICKNESS_CM = (0.0, 0.16, 0.25, 0.31, 0.35, 0.48, 0.48, 0.48, 0.52)

# The uvula (points 0 to 11) is near the pharyngeal wall in both oral and nasal sounds, so it is excluded.
PORT_SEARCH_POINTS = slice(12, 34, 2)
PORT_BREADTH_CM = 2.0  # the lateral axis of the elliptical opening


@dataclass(frozen=True)
class NasalPort(Generic[Array]):
    """The narrowest opening between the nasal surface of the velum and the pharyngeal wall.

    Attributes:
        width: Midsagittal width in cm, 0 when the port is closed, shape (T,).
        area: Cross-sectional area in cm², 0 when the port is closed, shape (T,).
    """

    width: Array
    area: Array


def compute_velum_surfaces(centre_line: Tensor) -> tuple[Tensor, Tensor]:
    """Return both surfaces of the velum.

    Args:
        centre_line: The soft_palate contour in cm, from the uvula to the hard palate, shape (2, T, 50).

    Returns:
        The oral and the nasal surface in cm, in the same point order, each of shape (2, T, 50).
    """
    all_indices = range(POINT_COUNT)
    surfaces = compute_surface_points(centre_line, nasal_indices=all_indices, oral_indices=all_indices)
    return surfaces[..., POINT_COUNT:], surfaces[..., :POINT_COUNT]


def compute_surface_points(
    centre_line: Tensor, *, nasal_indices: Sequence[int] = (), oral_indices: Sequence[int] = ()
) -> Tensor:
    """Offset selected points of the velum's centre line along their normals, by the tissue thickness.

    Args:
        centre_line: The soft_palate contour in cm, shape (2, T, 50).
        nasal_indices: A tuple or range of the points to offset to the nasal surface.
        oral_indices: A tuple or range of the points to offset to the oral surface.

    Returns:
        The nasal points followed by the oral points in cm, shape (2, T, N).
    """
    indices, thicknesses = _tabulate_surface_points(nasal_indices, oral_indices)
    rows = create_constant(indices, torch.int64, centre_line.device)
    neighbours = to_frames_last(centre_line).index_select(1, rows).unflatten(1, (3, -1))
    normals = rotate_left(normalize_vectors(compute_bisector(neighbours.diff(dim=1))))
    return to_frames_first(torch.addcmul(neighbours[:, 1], normals, create_column(thicknesses, normals)))


def compute_port_gap(planar_contours: PlanarContours, scale: TractScale = UNIT_SCALE) -> Tensor:
    """Return the minimum signed distance from the nasal surface of the velum to the pharyngeal wall.

    Args:
        planar_contours: Contours on the reference anatomy, with soft_palate and pharynx.
        scale: The speaker's dimensions.

    Returns:
        Distances in cm, negative where the velum penetrates the wall, shape (T,).
    """
    search_indices = range(POINT_COUNT)[PORT_SEARCH_POINTS]
    surface = compute_surface_points(planar_contours["soft_palate"], nasal_indices=search_indices)
    wall = planar_contours["pharynx"][..., 1::2]
    return project_onto_wall(scale.scale_points(surface), scale.scale_points(wall)).distances.amin(dim=1)


def compute_nasal_port(planar_contours: PlanarContours, scale: TractScale = UNIT_SCALE) -> NasalPort[Tensor]:
    """Measure the nasal port.

    Args:
        planar_contours: Contours on the reference anatomy, with soft_palate and pharynx.
        scale: The speaker's dimensions.

    Returns:
        The width in cm and the area in cm², each of shape (T,).
    """
    width = compute_port_gap(planar_contours, scale).clamp(min=0)
    return NasalPort(width, width * (math.pi / 4 * PORT_BREADTH_CM * scale.pharynx_factor))


@cache
def _tabulate_surface_points(
    nasal_indices: Sequence[int], oral_indices: Sequence[int]
) -> tuple[tuple[int, ...], tuple[float, ...]]:
    """Return the indices of the previous, selected and next points (3 N), and the signed offsets (N)."""
    indices = np.array([*nasal_indices, *oral_indices])
    fractions = indices / (POINT_COUNT - 1)
    thicknesses = np.where(
        np.arange(len(indices)) < len(nasal_indices),
        -np.interp(fractions, _THICKNESS_FRACTIONS, _NASAL_THICKNESS_CM),
        np.interp(fractions, _THICKNESS_FRACTIONS, _ORAL_THICKNESS_CM),
    )
    neighbour_indices = np.add.outer((-1, 0, 1), indices).clip(0, POINT_COUNT - 1)
    return tuple(neighbour_indices.ravel().tolist()), tuple(thicknesses.tolist())
