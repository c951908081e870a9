"""A curve on a speaker's mean shape whose points are linear combinations of the measured points."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from vtshape.geometry.parts import PARTS, POINT_COUNT, reference

ComplexPoints = NDArray[np.complex128]  # x + iy

UP, DOWN, BACK, FRONT = 1j, -1j, 1 + 0j, -1 + 0j

# A curve is closed if the distance between its endpoints is below this fraction of its arc length. The
# reference lower incisor, which is open, has 0.23.
_MAX_CLOSED_GAP_FRACTION = 0.17


def to_complex(points: NDArray[np.floating]) -> ComplexPoints:
    """Convert coordinates to complex numbers.

    Args:
        points: Coordinates, shape (..., 2).

    Returns:
        x + iy, shape (...).
    """
    return points[..., 0] + 1j * points[..., 1].astype(np.float64)


def get_reference_points(part: str) -> ComplexPoints:
    """Return a contour of the reference anatomy.

    Args:
        part: A name in `PARTS`.

    Returns:
        Points in cm, shape (50,).
    """
    return to_complex(reference()[part])


def compute_arc_lengths(points: ComplexPoints) -> NDArray[np.float64]:
    """Return the cumulative arc length of a polyline.

    Args:
        points: Vertices in cm, shape (P,).

    Returns:
        Arc lengths in cm, shape (P,). They increase strictly, even at duplicate vertices.
    """
    return np.concatenate([[0], (abs(np.diff(points)) + 1e-9).cumsum()])


def resample_uniformly(points: ComplexPoints, point_count: int) -> ComplexPoints:
    """Resample a polyline at equal arc length intervals.

    Args:
        points: Vertices in cm, shape (P,).
        point_count: Number of output points.

    Returns:
        Points in cm, shape (point_count,).
    """
    arc_lengths = compute_arc_lengths(points)
    return np.interp(np.linspace(0, arc_lengths[-1], point_count), arc_lengths, points)


def is_closed(points: ComplexPoints) -> bool:
    """Return whether a polyline is a closed outline.

    Args:
        points: Vertices, shape (P,).

    Returns:
        True if the endpoints are close to each other, relative to the arc length.
    """
    return bool(abs(points[-1] - points[0]) < _MAX_CLOSED_GAP_FRACTION * compute_arc_lengths(points)[-1])


@dataclass(frozen=True)
class WeightedCurve:
    """Points in reference coordinates, each with its derivatives with respect to the measured points.

    Slicing, concatenation, interpolation, addition and multiplication are linear. Applying them once to
    the mean shape therefore builds a linear map that is valid for every frame.

    Attributes:
        coefficients: Shape (N, 2, 1 + 500). For the x and the y of each point: the mean position in cm,
            then one weight for each point of each part in `PARTS`.
    """

    coefficients: NDArray[np.float64]

    @staticmethod
    def from_constant(points: ArrayLike) -> "WeightedCurve":
        """Create a curve that is the same in every frame.

        Args:
            points: Complex points in cm: a scalar, or shape (N,).

        Returns:
            A curve whose weights are zero.
        """
        points = np.atleast_1d(points)
        coefficients = np.zeros((len(points), 2, 1 + len(PARTS) * POINT_COUNT))
        coefficients[:, 0, 0], coefficients[:, 1, 0] = points.real, points.imag
        return WeightedCurve(coefficients)

    @staticmethod
    def from_measurement(part: str, mean_points: ComplexPoints) -> "WeightedCurve":
        """Create the curve of a measured part.

        Args:
            part: A name in `PARTS`.
            mean_points: The registered mean contour in cm, shape (50,).

        Returns:
            A curve in which each point has weight 1 for the measured point with the same index.
        """
        curve = WeightedCurve.from_constant(mean_points)
        indices = np.arange(POINT_COUNT)
        curve.coefficients[indices, :, 1 + PARTS.index(part) * POINT_COUNT + indices] = 1
        return curve

    @staticmethod
    def from_reference(part: str) -> "WeightedCurve":
        """Create the curve of a part of the reference anatomy.

        Args:
            part: A name in `PARTS`.

        Returns:
            A constant curve of 50 points.
        """
        return WeightedCurve.from_constant(get_reference_points(part))

    def __getitem__(self, index: int | slice) -> "WeightedCurve":
        return WeightedCurve(self.coefficients[index if isinstance(index, slice) else [index]])

    def __len__(self) -> int:
        return len(self.coefficients)

    def __add__(self, other: "WeightedCurve | complex | ComplexPoints") -> "WeightedCurve":
        addend = other if isinstance(other, WeightedCurve) else WeightedCurve.from_constant(other)
        return WeightedCurve(self.coefficients + addend.coefficients)

    def __sub__(self, other: "WeightedCurve") -> "WeightedCurve":
        return WeightedCurve(self.coefficients - other.coefficients)

    def __mul__(self, factors: ArrayLike) -> "WeightedCurve":
        """Multiply by a scalar, by an (x, y) pair of factors, or by one factor per point, shape (N, 1)."""
        return WeightedCurve(self.coefficients * np.asarray(factors)[..., None])

    @property
    def points(self) -> ComplexPoints:
        """Mean positions in cm, shape (N,)."""
        return to_complex(self.coefficients[..., 0])

    @property
    def arc_lengths(self) -> NDArray[np.float64]:
        """Cumulative arc length of the mean positions in cm, shape (N,)."""
        return compute_arc_lengths(self.points)

    def compute_centroid(self) -> "WeightedCurve":
        """Average the points.

        Returns:
            A curve of one point, in cm.
        """
        return WeightedCurve(self.coefficients.mean(axis=0, keepdims=True))

    def subtract_mean_position(self) -> "WeightedCurve":
        """Remove the mean position of each point.

        Returns:
            A curve of the displacements from those positions, in cm.
        """
        return self + -self.points

    def find_extreme_index(self, direction: complex) -> int:
        """Find the point with the largest projection on a direction.

        Args:
            direction: A vector of any nonzero length.

        Returns:
            The index of the point.
        """
        return int((self.points * np.conj(direction)).real.argmax())

    def find_nearest_index(self, query_point: complex) -> int:
        """Find the point that is nearest to `query_point`.

        Args:
            query_point: Position in cm.

        Returns:
            The index of the point.
        """
        return int(abs(self.points - query_point).argmin())

    def sample_at_indices(self, indices: ArrayLike) -> "WeightedCurve":
        """Interpolate linearly between points.

        Args:
            indices: Fractional indices from 0 to N - 1: a scalar, or shape (M,).

        Returns:
            A curve of M points.
        """
        floor_indices, weights = np.divmod(np.atleast_1d(indices)[:, None, None], 1)
        lower_indices = floor_indices.ravel().astype(int)
        upper_indices = np.minimum(lower_indices + 1, len(self) - 1)
        return WeightedCurve(
            self.coefficients[lower_indices] * (1 - weights) + self.coefficients[upper_indices] * weights
        )

    def sample_at_fractions(self, fractions: NDArray[np.float64]) -> "WeightedCurve":
        """Interpolate at fractions of the arc length.

        Args:
            fractions: Values from 0 to 1, shape (M,).

        Returns:
            A curve of M points.
        """
        arc_lengths = self.arc_lengths
        indices = np.interp(fractions * arc_lengths[-1], arc_lengths, np.arange(len(self)))
        return self.sample_at_indices(indices)

    def extract_segment(self, index: int, length_before: float, length_after: float) -> "WeightedCurve":
        """Extract the segment around a point.

        Args:
            index: Index of the point.
            length_before: Arc length to include before the point, in cm.
            length_after: Arc length to include after the point, in cm.

        Returns:
            The segment, clipped to the endpoints of the curve.
        """
        arc_lengths = self.arc_lengths
        bounds = arc_lengths[index] + np.array([-length_before, length_after])
        start, end = np.interp(bounds, arc_lengths, np.arange(len(self)))
        return self.sample_at_indices(np.unique([start, *range(int(start) + 1, int(end) + 1), end]))

    def orient_by_winding(self, winding: int) -> "WeightedCurve":
        """Set the sign of the enclosed area.

        Args:
            winding: 1 for anticlockwise, -1 for clockwise.

        Returns:
            This curve, or its reverse.
        """
        points = self.points
        return self if winding * (points.conj() * np.roll(points, -1)).imag.sum() >= 0 else self[::-1]

    def orient_towards(self, direction: complex) -> "WeightedCurve":
        """Make the vector from the first point to the last have a positive projection on a direction.

        Args:
            direction: A vector of any nonzero length.

        Returns:
            This curve, or its reverse.
        """
        return self if ((self.points[-1] - self.points[0]) * np.conj(direction)).real >= 0 else self[::-1]

    def roll_to_index(self, index: int) -> "WeightedCurve":
        """Change the starting point of a closed curve.

        Args:
            index: Index of the point at which the result starts and ends.

        Returns:
            A curve of N + 1 points.
        """
        return join_curves(self[index:], self[: index + 1])


def join_curves(*curves: WeightedCurve) -> WeightedCurve:
    """Concatenate the points of several curves.

    Args:
        *curves: The curves, in order.

    Returns:
        One curve with all the points.
    """
    return WeightedCurve(np.concatenate([curve.coefficients for curve in curves]))


def find_reference_landmark(part: str, direction: complex) -> int:
    """Find the extreme point of a contour of the reference anatomy.

    Args:
        part: A name in `PARTS`.
        direction: A vector of any nonzero length.

    Returns:
        The index of the point with the largest projection on `direction`.
    """
    return WeightedCurve.from_reference(part).find_extreme_index(direction)
