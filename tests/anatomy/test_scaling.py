from dataclasses import replace

import numpy as np
import pytest
import shapely
import torch

import vtshape
from vtshape import VtshapeError, functional
from vtshape.anatomy.anatomy_map import AnatomyMap
from vtshape.anatomy.scaling import Scaling
from vtshape.geometry.area_law import DEFAULT_AREA_LAW
from vtshape.geometry.parts import PARTS, reference, to_shapes

MAN, CHILD = (1.08, 1.25), (0.9, 0.75)
SCALE_FACTORS = [MAN, CHILD, (1.0, 1.0), (0.8, 1.6), (0.8, 0.4)]
PHONES = [(token, 0.12) for token in ("a", "p", "i", "t", "u", "k", "a~", "l", "E", "s")]


def predict_scaled(oral_scale, pharynx_scale):
    speaker = vtshape.Speaker.load("french").scale_anatomy(oral_scale=oral_scale, pharynx_scale=pharynx_scale)
    return vtshape.predict(phones=PHONES, speaker=speaker, fps=25)


@pytest.fixture(scope="module")
def unscaled_speech():
    return vtshape.predict(phones=PHONES, fps=25)


@pytest.fixture(scope="module", params=[MAN, CHILD], ids=["man", "child"])
def scaled_speech(request):
    return predict_scaled(*request.param)


@pytest.fixture
def random_points():
    return torch.tensor(np.random.default_rng(0).uniform((-4, -12), (14, 8), (2000, 2)).T)


@pytest.mark.parametrize("factors", SCALE_FACTORS)
def test_unwarp_points_inverts_warp_points(factors, random_points):
    scaling = Scaling(*factors)
    torch.testing.assert_close(scaling.unwarp_points(scaling.warp_points(random_points)), random_points)


@pytest.mark.parametrize("factors", SCALE_FACTORS)
def test_scale_factors_and_normals_match_finite_differences(factors, random_points):
    scaling, step = Scaling(*factors), 1e-6
    angles = torch.linspace(0, 100, random_points.shape[1], dtype=torch.float64)
    normals, tangents = torch.stack([angles.cos(), angles.sin()]), torch.stack([-angles.sin(), angles.cos()])
    warped_tangents, warped_offsets = (
        (scaling.warp_points(random_points + step * vectors) - scaling.warp_points(random_points)) / step
        for vectors in (tangents, normals)
    )
    warped_normals = scaling.warp_normals(random_points, normals)
    length_factors, width_factors, _ = scaling.compute_scale_factors(random_points, normals)
    np.testing.assert_allclose(length_factors, warped_tangents.norm(dim=0), atol=1e-5)
    np.testing.assert_allclose(width_factors, (warped_offsets * warped_normals).sum(dim=0), atol=1e-5)
    np.testing.assert_allclose((warped_tangents * warped_normals).sum(dim=0), 0, atol=1e-5)


def test_unwarp_points_gradient_matches_finite_difference(random_points):
    inputs = [torch.tensor(factor, dtype=torch.float64) for factor in MAN] + [random_points[:, :30].clone()]
    assert torch.autograd.gradcheck(
        lambda oral, pharynx, points: Scaling(oral, pharynx).unwarp_points(points),
        [tensor.requires_grad_() for tensor in inputs],
    )


@pytest.mark.parametrize("factors", [MAN, (1.0, 1.0)])
def test_formant_gradient_in_scale_factors_matches_finite_difference(factors):
    anatomy = AnatomyMap.fit(reference())
    contours = to_shapes(PARTS, torch.tensor(np.array([[reference()[part] for part in PARTS]])))

    def compute_formants(factor_tensor):
        scaled_anatomy = anatomy.with_scaling(Scaling(*factor_tensor))
        frames = functional.TractFrames(
            scaled_anatomy.scale_contours(contours), torch.zeros(1).double(), scaled_anatomy, DEFAULT_AREA_LAW
        )
        return frames.compute_resonances()[0][0, :3]

    factor_tensor = torch.tensor(factors, dtype=torch.float64)
    actual = torch.autograd.functional.jacobian(compute_formants, factor_tensor)
    steps = 1e-3 * torch.eye(2)
    differences = [
        compute_formants(factor_tensor + step) - compute_formants(factor_tensor - step) for step in steps
    ]
    np.testing.assert_allclose(actual, torch.stack(differences, dim=1) / 2e-3, rtol=0.05, atol=15)


def test_equal_scale_factors_give_similar_tract(unscaled_speech):
    speech = predict_scaled(1.2, 1.2)
    actual, expected = speech.area_function(), unscaled_speech.area_function()
    np.testing.assert_allclose(speech.contours["tongue"], 1.2 * unscaled_speech.contours["tongue"], atol=1e-4)
    np.testing.assert_allclose(actual.lengths, 1.2 * expected.lengths, rtol=1e-3)
    assert np.median(actual.areas / (expected.areas + 1e-9)) == pytest.approx(1.2**2, rel=0.005)
    np.testing.assert_allclose(
        speech.nasal_port().area, 1.2**2 * unscaled_speech.nasal_port().area, atol=1e-3
    )
    for name, values in unscaled_speech.tract_variables().items():
        np.testing.assert_allclose(speech.tract_variables()[name], 1.2 * values, atol=0.02, err_msg=name)


@pytest.mark.parametrize(("oral_scale", "pharynx_scale"), [(1.2, 1.0), (1.0, 1.2)])
def test_scale_factors_act_on_separate_cavities(unscaled_speech, oral_scale, pharynx_scale):
    speech = predict_scaled(oral_scale, pharynx_scale)
    port_ratio = (speech.area_function().port_position / unscaled_speech.area_function().port_position).mean()
    assert port_ratio == pytest.approx(pharynx_scale, abs=0.025)
    for part in ("hard_palate", "upper_lip", "lower_lip"):
        np.testing.assert_allclose(
            speech.contours[part], oral_scale * unscaled_speech.contours[part], atol=1e-3
        )


def test_scaling_preserves_closures(scaled_speech, unscaled_speech):
    expected = unscaled_speech.area_function().areas.min(axis=1) == 0
    assert expected.any()
    np.testing.assert_array_equal(scaled_speech.area_function().areas.min(axis=1) == 0, expected)
    np.testing.assert_array_equal(
        scaled_speech.nasal_port().width > 1e-4, unscaled_speech.nasal_port().width > 1e-4
    )


def compute_shapely_ratios(speech):
    """Return, for three vowels, section widths over outline chords, and tract lengths over centre lines."""
    vowels = speech.at([0.06, 0.3, 1.02])
    sections = vowels.area_function(60)
    width_ratios = []
    for frame_index, (centres, normals) in enumerate(zip(sections.centres, sections.normals, strict=True)):
        offsets = normals * (sections.widths[frame_index, :, None] / 2 + 0.2)
        section_lines = shapely.linestrings(np.stack([centres - offsets, centres + offsets], axis=1))
        chord_lengths = shapely.length(shapely.intersection(section_lines, vowels.outline(frame_index)))
        width_ratios.append(sections.widths[frame_index] / chord_lengths)
    centre_line_lengths = shapely.length(shapely.linestrings(sections.centres))
    return np.array(width_ratios), sections.lengths.sum(axis=1) / centre_line_lengths


def test_scaled_widths_and_lengths_match_shapely(scaled_speech, unscaled_speech):
    width_ratios, length_ratios = compute_shapely_ratios(scaled_speech)
    assert np.median(abs(width_ratios - 1)) < 0.02
    np.testing.assert_allclose(length_ratios, compute_shapely_ratios(unscaled_speech)[1], rtol=0.01)


def test_scaled_tract_variables_match_shapely(scaled_speech):
    variables = scaled_speech.tract_variables()
    lines = {part: shapely.linestrings(array) for part, array in scaled_speech.contours.items()}
    expected_aperture = shapely.distance(lines["lower_lip"], lines["upper_lip"])
    np.testing.assert_allclose(variables["lip_aperture"], expected_aperture, atol=0.01)
    blade = shapely.linestrings(scaled_speech.contours["tongue"][:, 34:44])
    expected_degree = shapely.distance(
        blade, shapely.linestrings(scaled_speech.contours["hard_palate"][:, :41])
    )
    np.testing.assert_allclose(variables["tongue_tip_constriction_degree"], expected_degree, atol=0.04)


def test_scaling_commutes_with_rigid_transform_of_measured_anatomy():
    rotation = np.array([[0.6, 0.8], [0.8, -0.6]])  # includes a reflection
    tracing = {part: reference()[part][::2] * (1.05, 1.1) for part in PARTS[:7]}
    original, transformed = (
        replace(speech, anatomy=speech.anatomy.with_scaling(Scaling(*MAN)))
        for speech in map(vtshape.from_contours, (tracing, {k: v @ rotation + 7 for k, v in tracing.items()}))
    )
    for part in PARTS:
        np.testing.assert_allclose(
            transformed.contours[part], original.contours[part] @ rotation + 7, atol=1e-3
        )
    actual, expected = transformed.area_function(), original.area_function()
    np.testing.assert_allclose(actual.areas, expected.areas, atol=0.01)
    np.testing.assert_allclose(actual.centres, expected.centres @ rotation + 7, atol=0.01)
    np.testing.assert_allclose(actual.normals, expected.normals @ rotation, atol=0.01)


@pytest.mark.parametrize(
    "factors", [(0, 1), (1, 1.7), (np.nan, 1), ("1", 1), (True, 1), (torch.ones(2), 1), (0.5, 1.5)], ids=str
)
def test_scaling_rejects_invalid_factors(factors):
    with pytest.raises(VtshapeError, match="_scale="):
        Scaling(*factors)


def test_with_scaling_rejects_anatomy_without_geometry():
    with pytest.raises(VtshapeError, match="cannot be scaled"):
        AnatomyMap.fit({"tongue": reference()["tongue"]}, Scaling(*MAN))
