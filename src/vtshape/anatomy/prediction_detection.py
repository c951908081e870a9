"""Detection of contours that were copied from a bundled speaker's prediction, and of their scaling."""

from collections.abc import Mapping
from itertools import product

import numpy as np
import torch
from numpy.typing import NDArray

from vtshape.anatomy.anatomy_map import AnatomyMap
from vtshape.anatomy.registration import Registration, find_exact_registration
from vtshape.anatomy.scaling import MIN_SCALE, Scaling
from vtshape.anatomy.weighted_curve import ComplexPoints, get_reference_points, to_complex
from vtshape.errors import VtshapeError
from vtshape.geometry.parts import PARTS, to_interleaved, to_planar

# No articulator moves these points of the wall, and their x is affine in the ratio of the scale factors.
_NASOPHARYNX_POINTS = slice(32, 44)
_MAX_RESIDUAL_CM = 0.01
# A short segment of a smooth tracing can match the nasopharynx within `_MAX_RESIDUAL_CM`.
_MAX_NASOPHARYNX_RESIDUAL_CM = 0.001
_SCALE_DECIMAL_COUNT = 4
# Every prediction displaces each of these parts from the reference by more than the tolerance.
_MOBILE_PARTS = ("lower_lip", "upper_lip", "soft_palate", "lower_incisor", "epiglottis")
_ROUNDING_TOLERANCE_CM = 5e-5


def is_bundled_prediction(mean_shape: Mapping[str, NDArray[np.float64]]) -> bool:
    """Return whether contours come from a bundled speaker, in any position and orientation.

    Args:
        mean_shape: Part name -> unscaled mean contour in cm, shape (50, 2).

    Returns:
        True if the hard palate or the nasopharynx is the reference's and all mobile parts are displaced.
        False for measurements, and for synthetic contours that keep a mobile part of the reference unchanged.
    """
    mean_points = {part: to_complex(contour) for part, contour in mean_shape.items()}
    registration = find_exact_registration(mean_points)
    if registration is None and "pharynx" in mean_points:
        registration = _register_nasopharynx(mean_points["pharynx"])
    return registration is not None and all(
        abs(registration(mean_points[part]) - get_reference_points(part)).max() > _ROUNDING_TOLERANCE_CM
        for part in _MOBILE_PARTS
        if part in mean_points
    )


def fit_anatomy_with_recovered_scaling(mean_shape: Mapping[str, NDArray[np.float64]]) -> AnatomyMap:
    """Fit an anatomy to contours in scaled coordinates.

    If the hard palate and the nasopharynx are a scaled copy of the reference's, they determine
    `oral_scale` and `pharynx_scale`. Any other contours are fitted with no scaling.

    Args:
        mean_shape: Part name -> mean contour in cm, shape (50, 2).

    Returns:
        A map whose scaled coordinates are those of `mean_shape`.
    """
    mean_points = {part: to_complex(contour) for part, contour in mean_shape.items() if part in PARTS}
    registration = find_exact_registration(mean_points) if "pharynx" in mean_points else None
    if registration is None:
        return AnatomyMap.fit(mean_shape)
    scaling = _estimate_scaling(registration(mean_points["pharynx"]), registration.speaker_scale)
    if scaling is None or scaling == Scaling():
        return AnatomyMap.fit(mean_shape)
    # The warp acts after the rotation and the translation of the registration.
    matrix = registration.matrix * registration.speaker_scale
    translation = (
        np.array([registration.translation.real, registration.translation.imag]) * registration.speaker_scale
    )
    unscaled_shape = {}
    for part, contour in mean_shape.items():
        points = scaling.unwarp_points(to_planar(torch.tensor(contour @ matrix.T + translation)))
        unscaled_shape[part] = (to_interleaved(points).numpy() - translation) @ matrix
    anatomy = AnatomyMap.fit(unscaled_shape)
    return anatomy if anatomy.error_message else anatomy.with_scaling(scaling)


def _compute_nasopharynx_model() -> tuple[ComplexPoints, ComplexPoints]:
    """Return the reference nasopharynx, and its offset per unit of `pharynx_scale / oral_scale - 1`."""
    reference_wall = get_reference_points("pharynx")[_NASOPHARYNX_POINTS]
    reference_points = torch.tensor(np.stack([reference_wall.real, reference_wall.imag]))
    probe_excess = 0.5
    probe_points = to_interleaved(Scaling(1, 1 + probe_excess).warp_points(reference_points))
    return reference_wall, (to_complex(probe_points.numpy()) - reference_wall) / probe_excess


def _register_nasopharynx(pharynx: ComplexPoints) -> Registration | None:
    """Register a wall, shape (50,), whose nasopharynx is the reference's at some scaling, or return None."""
    reference_wall, unit_offsets = _compute_nasopharynx_model()
    basis = np.column_stack([np.ones_like(reference_wall), reference_wall, unit_offsets])
    # The fit without `unit_offsets` is first, because it is better conditioned.
    for column_count, wall, mirrored in product((2, 3), (pharynx, pharynx[::-1]), (False, True)):
        points = Registration(mirrored=mirrored)(wall[_NASOPHARYNX_POINTS])
        coefficients = np.linalg.lstsq(basis[:, :column_count], points, rcond=None)[0]
        origin, factor = coefficients[:2]
        residual = abs(basis[:, :column_count] @ coefficients - points).max()
        if residual <= _MAX_NASOPHARYNX_RESIDUAL_CM and abs(factor) > MIN_SCALE / 2:
            registration = Registration(1 / factor, -origin / factor, mirrored)
            if _estimate_scaling(registration(wall), registration.speaker_scale) is not None:
                return registration
    return None


def _estimate_scaling(registered_pharynx: ComplexPoints, oral_scale: float) -> Scaling | None:
    """Return the scaling that gives `registered_pharynx`, shape (50,), or None if there is none."""
    reference_wall, unit_offsets = _compute_nasopharynx_model()
    for wall in (registered_pharynx, registered_pharynx[::-1]):
        offsets = wall[_NASOPHARYNX_POINTS] - reference_wall
        excess = (np.vdot(unit_offsets, offsets) / np.vdot(unit_offsets, unit_offsets)).real
        if abs(offsets - excess * unit_offsets).max() <= _MAX_RESIDUAL_CM:
            try:
                return Scaling(*np.round([oral_scale, oral_scale * (1 + excess)], _SCALE_DECIMAL_COUNT))
            except VtshapeError:  # another unit, which the registration reports
                return None
    return None
