"""The size of a speaker's vocal tract relative to the reference anatomy."""

from dataclasses import dataclass
from typing import Protocol

from torch import Tensor


class Warp(Protocol):
    """A smooth deformation of the reference anatomy that scales the oral cavity and the pharynx."""

    @property
    def oral_scale(self) -> float | Tensor:
        """The linear scale factor of the mouth and the nasal cavity."""

    @property
    def pharynx_scale(self) -> float | Tensor:
        """The linear scale factor of the pharynx and the larynx."""

    def warp_points(self, points: Tensor) -> Tensor:
        """Deform points.

        Args:
            points: Coordinates on the reference anatomy in cm, shape (2, ...).

        Returns:
            Deformed coordinates in cm, shape (2, ...).
        """

    def compute_scale_factors(self, points: Tensor, normals: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Return the local scale factors of an airway.

        Args:
            points: Points of the centre line on the reference anatomy in cm, shape (2, ...).
            normals: Unit normals of the centre line, shape (2, ...).

        Returns:
            The factors of length, midsagittal width and lateral breadth, each of shape (...).
        """


@dataclass(frozen=True)
class TractScale:
    """Converts measurements on the reference anatomy to the speaker's dimensions.

    Attributes:
        size: A uniform factor, from the registration of the speaker's contours. It is applied to widths
            before the area law.
        warp: A position-dependent scaling, or None. It is applied to areas after the area law, so that
            it also scales the coefficients of the law.
    """

    size: float = 1.0
    warp: Warp | None = None

    @property
    def oral_factor(self) -> float | Tensor:
        """The total linear factor in the mouth and the nasal cavity."""
        return self.size if self.warp is None else self.size * self.warp.oral_scale

    @property
    def pharynx_factor(self) -> float | Tensor:
        """The total linear factor in the pharynx and the larynx."""
        return self.size if self.warp is None else self.size * self.warp.pharynx_scale

    @property
    def area_factor(self) -> float | Tensor:
        """The factor by which `warp` multiplies the result of the area law in the mouth."""
        return 1.0 if self.warp is None else self.warp.oral_scale**2

    def scale_points(self, points: Tensor) -> Tensor:
        """Map points to a plane in which distances are the speaker's.

        Args:
            points: Coordinates on the reference anatomy in cm, shape (2, ...).

        Returns:
            Coordinates in cm, shape (2, ...), with the origin and the axes of the reference anatomy.
        """
        if self.warp is not None:
            points = self.warp.warp_points(points)
        return points if self.size == 1 else points * self.size


UNIT_SCALE = TractScale()
