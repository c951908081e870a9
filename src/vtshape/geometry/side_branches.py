"""The side branches of the airway: the nasal cavity, the piriform fossae and the sublingual cavity."""

from dataclasses import dataclass
from typing import Generic, NamedTuple

import torch
from torch import Tensor

from vtshape.geometry import grid, velum
from vtshape.geometry.area_law import convert_widths_to_areas
from vtshape.geometry.curves import compute_cross_product, compute_norm
from vtshape.geometry.parts import (
    LOWER_INCISOR_TIP_INDEX,
    POINT_COUNT,
    TONGUE_TIP_INDEX,
    Array,
    PlanarContours,
    to_frames_first,
    to_frames_last,
)
from vtshape.geometry.profile import Profile
from vtshape.geometry.row_indexing import create_column
from vtshape.geometry.sections import PORT_AXIAL_POSITION_CM
from vtshape.geometry.tract_scale import UNIT_SCALE, TractScale

SIDE_BRANCH_NAMES = ("nasal", "piriform", "sublingual")

# Subject 1 of Dang and Honda (1994), as listed in VocalTractLab's Tube.cpp, from the port to the nostrils.
_NASAL_AREAS_CM2 = (
    *(1.63, 2.07, 2.72, 3.59, 4.24, 3.26, 3.04, 3.04, 2.72, 2.5),
    *(2.39, 2.39, 1.85, 0.76, 1.41, 1.74, 1.30, 1.74, 0.76),
)
_NASAL_SECTION_LENGTH_CM = 0.6
# The sections behind the velum, whose areas rise quadratically from the port area, as in VocalTractLab.
_VELAR_SECTION_COUNT = 4
_VELAR_WEIGHTS = tuple((index / _VELAR_SECTION_COUNT) ** 2 for index in range(_VELAR_SECTION_COUNT))

# (distance from the port in cm, volume in cm³, neck length in cm, neck area in cm²), from the same source.
_SINUS_DIMENSIONS = (
    (5.4, 11.3, 0.3, 0.185),
    (6.0, 6.8, 0.3, 0.185),
    (7.2, 33.0, 0.45, 0.145),
    (7.8, 6.2, 1.0, 0.11),
)

# Both fossae are modelled as one half ellipsoid, whose area is proportional to 1 - (depth / length)². It has
# the length and the volume of VocalTractLab's default speaker, at a scale that keeps its resonance between
# 4 and 5 kHz for pharynx scales from 1 (a woman) to 1.22 (a man).
_PIRIFORM_SCALE = 0.96
_PIRIFORM_LENGTH_CM = 2.5 * _PIRIFORM_SCALE
_PIRIFORM_VOLUME_CM3 = 1.5 * _PIRIFORM_SCALE**3
_PIRIFORM_SECTION_COUNT = 5
_PIRIFORM_RELATIVE_AREAS = tuple(
    1 - ((index + 0.5) / _PIRIFORM_SECTION_COUNT) ** 2 for index in range(_PIRIFORM_SECTION_COUNT)
)

_SUBLINGUAL_SECTION_COUNT = POINT_COUNT - 1 - TONGUE_TIP_INDEX
_SUBLINGUAL_AXIAL_POSITION_CM = -0.8  # where the coefficients of the area law are read


@dataclass(frozen=True)
class SideBranch(Generic[Array]):
    """A tube of M sections that joins the main airway, in each of T frames.

    Attributes:
        areas: Cross-sectional area in cm², from the junction outwards, shape (T, M). The branch is
            disconnected in a frame whose first area is 0.
        lengths: Section length in cm, shape (T, M).
        junction_position: Distance from the glottis to the junction in cm, shape (T,).
        overlap_volume: The volume of the branch that is also part of the main area function in cm³,
            shape (T,). It is nonzero only for the sublingual cavity.
    """

    areas: Array
    lengths: Array
    junction_position: Array
    overlap_volume: Array


class Sinus(NamedTuple):
    """A paranasal sinus: a Helmholtz resonator that opens into the nasal cavity.

    Attributes:
        position: Distance from the nasal port to the opening in cm.
        volume: Volume of the cavity in cm³.
        neck_length: Length of the opening in cm.
        neck_area: Area of the opening in cm².
    """

    position: float | Tensor
    volume: float | Tensor
    neck_length: float | Tensor
    neck_area: float | Tensor


def list_paranasal_sinuses(scale: TractScale = UNIT_SCALE) -> list[Sinus]:
    """Return the four stylised sinuses of the nasal cavity. They are the same in every frame.

    Args:
        scale: The speaker's dimensions.

    Returns:
        The sinuses, in order from the port to the nostrils.

    Example:
        >>> list_paranasal_sinuses()[0]
        Sinus(position=5.4, volume=11.3, neck_length=0.3, neck_area=0.185)
    """
    factor = scale.oral_factor
    return [
        Sinus(position * factor, volume * factor**3, neck_length * factor, neck_area * factor**2)
        for position, volume, neck_length, neck_area in _SINUS_DIMENSIONS
    ]


def compute_side_branches(planar_contours: PlanarContours, profile: Profile) -> dict[str, SideBranch[Tensor]]:
    """Compute the side branches, in the dimensions of `profile.scale`.

    Args:
        planar_contours: The ten contours on the reference anatomy.
        profile: The result of `profile.measure` for these contours.

    Returns:
        "nasal" (19 sections), "piriform" (5 sections) and "sublingual" (7 sections).
    """
    return {
        "nasal": _compute_nasal_cavity(planar_contours, profile),
        "piriform": _compute_piriform_fossae(planar_contours, profile),
        "sublingual": _compute_sublingual_cavity(planar_contours, profile),
    }


def _compute_nasal_cavity(planar_contours: PlanarContours, profile: Profile) -> SideBranch[Tensor]:
    """Return the stylised nasal cavity. Its first area is the area of the nasal port."""
    port_area = velum.compute_nasal_port(planar_contours, profile.scale).area
    size_factor = profile.scale.oral_factor
    fixed_areas = create_column(_NASAL_AREAS_CM2[_VELAR_SECTION_COUNT:], port_area) * size_factor**2
    velar_areas = torch.lerp(port_area, fixed_areas[0], create_column(_VELAR_WEIGHTS, port_area))
    return _create_stylised_branch(
        torch.cat([velar_areas, fixed_areas.expand(-1, len(port_area))]),
        _NASAL_SECTION_LENGTH_CM * size_factor,
        profile.compute_distance_from_glottis(PORT_AXIAL_POSITION_CM),
    )


def _compute_piriform_fossae(planar_contours: PlanarContours, profile: Profile) -> SideBranch[Tensor]:
    """Return the stylised fossae. They join the airway level with the top of the arytenoid."""
    arytenoid_positions, _ = grid.convert_to_grid_coordinates(planar_contours["arytenoid"], POINT_COUNT)
    junction_position = profile.compute_distance_from_glottis(arytenoid_positions.amax(dim=1))
    size_factor = profile.scale.pharynx_factor
    section_length = _PIRIFORM_LENGTH_CM / _PIRIFORM_SECTION_COUNT
    max_area = _PIRIFORM_VOLUME_CM3 / (section_length * sum(_PIRIFORM_RELATIVE_AREAS))
    relative_areas = create_column(_PIRIFORM_RELATIVE_AREAS, junction_position).repeat(
        1, len(junction_position)
    )
    return _create_stylised_branch(
        relative_areas * (max_area * size_factor**2), section_length * size_factor, junction_position
    )


def _create_stylised_branch(
    areas: Tensor, section_length: float | Tensor, junction_position: Tensor
) -> SideBranch[Tensor]:
    """Return a branch with equal section lengths, from frames-last `areas` (M, T)."""
    areas = to_frames_first(areas)
    lengths = torch.ones_like(areas) * section_length
    return SideBranch(areas, lengths, junction_position, torch.zeros_like(junction_position))


def _compute_sublingual_cavity(planar_contours: PlanarContours, profile: Profile) -> SideBranch[Tensor]:
    """Return the cavity between the underside of the tongue and the back of the lower incisor.

    Its opening is the line between the tongue tip and the incisor tip. Each section is the quadrilateral
    between one segment of the tongue and the corresponding part of the incisor.
    """
    tongue = to_frames_last(planar_contours["tongue"])
    underside = tongue[:, TONGUE_TIP_INDEX:]
    incisor_stride = LOWER_INCISOR_TIP_INDEX // _SUBLINGUAL_SECTION_COUNT
    incisor = to_frames_last(planar_contours["lower_incisor"])[
        :, : LOWER_INCISOR_TIP_INDEX + 1 : incisor_stride
    ]
    incisor = incisor.flip(1)
    centres = (underside + incisor) / 2
    axes = centres.diff(dim=1)
    crossings = _average_adjacent_points(underside - incisor)
    lengths = compute_norm(axes)
    # The signed area of a quadrilateral is the cross product of its two midlines.
    widths = (compute_cross_product(axes, crossings) / lengths).clamp(min=0)

    scale = profile.scale
    axial_positions = widths.new_full((len(widths),), _SUBLINGUAL_AXIAL_POSITION_CM)
    areas = convert_widths_to_areas(
        widths * scale.size, axial_positions, profile.lip_end_position[:, 0], profile.area_law
    )
    areas, lengths = areas * scale.area_factor, lengths * scale.oral_factor

    # Grid lines are vertical in the mouth, so the main airway includes the air in front of the tongue.
    tongue_front_x = tongue[0, POINT_COUNT // 2 :].amin(dim=0)
    overlap_widths = tongue_front_x - _average_adjacent_points(incisor)[0]
    overlap_fractions = (overlap_widths / crossings[0].clamp(min=1e-3)).clamp(0, 1)
    return SideBranch(
        to_frames_first(areas),
        to_frames_first(lengths),
        profile.compute_distance_from_glottis(-torch.minimum(centres[0, 0], tongue_front_x)),
        (areas * lengths * overlap_fractions).sum(dim=0),
    )


def _average_adjacent_points(points: Tensor) -> Tensor:
    """Return the means of consecutive frames-last `points` (2, P, T), shape (2, P - 1, T)."""
    return (points[:, 1:] + points[:, :-1]) / 2
