"""Encoding of one surface in each file format.

Every encoder returns bytes that the caller writes, because VTK's file writers crash on a full disk. Its STL,
PLY and OBJ writers also drop the boundary tags, so those three formats do not use VTK.
"""

from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from vtshape.plugin_api import format_number_rows, format_provenance
from vtshape_mesh.surface import BOUNDARIES, Surface, Topology

if TYPE_CHECKING:
    from pyvista import PolyData

_STL_HEADER_BYTES = 80
_STL_HASH_DIGIT_COUNT = 16  # The header is too short for the whole hash.
_STL_FACET_TEMPLATE = "facet normal %s\nouter loop\nvertex %s\nvertex %s\nvertex %s\nendloop\nendfacet\n"


def build_polydata(surface: Surface) -> "PolyData":
    """Convert a surface to a pyvista mesh.

    Args:
        surface: The mesh of one frame.

    Returns:
        A mesh with the point array "area_cm2", the cell array "boundary", and the fields "TimeValue",
        "description" and one per provenance key.
    """
    import pyvista

    faces = np.insert(surface.topology.vertex_indices, 0, 3, axis=1)
    mesh = pyvista.PolyData(surface.points, faces, deep=True)
    mesh.point_data["area_cm2"] = surface.areas
    mesh.cell_data["boundary"] = surface.topology.boundary_tags.copy()
    mesh.field_data["TimeValue"] = [surface.time]  # ParaView reads the time from this name.
    for name, text in {"description": surface.description, **surface.provenance}.items():
        mesh.field_data[name] = [_encode_ascii(text).decode()]
    return mesh


def encode_vtp(surface: Surface) -> bytes:
    """Encode a surface as VTK XML PolyData.

    Args:
        surface: The mesh of one frame.

    Returns:
        The file content, with the arrays of `build_polydata`.
    """
    from vtkmodules.vtkIOXML import vtkXMLPolyDataWriter

    writer = vtkXMLPolyDataWriter()
    writer.SetInputData(build_polydata(surface))
    writer.SetDataModeToBinary()
    writer.SetCompressorTypeToNone()
    writer.WriteToOutputStringOn()
    writer.Write()
    return writer.GetOutputString().encode()


def encode_binary_stl(surface: Surface) -> bytes:
    """Encode a surface as binary STL.

    Args:
        surface: The mesh of one frame.

    Returns:
        The file content, with the boundary tag in the attribute word of each facet.
    """
    facets = np.empty(len(surface.topology.vertex_indices), [("values", "<f4", 12), ("tag", "<u2")])
    facets["values"], facets["tag"] = _compute_facet_values(surface), surface.topology.boundary_tags
    header = surface.description
    if "speaker_hash" in surface.provenance:
        hash_prefix = surface.provenance["speaker_hash"][:_STL_HASH_DIGIT_COUNT]
        header = f"{header.partition(';')[0]}; {hash_prefix} {surface.provenance['speaker']}"
    header_bytes = _encode_ascii(header).ljust(_STL_HEADER_BYTES)[:_STL_HEADER_BYTES]
    return header_bytes + len(facets).to_bytes(4, "little") + facets.tobytes()


def encode_text_stl(surface: Surface) -> bytes:
    """Encode a surface as text STL.

    Args:
        surface: The mesh of one frame.

    Returns:
        The file content, with one named solid per boundary, which OpenFOAM's meshers read as patches.
    """
    # Six facets share a vertex, so each vertex is formatted once.
    vertex_texts = np.array([*format_number_rows(surface.points)], object)
    normals = _compute_facet_values(surface)[:, :3].round(4).astype(np.float32)
    normal_texts = np.array([*format_number_rows(normals)], object)
    facet_texts = np.column_stack([normal_texts, vertex_texts[surface.topology.vertex_indices]])
    solids = []
    for name, tag in BOUNDARIES.items():
        patch_texts = facet_texts[surface.topology.boundary_tags == tag]
        facets = (_STL_FACET_TEMPLATE * len(patch_texts)) % tuple(patch_texts.ravel().tolist())
        solids.append(f"solid {name}\n{facets}endsolid {name}\n")
    return _encode_ascii("".join(solids))


def encode_ply(surface: Surface) -> bytes:
    """Encode a surface as binary PLY.

    Args:
        surface: The mesh of one frame.

    Returns:
        The file content, with the boundary tag in the face property "boundary".
    """
    topology = surface.topology
    faces = np.empty(len(topology.vertex_indices), [("count", "u1"), ("indices", "<i4", 3), ("tag", "u1")])
    faces["count"], faces["indices"], faces["tag"] = 3, topology.vertex_indices, topology.boundary_tags
    header = (
        f"ply\nformat binary_little_endian 1.0\n{_format_comments(surface, 'comment')}"
        f"element vertex {len(surface.points)}\nproperty float x\nproperty float y\nproperty float z\n"
        f"element face {len(faces)}\nproperty list uchar int vertex_indices\nproperty uchar boundary\n"
        "end_header\n"
    )
    return _encode_ascii(header) + surface.points.tobytes() + faces.tobytes()


def encode_obj(surface: Surface) -> bytes:
    """Encode a surface as Wavefront OBJ.

    Args:
        surface: The mesh of one frame.

    Returns:
        The file content, with one named group per boundary.
    """
    vertices = _format_obj_records("v", surface.points)
    return _encode_ascii(_format_comments(surface, "#") + vertices + _format_obj_groups(surface.topology))


@lru_cache(maxsize=2)
def _format_obj_groups(topology: Topology) -> str:
    return "".join(
        f"g {name}\n" + _format_obj_records("f", topology.vertex_indices[topology.boundary_tags == tag] + 1)
        for name, tag in BOUNDARIES.items()
    )


def _format_obj_records(keyword: str, values: NDArray[np.generic]) -> str:
    return f"{keyword} " + f"\n{keyword} ".join(format_number_rows(values)) + "\n"


def _format_comments(surface: Surface, keyword: str) -> str:
    comments = (surface.description, format_provenance(surface.provenance))
    return "".join(f"{keyword} {comment}\n" for comment in comments if comment)


def _compute_facet_values(surface: Surface) -> NDArray[np.float64]:
    """Return the unit normal and the three vertices of each triangle, shape (F, 12)."""
    vertices = surface.points[surface.topology.vertex_indices].astype(np.float64)
    normals = np.cross(vertices[:, 1] - vertices[:, 0], vertices[:, 2] - vertices[:, 0])
    return np.hstack([normals / np.linalg.norm(normals, axis=1, keepdims=True), vertices.reshape(-1, 9)])


def _encode_ascii(text: str) -> bytes:
    return text.encode("ascii", "backslashreplace")
