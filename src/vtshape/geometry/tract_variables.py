"""Tract variables: the constriction measures in which articulatory phonology specifies a gesture.

A constriction place is a distance from the tip of the upper incisor: along the palate and the oral surface
of the velum to the tip of the uvula, and from that level down the pharyngeal wall.
"""

import torch
from torch import Tensor

from vtshape.geometry import velum, walls
from vtshape.geometry.curves import compute_norm, project_onto_wall
from vtshape.geometry.parts import (
    TONGUE_TIP_INDEX,
    PlanarContours,
    concatenate_curves,
    to_frames_last,
)
from vtshape.geometry.profile import Profile
from vtshape.geometry.row_indexing import compute_flat_indices, interpolate_rows
from vtshape.geometry.tract_scale import UNIT_SCALE, TractScale

TRACT_VARIABLE_NAMES = (
    "lip_aperture",
    "lip_protrusion",
    "tongue_tip_constriction_degree",
    "tongue_tip_constriction_place",
    "tongue_body_constriction_degree",
    "tongue_body_constriction_place",
    "velum_opening",
    "tract_length",
    "pharyngeal_constriction_degree",
    "pharyngeal_constriction_place",
)

TONGUE_TIP_POINTS = slice(TONGUE_TIP_INDEX - 8, TONGUE_TIP_INDEX + 2)  # tip and blade, about 1.5 cm
TONGUE_BODY_POINTS = slice(11, TONGUE_TIP_INDEX - 12)  # from the uvula to the front of the hard palate
TONGUE_ROOT_POINTS = slice(0, 14)  # from the vallecula to the uvula
# The tongue points that can touch the roof behind the blade. A lowered uvula reaches the top of the root.
_BODY_ROOF_POINTS = slice(TONGUE_ROOT_POINTS.stop - 6, TONGUE_BODY_POINTS.stop)

# A place is the weighted mean over the points whose distance is within a tolerance of the minimum. The
# relative term locates the long constriction of a vowel at its centre, not at one protruding landmark.
_PLACE_TOLERANCE_CM = 0.01
_VOWEL_PLACE_RELATIVE_TOLERANCE = 0.5


def compute_lip_gap(planar_contours: PlanarContours, scale: TractScale = UNIT_SCALE) -> Tensor:
    """Return the minimum signed distance between the lips.

    Args:
        planar_contours: Contours on the reference anatomy, with lower_lip and upper_lip.
        scale: The speaker's dimensions.

    Returns:
        Distances in cm, negative where the lips overlap, shape (T,).
    """
    projection = project_onto_wall(planar_contours["lower_lip"], planar_contours["upper_lip"])
    return projection.distances.amin(dim=1) * scale.oral_factor


def compute_tract_variables(planar_contours: PlanarContours, profile: Profile) -> dict[str, Tensor]:
    """Compute all tract variables, in the dimensions of `profile.scale`.

    Args:
        planar_contours: The ten contours on the reference anatomy.
        profile: The result of `profile.measure` for these contours.

    Returns:
        Each of `TRACT_VARIABLE_NAMES` -> values in cm, shape (T,).
    """
    scale = profile.scale
    tongue = scale.scale_points(planar_contours["tongue"])
    roof = scale.scale_points(_build_oral_roof(planar_contours))
    roof_places = _compute_distances_to_end(roof)
    oral_points = concatenate_curves([tongue[..., _BODY_ROOF_POINTS], tongue[..., TONGUE_TIP_POINTS]])
    oral_distances, oral_places = _measure_along_wall(oral_points, roof, roof_places)
    body_point_count = _BODY_ROOF_POINTS.stop - _BODY_ROOF_POINTS.start

    # The uvula tip is projected with the tongue root, to continue the place scale on the pharyngeal wall.
    pharynx = scale.scale_points(planar_contours["pharynx"][..., ::2])
    uvula_tip = roof[..., walls.ROOF_UVULA_TIP_INDEX, None]
    pharyngeal_points = concatenate_curves([tongue[..., TONGUE_ROOT_POINTS], uvula_tip])
    distances, depths = _measure_along_wall(pharyngeal_points, pharynx, _compute_distances_to_end(pharynx))
    root_distances = distances[:-1]
    root_places = depths[:-1] + (roof_places[walls.ROOF_UVULA_TIP_INDEX] - depths[-1])

    tolerance = _PLACE_TOLERANCE_CM * scale.oral_factor
    tip_gap, tip_place = _locate_constriction(
        oral_distances[body_point_count:], oral_places[body_point_count:], tolerance
    )
    root_gap, root_place = _locate_constriction(
        root_distances, root_places, tolerance, _VOWEL_PLACE_RELATIVE_TOLERANCE
    )
    body_gap, body_place = _locate_constriction(
        torch.cat([root_distances, oral_distances[:body_point_count]]),
        torch.cat([root_places, oral_places[:body_point_count]]),
        tolerance,
        _VOWEL_PLACE_RELATIVE_TOLERANCE,
    )
    return {
        "lip_aperture": compute_lip_gap(planar_contours, scale).clamp(min=0),
        "lip_protrusion": -planar_contours["upper_lip"][0].amin(dim=1) * scale.oral_factor,
        "tongue_tip_constriction_degree": tip_gap.clamp(min=0),
        "tongue_tip_constriction_place": tip_place,
        "tongue_body_constriction_degree": body_gap.clamp(min=0),
        "tongue_body_constriction_place": body_place,
        "velum_opening": velum.compute_nasal_port(planar_contours, scale).width,
        "tract_length": profile.lengths.sum(dim=1),
        "pharyngeal_constriction_degree": root_gap.clamp(min=0),
        "pharyngeal_constriction_place": root_place,
    }


def _build_oral_roof(planar_contours: PlanarContours) -> Tensor:
    """Return the roof up to the tip of the upper incisor, shape (2, T, P)."""
    return walls.build_roof(planar_contours)[..., : walls.ROOF_INCISOR_TIP_INDEX + 1]


def _compute_distances_to_end(wall: Tensor) -> Tensor:
    """Return the arc length in cm from each vertex of `wall` (2, T, P) to the last one, shape (P, T)."""
    arc_lengths = compute_norm(to_frames_last(wall).diff(dim=1)).cumsum(dim=0)
    return arc_lengths[-1] - torch.nn.functional.pad(arc_lengths, (0, 0, 1, 0))


def _measure_along_wall(points: Tensor, wall: Tensor, vertex_places: Tensor) -> tuple[Tensor, Tensor]:
    """Return the signed distances of `points` and `vertex_places` (P, T) at their projections, (N, T)."""
    projection = project_onto_wall(points, wall)
    positions = to_frames_last(projection.vertex_positions).clamp(0, len(vertex_places) - 1.001)
    places = interpolate_rows(vertex_places, compute_flat_indices(positions), positions.frac())
    return to_frames_last(projection.distances), places


def _locate_constriction(
    distances: Tensor, places: Tensor, tolerance: float | Tensor, relative_tolerance: float = 0.0
) -> tuple[Tensor, Tensor]:
    """Return the minimum of `distances` (N, T), and the weighted mean of `places` (N, T) around it."""
    gap = distances.amin(dim=0)
    weights = (gap + relative_tolerance * gap.clamp(min=0) + tolerance - distances).clamp(min=0)
    return gap, (places * weights).sum(dim=0) / weights.sum(dim=0)
