"""The exporters of the surface formats."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING
from xml.etree import ElementTree

from vtshape.plugin_api import select_frames
from vtshape_mesh import mesh_encoding
from vtshape_mesh.surface import Surface, build_surfaces

if TYPE_CHECKING:
    from vtshape import Speech


def _create_exporter(encode_surface: Callable[[Surface], bytes], summary: str = "") -> Callable[..., None]:
    """Return an exporter with the options of `write_stl`, except `patches`."""

    def write_surfaces(
        speech: "Speech",
        path: Path,
        *,
        frame: int | None = None,
        time: float | None = None,
        series: bool = False,
        start: float | None = None,
        end: float | None = None,
        sections: int = 40,
        around: int = 32,
        unit: str = "cm",
    ) -> None:
        selection, paths = select_frames(
            speech, path, frame=frame, time=time, series=series, start=start, end=end
        )
        for surface, frame_path in zip(build_surfaces(selection, sections, around, unit), paths, strict=True):
            frame_path.write_bytes(encode_surface(surface))

    write_surfaces.__doc__ = summary
    return write_surfaces


write_ply = _create_exporter(
    mesh_encoding.encode_ply, "The airway as a watertight mesh, with a boundary tag on each face."
)
write_obj = _create_exporter(
    mesh_encoding.encode_obj, "The airway as a watertight mesh, in the groups glottis, wall and lips."
)
write_vtp = _create_exporter(
    mesh_encoding.encode_vtp, "The airway as a watertight VTK mesh, with boundary tags and areas."
)


def write_stl(
    speech: "Speech",
    path: Path,
    *,
    frame: int | None = None,
    time: float | None = None,
    series: bool = False,
    start: float | None = None,
    end: float | None = None,
    sections: int = 40,
    around: int = 32,
    unit: str = "cm",
    patches: bool = False,
) -> None:
    """The airway as a watertight mesh; with patches, as the solids glottis, wall and lips.

    Args:
        speech: The result to write.
        path: The destination file.
        frame: The index of a single frame.
        time: The time of a single frame, in seconds.
        series: Write one file per frame.
        start: The start of the series, in seconds.
        end: The end of the series, in seconds.
        sections: The number of sections, from 10 to 200.
        around: The number of vertices per cross-section, a multiple of 4 from 8 to 256.
        unit: The unit of the coordinates: "cm", "mm" or "m".
        patches: Write text STL with one named solid per boundary, instead of binary STL.

    Raises:
        VtshapeError: If an option is invalid.
    """
    _create_exporter(mesh_encoding.encode_text_stl if patches else mesh_encoding.encode_binary_stl)(
        speech, path, frame=frame, time=time, series=series, start=start, end=end,
        sections=sections, around=around, unit=unit,
    )  # fmt: skip


def write_pvd(
    speech: "Speech",
    path: Path,
    *,
    start: float | None = None,
    end: float | None = None,
    sections: int = 40,
    around: int = 32,
    unit: str = "cm",
) -> None:
    """A time series for ParaView: an index file, and one .vtp file per frame in NAME_frames/.

    Args:
        speech: The result to write.
        path: The index file.
        start: The start of the series, in seconds.
        end: The end of the series, in seconds.
        sections: As in `write_stl`.
        around: As in `write_stl`.
        unit: As in `write_stl`.

    Raises:
        VtshapeError: If an option is invalid.
    """
    frame_directory = path.with_name(f"{path.stem}_frames")
    frame_directory.mkdir()
    selection, paths = select_frames(
        speech, frame_directory / "airway.vtp", series=True, start=start, end=end
    )
    root = ElementTree.Element("VTKFile", {"type": "Collection", "version": "0.1", **speech.provenance})
    collection = ElementTree.SubElement(root, "Collection")
    for surface, frame_path in zip(build_surfaces(selection, sections, around, unit), paths, strict=True):
        frame_path.write_bytes(mesh_encoding.encode_vtp(surface))
        relative_path = f"{frame_directory.name}/{frame_path.name}"
        ElementTree.SubElement(collection, "DataSet", timestep=f"{surface.time:.6f}", file=relative_path)
    ElementTree.indent(root)
    ElementTree.ElementTree(root).write(path, "utf-8", xml_declaration=True)
