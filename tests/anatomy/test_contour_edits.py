import json

import numpy as np
import pytest
import shapely
import torch

import vtshape
from vtshape import VtshapeError, frame_evaluator
from vtshape.anatomy.articulator_parameters import PARAMETER_NAMES
from vtshape.geometry.parts import PARTS, reference

PHONES = [(token, 0.1) for token in ("a", "p", "i", "t", "u", "k", "a~", "l", "E", "s")]
# Each change moves the articulator away from the opposite wall, so that no tissue collides.
OPENING_CHANGES_CM = {
    "jaw_opening": 0.5,
    "lip_height": 0.6,
    "lip_protrusion": 0.3,
    "tongue_body_height": -0.5,
    "tongue_tip_advancement": -0.4,
    "larynx_height": -0.7,
    "velum_opening": 0.3,
}


@pytest.fixture(scope="module")
def speech():
    return vtshape.predict(phones=PHONES)


@pytest.fixture(scope="module", params=["bundled", "man", "child", "measured", "imputed"])
def any_speech(request, speech):
    """The same utterance on the bundled anatomy, on scaled anatomies, and as rotated tracings."""
    if request.param == "bundled":
        return speech
    if factors := {"man": (1.08, 1.25), "child": (0.9, 0.75)}.get(request.param):
        speaker = vtshape.Speaker.load("french").scale_anatomy(
            oral_scale=factors[0], pharynx_scale=factors[1]
        )
        return vtshape.predict(phones=PHONES, speaker=speaker)
    matrix = np.diag([1.1, 1.2]) @ np.array([[0.6, 0.8], [0.8, -0.6]])
    parts = PARTS if request.param == "measured" else ("tongue", "lower_lip", "upper_lip", "hard_palate")
    contours = {part: speech.contours[part][:, ::-1] @ matrix + 5 for part in parts}
    return vtshape.from_contours(contours, side_passage=0)


def assert_parameters_equal(speech, expected):
    actual = speech.get_articulator_parameters()
    for name, values in expected.items():
        np.testing.assert_allclose(actual[name], values, atol=0.05, err_msg=name)


def test_parameters_match_contours_and_tract_variables(speech):
    parameters, variables = speech.get_articulator_parameters(), speech.tract_variables()
    assert tuple(parameters) == PARAMETER_NAMES
    contours = speech.contours
    expected = {
        "jaw_opening": -contours["lower_incisor"][..., 1].max(axis=1),
        "lip_height": variables["lip_aperture"],
        "lip_protrusion": -contours["upper_lip"][..., 0].min(axis=1),
        "tongue_tip_advancement": -contours["tongue"][:, 42, 0],
        "tongue_tip_height": contours["tongue"][:, 42, 1],
        "larynx_height": contours["vocal_folds"][:, 0, 1],
        "velum_opening": speech.nasal_port().width,
    }
    assert_parameters_equal(speech, expected)


def test_tongue_body_parameters_order_cardinal_vowels():
    vowels = vtshape.predict(phones=[(token, 0.3) for token in "iau"]).at([0.15, 0.45, 0.75])
    parameters = vowels.get_articulator_parameters()
    (backness_i, _, backness_u), heights = (
        parameters["tongue_body_backness"],
        parameters["tongue_body_height"],
    )
    assert backness_u > backness_i + 0.5
    assert heights[1] < min(heights[0], heights[2]) - 0.3


def test_apertures_equal_tract_variables_on_any_anatomy(any_speech):
    variables = any_speech.tract_variables()
    names = {
        "lip_height": "lip_aperture",
        "lip_protrusion": "lip_protrusion",
        "velum_opening": "velum_opening",
    }
    for name, variable_name in names.items():
        np.testing.assert_allclose(
            any_speech.get_articulator_parameters()[name], variables[variable_name], atol=1e-3
        )


@pytest.mark.parametrize("name", OPENING_CHANGES_CM)
def test_edit_articulators_sets_one_parameter(any_speech, name):
    expected = {name: any_speech.get_articulator_parameters()[name] + OPENING_CHANGES_CM[name]}
    assert_parameters_equal(any_speech.edit_articulators(**expected), expected)


@pytest.mark.parametrize("change", [-0.15, 0.15])
def test_edit_articulators_sets_each_parameter_of_open_tract(change):
    contours = reference() | {"tongue": reference()["tongue"] + (0.1, -0.2)}
    open_tract = vtshape.from_contours(contours)
    for name, values in open_tract.get_articulator_parameters().items():
        assert_parameters_equal(
            open_tract.edit_articulators(**{name: values + change}), {name: values + change}
        )


@pytest.mark.parametrize("seed", range(2))
def test_edit_articulators_sets_all_parameters_at_once(any_speech, seed):
    generator = np.random.default_rng(seed)
    changes = OPENING_CHANGES_CM | {"tongue_body_backness": -0.2, "tongue_tip_height": -0.2}
    expected = {
        name: values + changes[name] * generator.uniform(0.8, 1.2, len(values))
        for name, values in any_speech.get_articulator_parameters().items()
    }
    assert_parameters_equal(any_speech.edit_articulators(**expected), expected)


def test_edit_articulators_sets_parameters_of_mri_tracing(reference_data_directory):
    for path in sorted((reference_data_directory / "mri-french-frames").glob("*.json")):
        traced = vtshape.from_contours(json.loads(path.read_text()))
        parameters = traced.get_articulator_parameters()
        expected = {name: parameters[name] + change for name, change in OPENING_CHANGES_CM.items()}
        assert_parameters_equal(traced.edit_articulators(**expected), expected)


def test_edit_without_change_preserves_areas(any_speech):
    parameters = any_speech.get_articulator_parameters()
    expected_resampled_areas = any_speech.resample(130).area_function().areas
    for edited in (
        any_speech.edit_articulators(),
        any_speech.edit_articulators(**parameters),
        any_speech.edit_articulators(jaw_opening=lambda values: values),
        any_speech.replace_contours(any_speech.contours),
    ):
        np.testing.assert_allclose(edited.area_function().areas, any_speech.area_function().areas, atol=1e-4)
        np.testing.assert_array_equal(edited.resample(130).area_function().areas, expected_resampled_areas)


def test_zero_aperture_closes_lips_and_port(any_speech):
    edited = any_speech.edit_articulators(lip_height=0, velum_opening=0)
    assert not edited.nasal_port().area.any()
    assert not edited.area_function().areas[:, -5:].min(axis=1).any()


def test_jaw_carries_lower_lip_and_tongue(speech):
    edited = speech.edit_articulators(jaw_opening=lambda values: values + 0.5)
    lowering = {part: (speech.contours[part] - edited.contours[part])[..., 1] for part in PARTS}
    assert lowering["lower_lip"].min() > 0.45
    assert lowering["tongue"][:, 42].min() > 0.4 > lowering["tongue"][:, 20].max() > 0.15
    assert not any(lowering[part].any() for part in ("upper_lip", "hard_palate", "pharynx", "vocal_folds"))


@pytest.mark.parametrize(
    ("name", "change", "part", "wall"),
    [
        ("tongue_body_height", 2.5, "tongue", "hard_palate"),
        ("tongue_tip_height", 2.0, "tongue", "hard_palate"),
        ("tongue_body_backness", 2.5, "tongue", "pharynx"),
        ("tongue_body_backness", 2.5, "epiglottis", "pharynx"),
    ],
)
def test_extreme_edit_stops_at_wall(speech, name, change, part, wall):
    # Resampling also covers the times between the edited frames.
    edited = speech.edit_articulators(**{name: lambda values: values + change}).resample(70)
    wall_points = reference()[wall][:39]
    tissue = shapely.Polygon(
        [*wall_points, *(wall_points[::-1] + {"pharynx": (5, 0), "hard_palate": (0, 5)}[wall])]
    )
    points = shapely.points(edited.contours[part])
    assert not shapely.contains(tissue.buffer(-0.08), points).any()
    assert np.median(shapely.distance(tissue, points).min(axis=1)) < 0.01


def test_edit_is_independent_of_block_size(speech, monkeypatch):
    targets = {
        "velum_opening": 0.5,
        "tongue_body_height": lambda values: values + np.linspace(0, 1, len(values)),
    }
    expected = speech.edit_articulators(**targets).contours
    monkeypatch.setattr(frame_evaluator, "BLOCK_FRAME_COUNT", 16)
    monkeypatch.setattr(frame_evaluator, "MAX_FULLY_CACHED_FRAME_COUNT", 0)
    for part, actual in vtshape.predict(phones=PHONES).edit_articulators(**targets).contours.items():
        np.testing.assert_allclose(actual, expected[part], atol=1e-3)


def test_replace_contours_uses_coordinates_as_given(any_speech):
    tongue = any_speech.contours["tongue"][0]
    edited = any_speech.replace_contours({"tongue": torch.tensor(tongue)}).resample(70)
    np.testing.assert_allclose(edited.contours["tongue"], np.broadcast_to(tongue, (70, 50, 2)), atol=1e-6)
    np.testing.assert_array_equal(edited.contours["lower_lip"], any_speech.resample(70).contours["lower_lip"])


@pytest.mark.parametrize(
    ("targets", "message"),
    [
        ({"jaw_openning": 1}, "Did you mean 'jaw_opening'"),
        ({"jaw_opening": [1, 2]}, r"jaw_opening has shape \(2,\), but there are 50 frames"),
        ({"jaw_opening": np.ones((50, 1))}, r"shape \(50, 1\)"),
        ({"jaw_opening": "1"}, "not an array of numbers"),
        ({"jaw_opening": None}, "not an array of numbers"),
        ({"jaw_opening": True}, "not an array of numbers"),
        ({"jaw_opening": np.nan}, "jaw_opening is nan in frame 0"),
        ({"jaw_opening": lambda values: values[1:]}, "jaw_opening function has shape"),
        ({"jaw_opening": lambda values: None}, "jaw_opening function is not an array"),
        ({"jaw_opening": 15}, "jaw_opening=15 in frame 0 is outside the allowed range"),
        ({"velum_opening": -0.1}, "outside the allowed range of 0.00 to 2.00 cm"),
        ({"lip_protrusion": 0.0}, "outside the allowed range"),
        ({"lip_height": -0.1}, "outside the allowed range"),
    ],
)
def test_edit_articulators_rejects_invalid_target(speech, targets, message):
    with pytest.raises(VtshapeError, match=message):
        speech.edit_articulators(**targets)


@pytest.mark.parametrize(
    ("create_argument", "message"),
    [
        (lambda tongue: tongue, "must be a dict"),
        (lambda tongue: {"tounge": tongue}, "Did you mean 'tongue'"),
        (lambda tongue: {"tongue": tongue[1:]}, r"has shape \(49, 50, 2\)"),
        (lambda tongue: {"tongue": tongue[:, ::2]}, r"has shape \(50, 25, 2\)"),
        (lambda tongue: {"tongue": tongue * np.nan}, "NaN or infinity"),
        (lambda tongue: {"tongue": tongue * 10}, "from the current contour"),
        (lambda tongue: {"tongue": tongue[:, ::-1]}, "reverse order"),
    ],
)
def test_replace_contours_rejects_invalid_argument(speech, create_argument, message):
    with pytest.raises(VtshapeError, match=message):
        speech.replace_contours(create_argument(speech.contours["tongue"]))
