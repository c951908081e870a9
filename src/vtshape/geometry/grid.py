"""The semipolar grid on the reference anatomy.

A point has an axial position, along the tract, and a radial position, across it. Lines of constant axial
position are horizontal in the pharynx, radial in the bend, and vertical in the mouth. The axial position
is 0 at the tip of the upper incisor and increases towards the lips.
"""

import math

import torch
from torch import Tensor

from vtshape.geometry.curves import compute_norm, rotate_left
from vtshape.geometry.parts import to_frames_first, to_frames_last
from vtshape.geometry.row_indexing import create_constant

CENTRE_CM = (4.0, -1.35)  # inside the tongue in every phone
# The usual radial position of the airway in the bend, so that axial position approximates arc length.
BEND_RADIUS_CM = 3.4
BEND_END_CM = -CENTRE_CM[0]
BEND_START_CM = BEND_END_CM - BEND_RADIUS_CM * math.pi / 2
LINE_SPACING_CM = 0.2


def convert_to_grid_coordinates(wall: Tensor, first_oral_index: int) -> tuple[Tensor, Tensor]:
    """Convert the vertices of a wall from Cartesian to grid coordinates.

    Args:
        wall: Vertices in cm, shape (2, T, P).
        first_oral_index: The pharyngeal and the oral region overlap below and in front of the grid
            centre. There, vertices from this index onwards are assigned to the oral region.

    Returns:
        Axial and radial positions in cm, each of shape (T, P).
    """
    offsets = to_frames_last(wall) - create_constant(CENTRE_CM, wall.dtype, wall.device)[:, None, None]
    positive_offsets = offsets.clamp(min=0)
    behind, above = positive_offsets.unbind()
    ahead, below = (positive_offsets - offsets).unbind()
    with torch.no_grad():
        is_oral = above.clone()
        is_oral[first_oral_index:] = 1
        is_oral.mul_(ahead).sign_()  # 1 or 0
        # The vertices that are in the bend in some frame. atan2 takes as long as 15 additions.
        bend_rows = ((ahead + below).amin(dim=1) == 0).nonzero()[:, 0].tolist() or [0]
        rows = slice(bend_rows[0], bend_rows[-1] + 1)
    angles = is_oral * (math.pi / 2)
    # The small constants make the angle 0 in the pharynx and pi / 2 in the mouth.
    angles[rows] = torch.atan2(above[rows].add(is_oral[rows], alpha=1e-3), behind[rows] + 1e-12)
    # Pharynx: axial offset -below, radial offset -ahead. Mouth: axial offset ahead, radial offset -below.
    axial_positions = (
        torch.lerp(-below, ahead, is_oral).add_(angles, alpha=BEND_RADIUS_CM).add_(BEND_START_CM)
    )
    radial_positions = compute_norm(positive_offsets) - torch.lerp(ahead, below, is_oral)
    return to_frames_first(axial_positions), to_frames_first(radial_positions)


def convert_from_grid_coordinates(axial_positions: Tensor, radial_positions: Tensor) -> tuple[Tensor, Tensor]:
    """Convert points from grid to Cartesian coordinates.

    Args:
        axial_positions: Axial positions in cm, shape (...).
        radial_positions: Radial positions in cm, of a shape that broadcasts with `axial_positions`.

    Returns:
        The points in cm, and the outward unit direction of the grid line at each, both of shape (2, ...).
    """
    angles = (axial_positions.clamp(BEND_START_CM, BEND_END_CM) - BEND_START_CM) / BEND_RADIUS_CM
    directions = torch.stack([angles.cos(), angles.sin()])
    line_origins = torch.stack(
        [
            CENTRE_CM[0] - (axial_positions - BEND_END_CM).clamp(min=0),
            CENTRE_CM[1] + (axial_positions - BEND_START_CM).clamp(max=0),
        ]
    )
    return torch.addcmul(line_origins, radial_positions, directions), directions


def compute_centre_line(
    axial_positions: Tensor, radial_positions: Tensor, slopes: Tensor
) -> tuple[Tensor, Tensor]:
    """Convert a curve from grid coordinates to Cartesian points and normals.

    Args:
        axial_positions: Axial positions in cm, of a shape that broadcasts with `radial_positions`.
        radial_positions: Radial positions in cm, shape (...).
        slopes: The tangent of the angle between the curve and the axial direction, shape (...).

    Returns:
        The points in cm and the outward unit normals, both of shape (2, ...).
    """
    points, directions = convert_from_grid_coordinates(axial_positions, radial_positions)
    normals = torch.addcmul(directions, slopes, rotate_left(directions), value=-1)
    return points, normals * (slopes * slopes).add_(1).rsqrt_()
