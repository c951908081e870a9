"""Collision resolution: soft tissue is flattened on contact, so that a gesture can target beyond it."""

import math
from functools import cache

import numpy as np
import torch
from torch import Tensor

from vtshape.geometry import velum, walls
from vtshape.geometry.curves import compute_dot_product, normalize_vectors, project_onto_wall, rotate_left
from vtshape.geometry.parts import (
    LOWER_INCISOR_TIP_INDEX,
    POINT_COUNT,
    UPPER_INCISOR_TIP_INDEX,
    PlanarContours,
    concatenate_curves,
    to_frames_first,
    to_frames_last,
)
from vtshape.geometry.row_indexing import create_column, create_constant, select_frames

# The penetration depth that remains after resolution, so that rounding errors cannot open a closure.
CONTACT_PENETRATION_CM = 0.015

# Fraction of the velum's displacement at each point: 1 from the uvula to the knee, 0 at the hard palate.
_VELUM_DISPLACEMENT_WEIGHTS = tuple(np.interp(range(POINT_COUNT), (32, POINT_COUNT - 1), (1.0, 0.0)).tolist())
# The uvula is narrow enough to pass between two tongue points, so its vertices are offset downwards and
# forwards when the tongue is tested against them.
_UVULA_VERTICES = slice(2, 9)
_UVULA_MARGIN_CM = 0.02

# The points of each soft part that can make contact.
_TONGUE_ROOF_POINTS = slice(12, 45)
_TONGUE_INCISOR_POINTS = slice(38, POINT_COUNT - 1)  # the last point is attached to the incisor
_LOWER_LIP_POINTS = slice(8, 32)
_ROOF_CHORD_COUNT = 5


def resolve_collisions(planar_contours: PlanarContours) -> PlanarContours:
    """Move the velum, the tongue and the lower lip out of the tissue that they penetrate.

    Args:
        planar_contours: The ten contours on the reference anatomy. They are not modified.

    Returns:
        The contours, with a penetration depth of at most `CONTACT_PENETRATION_CM`. The other seven parts
        are the same tensor objects as in the input.
    """
    resolved = dict(planar_contours)
    x, y = to_frames_last(resolved["soft_palate"])
    excess_depths = (-CONTACT_PENETRATION_CM - velum.compute_port_gap(resolved)).clamp(min=0)
    x = torch.addcmul(x, create_column(_VELUM_DISPLACEMENT_WEIGHTS, x), excess_depths, value=-1)
    resolved["soft_palate"] = to_frames_first(torch.stack([x, y]))

    roof = walls.build_roof(resolved)
    roof[..., _UVULA_VERTICES] -= _UVULA_MARGIN_CM
    roof = roof[..., _UVULA_VERTICES.start : walls.ROOF_INCISOR_TIP_INDEX + 1]
    lower_incisor_back = resolved["lower_incisor"][..., :LOWER_INCISOR_TIP_INDEX:3].flip(-1)
    tongue = press_against_wall(resolved["tongue"], _TONGUE_ROOF_POINTS, roof, _ROOF_CHORD_COUNT)
    resolved["tongue"] = press_against_wall(tongue, _TONGUE_INCISOR_POINTS, lower_incisor_back)

    upper_incisor = resolved["hard_palate"][..., UPPER_INCISOR_TIP_INDEX - 6 : UPPER_INCISOR_TIP_INDEX + 5]
    upper_wall = concatenate_curves([upper_incisor, resolved["upper_lip"][..., 8:36:2]])
    resolved["lower_lip"] = press_against_wall(resolved["lower_lip"], _LOWER_LIP_POINTS, upper_wall)
    return resolved


def press_against_wall(contour: Tensor, point_range: slice, wall: Tensor, chord_count: int = 1) -> Tensor:
    """Move the points of a contour that are inside a wall to a depth of `CONTACT_PENETRATION_CM`.

    Args:
        contour: The soft part in cm, shape (2, T, 50). It is not modified.
        point_range: The points that can make contact.
        wall: A polyline with the air on its left in cm, shape (2, T, P).
        chord_count: The number of straight lines that approximate the wall. It affects only the speed.

    Returns:
        The updated contour in cm, shape (2, T, 50).
    """
    contour, wall = to_frames_last(contour), to_frames_last(wall)
    points = contour[:, point_range]
    frames = _find_contact_candidates(points.detach(), wall.detach(), chord_count)
    if len(frames):
        points = select_frames(points, frames)
        distances, offsets, _ = project_onto_wall(
            to_frames_first(points), to_frames_first(select_frames(wall, frames))
        )
        excess_fractions = 1 + CONTACT_PENETRATION_CM / distances.clamp(max=-CONTACT_PENETRATION_CM)
        contour = contour.clone()
        contour[:, point_range, frames] = points - to_frames_last(offsets * excess_fractions)
    return to_frames_first(contour)


def _find_contact_candidates(points: Tensor, wall: Tensor, chord_count: int) -> Tensor:
    """Return the indices of the frames in which `points` (2, N, T) may be inside `wall` (2, P, T).

    The wall is divided into `chord_count` parts. The chord of each is moved towards the air until the whole
    part is behind it. A point in front of all the chords is then in the air.
    """
    rows = create_constant(_list_chord_vertices(wall.shape[1], chord_count), torch.int64, wall.device)
    vertices = wall.index_select(1, rows).unflatten(1, (-1, chord_count))
    normals = rotate_left(normalize_vectors(vertices[:, -1:] - vertices[:, :1]))
    wall_heights = compute_dot_product(vertices, normals).amax(dim=0)
    point_heights = compute_dot_product(points[:, :, None], normals).amin(dim=0)
    return ((wall_heights - point_heights).amax(dim=0) > CONTACT_PENETRATION_CM / 2).nonzero()[:, 0]


@cache
def _list_chord_vertices(vertex_count: int, chord_count: int) -> tuple[int, ...]:
    """Return the vertex indices of each part of a wall, flattened from shape (part size, `chord_count`)."""
    part_size = math.ceil((vertex_count - 1) / chord_count) + 1
    bounds = np.linspace(0, vertex_count - 1, chord_count + 1).round()
    return tuple(np.linspace(bounds[:-1], bounds[1:], part_size).round().astype(int).ravel().tolist())
