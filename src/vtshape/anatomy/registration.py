"""The similarity transform that registers a speaker's contours to the reference anatomy."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from vtshape.anatomy.contour_standardization import standardize_curves
from vtshape.anatomy.weighted_curve import (
    ComplexPoints,
    WeightedCurve,
    get_reference_points,
    resample_uniformly,
)
from vtshape.geometry.parts import UPPER_INCISOR_TIP_INDEX

PartPoints = Mapping[str, ComplexPoints]

# A hard palate is identified as the reference's if every registered point is within this distance.
_EXACT_MATCH_TOLERANCE_CM = 0.01
# From the inner lower corner of the upper lip to the upper incisor tip: the mean of six tracings.
_LIP_TO_INCISOR_OFFSET_CM = 0.1 - 0.15j
# Maximum x of the reference soft palate's centre line when the port is just closed.
_RAISED_VELUM_MAX_X_CM = 7.7
_INITIAL_POINT_COUNT = 25
_INITIAL_ITERATION_COUNT, _REFINEMENT_ITERATION_COUNT = 8, 40


@dataclass(frozen=True)
class Registration:
    """A similarity transform from a speaker's coordinates to reference coordinates.

    Attributes:
        factor: Rotation and scale, as a complex multiplier.
        translation: Added after the multiplication, in cm.
        mirrored: Whether y is negated before the multiplication.
    """

    factor: complex = 1
    translation: complex = 0
    mirrored: bool = False

    def __call__(self, points: ComplexPoints) -> ComplexPoints:
        """Transform points to reference coordinates.

        Args:
            points: x + iy in the speaker's coordinates, in cm, of any shape.

        Returns:
            x + iy in reference coordinates, in cm, of the same shape.
        """
        return (points.conj() if self.mirrored else points) * self.factor + self.translation

    @property
    def matrix(self) -> NDArray[np.float64]:
        """The linear part, for column vectors, shape (2, 2)."""
        basis_vectors = self(np.array([1, 1j])) - self.translation
        return np.stack([basis_vectors.real, basis_vectors.imag])

    @property
    def speaker_scale(self) -> float:
        """Size of the speaker divided by the size of the reference anatomy."""
        return float(1 / abs(self.factor))


def find_exact_registration(mean_points: PartPoints) -> Registration | None:
    """Register contours whose hard palate is a similarity transform of the reference's.

    Args:
        mean_points: Part name -> mean contour in cm, shape (50,).

    Returns:
        The registration, or None if the hard palate is missing or has another shape.
    """
    if "hard_palate" not in mean_points:
        return None
    palate, reference_palate = mean_points["hard_palate"], get_reference_points("hard_palate")
    candidates = [(palate, Registration())] + [
        (points, _fit_similarity_transform(points, reference_palate, mirrored))
        for points in (palate, palate[::-1])
        for mirrored in (False, True)
    ]
    for points, registration in candidates:
        if abs(registration(points) - reference_palate).max() <= _EXACT_MATCH_TOLERANCE_CM:
            return registration
    return None


def estimate_registration(mean_points: PartPoints) -> tuple[Registration, float]:
    """Register arbitrary contours by iterative closest point matching.

    All parts determine an initial estimate. The upper incisor is then fixed at the origin, and only the
    palates and the pharyngeal wall determine rotation and scale, so that articulation has no effect.

    Args:
        mean_points: Part name -> mean contour in cm, shape (50,). Must include the tongue, and one of
            hard_palate, soft_palate and pharynx.

    Returns:
        The registration, and the mean residual of the initial estimate in cm.
    """
    resampled = {
        part: resample_uniformly(points, _INITIAL_POINT_COUNT) for part, points in mean_points.items()
    }
    candidates = [_estimate_initial_registration(resampled, mirrored) for mirrored in (False, True)]
    initial, mean_residual = min(candidates, key=lambda candidate: candidate[1])
    standard_curves = standardize_curves(
        {part: WeightedCurve.from_measurement(part, initial(points)) for part, points in mean_points.items()}
    )
    standard_points = {part: curve.points for part, curve in standard_curves.items()}
    origin = _locate_upper_incisor(standard_points)
    factor = _fit_rotation_and_scale({part: points - origin for part, points in standard_points.items()})
    registration = Registration(
        initial.factor * factor, (initial.translation - origin) * factor, initial.mirrored
    )
    return registration, mean_residual


def _locate_upper_incisor(standard_points: PartPoints) -> complex:
    if "hard_palate" in standard_points:
        return standard_points["hard_palate"][UPPER_INCISOR_TIP_INDEX]
    if "upper_lip" in standard_points:
        lip = standard_points["upper_lip"]
        min_y = lip.imag.min()
        return complex(lip.real[lip.imag < min_y + 0.6].max(), min_y) + _LIP_TO_INCISOR_OFFSET_CM
    return 0j


def _fit_rotation_and_scale(standard_points: PartPoints) -> complex:
    """Return the complex factor that best maps the rigid walls, centred on the incisor, to the reference."""
    soft_palate, hard_palate, pharynx = map(get_reference_points, ("soft_palate", "hard_palate", "pharynx"))
    roof = resample_uniformly(np.r_[soft_palate[20:], hard_palate[:UPPER_INCISOR_TIP_INDEX]], 200)
    # A traced wall may extend lower than the reference's, and may stay vertical where the reference's curves.
    posterior_wall = np.r_[
        resample_uniformly(np.r_[pharynx[0] - 4j, pharynx], 300), pharynx[37] + np.linspace(0, 3j, 60)
    ]
    rigid_segments = {
        "hard_palate": (slice(0, UPPER_INCISOR_TIP_INDEX, 4), roof),
        "soft_palate": (slice(-6, None), roof),
        "pharynx": (slice(0, None, 3), posterior_wall),
    }
    pairs = [
        (standard_points[part][indices], wall)
        for part, (indices, wall) in rigid_segments.items()
        if part in standard_points
    ]
    source_points = np.concatenate([points for points, _ in pairs])
    factor = 1 + 0j
    for _ in range(_REFINEMENT_ITERATION_COUNT):
        targets = np.concatenate([_find_nearest_points(factor * points, wall) for points, wall in pairs])
        factor = complex(np.vdot(source_points, targets) / np.vdot(source_points, source_points))
        if "pharynx" not in standard_points:  # the palate alone does not constrain the scale
            factor /= abs(factor)
    if "pharynx" not in standard_points and "soft_palate" in standard_points:
        factor *= _RAISED_VELUM_MAX_X_CM / (factor * standard_points["soft_palate"]).real.max()
    return factor


def _estimate_initial_registration(part_points: PartPoints, mirrored: bool) -> tuple[Registration, float]:
    """Align the part centroids, then iterate symmetric closest point matching within each part."""
    measured = np.array(list(part_points.values()))
    reference = np.array(
        [resample_uniformly(get_reference_points(part), _INITIAL_POINT_COUNT) for part in part_points]
    )
    centroid_factor = _fit_similarity_transform(
        measured.mean(axis=1), reference.mean(axis=1), mirrored
    ).factor
    factor = np.exp(1j * np.angle(centroid_factor)) * reference.std() / measured.std()
    translation = reference.mean() - Registration(factor, 0, mirrored)(measured).mean()
    registration = Registration(factor, translation, mirrored)
    for _ in range(_INITIAL_ITERATION_COUNT):
        distances = abs(registration(measured)[:, :, None] - reference[:, None])
        nearest_measured = np.take_along_axis(measured, distances.argmin(axis=1), axis=1)
        nearest_reference = np.take_along_axis(reference, distances.argmin(axis=2), axis=1)
        points = np.hstack([measured, nearest_measured]).ravel()
        targets = np.hstack([nearest_reference, reference]).ravel()
        registration = _fit_similarity_transform(points, targets, mirrored)
    return registration, float(abs(registration(points) - targets).mean())


def _fit_similarity_transform(points: ComplexPoints, targets: ComplexPoints, mirrored: bool) -> Registration:
    """Return the least-squares transform from `points` to `targets`."""
    points = points.conj() if mirrored else points
    centred_points = points - points.mean()
    factor = np.vdot(centred_points, targets) / (np.vdot(centred_points, centred_points).real + 1e-300)
    return Registration(factor, targets.mean() - factor * points.mean(), mirrored)


def _find_nearest_points(query_points: ComplexPoints, wall: ComplexPoints) -> ComplexPoints:
    return wall[abs(query_points[:, None] - wall).argmin(axis=1)]
