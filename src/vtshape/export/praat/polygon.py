"""The airway outline and the contours of a frame as Praat Polygon objects, in cm."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from vtshape.export.frame_selection import select_frames
from vtshape.export.praat.text_format import PraatObject, build_collection, write_object
from vtshape.export.text_formatting import format_number_rows

if TYPE_CHECKING:
    from shapely import Geometry

    from vtshape.speech import Speech

_BOUNDING_BOX_MARGIN_CM = 1.5  # Exceeds the largest lip protrusion and larynx lowering.


def write_polygon(
    speech: "Speech",
    path: Path,
    *,
    frame: int | None = None,
    time: float | None = None,
    series: bool = False,
    start: float | None = None,
    end: float | None = None,
    parts: bool = False,
) -> None:
    """The airway outline of one frame as a Praat Polygon; with parts, also each contour.

    Args:
        speech: The result to write.
        path: The destination file.
        frame: The index of a single frame.
        time: The time of a single frame, in seconds.
        series: Write one file per frame.
        start: The start of the series, in seconds.
        end: The end of the series, in seconds.
        parts: Add one Polygon per contour, and a bounding box that is the same in every frame.

    Raises:
        VtshapeError: If an option is invalid.
    """
    selection, paths = select_frames(
        speech, path, frame=frame, time=time, series=series, start=start, end=end
    )
    contours = {
        f"{part}_fitted" if part in selection.fitted_parts else part: contour
        for part, contour in (selection.contours if parts else {}).items()
    }
    bounding_box = _build_polygon(_compute_bounding_box(selection)) if parts else None
    for index, (frame_path, outline) in enumerate(zip(paths, selection.outlines(), strict=True)):
        praat_object = _build_polygon(_merge_rings(outline))
        if bounding_box:
            part_polygons = [(name, _build_polygon(contour[index])) for name, contour in contours.items()]
            praat_object = build_collection([("airway", praat_object), *part_polygons, ("box", bounding_box)])
        write_object(selection, frame_path, praat_object, selection.times[index])


def _build_polygon(points: NDArray[Any]) -> PraatObject:
    point_lines = "\n".join(format_number_rows(points.astype(np.float32)))
    return PraatObject("Polygon 1", [str(len(points)), point_lines])


def _compute_bounding_box(speech: "Speech") -> NDArray[np.float64]:
    """Return the corners (4, 2) of a rectangle around the head, so that drawings can be superimposed."""
    import torch

    from vtshape.geometry.parts import reference

    reference_points = torch.tensor(np.concatenate(list(reference().values())))
    points = speech.anatomy.from_reference_points(reference_points).numpy()
    margin = _BOUNDING_BOX_MARGIN_CM * speech.anatomy.oral_size
    (left, bottom), (right, top) = points.min(axis=0) - margin, points.max(axis=0) + margin
    return np.array([(left, bottom), (right, bottom), (right, top), (left, top)])


def _merge_rings(outline: "Geometry") -> NDArray[np.float64]:
    """Return the vertices (P, 2) of one ring that contains every ring of `outline`.

    A Praat Polygon has a single ring, but a closure splits the airway. The rings are connected by edges
    that are traversed in both directions, which changes neither the area nor point containment.
    """
    import shapely

    rings = shapely.get_rings(shapely.get_parts(shapely.orient_polygons(outline)))
    merged_ring, *remaining_rings = (shapely.get_coordinates(ring)[:-1] @ (1, 1j) for ring in rings)
    while remaining_rings:
        distances = [abs(merged_ring[:, None] - ring) for ring in remaining_rings]
        ring_index = int(np.argmin([matrix.min() for matrix in distances]))
        ring = remaining_rings.pop(ring_index)
        exit_index, entry_index = divmod(int(distances[ring_index].argmin()), len(ring))
        merged_ring = np.concatenate(
            [
                merged_ring[: exit_index + 1],
                ring[entry_index:],
                ring[: entry_index + 1],
                merged_ring[exit_index:],
            ]
        )
    return np.column_stack([merged_ring.real, merged_ring.imag])
