"""Imputation of the parts that were not traced, and connection of adjacent parts."""

from collections.abc import Mapping

import numpy as np
import torch

from vtshape.anatomy.contour_standardization import resample_to_standard_layout
from vtshape.anatomy.weighted_curve import (
    BACK,
    FRONT,
    UP,
    WeightedCurve,
    find_reference_landmark,
    join_curves,
)
from vtshape.geometry.parts import POINT_COUNT, TONGUE_TIP_INDEX, UPPER_INCISOR_TIP_INDEX, to_planar
from vtshape.geometry.velum import compute_port_gap

Tract = Mapping[str, WeightedCurve]

_X_ONLY, _Y_ONLY = (1.0, 0.0), (0.0, 1.0)
_LAST_INDEX = POINT_COUNT - 1
_VELUM_KNEE_INDEX = 20
_LIP_VERMILION_INDEX = 20
_NO_DISPLACEMENT = WeightedCurve.from_constant(0j)
# In reference coordinates: from a man's glottis to a woman's, with a margin.
_GLOTTIS_Y_RANGE_CM = (-7.3, -5.2)
_MIN_TONGUE_ROOT_TO_GLOTTIS_CM = 0.8
_MAX_HARD_PALATE_X_CM = 5.0  # posterior to this, a traced palate is treated as soft palate
_MIN_PHARYNX_TOP_Y_CM = 2.6  # the wall must extend to this height to face a raised velum
# Minimum distance from an imputed wall to the mean tongue, so that imputation creates no closure.
_IMPUTED_WALL_CLEARANCE_CM = 0.15


def assemble_tract(standard_curves: Tract, *, connect_parts: bool = True) -> dict[str, WeightedCurve]:
    """Impute each missing part as the reference contour, displaced with the adjacent parts.

    Args:
        standard_curves: Part name -> standard contour, for the measured parts. Must include the tongue.
        connect_parts: Whether to remove gaps and overlaps between the palates and in the larynx.

    Returns:
        Part name -> standard contour, for all ten parts.
    """
    tract = dict(standard_curves)
    for part, impute_part in _IMPUTERS.items():
        if part not in tract:
            tract[part] = impute_part(tract)
    if connect_parts:
        _connect_palates(tract)
        _connect_larynx(tract)
    return tract


def _displace_reference_contour(part: str, displacements: Mapping[int, WeightedCurve]) -> WeightedCurve:
    """Add `displacements` (point index -> vector) to a reference contour, interpolating between indices."""
    knot_indices = np.interp(np.arange(POINT_COUNT), list(displacements), np.arange(len(displacements)))
    interpolated = join_curves(*displacements.values()).sample_at_indices(knot_indices)
    return WeightedCurve.from_reference(part) + interpolated


def _get_displacement(tract: Tract, part: str, index: int) -> WeightedCurve:
    """Return the displacement of point `index` of `part` from the same point of the reference."""
    return tract[part][index] - WeightedCurve.from_reference(part)[index]


def _get_landmark_displacement(tract: Tract, part: str, direction: complex) -> WeightedCurve:
    return _get_displacement(tract, part, find_reference_landmark(part, direction))


def _sample_at_height(wall: WeightedCurve, height: float) -> WeightedCurve:
    """Return the first point of an ascending wall whose y equals `height`."""
    heights = np.maximum.accumulate(wall.points.imag)
    return wall.sample_at_indices(np.interp(height, heights, np.arange(len(wall))))


def _compute_pharynx_displacement(tract: Tract, height: float) -> WeightedCurve:
    """Return the horizontal displacement of the pharyngeal wall from the reference, at y = `height`."""
    reference_point = _sample_at_height(WeightedCurve.from_reference("pharynx"), height)
    return (_sample_at_height(tract["pharynx"], height) - reference_point) * _X_ONLY


def _enforce_clearance(wall: WeightedCurve, anterior_part: WeightedCurve, clearance: float) -> WeightedCurve:
    """Move a posterior wall backwards where it is less than `clearance` cm behind `anterior_part`."""
    height_differences = abs(wall.points.imag[:, None] - anterior_part.points.imag)
    overlaps = anterior_part.points.real + clearance - wall.points.real[:, None]
    # The offset decays quadratically with the height difference, so that the wall stays smooth.
    offsets = (overlaps - 0.5 * height_differences**2).max(axis=1)
    return wall + (offsets.clip(min=0) + 0j)


def _impute_pharynx(tract: Tract) -> WeightedCurve:
    wall = WeightedCurve.from_reference("pharynx")
    if "arytenoid" in tract:
        base_displacement = _get_displacement(tract, "arytenoid", _LAST_INDEX)
        wall = _displace_reference_contour("pharynx", {0: base_displacement, 25: _NO_DISPLACEMENT})
    return _enforce_clearance(wall, tract["tongue"], 2 * _IMPUTED_WALL_CLEARANCE_CM)


def _impute_hard_palate(tract: Tract) -> WeightedCurve:
    palate = WeightedCurve.from_reference("hard_palate")
    if "soft_palate" in tract:
        junction = tract["soft_palate"].points[-1]
        roof = join_curves(WeightedCurve.from_reference("soft_palate"), palate[:UPPER_INCISOR_TIP_INDEX])
        roof_points = roof.points[::-1]
        roof_y = np.interp(junction.real, np.maximum.accumulate(roof_points.real), roof_points.imag)
        displacement = WeightedCurve.from_constant(1j * (junction.imag - roof_y))
        palate = _displace_reference_contour(
            "hard_palate", {0: displacement, UPPER_INCISOR_TIP_INDEX: _NO_DISPLACEMENT}
        )
    tongue_points = tract["tongue"].points[TONGUE_TIP_INDEX::-1]
    tongue_y = np.interp(
        palate.points.real, np.maximum.accumulate(tongue_points.real), tongue_points.imag, left=-np.inf
    )
    return palate + 1j * (tongue_y + _IMPUTED_WALL_CLEARANCE_CM - palate.points.imag).clip(min=0)


def _impute_soft_palate(tract: Tract) -> WeightedCurve:
    palate = tract["hard_palate"]
    junction = palate[int(np.argmax(palate.points.real <= _MAX_HARD_PALATE_X_CM))]
    junction_displacement = junction - WeightedCurve.from_reference("soft_palate")[_LAST_INDEX]
    knee_height = 1.0 + junction_displacement.points[0].imag
    knee_displacement = junction_displacement * _Y_ONLY + _compute_pharynx_displacement(tract, knee_height)

    def build_velum(displacement: WeightedCurve) -> WeightedCurve:
        return _displace_reference_contour(
            "soft_palate", {_VELUM_KNEE_INDEX: displacement, _LAST_INDEX: junction_displacement}
        )

    # The reference velum is half open. The imputed one is raised, so that imputation creates no nasality.
    port_walls = {"soft_palate": build_velum(knee_displacement), "pharynx": tract["pharynx"]}
    port_gap = compute_port_gap(
        {
            part: to_planar(torch.tensor(curve.coefficients[None, ..., 0]))
            for part, curve in port_walls.items()
        }
    )
    return build_velum(knee_displacement + (float(port_gap) + _IMPUTED_WALL_CLEARANCE_CM) * (BACK + 0.3 * UP))


def _impute_upper_lip(tract: Tract) -> WeightedCurve:
    incisor_displacement = _get_displacement(tract, "hard_palate", UPPER_INCISOR_TIP_INDEX)
    if "lower_lip" not in tract:
        return _displace_reference_contour("upper_lip", {0: incisor_displacement})
    protrusion = _get_landmark_displacement(tract, "lower_lip", FRONT) * _X_ONLY
    return _displace_reference_contour(
        "upper_lip",
        {0: incisor_displacement, _LIP_VERMILION_INDEX: incisor_displacement * _Y_ONLY + protrusion},
    )


def _impute_lower_incisor(tract: Tract) -> WeightedCurve:
    if "lower_lip" not in tract:  # the jaw accounts for half of the vertical motion of the tongue blade
        blade_motion = tract["tongue"][TONGUE_TIP_INDEX - 10 :].compute_centroid().subtract_mean_position()
        return _displace_reference_contour("lower_incisor", {0: blade_motion * (0.0, 0.5)})

    def find_inner_corner(lip: WeightedCurve) -> complex:
        top_y = lip.points.imag.max()
        return complex(_sample_at_height(lip, top_y - 0.6).points[0].real, top_y)

    lip = tract["lower_lip"]
    offset = find_inner_corner(lip) - find_inner_corner(WeightedCurve.from_reference("lower_lip"))
    # The lip can protrude or rise without the lower incisor, which stays behind and below the upper one.
    offset = complex(max(offset.real, -0.2), min(offset.imag, 0.1))
    lip_motion = lip[:10].compute_centroid().subtract_mean_position()
    return _displace_reference_contour("lower_incisor", {0: lip_motion * (0.5, 0.8) + offset})


def _impute_lower_lip(tract: Tract) -> WeightedCurve:
    jaw_displacement = _get_landmark_displacement(tract, "lower_incisor", UP)
    protrusion = _get_landmark_displacement(tract, "upper_lip", FRONT) * _X_ONLY
    return _displace_reference_contour(
        "lower_lip", {0: jaw_displacement, _LIP_VERMILION_INDEX: jaw_displacement * _Y_ONLY + protrusion}
    )


def _impute_vocal_folds(tract: Tract) -> WeightedCurve:
    reference_folds = WeightedCurve.from_reference("vocal_folds")
    endpoint_displacements = {}
    if "arytenoid" in tract:  # measured from its top, since tracings often continue down the trachea
        arytenoid = tract["arytenoid"]
        posterior_end = _sample_at_height(arytenoid, arytenoid.points.imag.max() - 1.6)
        endpoint_displacements[0] = posterior_end - reference_folds[0]
    if "epiglottis" in tract:
        endpoint_displacements[_LAST_INDEX] = _get_displacement(tract, "epiglottis", 0)
    if endpoint_displacements:
        vertical_displacement = join_curves(*endpoint_displacements.values()).compute_centroid() * _Y_ONLY
        return _displace_reference_contour(
            "vocal_folds",
            {
                index: vector * _X_ONLY + vertical_displacement
                for index, vector in endpoint_displacements.items()
            },
        )
    root_displacement = _get_displacement(tract, "tongue", 0) * _Y_ONLY
    glottis_y = np.clip((reference_folds + root_displacement).points[0].imag, *_GLOTTIS_Y_RANGE_CM)
    glottis_y = min(glottis_y, tract["tongue"].points[0].imag - _MIN_TONGUE_ROOT_TO_GLOTTIS_CM)
    mean_offset = 1j * (glottis_y - reference_folds.points[0].imag)
    vertical_displacement = root_displacement.subtract_mean_position() * 0.5 + mean_offset
    return _displace_reference_contour(
        "vocal_folds", {0: vertical_displacement + _compute_pharynx_displacement(tract, glottis_y)}
    )


def _impute_arytenoid(tract: Tract) -> WeightedCurve:
    base_displacement = _get_displacement(tract, "vocal_folds", 0)
    top_y = (WeightedCurve.from_reference("arytenoid")[_LAST_INDEX] + base_displacement).points[0].imag
    top_displacement = base_displacement * _Y_ONLY + _compute_pharynx_displacement(tract, top_y)
    wall = _displace_reference_contour("arytenoid", {0: base_displacement, _LAST_INDEX: top_displacement})
    if "epiglottis" not in tract:
        return wall
    return _enforce_clearance(wall, tract["epiglottis"], 2 * _IMPUTED_WALL_CLEARANCE_CM)


def _impute_epiglottis(tract: Tract) -> WeightedCurve:
    tip_index = find_reference_landmark("epiglottis", UP)
    reference_tip = WeightedCurve.from_reference("epiglottis")[tip_index]
    base_displacement = _get_displacement(tract, "vocal_folds", _LAST_INDEX)
    tip_y = (reference_tip + base_displacement).points[0].imag
    # The tip is at a constant fraction of the distance from the tongue to the pharyngeal wall, so it closes
    # the airway only when they touch.
    tongue_point, wall_point = (_sample_at_height(tract[part], tip_y) for part in ("tongue", "pharynx"))
    horizontal_displacement = (tongue_point * 0.7 + wall_point * 0.3 - reference_tip) * _X_ONLY
    return _displace_reference_contour(
        "epiglottis", {0: base_displacement, tip_index: horizontal_displacement + base_displacement * _Y_ONLY}
    )


# In dependency order: each function requires only the tongue and the parts listed before it.
_IMPUTERS = {
    "pharynx": _impute_pharynx,
    "hard_palate": _impute_hard_palate,
    "soft_palate": _impute_soft_palate,
    "upper_lip": _impute_upper_lip,
    "lower_incisor": _impute_lower_incisor,
    "lower_lip": _impute_lower_lip,
    "vocal_folds": _impute_vocal_folds,
    "arytenoid": _impute_arytenoid,
    "epiglottis": _impute_epiglottis,
}


def _connect_palates(tract: dict[str, WeightedCurve]) -> None:
    """Make the hard palate start at the last point of the soft palate."""
    junction, palate = tract["soft_palate"][_LAST_INDEX], tract["hard_palate"]
    start_index = min(
        int(np.argmax(palate.points.real < junction.points[0].real - 0.1)), UPPER_INCISOR_TIP_INDEX
    )
    roof = join_curves(junction, palate[start_index : UPPER_INCISOR_TIP_INDEX + 1])
    tract["hard_palate"] = resample_to_standard_layout(
        "hard_palate", roof, palate[UPPER_INCISOR_TIP_INDEX:], landmark_index=UPPER_INCISOR_TIP_INDEX
    )


def _connect_larynx(tract: dict[str, WeightedCurve]) -> None:
    """Remove subglottal points, and extend the pharyngeal wall from the arytenoid to the nasopharynx."""
    fold_points, arytenoid, pharynx = tract["vocal_folds"].points, tract["arytenoid"], tract["pharynx"]
    supraglottal_arytenoid = arytenoid[arytenoid.find_nearest_index(fold_points[0]) :]
    tract["arytenoid"] = resample_to_standard_layout("arytenoid", supraglottal_arytenoid)

    epiglottis = tract["epiglottis"]
    tip_index = find_reference_landmark("epiglottis", UP)
    laryngeal_side = epiglottis[epiglottis[:tip_index].find_nearest_index(fold_points[-1]) : tip_index + 1]
    tract["epiglottis"] = resample_to_standard_layout(
        "epiglottis", laryngeal_side, epiglottis[tip_index:], landmark_index=tip_index
    )

    start_index = int(np.argmax(pharynx.points.imag > arytenoid.points[-1].imag))
    wall = join_curves(arytenoid[_LAST_INDEX], pharynx[start_index:])
    if (missing_height := _MIN_PHARYNX_TOP_Y_CM - pharynx.points[-1].imag) > 0:
        wall = join_curves(wall, pharynx[_LAST_INDEX] + missing_height * (UP - 0.1 * BACK))
    tract["pharynx"] = resample_to_standard_layout("pharynx", wall)
