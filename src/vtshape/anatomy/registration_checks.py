"""Checks that mean contours form a vocal tract, before and after registration."""

from vtshape.anatomy.registration import PartPoints, Registration
from vtshape.anatomy.weighted_curve import compute_arc_lengths, get_reference_points
from vtshape.errors import VtshapeError

# Relative to the reference: an infant has 0.55 and a tall man 1.3. Coordinates in inches give 0.39.
_MIN_SPEAKER_SCALE, _MAX_SPEAKER_SCALE = 0.5, 1.6
_REFERENCE_TRACT_LENGTH_CM = 15
_MAX_MEAN_RESIDUAL_CM = 1.0  # real tracings have about 0.4
_MAX_CENTROID_OFFSET_CM = 3.5
# These parts have low contrast in MRI, so tracing conventions for them vary.
_VARIABLY_TRACED_PARTS = ("epiglottis", "arytenoid", "vocal_folds", "lower_incisor")
# A man's larynx can be 4 cm lower than the reference's, and a traced jaw may omit the tooth.
_MAX_VARIABLE_CENTROID_OFFSET_CM = 5.5
_MAX_LENGTH_TO_DIAMETER_RATIO = 5.0  # a circle has 3.14
_OUTER_WALL_PARTS = ("upper_lip", "soft_palate", "pharynx")


def validate_mean_contours(mean_points: PartPoints) -> None:
    """Check that contours can be registered.

    Args:
        mean_points: Part name -> mean contour in cm, shape (50,).

    Raises:
        VtshapeError: A required part is missing, or a contour is degenerate or has unordered points.
    """
    wall_count = sum(part in mean_points for part in _OUTER_WALL_PARTS)
    if "tongue" not in mean_points or ("hard_palate" not in mean_points and wall_count < 2):
        raise VtshapeError(
            f"contours: the recognised parts {list(mean_points)} do not determine the airway. The geometry "
            f"needs tongue, with hard_palate or with two of {', '.join(_OUTER_WALL_PARTS)}."
        )
    for part, points in mean_points.items():
        if part in _VARIABLY_TRACED_PARTS:
            continue
        diameter = abs(points[:, None] - points).max()
        if not diameter > 1e-5 * abs(points).max():
            raise VtshapeError(f"contours[{part!r}]: all points are identical. Trace the part, or omit it.")
        if (ratio := compute_arc_lengths(points)[-1] / diameter) > _MAX_LENGTH_TO_DIAMETER_RATIO:
            raise VtshapeError(
                f"contours[{part!r}]: the arc length is {ratio:.1f} times the diameter (maximum "
                f"{_MAX_LENGTH_TO_DIAMETER_RATIO:g}). Give the points in order along the curve."
            )


def validate_registration(mean_points: PartPoints, registration: Registration, mean_residual: float) -> None:
    """Check that registered contours match the reference anatomy.

    Args:
        mean_points: Part name -> mean contour in cm before registration, shape (50,).
        registration: The transform to reference coordinates.
        mean_residual: Mean distance from the registered contours to the reference, in cm.

    Raises:
        VtshapeError: The parts are not arranged as in a vocal tract, or the unit is not cm.
    """
    centroid_offsets = {
        part: abs((registration(points) - get_reference_points(part)).mean())
        for part, points in mean_points.items()
    }
    max_offsets = {
        part: _MAX_VARIABLE_CENTROID_OFFSET_CM if part in _VARIABLY_TRACED_PARTS else _MAX_CENTROID_OFFSET_CM
        for part in mean_points
    }
    worst_part = max(mean_points, key=lambda part: centroid_offsets[part] - max_offsets[part])
    if not (
        mean_residual <= _MAX_MEAN_RESIDUAL_CM and centroid_offsets[worst_part] <= max_offsets[worst_part]
    ):
        raise VtshapeError(
            f"contours: registration to the reference anatomy failed: mean residual {mean_residual:.2f} cm "
            f"(maximum {_MAX_MEAN_RESIDUAL_CM} cm), centroid offset of {worst_part!r} "
            f"{centroid_offsets[worst_part]:.2f} cm (maximum {max_offsets[worst_part]} cm). Check the part "
            "names, and that all parts use the same unit and coordinate system."
        )
    if not _MIN_SPEAKER_SCALE <= registration.speaker_scale <= _MAX_SPEAKER_SCALE:
        length, min_length, max_length = (
            _REFERENCE_TRACT_LENGTH_CM * scale
            for scale in (registration.speaker_scale, _MIN_SPEAKER_SCALE, _MAX_SPEAKER_SCALE)
        )
        raise VtshapeError(
            f"contours: the tract length would be about {length:.3g} cm (allowed: {min_length:g} to "
            f"{max_length:g} cm), so the unit is not cm. Convert the coordinates to cm."
        )
