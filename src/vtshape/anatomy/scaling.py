"""A smooth, invertible warp that scales the oral cavity and the pharynx by separate factors.

The warp acts on the reference anatomy, with the upper incisor tip at the origin. With
`excess = pharynx_scale / oral_scale - 1` and `ramp` a rectifier with a quadratic corner:

    x' = oral_scale * (x + excess * ramp(x - x0))
    y' = oral_scale * (y - excess * weight(x) * ramp(y0 - y))

`weight` rises from 0 behind the teeth to 1 in front of the pharynx. The lips, teeth and hard palate are
therefore scaled isotropically by `oral_scale`, and the pharynx and larynx by `pharynx_scale`. Since x'
does not depend on y, the inverse has a closed form.
"""

from dataclasses import dataclass

import torch
from torch import Tensor

from vtshape.errors import VtshapeError
from vtshape.geometry.curves import compute_norm
from vtshape.validation import validate_number_in_range

# Relative to an adult woman, these include a newborn (about 0.55 and 0.4) and a tall man.
MIN_SCALE, MAX_SCALE = 0.4, 1.6
# Bound on the ratio of the two factors, in either direction. Larger ratios shear the tongue visibly.
MAX_SCALE_RATIO = 2.0

_PHARYNX_FRONT_X_CM = 6.0  # x0
_PHARYNX_TOP_Y_CM = 0.2  # y0: the height of the nasal port
_RAMP_HALF_WIDTH_CM = 1.0
_WEIGHT_START_X_CM, _WEIGHT_WIDTH_CM = 1.5, 5.0


@dataclass(frozen=True)
class Scaling:
    """Scale factors of the oral cavity and the pharynx, and the warp that they define.

    Every method is differentiable in its arguments, and in the factors when they are tensors.

    Args:
        oral_scale: Linear scale factor of the lips, the mouth and the nasal cavity. A number or a
            0-dimensional tensor.
        pharynx_scale: Linear scale factor of the pharynx and the larynx, of the same type.

    Raises:
        VtshapeError: A factor is outside `MIN_SCALE` to `MAX_SCALE`, or one factor is more than
            `MAX_SCALE_RATIO` times the other.

    Example:
        >>> Scaling(1.1, 1.25).warp_points(torch.tensor([-1.0, 0.5]))
        tensor([-1.1000,  0.5500])
    """

    oral_scale: float | Tensor = 1.0
    pharynx_scale: float | Tensor = 1.0

    def __post_init__(self) -> None:
        values = []
        for name in ("oral_scale", "pharynx_scale"):
            factor = getattr(self, name)
            is_scalar_tensor = isinstance(factor, Tensor) and factor.ndim == 0
            value = factor.item() if is_scalar_tensor else factor
            values.append(validate_number_in_range(name, value, MIN_SCALE, MAX_SCALE))
            if not is_scalar_tensor:
                object.__setattr__(self, name, values[-1])
        if max(values) > MAX_SCALE_RATIO * min(values):
            raise VtshapeError(
                f"oral_scale={values[0]:g} and pharynx_scale={values[1]:g} differ by a ratio of "
                f"{max(values) / min(values):.2f} (maximum {MAX_SCALE_RATIO:g}). Use closer values."
            )

    def combine(self, other: "Scaling") -> "Scaling":
        """Multiply the factors of two scalings.

        Args:
            other: The scaling to apply in addition to this one.

        Returns:
            The scaling with the products of the factors.

        Raises:
            VtshapeError: A product is outside the allowed range.
        """
        return Scaling(self.oral_scale * other.oral_scale, self.pharynx_scale * other.pharynx_scale)

    def warp_points(self, points: Tensor) -> Tensor:
        """Map points from the reference anatomy to the scaled anatomy.

        Args:
            points: Coordinates in cm, shape (2, ...).

        Returns:
            Scaled coordinates in cm, shape (2, ...).
        """
        x, y = points
        warped_x = x + self._excess * _compute_ramp(x - _PHARYNX_FRONT_X_CM)
        warped_y = y - self._excess * _compute_weight(x) * _compute_ramp(_PHARYNX_TOP_Y_CM - y)
        return torch.stack([warped_x, warped_y]) * self.oral_scale

    def unwarp_points(self, points: Tensor) -> Tensor:
        """Map points from the scaled anatomy to the reference anatomy. Inverse of `warp_points`.

        Args:
            points: Scaled coordinates in cm, shape (2, ...).

        Returns:
            Coordinates in cm, shape (2, ...).
        """
        warped_x, warped_y = points / self.oral_scale
        x = warped_x - _compute_ramp_offset(warped_x - _PHARYNX_FRONT_X_CM, self._excess)
        y = warped_y + _compute_ramp_offset(_PHARYNX_TOP_Y_CM - warped_y, self._excess * _compute_weight(x))
        return torch.stack([x, y])

    def warp_normals(self, points: Tensor, normals: Tensor) -> Tensor:
        """Return the normals of a curve after the curve is warped.

        Args:
            points: Points of the curve on the reference anatomy in cm, shape (2, ...).
            normals: Unit normals at `points`, shape (2, ...).

        Returns:
            Unit normals on the scaled anatomy, shape (2, ...).
        """
        warped_normals, _ = self._apply_cofactor_matrix(points, normals)
        return warped_normals / compute_norm(warped_normals)

    def compute_scale_factors(self, points: Tensor, normals: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Return the local scale factors of an airway.

        Args:
            points: Points of the centre line on the reference anatomy in cm, shape (2, ...).
            normals: Unit normals of the centre line, shape (2, ...).

        Returns:
            Factors of the length along the centre line, of the midsagittal width normal to it, and of
            the lateral breadth, each of shape (...). The last is the geometric mean of the first two.
        """
        warped_normals, determinant = self._apply_cofactor_matrix(points, normals)
        length_factor = compute_norm(warped_normals)
        return length_factor, determinant / length_factor, determinant.sqrt()

    @property
    def _excess(self) -> float | Tensor:
        return self.pharynx_scale / self.oral_scale - 1

    def _apply_cofactor_matrix(self, points: Tensor, normals: Tensor) -> tuple[Tensor, Tensor]:
        """Return `det(J) * inverse(J).T @ normals` and `det(J)`, for the Jacobian J of the warp."""
        x, y = points
        depth = _PHARYNX_TOP_Y_CM - y
        excess = self.pharynx_scale - self.oral_scale
        dx_dx = self.oral_scale + excess * _compute_ramp_slope(x - _PHARYNX_FRONT_X_CM)
        dy_dy = self.oral_scale + excess * _compute_weight(x) * _compute_ramp_slope(depth)
        dy_dx = -excess * _compute_weight_slope(x) * _compute_ramp(depth)
        return torch.stack([dy_dy * normals[0] - dy_dx * normals[1], dx_dx * normals[1]]), dx_dx * dy_dy


def _compute_ramp(values: Tensor) -> Tensor:
    """Return `max(values, 0)`, with a parabola that makes the slope continuous around 0."""
    slope = _compute_ramp_slope(values)
    return torch.addcmul((values - _RAMP_HALF_WIDTH_CM).relu(), slope, slope, value=_RAMP_HALF_WIDTH_CM)


def _compute_ramp_slope(values: Tensor) -> Tensor:
    return (values / (2 * _RAMP_HALF_WIDTH_CM) + 0.5).clamp(0, 1)


def _compute_ramp_offset(warped_values: Tensor, gain: float | Tensor) -> Tensor:
    """Return `gain * ramp(u)` for the u that solves `u + gain * ramp(u) = warped_values`, with gain > -1."""
    # In units of the half width, from the start of the parabola. The parabola ends at 2 + gain.
    distance = (warped_values / _RAMP_HALF_WIDTH_CM + 1).relu()
    linear_distance = (distance - (2 + gain)).relu()
    parabola_distance = distance - linear_distance
    slope = parabola_distance / (1 + (1 + gain * parabola_distance).sqrt())
    return (slope * slope + linear_distance / (1 + gain)) * (gain * _RAMP_HALF_WIDTH_CM)


def _compute_weight(x: Tensor) -> Tensor:
    fraction = _compute_weight_fraction(x)
    return fraction * fraction * (3 - 2 * fraction)


def _compute_weight_slope(x: Tensor) -> Tensor:
    fraction = _compute_weight_fraction(x)
    return fraction * (1 - fraction) * (6 / _WEIGHT_WIDTH_CM)


def _compute_weight_fraction(x: Tensor) -> Tensor:
    return ((x - _WEIGHT_START_X_CM) / _WEIGHT_WIDTH_CM).clamp(0, 1)
