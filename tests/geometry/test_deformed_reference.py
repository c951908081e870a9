"""Deformations of the reference anatomy: overhangs, side cavities, contacts and constrictions."""

import numpy as np
import pytest
import shapely
import torch
from scipy.interpolate import CubicSpline

from vtshape.anatomy.scaling import Scaling
from vtshape.geometry import profile, tract_variables, velum
from vtshape.geometry.outline import compute_outlines
from vtshape.geometry.parts import TONGUE_TIP_INDEX, reference
from vtshape.geometry.tract_scale import TractScale
from vtshape.geometry.walls import Articulator, build_outer_wall


def create_retroflex_tongue(tip_height):
    """Return a tongue whose tip overhangs the blade, `tip_height` cm above the tip of the upper incisor."""
    tongue = reference()["tongue"].copy()
    knots = [tongue[20], (3.6, 0.2), (2.6, 0.3), (2.5, 0.9), (2.9, tip_height - 0.2), (2.6, tip_height)]
    knots += [(1.9, 1.0), (1.8, -0.3), tongue[-1]]
    tongue[20:] = CubicSpline((20, 26, 30, 34, 38, 41, 44, 47, 49), knots)(np.arange(20, 50))
    return {"tongue": tongue}


@pytest.fixture(scope="module")
def displace_velum(displace_part):
    return lambda offset: displace_part("soft_palate", offset, (25, 49), (1, 0))


@pytest.fixture(scope="module")
def protrude_lips(displace_part):
    return lambda distance: (
        displace_part("lower_lip", (-distance, 0)) | displace_part("upper_lip", (-distance, 0))
    )


@pytest.fixture(scope="module")
def lower_larynx(displace_part):
    return lambda distance: (
        displace_part("vocal_folds", (0, -distance))
        | displace_part("arytenoid", (0, -distance))
        | displace_part("epiglottis", (0, -distance), (0, 25), (1, 0))
        | displace_part("pharynx", (0, -distance), (0, 20), (1, 0))
    )


@pytest.fixture(scope="module")
def compute_variables(build_contours):
    def compute_tract_variables(*frames):
        contours = build_contours(*frames)
        return tract_variables.compute_tract_variables(contours, profile.measure(contours))

    return compute_tract_variables


def test_reference_is_open_tract_of_adult_female_length(compute_sections):
    area_function = compute_sections({})
    assert float(area_function.lengths.sum()) == pytest.approx(15, abs=0.3)
    assert 0.3 < area_function.areas.min() < area_function.areas.max() < 6
    assert 0 < area_function.port_position < area_function.incisor_position < area_function.lengths.sum()
    codes = area_function.articulators[0].unique_consecutive().tolist()
    expected_codes = [Articulator.OTHER, Articulator.TONGUE, Articulator.LOWER_LIP]
    assert [code for code in codes if code != Articulator.LOWER_INCISOR] == expected_codes


def test_tract_length_follows_lips_and_larynx(compute_sections, protrude_lips, lower_larynx):
    tract_lengths = compute_sections({}, protrude_lips(0.7), lower_larynx(0.7)).lengths.sum(dim=1)
    np.testing.assert_allclose(tract_lengths[1:] - tract_lengths[0], 0.7, atol=0.1)


@pytest.mark.parametrize("movement", ["protrusion", "larynx", "velum", "backing", "retroflexion"])
def test_length_and_normals_change_in_small_steps(
    compute_sections, displace_part, displace_velum, protrude_lips, lower_larynx, movement
):
    target = {
        "protrusion": protrude_lips(0.7),
        "larynx": lower_larynx(1.0),
        "velum": displace_velum((-0.9, -0.4)),
        "backing": displace_part("tongue", (0.9, -0.7)),
        "retroflexion": create_retroflex_tongue(2.2),
    }[movement]
    frames = [
        {part: reference()[part] * (1 - weight) + contour * weight for part, contour in target.items()}
        for weight in np.linspace(0, 1, 300)
    ]
    area_function = compute_sections(*frames)
    # The profile is discontinuous where an overhang first crosses a grid line.
    assert area_function.lengths.sum(dim=1).diff().abs().max() < 0.2
    cosines = (area_function.normals[1:] * area_function.normals[:-1]).sum(dim=-1).clamp(max=1)
    assert cosines.acos().rad2deg().max() < (25 if movement == "retroflexion" else 15)


def test_retroflex_tip_forms_single_constriction(build_contours, compute_sections, compute_variables):
    approximant, stop = create_retroflex_tongue(1.9), create_retroflex_tongue(2.3)
    area_function = compute_sections(approximant, stop)
    narrowest_index = 20 + int(area_function.widths[0, 20:35].argmin())
    assert 2.2 < area_function.centres[0, narrowest_index, 0] < 3.1
    gap = compute_variables(approximant)["tongue_tip_constriction_degree"]
    assert float(area_function.widths[0, narrowest_index]) == pytest.approx(float(gap), abs=0.04)
    assert area_function.areas[0].min() > 0
    assert area_function.areas[1].min() == 0
    assert (area_function.centres[:, 22:, 0].diff(dim=1) < 0).all()
    assert (abs(area_function.lengths.sum(dim=1) - 15.3) < 1).all()
    assert compute_outlines(build_contours(approximant))[0].geom_type == "Polygon"


@pytest.mark.parametrize(
    "displacement",
    [((1.5, 0), (TONGUE_TIP_INDEX + 1, TONGUE_TIP_INDEX + 4, 49), (0, 1, 0)), ((-0.8, -0.6), (0, 2), (1, 0))],
    ids=["sublingual", "vallecula"],
)
def test_side_cavity_enlarges_outline_but_not_area_function(
    build_contours, compute_sections, displace_part, displacement
):
    frame = displace_part("tongue", *displacement)
    reference_outline, outline = compute_outlines(build_contours({}, frame))
    assert outline.area > reference_outline.area + 0.1
    area_function = compute_sections({}, frame)
    torch.testing.assert_close(area_function.areas[1], area_function.areas[0], atol=0.02, rtol=0.02)
    torch.testing.assert_close(area_function.lengths[1], area_function.lengths[0], atol=0.002, rtol=0)


def test_velum_on_tongue_closes_mouth_and_opens_port(build_contours, compute_sections, displace_velum):
    frame = displace_velum((-1.0, -0.5))
    area_function = compute_sections({}, frame)
    closure_centres = area_function.centres[1, area_function.areas[1] < 1e-6]
    assert len(closure_centres) > 0
    assert (closure_centres > torch.tensor([4.5, -1])).all()
    assert abs(area_function.lengths.sum(dim=1).diff()) < 0.7
    pharyngeal_gaps = profile.measure(build_contours({}, frame)).gaps[:, 2:18]
    torch.testing.assert_close(pharyngeal_gaps[1], pharyngeal_gaps[0])
    assert velum.compute_nasal_port(build_contours(frame)).width > 1
    assert compute_outlines(build_contours(frame))[0].geom_type == "MultiPolygon"


def test_protrusion_reduces_lip_area_at_constant_width(compute_sections, protrude_lips):
    area_function = compute_sections({}, protrude_lips(0.6))
    widths, areas = area_function.widths[:, -3:].amin(dim=1), area_function.areas[:, -3:].amin(dim=1)
    assert float(widths[1]) == pytest.approx(float(widths[0]), abs=0.05)
    assert areas[1] < 0.7 * areas[0]


def test_port_closes_when_nasal_surface_touches_pharynx(build_contours, displace_velum):
    frame = displace_velum((0.45, 0))
    port = velum.compute_nasal_port(build_contours(frame))
    assert port.width == 0 and port.area == 0
    centre_line_distance = np.linalg.norm(
        frame["soft_palate"][:, None] - reference()["pharynx"], axis=2
    ).min()
    assert centre_line_distance > 0.2


def test_port_width_is_independent_of_uvula_position(build_contours, displace_velum):
    lowered_velum = displace_velum((-0.4, 0))["soft_palate"]
    retracted_uvula = lowered_velum + np.interp(np.arange(50), (0, 9), (1.0, 0))[:, None] * (1, 0)
    contours = build_contours({"soft_palate": lowered_velum}, {"soft_palate": retracted_uvula})
    widths = velum.compute_nasal_port(contours).width
    assert widths[0] > 0.6
    assert widths[1] == widths[0]


def test_side_passage_opens_only_tongue_tip_closure(compute_sections, displace_part):
    closures = (
        displace_part("tongue", (-0.1, 1.2), (32, TONGUE_TIP_INDEX, 49), (0, 1, 0)),
        displace_part("tongue", (0.3, 1.3), (8, 16, 22, 28), (0, 1, 1, 0)),
        displace_part("lower_lip", (0, 1.0)),
    )
    assert (compute_sections(*closures).areas.amin(dim=1) == 0).all()
    min_areas = compute_sections(*closures, side_passage=torch.full((3,), 0.3)).areas.amin(dim=1)
    np.testing.assert_allclose(min_areas, (0.3, 0, 0), atol=0.01)


@pytest.mark.parametrize("factor", [0.7, 1.2])
def test_uniform_scaling_multiplies_areas_by_square_of_factor(compute_sections, displace_part, factor):
    # Laterals, whose closed cells have equal areas, and open constrictions.
    frames = [
        displace_part("tongue", (-0.1, height), (32, TONGUE_TIP_INDEX, 49), (0, 1, 0))
        for height in np.linspace(0, 1.5, 40)
    ]
    side_passage = torch.linspace(0, 0.7, 40, dtype=torch.float64)
    unscaled = compute_sections(*frames, side_passage=side_passage)
    scaled = compute_sections(
        *frames, side_passage=side_passage, scale=TractScale(warp=Scaling(factor, factor))
    )
    torch.testing.assert_close(scaled.areas, factor**2 * unscaled.areas)
    torch.testing.assert_close(scaled.widths, factor * unscaled.widths)


def test_perimeter_of_lateral_closure_is_that_of_two_circles(compute_sections, displace_part):
    closure = displace_part("tongue", (-0.1, 1.2), (32, TONGUE_TIP_INDEX, 49), (0, 1, 0))
    area_function = compute_sections(closure, side_passage=torch.tensor([0.3], dtype=torch.float64))
    actual = area_function.perimeters[0, area_function.areas[0].argmin()]
    assert float(actual) == pytest.approx(2 * 2 * np.pi * np.sqrt(0.15 / np.pi), rel=0.01)


def test_constriction_place_is_centre_of_extended_contact(compute_variables):
    palate, tongue = reference()["hard_palate"], reference()["tongue"].copy()
    tongue[36:43] = palate[16:30:2]
    generator = np.random.default_rng(0)
    frames = [{"tongue": tongue + generator.normal(0, 1e-6, (50, 2))} for _ in range(20)]
    expected = np.linalg.norm(np.diff(palate[22:41], axis=0), axis=1).sum()
    actual = compute_variables(*frames)["tongue_tip_constriction_place"]
    np.testing.assert_allclose(actual, expected, atol=0.03)


def test_constriction_places_follow_constriction_down_pharynx(compute_variables):
    # One tongue point at a time is moved to 1 mm from the pharyngeal wall.
    pharynx, point_indices = reference()["pharynx"], [9, 7, 5, 3]
    frames = [{"tongue": reference()["tongue"].copy()} for _ in point_indices]
    for frame, index in zip(frames, point_indices, strict=True):
        point = frame["tongue"][index]
        point[0] = np.interp(point[1], pharynx[:, 1], pharynx[:, 0]) - 0.1
    variables = compute_variables(*frames)
    expected_steps = -np.diff(reference()["tongue"][point_indices, 1])
    assert expected_steps.min() > 0.3
    for name in ("tongue_body", "pharyngeal"):
        np.testing.assert_allclose(variables[f"{name}_constriction_degree"], 0.1, atol=0.01)
        np.testing.assert_allclose(variables[f"{name}_constriction_place"].diff(), expected_steps, rtol=0.05)


def test_tongue_body_place_increases_from_palate_to_low_pharynx(build_contours, compute_variables):
    # One tongue point at a time is moved onto the nearest location of the outer wall.
    contours, point_indices = build_contours({}), range(28, 1, -2)
    outer_wall = build_outer_wall(contours)[:, 0].T.numpy()
    frames = [{"tongue": reference()["tongue"].copy()} for _ in point_indices]
    for frame, index in zip(frames, point_indices, strict=True):
        shortest_line = shapely.shortest_line(
            shapely.Point(frame["tongue"][index]), shapely.LineString(outer_wall)
        )
        frame["tongue"][index] = shortest_line.coords[1]
    places = compute_variables(*frames)["tongue_body_constriction_place"]
    assert (places.diff() > 0.1).all()
    assert places[0] < 4 and places[-1] > 11
