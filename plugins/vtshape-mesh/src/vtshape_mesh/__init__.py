"""The airway of a vtshape result as a watertight 3D mesh."""

from typing import TYPE_CHECKING

from vtshape.plugin_api import resolve_time_point
from vtshape_mesh.mesh_encoding import build_polydata
from vtshape_mesh.surface import BOUNDARIES, build_surfaces

if TYPE_CHECKING:
    from pyvista import PolyData

    from vtshape import Speech

__all__ = ["BOUNDARIES", "airway"]


def airway(
    speech: "Speech",
    frame: int | None = None,
    *,
    time: float | None = None,
    sections: int = 40,
    around: int = 32,
    unit: str = "cm",
) -> "PolyData":
    """Build the mesh of one frame: by default, the middle of the longest vowel.

    Args:
        speech: The result to mesh.
        frame: The index of the frame.
        time: The time in seconds, as an alternative to `frame`.
        sections: The number of sections, from 10 to 200.
        around: The number of vertices per cross-section, a multiple of 4 from 8 to 256.
        unit: The unit of the coordinates: "cm", "mm" or "m".

    Returns:
        A mesh whose cell array "boundary" has the tags of `BOUNDARIES`, whose point array "area_cm2" has
        the cross-sectional areas, and whose field "TimeValue" has the time in seconds.

    Raises:
        VtshapeError: If an argument is invalid.
    """
    selection = speech.at(resolve_time_point(speech, frame, time))
    return build_polydata(next(build_surfaces(selection, sections, around, unit)))
