"""The geometry file of VocalTractLab3D: two lines of semicolon-separated values per segment."""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from vtshape.plugin_api import select_frames
from vtshape_mesh.cross_sections import check_resolution, compute_cross_sections

if TYPE_CHECKING:
    from vtshape import Speech

# VocalTractLab3D replaces a contour of 0.15 cm² or less by the previous contour, which would erase closures
# and fricative constrictions. A smaller contour is enlarged to this area, and its scale factors reduce it.
MIN_CONTOUR_AREA_CM2 = 0.18


def write_vtl3d(
    speech: "Speech",
    path: Path,
    *,
    frame: int | None = None,
    time: float | None = None,
    sections: int = 40,
    around: int = 32,
) -> None:
    """The cross-sections of one frame, for import into VocalTractLab3D.

    Args:
        speech: The result to write.
        path: The destination file.
        frame: The index of the frame.
        time: The time of the frame, in seconds.
        sections: The number of sections, from 10 to 200.
        around: The number of corners per cross-section, a multiple of 4 from 8 to 256.

    Raises:
        VtshapeError: If an option is invalid.
    """
    check_resolution(sections, around)
    selection, _ = select_frames(speech, path, frame=frame, time=time)
    cross_sections = compute_cross_sections(selection.area_function(sections))
    scale_factors = np.sqrt(cross_sections.areas[0] / MIN_CONTOUR_AREA_CM2).clip(max=1)
    normal_offsets, lateral_offsets = (
        _insert_edge_midpoints(offsets[0] / scale_factors[:, None])
        for offsets in cross_sections.compute_vertices(around)
    )
    centres = _move_to_section_starts(cross_sections.centres[0])
    normals = _move_to_section_starts(cross_sections.normals[0])
    normals /= abs(normals)
    first_lines = np.column_stack([centres.real, normals.real, scale_factors, -lateral_offsets])
    second_lines = np.column_stack([centres.imag, normals.imag, scale_factors, normal_offsets])
    np.savetxt(path, np.hstack([first_lines, second_lines]).reshape(-1, first_lines.shape[1]), "%.6f", ";")


def _move_to_section_starts(values: NDArray[np.complexfloating]) -> NDArray[np.complexfloating]:
    """Move the values (N + 2,) of sections 2 to N from their middle to their start.

    A segment extends from its own centre point to the next one. Section 1 already starts at the glottis.
    """
    return np.r_[values[:2], (values[1:-2] + values[2:-1]) / 2, values[-1]]


def _insert_edge_midpoints(coordinates: NDArray[np.float64]) -> NDArray[np.float64]:
    """Double the vertex count (S, V) without changing the polygons.

    The importer can remove the least significant half of the vertices, which are then these midpoints.
    """
    midpoints = (coordinates + np.roll(coordinates, -1, axis=1)) / 2
    return np.stack([coordinates, midpoints], axis=-1).reshape(len(coordinates), -1)
