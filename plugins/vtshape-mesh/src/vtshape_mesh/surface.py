"""The closed triangulated surface through the cross-sections."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from vtshape import VtshapeError
from vtshape_mesh.cross_sections import check_resolution, compute_cross_sections

if TYPE_CHECKING:
    from vtshape import Speech

BOUNDARIES = {"glottis": 1, "wall": 2, "lips": 3}  # Boundary name -> tag.
UNITS_PER_CM = {"cm": 1.0, "mm": 10.0, "m": 0.01}

_BLOCK_FRAME_COUNT = 256


@dataclass(frozen=True, eq=False)
class Topology:
    """The F triangles that all frames share, wound anticlockwise as seen from outside.

    Attributes:
        vertex_indices: Shape (F, 3).
        boundary_tags: The values of `BOUNDARIES`, in increasing order, shape (F,).
    """

    vertex_indices: NDArray[np.int32]
    boundary_tags: NDArray[np.int32]


@dataclass(frozen=True, eq=False)
class Surface:
    """The mesh of one frame, with P vertices.

    Attributes:
        time: The time of the frame in seconds.
        unit: The unit of `points`.
        points: The vertices of each cross-section, then the centres of the two end caps, shape (P, 3).
        areas: The area of the cross-section of each vertex in cm², shape (P,).
        topology: The triangles.
        provenance: The value of `Speech.provenance`.
    """

    time: float
    unit: str
    points: NDArray[np.float32]
    areas: NDArray[np.float32]
    topology: Topology
    provenance: Mapping[str, str]

    @property
    def description(self) -> str:
        """One line with the time, the unit and the boundary tags."""
        return f"vtshape airway at {self.time:.4f} s, in {self.unit}; 1 glottis, 2 wall, 3 lips"


def build_surfaces(speech: "Speech", sections: int, around: int, unit: str) -> Iterator[Surface]:
    """Build the mesh of each frame. x and y are those of the contours, and z is lateral.

    Args:
        speech: The result to mesh.
        sections: The number of sections.
        around: The number of vertices per cross-section.
        unit: The unit of the coordinates, a key of `UNITS_PER_CM`.

    Yields:
        One surface per frame.

    Raises:
        VtshapeError: If an option is invalid, or a frame cannot be meshed.
    """
    check_resolution(sections, around)
    if unit not in tuple(UNITS_PER_CM):
        raise VtshapeError(f"unit must be one of {', '.join(UNITS_PER_CM)}, got {unit!r}.")
    topology = _build_topology(sections + 2, around)
    for first_frame in range(0, len(speech.times), _BLOCK_FRAME_COUNT):
        times = speech.times[first_frame : first_frame + _BLOCK_FRAME_COUNT]
        cross_sections = compute_cross_sections(speech.at(times).area_function(sections))
        normal_offsets, lateral_offsets = cross_sections.compute_vertices(around)
        wall_points = cross_sections.centres[..., None] + cross_sections.normals[..., None] * normal_offsets
        xy = np.hstack([wall_points.reshape(len(times), -1), cross_sections.centres[:, [0, -1]]])
        z = np.pad(lateral_offsets.reshape(len(times), -1), ((0, 0), (0, 2)))
        points = (np.stack([xy.real, xy.imag, z], axis=-1) * UNITS_PER_CM[unit]).astype("<f4")
        areas = cross_sections.areas.astype(np.float32)
        vertex_areas = np.hstack([areas.repeat(around, axis=1), areas[:, [0, -1]]])
        for index, time in enumerate(times.tolist()):
            yield Surface(time, unit, points[index], vertex_areas[index], topology, speech.provenance)


@lru_cache(maxsize=8)
def _build_topology(cross_section_count: int, vertex_count: int) -> Topology:
    indices = np.arange(cross_section_count * vertex_count, dtype=np.int32).reshape(-1, vertex_count)
    next_indices = np.roll(indices, -1, axis=1)
    glottis = np.stack([np.full_like(indices[0], indices.size), next_indices[0], indices[0]], axis=-1)
    lips = np.stack([np.full_like(indices[0], indices.size + 1), indices[-1], next_indices[-1]], axis=-1)
    quads = np.stack([indices[:-1], next_indices[:-1], next_indices[1:], indices[1:]], axis=-1)
    # The diagonals are mirrored about the midsagittal plane, so that the mesh is symmetric.
    is_left = (np.arange(vertex_count) < vertex_count // 2)[:, None]
    wall = np.where(is_left, quads[..., [0, 1, 2, 0, 2, 3]], quads[..., [0, 1, 3, 1, 2, 3]])
    patches = [glottis, wall.reshape(-1, 3), lips]
    tags = np.repeat(list(BOUNDARIES.values()), [len(patch) for patch in patches]).astype(np.int32)
    return Topology(np.vstack(patches), tags)
