"""Conversion of traced parts to standard contours: the airway side, with the reference's point layout."""

from collections.abc import Callable, Mapping
from functools import partial

import numpy as np

from vtshape.anatomy.weighted_curve import (
    BACK,
    DOWN,
    FRONT,
    UP,
    WeightedCurve,
    compute_arc_lengths,
    find_reference_landmark,
    get_reference_points,
    is_closed,
    join_curves,
)
from vtshape.geometry.parts import POINT_COUNT, TONGUE_TIP_INDEX, UPPER_INCISOR_TIP_INDEX
from vtshape.geometry.velum import PORT_SEARCH_POINTS

# From the glottis to the lips, the inner wall runs anticlockwise around its tissue, and the outer clockwise.
_INNER_WALL_WINDING, _OUTER_WALL_WINDING = 1, -1
# The tongue tip is the extreme point in this direction, whether it is raised or lowered.
_TONGUE_TIP_DIRECTION = FRONT + 0.35 * UP
# Vertical extent of the soft palate's centre line. Six outlines of a raised velum have 1.6 to 2.1 cm.
_MIN_SOFT_PALATE_HEIGHT_CM = 1.8
# Added on each side of an epiglottis that is traced as a centre line.
_EPIGLOTTIS_HALF_THICKNESS_CM = 0.15
# A contour has the standard layout if its points differ from the reference's by less than these standard
# deviations, and its tongue tip index by at most this offset. No articulation exceeds them.
_MAX_TONGUE_DEVIATION_CM, _MAX_PART_DEVIATION_CM = 1.5, 0.7
_MAX_TONGUE_TIP_INDEX_OFFSET = 6


def standardize_curves(measured_curves: Mapping[str, WeightedCurve]) -> dict[str, WeightedCurve]:
    """Convert traced parts to standard contours.

    Args:
        measured_curves: Part name -> approximately registered curve. Must include the tongue.

    Returns:
        Part name -> the airway side of that part, as 50 points in the layout of the reference.
    """
    standard_curves = {
        part: _STANDARDIZERS[part](curve) for part, curve in measured_curves.items() if part in _STANDARDIZERS
    }
    if "epiglottis" in measured_curves:
        vallecula = standard_curves["tongue"].points[0]
        standard_curves["epiglottis"] = _standardize_epiglottis(measured_curves["epiglottis"], vallecula)
    return standard_curves


def match_standard_layout(part: str, curve: WeightedCurve) -> WeightedCurve | None:
    """Check whether a curve already has the point layout of the reference.

    Args:
        part: A name in `PARTS`.
        curve: The registered contour, 50 points.

    Returns:
        `curve` itself or its reverse, whichever has the standard direction. None if the layout differs.
    """
    reference_points = get_reference_points(part)
    curve = min(curve, curve[::-1], key=lambda candidate: (candidate.points - reference_points).std())
    max_deviation = _MAX_TONGUE_DEVIATION_CM if part == "tongue" else _MAX_PART_DEVIATION_CM
    if (curve.points - reference_points).std() >= max_deviation or is_closed(curve.points):
        return None
    if part == "tongue":
        tip_index_offset = abs(curve.find_extreme_index(_TONGUE_TIP_DIRECTION) - TONGUE_TIP_INDEX)
        return curve if tip_index_offset <= _MAX_TONGUE_TIP_INDEX_OFFSET else None
    return curve


def resample_to_standard_layout(
    part: str, *segments: WeightedCurve, landmark_index: int = POINT_COUNT - 1
) -> WeightedCurve:
    """Resample a curve with the relative point spacing of the reference contour.

    Args:
        part: A name in `PARTS`.
        *segments: One segment, or two consecutive segments.
        landmark_index: The output index of the point at which two segments meet.

    Returns:
        A curve of 50 points.
    """
    arc_lengths = compute_arc_lengths(get_reference_points(part))
    landmark_length = arc_lengths[landmark_index]
    first_segment = segments[0].sample_at_fractions(arc_lengths[: landmark_index + 1] / landmark_length)
    if len(segments) == 1:
        return first_segment
    remaining_lengths = arc_lengths[landmark_index + 1 :] - landmark_length
    second_segment = segments[1].sample_at_fractions(remaining_lengths / remaining_lengths[-1])
    return join_curves(first_segment, second_segment)


def _resample_around_landmark(
    part: str, curve: WeightedCurve, index: int, lengths: tuple[float, float], landmark_index: int
) -> WeightedCurve:
    """Keep `lengths` cm before and after point `index`, which becomes point `landmark_index`."""
    segments = curve.extract_segment(index, lengths[0], 0), curve.extract_segment(index, 0, lengths[1])
    return resample_to_standard_layout(part, *segments, landmark_index=landmark_index)


def _orient_and_open(curve: WeightedCurve, winding: int, cut_direction: complex) -> WeightedCurve:
    """Set the winding of `curve`. If it is closed, cut it at its extreme point in `cut_direction`."""
    curve = curve.orient_by_winding(winding)
    return curve.roll_to_index(curve.find_extreme_index(cut_direction)) if is_closed(curve.points) else curve


def _compute_endpoint_gap_fraction(curve: WeightedCurve) -> float:
    return abs(curve.points[-1] - curve.points[0]) / curve.arc_lengths[-1]


def _standardize_tongue(curve: WeightedCurve) -> WeightedCurve:
    curve = _orient_and_open(curve, _INNER_WALL_WINDING, DOWN + 0.6 * BACK)
    tip_index = curve.find_extreme_index(_TONGUE_TIP_DIRECTION)
    return _resample_around_landmark("tongue", curve, tip_index, (np.inf, 2.5), TONGUE_TIP_INDEX)


def _standardize_lip(
    part: str, winding: int, closing_direction: complex, curve: WeightedCurve
) -> WeightedCurve:
    curve = _orient_and_open(curve, winding, 0.5 * BACK - closing_direction)
    # A tracing may extend to the chin or the nose, which are anterior to the lip.
    curve = curve.extract_segment(curve.find_extreme_index(closing_direction), 2.5, 3.2)
    vermilion = curve.extract_segment(curve.find_extreme_index(closing_direction), np.inf, 1.8)
    front_index = vermilion.find_extreme_index(FRONT)
    return _resample_around_landmark(
        part, curve, front_index, (np.inf, 1.0), find_reference_landmark(part, FRONT)
    )


def _extract_soft_palate_centre_line(outline: WeightedCurve) -> WeightedCurve:
    """Average the oral and nasal sides of an outline."""
    outline = outline.orient_by_winding(_OUTER_WALL_WINDING)
    outline = outline.roll_to_index(outline.find_extreme_index(FRONT + 0.3 * DOWN))
    tip_index = int(abs(outline.points - outline.points[0]).argmax())
    nasal_end_index = outline[:tip_index].find_extreme_index(FRONT + 0.5 * UP)
    fractions = np.linspace(0, 1, POINT_COUNT)
    oral_side = outline[tip_index:].sample_at_fractions(fractions)
    nasal_side = outline[tip_index : nasal_end_index or None : -1].sample_at_fractions(fractions)
    # As on the reference, the centre line converges to the oral side at the hard palate.
    nasal_weights = np.interp(fractions, (0.5, 1), (0.5, 0))[:, None]
    return oral_side * (1 - nasal_weights) + nasal_side * nasal_weights


def _standardize_soft_palate(curve: WeightedCurve) -> WeightedCurve:
    if _compute_endpoint_gap_fraction(curve) < 0.35:
        curve = _extract_soft_palate_centre_line(curve)
    curve = curve.orient_towards(FRONT + 0.5 * UP)
    # Traced centre lines often omit the uvula. Extend them, since the port is searched above the uvula.
    height = curve.points.imag.max() - curve.points[0].imag
    curve = join_curves(curve[0] + DOWN * np.clip(_MIN_SOFT_PALATE_HEIGHT_CM - height, 0, 1), curve)
    # The uvula has the reference's length, independently of the anterior endpoint of the tracing.
    uvula_length = compute_arc_lengths(get_reference_points("soft_palate"))[PORT_SEARCH_POINTS.start]
    segments = curve.extract_segment(0, 0, uvula_length), curve.extract_segment(0, -uvula_length, np.inf)
    return resample_to_standard_layout("soft_palate", *segments, landmark_index=PORT_SEARCH_POINTS.start)


def _standardize_pharynx(curve: WeightedCurve) -> WeightedCurve:
    if is_closed(curve.points):
        curve = _orient_and_open(curve, _OUTER_WALL_WINDING, DOWN + 0.5 * FRONT)
        curve = curve[: curve.find_extreme_index(UP + 0.5 * FRONT) + 1]
    return resample_to_standard_layout("pharynx", curve.orient_towards(UP))


def _standardize_hard_palate(curve: WeightedCurve) -> WeightedCurve:
    if _compute_endpoint_gap_fraction(curve) < 0.4:  # an outline of the bone
        curve = curve.orient_by_winding(_OUTER_WALL_WINDING)
        curve = curve.roll_to_index(curve.find_extreme_index(BACK))
    else:
        curve = curve.orient_towards(FRONT)
    tip_index = curve.find_extreme_index(FRONT + 1.2 * DOWN)
    back_index = curve[: tip_index + 1].find_extreme_index(BACK)
    return _resample_around_landmark(
        "hard_palate", curve[back_index:], tip_index - back_index, (np.inf, 0.9), UPPER_INCISOR_TIP_INDEX
    )


def _standardize_lower_incisor(curve: WeightedCurve) -> WeightedCurve:
    curve = _orient_and_open(curve, _INNER_WALL_WINDING, DOWN)
    tip_index = curve.find_extreme_index(UP + 0.3 * FRONT)
    return _resample_around_landmark(
        "lower_incisor", curve, tip_index, (2.0, 1.3), find_reference_landmark("lower_incisor", UP)
    )


def _standardize_epiglottis(curve: WeightedCurve, vallecula: complex) -> WeightedCurve:
    curve = _orient_and_open(curve, _INNER_WALL_WINDING, DOWN)
    tip_index, arc_lengths = curve.find_extreme_index(UP), curve.arc_lengths
    if 0.12 < arc_lengths[tip_index] / arc_lengths[-1] < 0.88:  # both sides are traced
        common_length = min(arc_lengths[tip_index], arc_lengths[-1] - arc_lengths[tip_index])

        # Tracked sides can cross. The laryngeal side is the one that is more posterior and ends lower.
        def score_laryngeal_side(side: WeightedCurve) -> float:
            samples = side.extract_segment(0, 0, common_length).sample_at_fractions(np.linspace(0, 1, 10))
            return samples.points.real.mean() - 0.3 * side.points[-1].imag

        lingual_side, laryngeal_side = sorted(
            [curve[tip_index::-1], curve[tip_index:]], key=score_laryngeal_side
        )
        laryngeal_side = laryngeal_side[::-1]
    else:
        centre_line = curve.orient_towards(UP).sample_at_fractions(np.linspace(0, 1, POINT_COUNT))
        offsets = _EPIGLOTTIS_HALF_THICKNESS_CM * np.sqrt(np.linspace(10, 0, POINT_COUNT).clip(max=1)) + 0j
        laryngeal_side, lingual_side = centre_line + offsets, (centre_line + -offsets)[::-1]
    lingual_side = lingual_side[: lingual_side.find_nearest_index(vallecula) + 1]
    return resample_to_standard_layout(
        "epiglottis", laryngeal_side, lingual_side, landmark_index=find_reference_landmark("epiglottis", UP)
    )


def _standardize_arytenoid(curve: WeightedCurve) -> WeightedCurve:
    if is_closed(curve.points):
        curve = _orient_and_open(curve, _OUTER_WALL_WINDING, DOWN + FRONT)
        curve = curve[: curve.find_extreme_index(BACK + UP) + 1]
    return resample_to_standard_layout("arytenoid", curve.orient_towards(UP + 0.3 * BACK))


def _standardize_vocal_folds(curve: WeightedCurve) -> WeightedCurve:
    endpoints = (curve[curve.find_extreme_index(direction)] for direction in (BACK, FRONT))
    return resample_to_standard_layout("vocal_folds", join_curves(*endpoints))


_STANDARDIZERS: dict[str, Callable[[WeightedCurve], WeightedCurve]] = {
    "tongue": _standardize_tongue,
    "lower_lip": partial(_standardize_lip, "lower_lip", _INNER_WALL_WINDING, UP),
    "upper_lip": partial(_standardize_lip, "upper_lip", _OUTER_WALL_WINDING, DOWN),
    "soft_palate": _standardize_soft_palate,
    "pharynx": _standardize_pharynx,
    "hard_palate": _standardize_hard_palate,
    "lower_incisor": _standardize_lower_incisor,
    "arytenoid": _standardize_arytenoid,
    "vocal_folds": _standardize_vocal_folds,
}
