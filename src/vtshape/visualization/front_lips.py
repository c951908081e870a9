"""A schematic front view of the lips, derived from the midsagittal contours.

The height of the opening is the lip aperture, and the teeth are at the height of the incisors. The
midsagittal plane contains no width, so the width is set by rule: it decreases as the lips protrude.
"""

import numpy as np
from numpy.typing import NDArray

from vtshape.geometry.parts import reference
from vtshape.visualization import palette
from vtshape.visualization.drawing import ComplexPoints, Drawing, Shape, concatenate_curves
from vtshape.visualization.head import Curves

# Lengths are in cm on the reference anatomy, whose origin is the tip of the upper incisor.
_BOUNDS = (-2.7, -2.1, 2.7, 1.4)
# Rounding is 0 for spread lips (/i/) and 1 for rounded lips (/y/). Each pair gives a value for 0 and for 1.
_PROTRUSION_OFFSET_CM = (-0.1, 0.33)  # relative to the upper lip of the reference
_MOUTH_HALF_WIDTH_CM = (2.55, 1.45)
_OPENING_WIDTH_FRACTION = (0.88, 0.3)
_UPPER_LIP_THICKNESS_CM = (0.55, 0.9)
_LOWER_LIP_THICKNESS_CM = (0.7, 1.0)
_TEETH_RETRACTION_CM = (0.0, 0.3)  # protruded lips shade the edges of the teeth
_PROFILE_EXPONENT = (0.9, 0.5)  # 0.5 gives an ellipse, and a larger value gives pointed corners

_FULL_WIDTH_APERTURE_CM = 0.25  # below this aperture the lips close from the corners inwards
_TOOTH_HEIGHT_CM = 1.0
_TOOTH_BOUNDARIES_CM = (-1.45, -0.8, 0.0, 0.8, 1.45)
# Horizontal sample positions from -1 to 1, denser near the corners.
_RELATIVE_X = -np.cos(np.linspace(0, np.pi, 21))


def build_lips_drawing(curves: Curves, lip_apertures: NDArray[np.floating]) -> Drawing:
    """Draw the lips from the front, at the size of the reference anatomy.

    Args:
        curves: The result of `compute_head_curves`, for T frames.
        lip_apertures: Lip aperture in cm on the reference anatomy, shape (T,).

    Returns:
        The lips, the opening between them and the visible part of the teeth.
    """
    protrusion = reference()["upper_lip"][:, 0].min() - curves["upper_lip"].real.min(axis=1, keepdims=True)

    def interpolate_by_rounding(limits: tuple[float, float]) -> NDArray[np.float64]:
        return np.interp(protrusion, _PROTRUSION_OFFSET_CM, limits)

    aperture = lip_apertures[:, None]
    corner_y = curves["upper_lip"].imag.min(axis=1, keepdims=True) - 0.45 * aperture
    mouth_half_width = interpolate_by_rounding(_MOUTH_HALF_WIDTH_CM) - 0.12 * aperture.clip(max=3)
    opening_half_width = mouth_half_width * interpolate_by_rounding(_OPENING_WIDTH_FRACTION)
    opening_half_width *= np.sqrt((aperture / _FULL_WIDTH_APERTURE_CM).clip(0.05, 1))
    exponent = interpolate_by_rounding(_PROFILE_EXPONENT)

    def compute_profile(relative_x: NDArray[np.floating]) -> NDArray[np.float64]:
        return (1 - relative_x**2).clip(min=0) ** exponent

    def build_visible_band(x: NDArray[np.floating], top: NDArray, bottom: NDArray) -> ComplexPoints:
        """Return the polygon of the part of the opening between the heights `top` and `bottom`."""
        heights = aperture * compute_profile(x / opening_half_width)
        limits = corner_y - 0.55 * heights, corner_y + 0.45 * heights
        return np.hstack([x + 1j * np.clip(top, *limits), (x + 1j * np.clip(bottom, *limits))[:, ::-1]])

    cupids_bow = 1 - 0.2 * np.exp(-((_RELATIVE_X / 0.14) ** 2))
    upper_height = 0.45 * aperture + interpolate_by_rounding(_UPPER_LIP_THICKNESS_CM) * cupids_bow
    lower_height = 0.55 * aperture + interpolate_by_rounding(_LOWER_LIP_THICKNESS_CM)
    lip_line = mouth_half_width * _RELATIVE_X + 1j * corner_y
    profile = compute_profile(_RELATIVE_X)
    opening_x = opening_half_width * _RELATIVE_X
    teeth_retraction = interpolate_by_rounding(_TEETH_RETRACTION_CM) ** 2 / _TEETH_RETRACTION_CM[1]
    upper_teeth_y = curves["hard_palate"].imag.min(axis=1, keepdims=True) + teeth_retraction
    lower_teeth_y = curves["lower_incisor"].imag.max(axis=1, keepdims=True) - teeth_retraction
    upper_teeth = (upper_teeth_y + _TOOTH_HEIGHT_CM, upper_teeth_y)

    points, indices = concatenate_curves(
        {
            "lips": np.hstack(
                [lip_line + 1j * upper_height * profile, (lip_line - 1j * lower_height * profile)[:, ::-1]]
            ),
            "lip_line": lip_line[:, [0, -1]],
            "opening": build_visible_band(opening_x, corner_y + aperture, corner_y - aperture),
            "lower_teeth": build_visible_band(opening_x, lower_teeth_y, lower_teeth_y - _TOOTH_HEIGHT_CM),
            "upper_teeth": build_visible_band(opening_x, *upper_teeth),
            **{
                f"tooth_boundary_{index}": build_visible_band(np.full_like(corner_y, x), *upper_teeth)
                for index, x in enumerate(_TOOTH_BOUNDARIES_CM)
            },
        }
    )
    shapes = [
        Shape("lips", indices["lips"], palette.LIP),
        Shape("lip_line", indices["lip_line"], None, palette.ORAL_CAVITY, 0.045),
        Shape("opening", indices["opening"], palette.ORAL_CAVITY),
        *(Shape(name, indices[name], palette.TOOTH) for name in ("lower_teeth", "upper_teeth")),
        *(
            Shape(name, indices[name], None, palette.BACKGROUND_OUTLINE)
            for name in indices
            if "boundary" in name
        ),
        Shape("opening_outline", indices["opening"], None, palette.ORAL_CAVITY, 0.045),
    ]
    return Drawing(points, shapes, _BOUNDS, indices)
