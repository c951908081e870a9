"""Compare the speed of the mesh formats with VocalTractLab's OBJ export, and check the written meshes.

pip install ./plugins/vtshape-mesh vocaltractlab-cython
python benchmarks/mesh.py LONG.TextGrid [--measured CONTOURS.npz ...]
"""

import argparse
import ctypes
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np
import pyvista
import torch
import vocaltractlab_cython as vtl
from vtshape_mesh.cross_sections import MIN_AREA_CM2

import vtshape
from vtshape.time_selection import subsample_times

FRAME_COUNT = 200
ROUND_COUNT = 5
MESH_SUFFIXES = (".obj", ".stl", ".ply", ".vtp")
# Row label -> file name and options.
EXPORTS = {
    **{suffix: (f"a{suffix}", {"series": True}) for suffix in MESH_SUFFIXES},
    ".pvd": ("a.pvd", {}),
    ".stl with patches": ("a.stl", {"series": True, "patches": True}),
}


def export_with_vocaltractlab(output_directory: Path) -> None:
    """Call the C library that the Python module has initialized: the module has no mesh function."""
    library = ctypes.CDLL(str(next(Path(vtl.__file__).parent.glob("*VocalTractLabApi*"))))
    tract_states = np.linspace(vtl.get_shape("a", "tract"), vtl.get_shape("i", "tract"), FRAME_COUNT)
    glottis_states = np.tile(vtl.get_shape("modal", "glottis"), (FRAME_COUNT, 1))
    sensor_surfaces, sensor_vertices = np.array([16], np.int32), np.array([115], np.int32)
    if error_code := library.vtlTractSequenceToEmaAndMesh(
        tract_states.ctypes, glottis_states.ctypes, tract_states.shape[1], glottis_states.shape[1],
        FRAME_COUNT, 1, sensor_surfaces.ctypes, sensor_vertices.ctypes, bytes(output_directory), b"vtl",
    ):  # fmt: skip
        sys.exit(f"vtlTractSequenceToEmaAndMesh returned {error_code}.")


def export_with_vtshape(
    speech: vtshape.Speech, file_name: str, options: dict, output_directory: Path
) -> None:
    """Export the first `FRAME_COUNT` frames from a result with empty caches."""
    speech.at(speech.times[:FRAME_COUNT]).export(output_directory / file_name, **options)


def measure_export(export_meshes: Callable[[Path], None]) -> tuple[float, int]:
    """Return the meshes written per second of CPU time, and the size of one in kB."""
    with tempfile.TemporaryDirectory() as directory:
        start_time = time.process_time()
        export_meshes(Path(directory))
        elapsed_seconds = time.process_time() - start_time
        paths = [path for path in Path(directory).rglob("*") if path.suffix in MESH_SUFFIXES]
        return len(paths) / elapsed_seconds, paths[0].stat().st_size // 1000


def compute_slice_area(mesh: pyvista.PolyData, centre: np.ndarray, normal: np.ndarray) -> float:
    """Return the area of the loop nearest to `centre`: the plane also intersects distant sections."""
    tangent = np.array([-normal[1], normal[0], 0])
    origin = np.append(centre, 0) + 1e-5 * tangent
    loop = mesh.slice(tangent, origin=origin).connectivity("closest", closest_point=origin)
    segments = loop.points[loop.lines.reshape(-1, 3)[:, 1:]]
    segments = segments - segments.mean(axis=(0, 1))
    return np.abs(np.cross(segments[:, 0], segments[:, 1]) @ tangent).sum() / 2


def print_accuracy_row(label: str, speeches: list[vtshape.Speech]) -> None:
    """Compare the slices and the volumes of written STL files with the area function."""
    area_errors, volume_errors, open_mesh_count = [], [], 0
    for full_speech in speeches:
        speech = full_speech.at(subsample_times(full_speech.times, max(1, FRAME_COUNT // len(speeches))))
        area_function = speech.area_function()
        with tempfile.TemporaryDirectory() as directory:
            speech.export(Path(directory, "a.stl"), series=True)
            for frame, path in enumerate(sorted(Path(directory).glob("*.stl"))):
                mesh, areas = pyvista.read(path), area_function.areas[frame]
                open_mesh_count += mesh.n_open_edges > 0
                volume_errors.append(mesh.volume / (areas @ area_function.lengths[frame]) - 1)
                sections = zip(area_function.centres[frame], area_function.normals[frame], areas, strict=True)
                area_errors += [
                    abs(compute_slice_area(mesh, centre, normal) / area - 1)
                    for centre, normal, area in sections
                    if area > MIN_AREA_CM2
                ]
    print(
        f"| {label} | {len(volume_errors)} | {open_mesh_count} | {len(area_errors):,} "
        f"| {sum(error > 0.03 for error in area_errors)} | {max(area_errors):.1%} "
        f"| {median(volume_errors):+.1%} ({min(volume_errors):+.1%} to {max(volume_errors):+.1%}) |"
    )


def print_speed_table(speech: vtshape.Speech) -> None:
    """Time the exports in alternation, so that a change in machine load affects all of them."""
    exports = {"VocalTractLab .obj": export_with_vocaltractlab}
    exports |= {
        label: partial(export_with_vtshape, speech, *arguments) for label, arguments in EXPORTS.items()
    }
    rounds = np.array([[measure_export(export) for export in exports.values()] for _ in range(ROUND_COUNT)])
    print("| Export | kB per frame | Frames/s | Median ratio to VocalTractLab |\n|---|---|---|---|")
    for label, (rates, sizes) in zip(exports, rounds.transpose(1, 2, 0), strict=True):
        print(f"| {label} | {sizes[0]:.0f} | {median(rates):,.0f} | {median(rates / rounds[:, 0, 0]):.1f}x |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("textgrid", type=Path, help=f"a TextGrid of at least {FRAME_COUNT} frames")
    parser.add_argument("--measured", type=Path, nargs="+", help="the .npz files of a corpus")
    parser.add_argument("--accuracy-only", action="store_true", help="omit the timings")
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    speech = vtshape.predict(arguments.textgrid)
    if not arguments.accuracy_only:
        print_speed_table(speech)
    print("\n| Input | Frames | Not watertight | Open sections | Over 3 % | Worst | Volume, median (range) |")
    print("|---|---|---|---|---|---|---|")
    print_accuracy_row(arguments.textgrid.stem, [speech])
    if arguments.measured:
        measured_speeches = [vtshape.from_contours(np.load(path)) for path in arguments.measured]
        print_accuracy_row("measured contours", measured_speeches)


if __name__ == "__main__":
    main()
