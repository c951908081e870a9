"""The batched geometry, compared with the same measurements made frame by frame with shapely."""

import numpy as np
import pytest
import shapely
import torch
from shapely import LineString

from vtshape.geometry import grid, profile, tract_variables, velum, walls
from vtshape.geometry.collision import CONTACT_PENETRATION_CM, press_against_wall
from vtshape.geometry.curves import compute_signed_distance
from vtshape.geometry.parts import LOWER_INCISOR_TIP_INDEX, TONGUE_TIP_INDEX
from vtshape.geometry.side_branches import compute_side_branches
from vtshape.geometry.spans import NO_CROSSING_RADIUS_CM, GridWall, compute_envelope


def create_line(curve, frame_index=0):
    return LineString(curve[:, frame_index].T.numpy())


def create_planar_curve(points):
    return torch.tensor(points.T[:, None])


def create_random_wall_and_points(seed, point_count):
    """Return a sinusoidal wall, random points around it, and their signed distances from shapely."""
    generator = np.random.default_rng(seed)
    x = np.linspace(0, 6, 60)
    wall = np.c_[x, 0.4 * np.sin(x * generator.uniform(0.5, 1.5) + generator.uniform(0, 6))]
    points = generator.uniform((0.5, -0.8), (5.5, 0.8), (point_count, 2))
    signs = np.sign(points[:, 1] - np.interp(points[:, 0], *wall.T))
    return wall, points, signs * shapely.distance(shapely.points(points), LineString(wall))


@pytest.mark.parametrize("seed", range(5))
def test_signed_distance_matches_shapely(seed):
    wall, points, expected = create_random_wall_and_points(seed, 200)
    actual, nearest_points = compute_signed_distance(create_planar_curve(points), create_planar_curve(wall))
    np.testing.assert_allclose(actual[0], expected, atol=0.002)
    assert shapely.distance(shapely.points(nearest_points[:, 0].T.numpy()), LineString(wall)).max() < 1e-9


def test_signed_distance_is_positive_beyond_wall_endpoints():
    wall = torch.tensor([[[0.0, 1, 2]], [[0.0, 0, 0]]])
    points = torch.tensor([[[-3.0, 1.2, 5]], [[-4.0, -4, -4]]])
    assert compute_signed_distance(points, wall)[0][0].tolist() == pytest.approx([5, -4, 5])


@pytest.mark.parametrize("seed", range(3))
def test_press_against_wall_moves_only_penetrating_points_in_range(seed):
    wall, points, distances = create_random_wall_and_points(seed, 50)
    pressed = press_against_wall(create_planar_curve(points), slice(5, 45), create_planar_curve(wall))
    pressed = pressed[:, 0].T.numpy()
    is_moved = distances < -CONTACT_PENETRATION_CM
    is_moved[:5] = is_moved[45:] = False
    np.testing.assert_array_equal(pressed[~is_moved], points[~is_moved])
    remaining_depths = shapely.distance(shapely.points(pressed[is_moved]), LineString(wall))
    np.testing.assert_allclose(remaining_depths, CONTACT_PENETRATION_CM, atol=0.002)
    displacements = np.linalg.norm(pressed - points, axis=1)[is_moved]
    np.testing.assert_allclose(displacements, -distances[is_moved] - CONTACT_PENETRATION_CM, atol=0.002)


def test_envelope_is_outermost_crossing_of_self_intersecting_polyline():
    polylines = np.random.default_rng(0).uniform((-2, -3), (14, 3), (8, 15, 2))
    envelopes = compute_envelope(GridWall(*torch.tensor(polylines.T)), 12).T
    for polyline, envelope in zip(polylines, envelopes, strict=True):
        for line_index, actual in enumerate(envelope):
            grid_line = LineString([(line_index, -9), (line_index, 9)])
            crossings = shapely.get_coordinates(LineString(polyline).intersection(grid_line))
            assert float(actual) == pytest.approx(crossings[:, 1].max(initial=-NO_CROSSING_RADIUS_CM))


def test_spans_match_ray_intersections(build_contours, predicted_frames):
    contours = build_contours(*predicted_frames[::4])
    airway = profile.measure(contours)
    both_walls = walls.build_inner_wall(contours), walls.build_outer_wall(contours)
    positions = airway.axial_positions
    origins, directions = (
        vectors.T.numpy() for vectors in grid.convert_from_grid_coordinates(positions, 0 * positions)
    )
    errors = []
    for frame_index, spans in enumerate(airway.gaps * (1 + airway.slopes**2).sqrt()):
        wall_lines = [create_line(wall, frame_index) for wall in both_walls]
        start, end = airway.glottis_position[frame_index] + 0.4, airway.lip_end_position[frame_index]
        for index in ((positions > start) & (positions < end)).nonzero()[:, 0]:
            # The floor of the mouth is below the grid centre.
            ray_start = -2.5 if positions[index] > grid.BEND_END_CM else 0
            ray = LineString(origins[index] + np.outer((ray_start, 9), directions[index]))
            inner_crossings, outer_crossings = (
                (shapely.get_coordinates(ray.intersection(line)) - origins[index]) @ directions[index]
                for line in wall_lines
            )
            errors.append(float(spans[index]) - (outer_crossings.min() - inner_crossings.max()))
    # A span is narrower than its ray where it includes a constriction between two grid lines.
    assert max(errors) < 0.02
    assert np.mean(np.abs(errors) < 0.02) > 0.95


def test_constriction_width_matches_tongue_to_wall_distance(
    build_contours, compute_sections, predicted_frames
):
    contours, area_function = build_contours(*predicted_frames), compute_sections(*predicted_frames)
    outer_wall = walls.build_outer_wall(contours)
    expected = np.array(
        [
            create_line(contours["tongue"], index).distance(create_line(outer_wall, index))
            for index in range(len(predicted_frames))
        ]
    )
    is_tongue = area_function.articulators == walls.Articulator.TONGUE
    actual = area_function.widths.where(is_tongue, torch.inf).amin(dim=1).numpy()
    is_constricted = expected < 0.15
    assert is_constricted.sum() > 5
    np.testing.assert_allclose(actual[is_constricted], expected[is_constricted], atol=0.05)


def test_sections_span_outline_from_wall_to_wall(predicted_speech):
    area_function = predicted_speech.area_function()
    endpoint_errors = []
    for index, outline in enumerate(predicted_speech.outlines()):
        assert outline.is_valid
        is_open = area_function.widths[index] > 0.2
        centres = area_function.centres[index, is_open]
        half_widths = (area_function.normals[index] * area_function.widths[index, :, None] / 2)[is_open]
        assert shapely.distance(shapely.points(centres), outline).max() < 0.1
        endpoints = shapely.points(np.r_[centres + half_widths, centres - half_widths])
        endpoint_errors.extend(shapely.distance(endpoints, outline.boundary))
    assert np.median(endpoint_errors) < 0.02
    assert np.quantile(endpoint_errors, 0.95) < 0.25


def test_port_width_and_lip_gap_match_shapely(build_contours, predicted_frames):
    contours = build_contours(*predicted_frames)
    nasal_surface = velum.compute_velum_surfaces(contours["soft_palate"])[1][..., velum.PORT_SEARCH_POINTS]
    for actual, curve, wall in [
        (velum.compute_nasal_port(contours).width, nasal_surface, contours["pharynx"]),
        (tract_variables.compute_lip_gap(contours).relu(), contours["lower_lip"], contours["upper_lip"]),
    ]:
        expected = [create_line(curve, i).distance(create_line(wall, i)) for i in range(len(actual))]
        assert max(expected) > 0.3
        np.testing.assert_allclose(actual, expected, atol=0.01)


def test_pharyngeal_constriction_degree_matches_shapely(build_contours, predicted_frames):
    contours = build_contours(*predicted_frames)
    variables = tract_variables.compute_tract_variables(contours, profile.measure(contours))
    root = contours["tongue"][..., tract_variables.TONGUE_ROOT_POINTS]
    expected = [
        create_line(root, index).distance(create_line(contours["pharynx"], index))
        for index in range(len(predicted_frames))
    ]
    np.testing.assert_allclose(variables["pharyngeal_constriction_degree"], expected, atol=0.01)


def test_tongue_body_constriction_degree_matches_shapely(build_contours, predicted_frames):
    contours = build_contours(*predicted_frames)
    variables = tract_variables.compute_tract_variables(contours, profile.measure(contours))
    body = contours["tongue"][..., : tract_variables.TONGUE_BODY_POINTS.stop]
    opposite_walls = walls.build_roof(contours), contours["pharynx"]
    expected = [
        min(create_line(body, index).distance(create_line(wall, index)) for wall in opposite_walls)
        for index in range(len(predicted_frames))
    ]
    # The tip of the uvula can be nearest to a location between two tongue points, which are 3 mm apart.
    np.testing.assert_allclose(variables["tongue_body_constriction_degree"], expected, atol=0.03)


@pytest.mark.parametrize("retraction", [0.4, 0.8, 1.2])
def test_sublingual_volume_matches_polygon_area_at_unit_breadth(build_contours, displace_part, retraction):
    contours = build_contours(displace_part("tongue", (retraction, 0.5), (30, 42, 49), (0, 1, 0)))
    airway = profile.measure(contours, area_law=np.array([(0.0, 1.0, 1.0)]))
    cavity = compute_side_branches(contours, airway)["sublingual"]
    underside = contours["tongue"][:, 0, TONGUE_TIP_INDEX:].T.numpy()
    incisor = contours["lower_incisor"][:, 0, : LOWER_INCISOR_TIP_INDEX + 1].T.numpy()
    expected = shapely.make_valid(shapely.Polygon(np.r_[underside, incisor])).area
    assert float((cavity.areas * cavity.lengths).sum()) == pytest.approx(expected, rel=0.03)
