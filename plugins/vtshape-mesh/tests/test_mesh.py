"""The mesh formats, each read back with pyvista (VTK) or trimesh."""

from xml.etree import ElementTree

import numpy as np
import pytest
import shapely
import trimesh
from numpy.testing import assert_allclose, assert_array_equal

import vtshape
from vtshape import VtshapeError
from vtshape.geometry.parts import reference

airway = pytest.importorskip("vtshape_mesh").airway
pyvista = pytest.importorskip("pyvista")

SURFACE_FORMATS = ("stl", "ply", "obj", "vtp")
PHONES = ["a", "p", "i", "k", "u", "l", "a~", "s", "y", "t", "R"]
MIN_AREA_CM2 = 0.001
VTL3D_REPLACED_AREA_CM2 = 0.15  # MINIMAL_AREA in Acoustic3dSimulation::createCrossSections.


@pytest.fixture(scope="module")
def speech():
    return vtshape.predict(phones=[(phone, 0.22 if phone == "u" else 0.1) for phone in PHONES])


@pytest.fixture(scope="module")
def noisy_speech():
    """Noisy contours of a small, rotated head that faces right. The tongue rises through the palate."""
    generator = np.random.default_rng(0)
    contours = {part: np.tile(points, (60, 1, 1)) for part, points in reference().items()}
    contours["tongue"] += np.linspace(-0.8, 1.5, 60)[:, None, None] * (0.5, 1)
    for part in ("tongue", "lower_lip", "lower_incisor", "epiglottis"):
        contours[part] += generator.normal(0, 0.15, (60, 1, 2)) + generator.normal(0, 0.03, (60, 50, 2))
    matrix = 0.8 * np.array([[-np.cos(0.5), np.sin(0.5)], [np.sin(0.5), np.cos(0.5)]])
    return vtshape.from_contours({part: points @ matrix + (20, -9) for part, points in contours.items()})


@pytest.fixture(params=["speech", "noisy_speech"])
def any_speech(request):
    return request.getfixturevalue(request.param)


def compute_slice_area(mesh, centre, normal):
    """Return the area of the loop nearest to `centre`: the plane also intersects distant sections."""
    tangent = np.array([-normal[1], normal[0], 0])
    origin = np.append(centre, 0) + 1e-5 * tangent
    mesh_slice = mesh.slice(tangent, origin=origin)
    plane_points = np.column_stack([(mesh_slice.points - origin)[:, :2] @ normal, mesh_slice.points[:, 2]])
    segments = shapely.linestrings(plane_points[mesh_slice.lines.reshape(-1, 3)[:, 1:]])
    return min(shapely.get_parts(shapely.polygonize(segments)), key=shapely.Point(0, 0).distance).area


def assert_slices_match_areas(mesh, area_function, frame):
    planes = zip(area_function.centres[frame], area_function.normals[frame], strict=True)
    actual = [compute_slice_area(mesh, *plane) for plane in planes]
    assert_allclose(actual, area_function.areas[frame].clip(min=MIN_AREA_CM2), rtol=0.03, atol=2e-4)


def assert_watertight(mesh):
    """Assert one closed body of genus 0, wound outwards, without degenerate triangles."""
    assert mesh.is_volume and mesh.euler_number == 2 and mesh.area_faces.min() > 0


def read_boundary_triangles(path, variant):
    """Return boundary name -> triangles, as the reader of the format finds them."""
    if variant in ("obj", "patches"):
        groups = trimesh.load_scene(path, split_groups=True, group_material=False).geometry
        return {name: group.triangles for name, group in groups.items()}
    if variant == "vtp":
        mesh = pyvista.read(path)
        triangles, tags = mesh.points[mesh.regular_faces], mesh["boundary"]
    else:
        mesh = trimesh.load_mesh(path, process=False)
        ply_elements, triangles = mesh.metadata.get("_ply_raw"), mesh.triangles
        tags = ply_elements["face"]["data"]["boundary"] if ply_elements else mesh.face_attributes["stl"]
    return {name: triangles[tags == tag] for tag, name in enumerate(("glottis", "wall", "lips"), 1)}


@pytest.mark.parametrize("suffix", SURFACE_FORMATS)
def test_mesh_slices_match_area_function(speech, tmp_path, suffix):
    area_function = speech.area_function()
    for frame in range(SURFACE_FORMATS.index(suffix) * 5 + 2, 61, 20):
        speech.export(tmp_path / f"a.{suffix}", frame=frame)
        mesh = pyvista.read(tmp_path / f"a.{suffix}").clean()
        assert mesh.n_open_edges == 0 and mesh.is_manifold
        assert_slices_match_areas(mesh, area_function, frame)
        assert mesh.volume == pytest.approx(
            area_function.areas[frame] @ area_function.lengths[frame], rel=0.06
        )


@pytest.mark.parametrize(("sections", "around"), [(10, 8), (60, 64)])
def test_mesh_slices_match_at_other_resolutions(speech, sections, around):
    mesh = airway(speech, 2, sections=sections, around=around)
    assert_slices_match_areas(mesh, speech.area_function(sections), 2)


def test_mesh_slices_match_for_open_and_closed_measured_tract(noisy_speech):
    area_function = noisy_speech.area_function()
    assert area_function.areas[25].min() > 0 and area_function.areas[59].min() == 0
    for frame in (25, 59):
        assert_slices_match_areas(airway(noisy_speech, frame), area_function, frame)


def test_series_meshes_are_watertight(any_speech, tmp_path):
    any_speech.export(tmp_path / "a.stl", series=True, unit="m", around=12)
    paths = sorted(tmp_path.iterdir())
    assert [path.name for path in paths] == [f"a_{frame:05d}.stl" for frame in range(len(any_speech.times))]
    for path in paths:
        assert_watertight(trimesh.load_mesh(path))


@pytest.mark.parametrize("sections", [10, 40, 200])
def test_wall_does_not_self_intersect(any_speech, sections, tmp_path):
    """The projections of the triangles of one half onto the midsagittal plane do not overlap."""
    any_speech.export(
        tmp_path / "a.ply", series=True, sections=sections, around=8, fps=10 if sections > 40 else 25
    )
    for path in tmp_path.iterdir():
        mesh = trimesh.load_mesh(path, process=False)
        projections = shapely.polygons(mesh.triangles[mesh.triangles_center[:, 2] > 0, :, :2])
        areas = shapely.area(projections)
        assert shapely.union_all(projections[areas > 0]).area == pytest.approx(areas.sum(), abs=1e-4)


@pytest.mark.parametrize("variant", [*SURFACE_FORMATS, "patches"])
def test_boundaries_are_tagged(speech, tmp_path, variant):
    path = tmp_path / ("a.stl" if variant == "patches" else f"a.{variant}")
    speech.export(path, frame=2, unit="mm", **({"patches": True} if variant == "patches" else {}))
    triangles, area_function = read_boundary_triangles(path, variant), speech.area_function()
    assert set(triangles) == {"glottis", "wall", "lips"}
    assert_watertight(
        trimesh.Trimesh(**trimesh.triangles.to_kwargs(np.concatenate(list(triangles.values()))))
    )
    for name, section in (("glottis", 0), ("lips", -1)):
        area = trimesh.triangles.area(triangles[name]).sum()
        assert area == pytest.approx(100 * area_function.areas[2, section], rel=1e-3)
        assert (
            np.linalg.norm(triangles[name].mean(axis=(0, 1))[:2] - 10 * area_function.centres[2, section]) < 5
        )


def test_pvd_lists_each_frame_at_its_time(speech, tmp_path):
    speech.export(tmp_path / "été & <1>.pvd", start=0.1, end=0.3, fps=100)
    reader = pyvista.get_reader(tmp_path / "été & <1>.pvd")
    assert_allclose(reader.time_values, 0.105 + 0.01 * np.arange(20))
    reader.set_active_time_point(15)
    assert_slices_match_areas(reader.read()[0], speech.at(0.255).area_function(), 0)
    root = ElementTree.parse(reader.path).getroot()
    assert sorted(tmp_path.glob("*/*")) == [
        tmp_path / dataset.get("file") for dataset in root.iter("DataSet")
    ]
    assert root.get("speaker_hash") == speech.provenance["speaker_hash"]


def test_stl_and_vtp_record_speaker(speech, tmp_path):
    for suffix in ("stl", "vtp"):
        speech.export(tmp_path / f"a.{suffix}", frame=0)
    speaker_hash = speech.provenance["speaker_hash"]
    assert f"{speaker_hash[:16]} french".encode() in (tmp_path / "a.stl").read_bytes()[:80]
    fields = pyvista.read(tmp_path / "a.vtp").field_data
    assert (fields["speaker"][0], fields["speaker_hash"][0]) == ("french", speaker_hash)


@pytest.mark.parametrize("around", [8, 32])
def test_vtl3d_import_keeps_closures_and_constrictions(any_speech, tmp_path, around):
    area_function = any_speech.area_function()
    min_areas = area_function.areas.min(axis=1)
    frames = [min_areas.argmin(), abs(min_areas - 0.1).argmin(), min_areas.argmax()]
    assert min_areas[frames[0]] == 0 < min_areas[frames[1]] < VTL3D_REPLACED_AREA_CM2
    for frame in frames:
        any_speech.export(tmp_path / "a.vtl3d.csv", frame=int(frame), around=around)
        segments = np.loadtxt(tmp_path / "a.vtl3d.csv", delimiter=";").reshape(42, 2, -1).transpose(0, 2, 1)
        centres, normals, scale_factors = segments[:, 0], segments[:, 1], segments[:, 2]
        # The importer may halve the vertex count, replaces small contours, then applies the scale factors.
        for contours in (segments[:, 3:], segments[:, 3::2]):
            contour_areas = shapely.area(shapely.polygons(contours))
            assert contour_areas.min() > VTL3D_REPLACED_AREA_CM2
            for areas in contour_areas * scale_factors.T**2:
                assert_allclose(areas[1:-1], area_function.areas[frame].clip(min=MIN_AREA_CM2), rtol=0.01)
        section_starts = (area_function.centres[frame, :-1] + area_function.centres[frame, 1:]) / 2
        assert np.median(abs(centres[2:-1] - section_starts)) < 0.02
        directions = np.diff(centres, axis=0)
        is_normal_to_left = directions[:, 0] * normals[1:, 1] - directions[:, 1] * normals[1:, 0] > 0
        assert is_normal_to_left.all()


def test_default_frame_is_longest_vowel(speech, tmp_path):
    with pytest.warns(UserWarning, match="/u/ at 0.51 s"):
        speech.export(tmp_path / "no_suffix", format="vtp")
    mesh = pyvista.read(tmp_path / "no_suffix", force_ext=".vtp")
    assert mesh.field_data["TimeValue"] == pytest.approx([0.51])
    assert_array_equal(mesh.points, airway(speech).points)


@pytest.mark.parametrize(
    ("file_name", "options", "expected_message"),
    [
        ("a.stl", {"frame": 61}, "to 60"),
        ("a.stl", {"frame": 1, "series": True}, "for many"),
        ("a.obj", {"frame": 1, "sections": 3}, "from 10 to 200"),
        ("a.pvd", {"around": 30}, "multiple of 4"),
        ("a.ply", {"frame": 1, "unit": "inch"}, "cm, mm, m"),
        ("a.vtl3d.csv", {"frame": 1, "sections": 40.5}, "an integer"),
    ],
)
def test_export_rejects_invalid_option(speech, tmp_path, file_name, options, expected_message):
    with pytest.raises(VtshapeError, match=expected_message):
        speech.export(tmp_path / file_name, **options)
    assert not list(tmp_path.iterdir())
