"""The displacement of each contour point per cm of change in each articulator parameter."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from vtshape.geometry.parts import POINT_COUNT, TONGUE_TIP_INDEX, reference

# Part name -> displacement in reference coordinates, shape (50, 2). Omitted parts do not move.
DisplacementField = dict[str, NDArray[np.float64]]

_CONDYLE_POSITION_CM = (8.8, 2.8)  # the axis of jaw rotation
_LAST_INDEX = POINT_COUNT - 1
_TONGUE_ROOT_POINTS = slice(0, 9)
_RIGID_WEIGHTS = np.ones((POINT_COUNT, 1))


@cache
def get_displacement_fields() -> dict[str, DisplacementField]:
    """Return the displacement field of each articulator parameter.

    Returns:
        Parameter name -> field. Adding a field to the reference anatomy increases its parameter by
        approximately 1 cm. The arrays are shared between calls and must not be modified.
    """
    # The endpoints of a lip follow its vermilion in part, so that a wide opening does not fold the contour.
    lower_lip_weights = _interpolate_weights({0: 0.55, 15: 1, 28: 1, _LAST_INDEX: 0.6})
    upper_lip_weights = _interpolate_weights({0: 0.5, 12: 1, 24: 1, _LAST_INDEX: 0.4})
    # Along the blade, the weights of the body and the tip sum to 1.
    body_backness_weights = _interpolate_weights({0: 0.45, 7: 1, 23: 1, TONGUE_TIP_INDEX - 1: 0})
    body_height_weights = _interpolate_weights({0: 0, 16: 1, 23: 1, TONGUE_TIP_INDEX - 1: 0})
    tip_knots = {23: 0, TONGUE_TIP_INDEX - 1: 1, TONGUE_TIP_INDEX + 1: 1}
    fields = {
        "jaw_opening": _build_jaw_field(),
        # The lower lip moves in the direction of jaw opening, so that it can compensate for the jaw.
        "lip_height": {
            "lower_lip": lower_lip_weights * (0.15, -0.7),
            "upper_lip": upper_lip_weights * (0, 0.3),
        },
        "lip_protrusion": {
            "lower_lip": _compute_protrusion_weights("lower_lip") * (-1.1, 0),
            "upper_lip": _compute_protrusion_weights("upper_lip") * (-1, 0),
        },
        "tongue_body_backness": {"tongue": body_backness_weights * (1, 0)},
        "tongue_body_height": {"tongue": body_height_weights * (0, 1)},
        "tongue_tip_advancement": {"tongue": _interpolate_weights({**tip_knots, _LAST_INDEX: 0}) * (-1, 0)},
        # The floor of the mouth follows in part, so that a lowered tip stays above it.
        "tongue_tip_height": {"tongue": _interpolate_weights({**tip_knots, _LAST_INDEX: 0.3}) * (0, 1)},
        "larynx_height": {
            "vocal_folds": _RIGID_WEIGHTS * (0, 1),
            "arytenoid": _RIGID_WEIGHTS * (0, 1),
            "pharynx": _interpolate_weights({0: 1, 28: 0}) * (0, 1),
            "epiglottis": _interpolate_weights({0: 1, 30: 0.6}) * (0, 1),
            "tongue": _interpolate_weights({0: 0.6, 14: 0}) * (0, 1),
        },
        "velum_opening": {
            "soft_palate": _interpolate_weights({0: 0.9, 16: 1, _LAST_INDEX: 0}) * (-0.92, -0.5)
        },
    }
    for field in fields.values():
        if "tongue" in field and "epiglottis" not in field:
            field["epiglottis"] = _compute_epiglottis_displacement(field["tongue"])
    return fields


def _interpolate_weights(knots: dict[int, float]) -> NDArray[np.float64]:
    """Interpolate point index -> weight with a cubic smoothstep between knots. Returns shape (50, 1)."""
    knot_indices = np.arange(len(knots))
    segment, fraction = np.divmod(np.interp(np.arange(POINT_COUNT), list(knots), knot_indices), 1)
    return np.interp(segment + fraction**2 * (3 - 2 * fraction), knot_indices, list(knots.values()))[:, None]


def _compute_protrusion_weights(part: str) -> NDArray[np.float64]:
    """Stretch a lip horizontally: 0 at the teeth and 1 at its front. Returns shape (50, 1)."""
    x = reference()[part][:, :1]
    return (x.max() - x) / np.ptp(x) * _interpolate_weights({30: 1, _LAST_INDEX: 0.6})


def _build_jaw_field() -> DisplacementField:
    """Rotate the mandible about the condyle. It carries the lower lip and, partially, the tongue."""
    lever_arm = _CONDYLE_POSITION_CM[0] - reference()["lower_incisor"][:, 0].min()
    rotations = {
        part: (reference()[part] - _CONDYLE_POSITION_CM) @ np.array([[0, 1], [-1, 0]]) / lever_arm
        for part in ("lower_incisor", "lower_lip", "tongue")
    }
    tongue_weights = _interpolate_weights({0: 0.2, 24: 0.85, TONGUE_TIP_INDEX: 1})
    return rotations | {"tongue": rotations["tongue"] * tongue_weights}


def _compute_epiglottis_displacement(tongue_displacement: NDArray[np.float64]) -> NDArray[np.float64]:
    """Make the epiglottis follow the tongue root. Its base is fixed at the glottis."""
    root_heights = reference()["tongue"][_TONGUE_ROOT_POINTS, 1]
    displacement = [
        np.interp(reference()["epiglottis"][:, 1], root_heights, coordinate)
        for coordinate in tongue_displacement[_TONGUE_ROOT_POINTS].T
    ]
    return np.stack(displacement, axis=1) * _interpolate_weights({2: 0, 22: 1})
