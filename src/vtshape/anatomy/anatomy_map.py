"""The map between a speaker's contours and the reference anatomy."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from vtshape.anatomy.contour_standardization import match_standard_layout, standardize_curves
from vtshape.anatomy.imputation import assemble_tract
from vtshape.anatomy.registration import (
    PartPoints,
    Registration,
    estimate_registration,
    find_exact_registration,
)
from vtshape.anatomy.registration_checks import validate_mean_contours, validate_registration
from vtshape.anatomy.scaling import Scaling
from vtshape.anatomy.weighted_curve import WeightedCurve, to_complex
from vtshape.errors import VtshapeError
from vtshape.geometry.parts import PARTS, POINT_COUNT, PlanarContours, to_interleaved, to_planar
from vtshape.geometry.tract_scale import TractScale

_TRANSFER_OVERSAMPLING = 8  # samples per segment in the search for the nearest standard point


@dataclass(frozen=True)
class _LinearContourMap:
    """One standard contour as an affine function of the registered measured contours."""

    offset: Tensor  # (2, 1, 50)
    weights: dict[str, Tensor]  # measured part -> (2, 50, 50): one matrix for x and one for y

    @staticmethod
    def from_curve(curve: WeightedCurve, mean_points: PartPoints) -> "_LinearContourMap":
        offset, weights = curve.coefficients[..., 0].T, {}
        for part, block in zip(
            PARTS, np.split(curve.coefficients[..., 1:], len(PARTS), axis=-1), strict=True
        ):
            if block.any():
                coordinates = [mean_points[part].real, mean_points[part].imag]
                offset = offset - np.einsum("nap,ap->an", block, coordinates)
                weights[part] = torch.tensor(block.transpose(1, 2, 0).copy())
        return _LinearContourMap(torch.tensor(offset[:, None].copy()), weights)

    def __call__(self, registered_contours: PlanarContours) -> Tensor:
        contour = self.offset.to(registered_contours["tongue"]).expand_as(registered_contours["tongue"])
        for part, weights in self.weights.items():
            contour = torch.baddbmm(contour, registered_contours[part], weights.to(contour))
        return contour


@dataclass(frozen=True, eq=False)
class AnatomyMap:
    """The map between a speaker's contours and the ten standard contours on the reference anatomy.

    It is fitted once and applies to every frame. There are three coordinate systems: *unscaled* (the
    output of a network, or the measurements), *scaled* (after `scaling`; users see these), and *reference*
    (the input of the geometry). Scaled and unscaled coordinates are equal when `scaling` is None.

    Attributes:
        mean_shape: The argument of `fit`: part name -> unscaled coordinates in cm, shape (50, 2).
        fitted_parts: The parts that are missing from `mean_shape` and are imputed.
        scale: Unscaled size of the speaker divided by the size of the reference anatomy.
        error_message: The reason why the contours have no geometry, or None.
        scaling: The warp from unscaled to scaled coordinates, or None.
    """

    mean_shape: dict[str, NDArray[np.float64]]
    fitted_parts: tuple[str, ...] = ()
    scale: float = 1.0
    error_message: str | None = None
    scaling: Scaling | None = None
    _registration: Registration = field(default=Registration(), repr=False)
    # None when the unscaled contours are already the standard contours.
    _contour_maps: dict[str, _LinearContourMap] | None = field(default=None, repr=False)

    @staticmethod
    def fit(mean_shape: Mapping[str, NDArray[np.floating]], scaling: Scaling | None = None) -> "AnatomyMap":
        """Register a speaker's mean contours to the reference anatomy.

        Args:
            mean_shape: Part name -> unscaled mean contour in cm, shape (50, 2).
            scaling: Scale factors of the oral cavity and the pharynx.

        Returns:
            The fitted map. If the contours do not form a vocal tract, it has an `error_message`, which
            `to_reference` raises. A speaker can therefore still predict such contours.

        Raises:
            VtshapeError: `scaling` is set and the contours do not form a vocal tract.

        Example:
            >>> from vtshape.geometry.parts import reference
            >>> AnatomyMap.fit({part: reference()[part] for part in PARTS[:8]}).fitted_parts
            ('arytenoid', 'vocal_folds')
        """
        mean_contours = {part: np.asarray(contour, np.float64) for part, contour in mean_shape.items()}
        return _fit_unscaled_map(mean_contours).with_scaling(scaling)

    def with_scaling(self, scaling: Scaling | None) -> "AnatomyMap":
        """Replace the scaling, without repeating the registration.

        Args:
            scaling: The new scale factors, which may be tensors, or None.

        Returns:
            A copy of this map with `scaling`.

        Raises:
            VtshapeError: `scaling` is set and the contours do not form a vocal tract.
        """
        if scaling is not None and self.error_message:
            raise VtshapeError(f"The anatomy cannot be scaled. {self.error_message}")
        return replace(self, scaling=scaling)

    @property
    def tract_scale(self) -> TractScale:
        """The conversion of measurements on the reference anatomy to this speaker's dimensions."""
        return TractScale(self.scale, self.scaling)

    @property
    def oral_size(self) -> float:
        """Size of the scaled oral cavity divided by the size of the reference's."""
        oral_scale = 1.0 if self.scaling is None else self.scaling.oral_scale
        return self.scale * (oral_scale.item() if isinstance(oral_scale, Tensor) else oral_scale)

    @property
    def reference_mean_contours(self) -> PlanarContours:
        """The standard contours of `mean_shape` in reference coordinates, float64, each (2, 1, 50)."""
        return self._standardize_contours(
            {part: to_planar(torch.tensor(contour[None])) for part, contour in self.mean_shape.items()}
        )

    def impute_missing_parts(self, contours: PlanarContours) -> PlanarContours:
        """Add the parts in `fitted_parts`.

        Args:
            contours: The parts of `mean_shape` in unscaled coordinates, each (2, T, 50).

        Returns:
            `contours` and the imputed parts, in unscaled coordinates.
        """
        if not self.fitted_parts:
            return contours
        standard_contours = self._standardize_contours(contours)
        return contours | {
            part: self._unregister_points(standard_contours[part]) for part in self.fitted_parts
        }

    def scale_contours(self, contours: PlanarContours) -> PlanarContours:
        """Convert contours from unscaled to scaled coordinates.

        Args:
            contours: Any parts in cm, each (2, T, 50).

        Returns:
            The same parts after `scaling`.
        """
        return contours if self.scaling is None else self._warp_contours(contours, self.scaling.warp_points)

    def unscale_contours(self, contours: PlanarContours) -> PlanarContours:
        """Convert contours from scaled to unscaled coordinates. Inverse of `scale_contours`.

        Args:
            contours: Any parts in cm, each (2, T, 50).

        Returns:
            The same parts before `scaling`.
        """
        return contours if self.scaling is None else self._warp_contours(contours, self.scaling.unwarp_points)

    def to_reference(self, contours: PlanarContours) -> PlanarContours:
        """Convert the contours that users see to the input of the geometry.

        Args:
            contours: Scaled coordinates in cm, each part (2, T, 50). A part in `fitted_parts` is imputed
                if it is absent.

        Returns:
            The ten standard contours in reference coordinates, each (2, T, 50).

        Raises:
            VtshapeError: `error_message` is set.
        """
        return self._standardize_contours(self.unscale_contours(contours))

    def from_reference_points(self, points: Tensor) -> Tensor:
        """Convert points from reference to scaled coordinates. The map is not affine if `scaling` is set.

        Args:
            points: Reference coordinates in cm, shape (..., 2).

        Returns:
            Scaled coordinates in cm, shape (..., 2).
        """
        planar_points = to_planar(points)
        if self.scaling is not None:
            planar_points = self.scaling.warp_points(planar_points)
        return to_interleaved(self._unregister_points(planar_points))

    def from_reference_normals(self, normals: Tensor, points: Tensor) -> Tensor:
        """Convert the normals of a curve from reference to scaled coordinates.

        Args:
            normals: Unit normals, shape (..., 2).
            points: The points of the curve in reference coordinates, shape (..., 2).

        Returns:
            Unit normals of the converted curve, shape (..., 2).
        """
        planar_normals = to_planar(normals)
        if self.scaling is not None:
            planar_normals = self.scaling.warp_normals(to_planar(points), planar_normals)
        return to_interleaved(self._unrotate_vectors(planar_normals))

    def displace_contours(self, contours: PlanarContours, displacements: PlanarContours) -> PlanarContours:
        """Move a speaker's contours by displacements that are defined on the standard contours.

        Each of the speaker's points follows the nearest point of the standard contour of the same part.

        Args:
            contours: Scaled coordinates in cm, each part (2, T, 50).
            displacements: Vectors in reference coordinates, in cm, for some parts, each (2, T, 50).

        Returns:
            All parts of `contours`, in scaled coordinates. A zero displacement changes no coordinate.
        """
        displaced_contours = dict(contours)
        for part, vectors in displacements.items():
            if part in self._transfer_matrices:
                vectors = vectors @ self._transfer_matrices[part].to(vectors)
            if self.scaling is not None:
                warp = self.scaling.warp_points
                points = self.scaling.unwarp_points(self._register_points(contours[part]))
                vectors = warp(points + vectors) - warp(points)
            displaced_contours[part] = contours[part] + self._unrotate_vectors(vectors) * self.scale
        return displaced_contours

    @cached_property
    def _transfer_matrices(self) -> dict[str, Tensor]:
        """Part name -> (50, 50) matrix that interpolates values from standard points to measured points."""
        if self._contour_maps is None:
            return {}
        indices = np.linspace(0, POINT_COUNT - 1, _TRANSFER_OVERSAMPLING * (POINT_COUNT - 1) + 1)
        weights = np.maximum(1 - abs(np.arange(POINT_COUNT)[:, None] - indices), 0)
        matrices = {}
        for part, contour in self.reference_mean_contours.items():
            if part not in self.fitted_parts:
                standard_points = to_complex(to_interleaved(contour)[0].numpy()) @ weights
                measured_points = self._registration(to_complex(self.mean_shape[part]))
                nearest_indices = abs(measured_points[:, None] - standard_points).argmin(axis=1)
                matrices[part] = torch.from_numpy(weights[:, nearest_indices])
        return matrices

    def _standardize_contours(self, unscaled_contours: PlanarContours) -> PlanarContours:
        if self.error_message:
            raise VtshapeError(self.error_message)
        if self._contour_maps is None:
            return unscaled_contours
        registered_contours = {
            part: self._register_points(unscaled_contours[part])
            for part in PARTS
            if part in unscaled_contours
        }
        # An imputed part already has the standard layout. It is not imputed again, since it may be edited.
        return {
            part: registered_contours[part]
            if part in self.fitted_parts and part in registered_contours
            else contour_map(registered_contours)
            for part, contour_map in self._contour_maps.items()
        }

    def _warp_contours(self, contours: PlanarContours, warp: Callable[[Tensor], Tensor]) -> PlanarContours:
        return {
            part: self._unregister_points(warp(self._register_points(contour)))
            for part, contour in contours.items()
        }

    def _register_points(self, points: Tensor) -> Tensor:
        """Apply the registration to points of shape (2, ...)."""
        if self._contour_maps is None:
            return points
        matrix, translation = self._get_affine_tensors(points)
        return torch.addmm(translation, matrix, points.reshape(2, -1)).view(points.shape)

    def _unregister_points(self, points: Tensor) -> Tensor:
        """Apply the inverse of the registration to points of shape (2, ...)."""
        if self._contour_maps is None:
            return points
        translation = self._get_affine_tensors(points)[1]
        return self._unrotate_vectors(points.reshape(2, -1) - translation).view(points.shape) * self.scale

    def _unrotate_vectors(self, vectors: Tensor) -> Tensor:
        """Apply the inverse rotation and reflection of the registration to vectors of shape (2, ...)."""
        if self._contour_maps is None:
            return vectors
        return torch.tensordot(self._get_affine_tensors(vectors)[0].T * self.scale, vectors, dims=1)

    def _get_affine_tensors(self, template: Tensor) -> tuple[Tensor, Tensor]:
        """Return the (2, 2) matrix and the (2, 1) translation, with the dtype and device of `template`."""
        translation = self._registration.translation
        return template.new_tensor(self._registration.matrix), template.new_tensor(
            [[translation.real], [translation.imag]]
        )


def _fit_unscaled_map(mean_shape: dict[str, NDArray[np.float64]]) -> AnatomyMap:
    mean_points = {part: to_complex(mean_shape[part]) for part in PARTS if part in mean_shape}
    try:
        validate_mean_contours(mean_points)
        exact_registration = find_exact_registration(mean_points)
        registration, mean_residual = (
            (exact_registration, 0.0) if exact_registration else estimate_registration(mean_points)
        )
        validate_registration(mean_points, registration, mean_residual)
    except VtshapeError as error:
        return AnatomyMap(mean_shape, error_message=str(error))

    registered_points = {part: registration(points) for part, points in mean_points.items()}
    curves = {
        part: WeightedCurve.from_measurement(part, points) for part, points in registered_points.items()
    }
    standard_curves = {
        part: standard_curve
        for part, curve in curves.items()
        if exact_registration and (standard_curve := match_standard_layout(part, curve)) is not None
    }
    if registration == Registration() and all(
        p in curves and standard_curves.get(p) is curves[p] for p in PARTS
    ):
        return AnatomyMap(mean_shape)
    tract = assemble_tract(
        standardize_curves(curves) | standard_curves, connect_parts=len(standard_curves) < len(curves)
    )
    return AnatomyMap(
        mean_shape,
        fitted_parts=tuple(part for part in PARTS if part not in curves),
        scale=registration.speaker_scale,
        _registration=registration,
        _contour_maps={part: _LinearContourMap.from_curve(tract[part], registered_points) for part in PARTS},
    )
