"""Curved tubes of known length and width. Their bend differs from that of the grid."""

import numpy as np
import pytest
import torch
from scipy.special import ellipe

from vtshape.geometry import profile, sections
from vtshape.geometry.profile import LIP_END_MARGIN_CM
from vtshape.geometry.tract_scale import TractScale

PHARYNX_LENGTH_CM, BEND_RADIUS_CM, MOUTH_LENGTH_CM = 4.2, 2.9, 5.6
UNIT_BREADTH_AREA_LAW = np.array([(0.0, 1.0, 1.0)])


def evaluate_centre_line(distances, bend_angle):
    """Return the points and the outward normals, as x + iy, at `distances` cm from the glottis."""
    angles = np.clip((distances - PHARYNX_LENGTH_CM) / BEND_RADIUS_CM, 0, bend_angle)
    normals = np.exp(1j * angles)
    tangential_offsets = distances - PHARYNX_LENGTH_CM - BEND_RADIUS_CM * angles
    return 4.6 - 1.8j + normals * (BEND_RADIUS_CM + 1j * tangential_offsets), normals


def compute_tube_length(bend_angle=np.pi / 2):
    return PHARYNX_LENGTH_CM + BEND_RADIUS_CM * bend_angle + MOUTH_LENGTH_CM


def create_tube(width, bend_angle=np.pi / 2):
    """Return ten parts on the walls of a tube. `width` is in cm, or a function of the distance in cm."""

    def sample_wall(start, end, side, offset=0.0):
        distances = np.linspace(start, end, 50)
        points, normals = evaluate_centre_line(distances, bend_angle)
        points = points + normals * (side * (width(distances) if callable(width) else width) / 2 + offset)
        return np.c_[points.real, points.imag]

    end = compute_tube_length(bend_angle) + LIP_END_MARGIN_CM
    return {
        "vocal_folds": np.linspace(sample_wall(0, 1, 1)[0], sample_wall(0, 1, -1)[0], 50),
        "epiglottis": sample_wall(0, 3, -1),
        "tongue": sample_wall(3, 12, -1),
        "lower_incisor": sample_wall(12, 13, -1),
        "lower_lip": sample_wall(13, end, -1),
        "arytenoid": sample_wall(0, 1, 1),
        "pharynx": sample_wall(1, 9, 1),
        "soft_palate": sample_wall(6, 8.5, 1, offset=1.5),  # outside the tube
        "hard_palate": sample_wall(8.5, 13, 1),
        "upper_lip": sample_wall(13, end, 1),
    }


def create_constricted_tube(position, min_width, length=0.3):
    """Return a tube of width 1.2 cm that narrows to `min_width` over `length` cm around `position`."""
    return create_tube(
        lambda distances: np.interp(abs(distances - position) - length / 2, (0, 0.5), (min_width, 1.2))
    )


def compute_midpoints(area_function):
    return area_function.lengths[0].cumsum(0) - area_function.lengths[0] / 2


@pytest.mark.parametrize("width", [0.1, 0.6, 1.5, 2.5])
def test_uniform_tube_has_expected_width_and_length(compute_sections, width):
    area_function = compute_sections(create_tube(width))
    assert float(area_function.lengths.sum()) == pytest.approx(compute_tube_length(), abs=0.05)
    np.testing.assert_allclose(area_function.widths[0], width, rtol=0.02, atol=0.005)


@pytest.mark.parametrize("bend_degrees", [75, 90, 115])
def test_sections_are_normal_to_tube_oblique_to_grid(compute_sections, bend_degrees):
    bend_angle = np.radians(bend_degrees)
    tube_length = compute_tube_length(bend_angle)
    area_function = compute_sections(create_tube(0.8, bend_angle))
    points, normals = evaluate_centre_line(np.linspace(0, tube_length, 2000), bend_angle)
    distances = abs((area_function.centres[0].numpy() @ (1, 1j))[:, None] - points)
    assert distances.min(axis=1).max() < 0.03
    rotations = area_function.normals[0].numpy() @ (1, 1j) / normals[distances.argmin(axis=1)]
    assert abs(np.angle(rotations, deg=True)).max() < 4
    np.testing.assert_allclose(area_function.widths[0], 0.8, rtol=0.03)
    assert float(area_function.lengths.sum()) == pytest.approx(tube_length, abs=0.25)


def test_conical_tube_has_linear_widths(compute_sections):
    area_function = compute_sections(create_tube(lambda distances: 0.4 + 0.1 * distances))
    expected_widths = 0.4 + 0.1 * compute_midpoints(area_function)
    np.testing.assert_allclose(area_function.widths[0, 1:], expected_widths[1:], rtol=0.02)
    assert float(area_function.widths[0, 0]) == pytest.approx(0.4, abs=0.01)  # the minimum is preserved


def test_areas_follow_area_law_of_each_region(compute_sections):
    area_law = np.array([(-8.0, 1.5, 1.2), (-7.0, 2.0, 1.5)])
    areas = compute_sections(create_tube(0.7), area_law=area_law).areas[0]
    np.testing.assert_allclose(areas[:10], 1.5 * 0.7**1.2, rtol=0.01)
    np.testing.assert_allclose(areas[24:35], 2.0 * 0.7**1.5, rtol=0.01)


@pytest.mark.parametrize(("width", "breadth"), [(1.0, 1.0), (0.7, 2.5), (0.2, 2.0), (2.0, 1.0)])
def test_perimeters_match_elliptic_integral(compute_sections, width, breadth):
    area_law = np.array([(0.0, np.pi / 4 * breadth, 1.0)])  # an ellipse with a constant lateral axis
    perimeters = compute_sections(create_tube(width), area_law=area_law).perimeters[0, :35]
    minor_axis, major_axis = sorted((width, breadth))
    expected = 2 * major_axis * ellipe(1 - (minor_axis / major_axis) ** 2)
    np.testing.assert_allclose(perimeters, expected, rtol=0.01)


def test_perimeters_satisfy_isoperimetric_inequality(compute_sections, predicted_frames):
    area_function = compute_sections(*predicted_frames)
    assert (area_function.perimeters >= (4 * np.pi * area_function.areas).sqrt() - 1e-6).all()
    assert (area_function.areas == 0).any()
    assert (area_function.perimeters[area_function.areas == 0] == 0).all()


def test_scale_multiplies_lengths_and_widths(compute_sections):
    unscaled, scaled = (compute_sections(create_tube(0.7), scale=TractScale(size)) for size in (1.0, 1.2))
    torch.testing.assert_close(scaled.lengths, 1.2 * unscaled.lengths)
    torch.testing.assert_close(scaled.widths, 1.2 * unscaled.widths)


@pytest.mark.parametrize("depth", [0.002, 0.05, 0.6])
def test_crossing_walls_form_closure(build_contours, compute_sections, depth):
    frame = create_constricted_tube(10.5, -depth, length=1.5)
    min_gap = float(profile.measure(build_contours(frame)).gaps.min())
    assert min_gap == pytest.approx(-depth, abs=0.002, rel=0.05)
    area_function = compute_sections(frame)
    is_closed = abs(compute_midpoints(area_function) - 10.5) < 0.5
    assert area_function.areas[0, is_closed].max() < 1e-6
    assert area_function.widths[0, is_closed].max() == 0


@pytest.mark.parametrize("section_count", [4, 17, 40, 200])
def test_short_closure_is_preserved_at_any_section_count(compute_sections, section_count):
    positions = np.linspace(9.0, 14.0, 41)
    frames = [create_constricted_tube(position, -0.01) for position in positions]
    area_function = compute_sections(*frames, section_count=section_count)
    assert (area_function.areas.amin(dim=1) == 0).all()
    section_lengths = area_function.lengths[:, 0].numpy()
    actual_positions = (area_function.areas.argmin(dim=1).numpy() + 0.5) * section_lengths
    assert (abs(actual_positions - positions) < section_lengths / 2 + 0.25).all()


@pytest.mark.parametrize("section_count", [4, 17, 40, 200])
def test_fricative_area_is_preserved_at_any_section_count(compute_sections, section_count):
    frames = [create_constricted_tube(position, 0.1, length=0.6) for position in np.linspace(9.0, 12.5, 29)]
    area_function = compute_sections(*frames, section_count=section_count, area_law=UNIT_BREADTH_AREA_LAW)
    np.testing.assert_allclose(area_function.areas.amin(dim=1), 0.1, rtol=0.03)


@pytest.fixture(scope="module")
def two_length_profile(build_contours):
    return profile.measure(build_contours(create_tube(1.0), create_tube(1.0, np.radians(115))))


def test_fixed_section_length_approximates_tract_length(two_length_profile):
    lengths = sections.area_function(two_length_profile, 40, length=0.5).lengths
    assert set(lengths.flatten().tolist()) == {0.0, 0.5}
    assert (abs(lengths.sum(dim=1) - two_length_profile.lengths.sum(dim=1)) <= 0.25).all()


def test_pharynx_sections_end_at_nasal_port(two_length_profile):
    area_function = sections.area_function(two_length_profile, 40, pharynx_sections=16)
    torch.testing.assert_close(area_function.lengths[:, :16].sum(dim=1), area_function.port_position)
    torch.testing.assert_close(area_function.lengths.sum(dim=1), two_length_profile.lengths.sum(dim=1))
