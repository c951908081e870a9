"""Elliptical cross-sections that follow the centre line of the airway and do not intersect each other."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from vtshape import VtshapeError

if TYPE_CHECKING:
    from vtshape.plugin_api import AreaFunction

ComplexPoints = NDArray[np.complexfloating]  # x + iy in the midsagittal plane.

# A closure keeps this area, so that every frame is one connected body with the same triangles.
MIN_AREA_CM2 = 0.001
MAX_BREADTH_CM = 4.0  # The lateral extent, about that of the dental arch.
# Height divided by breadth. The side passage of /l/ has an area but no midsagittal width.
MIN_ASPECT_RATIO = 0.06
SECTION_COUNT_RANGE = range(10, 201)
VERTEX_COUNT_RANGE = range(8, 257, 4)  # A multiple of 4 has a vertex at both ends of both axes.

_MIN_CLEARANCE_FRACTION = 0.1  # The minimum gap between adjacent ellipses, relative to the section length.
_MIN_HEIGHT_FRACTION = 0.5  # An ellipse with less than this fraction of its height available is rotated.
_NEIGHBOURHOOD_FRACTION = 0.15  # Ellipses further apart than this fraction of the tract cannot intersect.
_SMOOTHING_RADIUS_FRACTION = 0.025  # Half the smoothing window, as a fraction of the tract length.
_MAX_SMOOTHING_ITERATIONS = 1000


@dataclass(frozen=True)
class CrossSections:
    """Ellipses at the glottis, at the middle of each of N sections, and at the lips.

    Attributes:
        centres: Centres in cm, shape (T, N + 2).
        normals: Unit vectors in the plane of each ellipse, to the left of the direction from the glottis
            to the lips, shape (T, N + 2).
        heights: Extents along the normals in cm, shape (T, N + 2).
        areas: Areas in cm², shape (T, N + 2).
    """

    centres: ComplexPoints
    normals: ComplexPoints
    heights: NDArray[np.float64]
    areas: NDArray[np.float64]

    def compute_vertices(self, vertex_count: int) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Approximate each ellipse by a polygon of exactly the same area.

        Args:
            vertex_count: The number V of vertices per polygon.

        Returns:
            The offsets from the centre along the normal and laterally, in cm, each of shape (T, N + 2, V).
        """
        angles = 2 * np.pi * np.arange(vertex_count) / vertex_count
        half_breadths = self.areas / (vertex_count / 2 * np.sin(angles[1]) * self.heights / 2)
        return self.heights[..., None] / 2 * np.cos(angles), half_breadths[..., None] * np.sin(angles)


def check_resolution(sections: int, around: int) -> None:
    """Check the options that set the resolution of a mesh.

    Args:
        sections: The number of sections.
        around: The number of vertices per cross-section.

    Raises:
        VtshapeError: If a value is outside `SECTION_COUNT_RANGE` or `VERTEX_COUNT_RANGE`.
    """
    for name, value, description, valid_values in (
        ("sections", sections, "an integer", SECTION_COUNT_RANGE),
        ("around", around, "a multiple of 4", VERTEX_COUNT_RANGE),
    ):
        if not isinstance(value, int | np.integer) or value not in valid_values:
            raise VtshapeError(
                f"{name} must be {description} from {valid_values[0]} to {valid_values[-1]}, got {value!r}."
            )


def compute_cross_sections(area_function: "AreaFunction[NDArray[np.float32]]") -> CrossSections:
    """Place an ellipse with the area of each section along the centre line.

    Args:
        area_function: T frames of N equal sections.

    Returns:
        The N + 2 cross-sections of each frame.

    Raises:
        VtshapeError: If the centre line bends too sharply for the ellipses to be separated.
    """
    centres, normals = area_function.centres @ (1, 1j), area_function.normals @ (1, 1j)
    handedness = np.sign((normals[:, 1:] * np.diff(centres).conj()).imag.sum(axis=1, keepdims=True))
    normals = normals * handedness / np.abs(normals)
    areas = np.maximum(area_function.areas.astype(np.float64), MIN_AREA_CM2)
    circle_diameters = np.sqrt(4 / np.pi * areas)
    min_heights = np.maximum(
        circle_diameters**2 / MAX_BREADTH_CM, circle_diameters * np.sqrt(MIN_ASPECT_RATIO)
    )
    heights = np.maximum(min_heights, area_function.widths)

    lengths = area_function.lengths[:, :1].astype(np.float64)
    lower, upper = _smooth_sharp_bends(centres, normals, heights, _MIN_CLEARANCE_FRACTION * lengths)
    # An ellipse that would intersect a neighbour stays in its plane. Its height is reduced on that side,
    # down to `min_heights`, and then it is shifted along its normal.
    clipped_heights = np.minimum(upper, heights / 2) - np.maximum(lower, -heights / 2)
    heights = np.minimum(np.maximum(clipped_heights, min_heights), upper - lower)
    centres += normals * np.minimum(np.maximum(0, lower + heights / 2), upper - heights / 2)
    end_centres = centres[:, [0, -1]] + normals[:, [0, -1]] * -1j * lengths * (-0.5, 0.5)
    return CrossSections(
        np.hstack([end_centres[:, :1], centres, end_centres[:, 1:]]),
        *(np.pad(values, ((0, 0), (1, 1)), "edge") for values in (normals, heights, areas)),
    )


def _smooth_sharp_bends(
    centres: ComplexPoints,
    normals: ComplexPoints,
    heights: NDArray[np.float64],
    clearances: NDArray[np.float64],
) -> NDArray[np.float64]:
    """Smooth `centres` and `normals` in place until all ellipses fit; return the free intervals (2, T, N)."""
    from scipy.ndimage import maximum_filter1d

    free_intervals = np.empty((2, *heights.shape))
    frames = np.arange(len(heights))
    window_size = 2 * max(1, round(heights.shape[1] * _SMOOTHING_RADIUS_FRACTION)) + 1
    for _ in range(_MAX_SMOOTHING_ITERATIONS):
        lower, upper = free_intervals[:, frames] = _compute_free_intervals(
            centres[frames], normals[frames], heights[frames], clearances[frames]
        )
        is_obstructed = upper - lower < _MIN_HEIGHT_FRACTION * heights[frames]
        frames, is_obstructed = frames[is_obstructed.any(axis=1)], is_obstructed[is_obstructed.any(axis=1)]
        if not len(frames):
            return free_intervals
        smoothing_weights = 0.5 * maximum_filter1d(is_obstructed, window_size)
        padding = (0, 0), (window_size // 2, window_size // 2)
        for values, padded_values in (
            # Odd reflection keeps the two end points fixed.
            (centres, np.pad(centres[frames], padding, "reflect", reflect_type="odd")),
            (normals, np.pad(normals[frames], padding, "reflect")),
        ):
            window_means = sliding_window_view(padded_values, window_size, axis=1).mean(-1)
            values[frames] += smoothing_weights * (window_means - values[frames])
        normals[frames] /= np.abs(normals[frames])
    raise VtshapeError(
        f"the cross-sections of {len(frames)} frames still intersect after {_MAX_SMOOTHING_ITERATIONS} "
        "smoothing iterations: the airway bends too sharply for its width. Check the contours."
    )


def _compute_free_intervals(
    centres: ComplexPoints,
    normals: ComplexPoints,
    heights: NDArray[np.float64],
    clearances: NDArray[np.float64],
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Return the lower and upper offsets (T, N) along each normal that stay clear of the nearby planes."""
    lower, upper = -heights, heights.copy()
    for index_offset in range(1, math.ceil(heights.shape[1] * _NEIGHBOURHOOD_FRACTION) + 1):
        earlier, later = np.s_[:, :-index_offset], np.s_[:, index_offset:]
        conjugate_displacements = (centres[later] - centres[earlier]).conj()
        angle_sines = (normals[earlier] * normals[later].conj()).imag
        angle_sines[angle_sines == 0] = 1e-12
        for current, neighbour in ((earlier, later), (later, earlier)):
            contact_offsets = (clearances - (normals[neighbour] * conjugate_displacements).imag) / angle_sines
            np.maximum(lower[current], contact_offsets, out=lower[current], where=angle_sines > 0)
            np.minimum(upper[current], contact_offsets, out=upper[current], where=angle_sines < 0)
    return lower, upper
