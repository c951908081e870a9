import copy
import dataclasses
import json
import pickle

import numpy as np
import pytest
import shapely
import torch
from scipy.io import loadmat

import vtshape
from vtshape import VtshapeError, from_contours
from vtshape.geometry.parts import PARTS, reference
from vtshape.model.speaker import list_bundled_speakers

LARYNX_PARTS = ("epiglottis", "arytenoid", "vocal_folds")
FRENCH_SPEAKER_IDS = ("P1", "P2", "P4", "P5", "P6", "P10")


def resample_curve(curve, point_count):
    line = shapely.LineString(curve)
    return shapely.get_coordinates(line.interpolate(np.linspace(0, 1, point_count), normalized=True))


def map_parts(contours, transform):
    return {part: transform(array) for part, array in contours.items()}


def omit_parts(contours, *parts):
    return {part: array for part, array in contours.items() if part not in parts}


def create_rigid_transform(degrees, translation=(0, 0), x_sign=1):
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return lambda points: (points * (x_sign, 1)) @ np.array([[cos, sin], [-sin, cos]]) + translation


def replace_element(array, index, value):
    array = array.copy()
    array[index] = value
    return array


def assert_similar_geometry(actual, expected, tolerance):
    """Compare the mean errors of length (cm), areas and formants (relative), and port width (cm)."""
    actual_sections, expected_sections = actual.area_function(), expected.area_function()
    length_errors = actual_sections.lengths.sum(axis=1) - expected_sections.lengths.sum(axis=1)
    assert abs(length_errors).mean() < 4 * tolerance
    assert (
        abs(actual_sections.areas - expected_sections.areas).mean()
        < tolerance * expected_sections.areas.mean()
    )
    assert abs(np.log(actual.formants() / expected.formants())).mean() < tolerance / 2
    assert abs(actual.nasal_port().width - expected.nasal_port().width).mean() < tolerance


def assert_same_areas(actual, expected):
    actual_areas, expected_areas = actual.area_function().areas, expected.area_function().areas
    np.testing.assert_allclose(actual_areas, expected_areas, atol=0.01)
    np.testing.assert_array_equal(actual_areas.min(axis=1) < 1e-4, expected_areas.min(axis=1) < 1e-4)


def assert_valid_geometry(speech, min_length, max_length):
    area_function = speech.area_function()
    quantities = (*vars(area_function).values(), *speech.tract_variables().values())
    assert all(np.isfinite(values).all() for values in quantities)
    tract_lengths = area_function.lengths.sum(axis=1)
    assert min_length < tract_lengths.min() <= tract_lengths.max() < max_length
    assert area_function.areas.max() < 16
    for frame_index in np.unique(np.linspace(0, len(speech.times) - 1, 3).astype(int)):
        outline = speech.outline(frame_index)
        assert outline.is_valid and outline.area > 5
        assert np.median(shapely.distance(shapely.points(area_function.centres[frame_index]), outline)) == 0


@pytest.fixture(scope="module")
def tracing():
    """Five frames of 31 points per part, with a longer pharynx and a flatter palate than the reference."""
    contours = {}
    for part, curve in reference().items():
        curve = resample_curve(curve, 31)
        curve = curve * np.where(curve[:, 1:] < 0, (1.05, 1.2), (1.05, 0.9))
        contours[part] = np.repeat(curve[None], 5, axis=0)
    contours["tongue"] += np.linspace((0.3, -0.5), (-0.1, 0.1), 5)[:, None]
    for part in ("lower_lip", "lower_incisor"):
        contours[part] += np.linspace((0, -0.5), (0, 0), 5)[:, None]
    return contours


@pytest.fixture(scope="module")
def traced_speech(tracing):
    return from_contours(tracing)


@pytest.fixture(scope="module", params=[*list_bundled_speakers(), (0.9, 0.75), (1.1, 1.1)], ids=str)
def lateral_speech(request):
    """A prediction with /l/ and stops, by each bundled speaker and by scaled copies of the default one."""
    speaker = request.param
    if isinstance(speaker, tuple):
        speaker = vtshape.Speaker.load("french").scale_anatomy(
            oral_scale=speaker[0], pharynx_scale=speaker[1]
        )
    tokens = ("p", "a", "l", "i", "t", "o~")
    speech = vtshape.predict(phones=[(token, 0.1) for token in tokens], speaker=speaker, fps=40)
    assert speech.side_passage.max() > 0.1
    return speech


def test_from_contours_round_trip_preserves_areas(lateral_speech):
    contours = lateral_speech.contours
    assert_same_areas(from_contours(contours, lateral_speech.times), lateral_speech)
    copies = contours.copy(), copy.deepcopy(contours), pickle.loads(pickle.dumps(contours))
    for contour_copy in (*copies, contours | {"tongue": contours["tongue"] + 1e-5}):
        actual = from_contours(contour_copy)
        assert_same_areas(actual, lateral_speech)
        np.testing.assert_array_equal(actual.times, lateral_speech.times)
        np.testing.assert_allclose(actual.contours["pharynx"], contours["pharynx"], atol=1e-4)


def test_from_contours_requires_side_passage_for_plain_copy_of_prediction(lateral_speech):
    plain_copy = map_parts(lateral_speech.contours, np.array)
    with pytest.raises(VtshapeError, match=r"side_passage=speech\.side_passage"):
        from_contours(plain_copy, lateral_speech.times)
    assert_same_areas(from_contours(plain_copy, side_passage=lateral_speech.side_passage), lateral_speech)
    lateral_frame = lateral_speech.side_passage.argmax()
    assert from_contours(plain_copy, side_passage=0).area_function().areas[lateral_frame].min() == 0


def test_from_contours_requires_side_passage_for_copy_without_hard_palate(lateral_speech):
    plain_copy = omit_parts(lateral_speech.contours, "hard_palate")
    moved_copy = map_parts(plain_copy, create_rigid_transform(25, (3, -8), x_sign=-1))
    for contours in (plain_copy, map_parts(moved_copy, lambda array: array[:, ::-1].round(3))):
        with pytest.raises(VtshapeError, match=r"side_passage=speech\.side_passage"):
            from_contours(contours)
    actual = from_contours(plain_copy, side_passage=lateral_speech.side_passage)
    assert actual.area_function().areas[lateral_speech.side_passage.argmax()].min() > 0.1


@pytest.mark.parametrize("omitted_parts", [(), ("hard_palate",)])
def test_from_contours_accepts_synthetic_closure_without_side_passage(omitted_parts):
    contours = omit_parts(reference() | {"tongue": reference()["tongue"] + (0, 1.0)}, *omitted_parts)
    assert from_contours(contours).area_function().areas.min() == 0


def test_from_contours_reads_side_passage_from_corpus_file(lateral_speech, tmp_path):
    arrays = {"times": lateral_speech.times, "side_passage": lateral_speech.side_passage}
    np.savez(tmp_path / "001.npz", **lateral_speech.contours, **arrays)
    with np.load(tmp_path / "001.npz") as corpus_file:
        speech = from_contours(corpus_file)
    assert_same_areas(speech, lateral_speech)
    speech.export(tmp_path / "result.npz")
    assert_same_areas(vtshape.load(tmp_path / "result.npz").at(speech.times), lateral_speech)
    with np.load(tmp_path / "result.npz") as result_file, pytest.raises(VtshapeError, match=r"vtshape\.load"):
        from_contours(result_file)


def test_from_contours_recovers_geometry_of_transformed_prediction(lateral_speech):
    for transform in (create_rigid_transform(25, (3, -8), x_sign=-1), lambda array: array[:, ::-1]):
        contours = map_parts(lateral_speech.contours, transform)
        actual = from_contours(contours, side_passage=lateral_speech.side_passage)
        assert actual.fitted_parts == ()
        assert_similar_geometry(actual, lateral_speech, 0.001)


def test_from_contours_measures_resampled_prediction_as_tracing(lateral_speech):
    contours = map_parts(lateral_speech.contours, lambda array: [resample_curve(c, 80) for c in array])
    actual = from_contours(contours, side_passage=lateral_speech.side_passage)
    if lateral_speech.anatomy.scaling is None:
        assert_similar_geometry(actual, lateral_speech, 0.05)
    # A tracing has the unscaled area law, so only the midsagittal measures are comparable for any scaling.
    actual_sections, expected_sections = actual.area_function(), lateral_speech.area_function()
    np.testing.assert_allclose(actual_sections.lengths, expected_sections.lengths, rtol=0.04)
    assert abs(actual_sections.widths - expected_sections.widths).mean() < 0.1


@pytest.mark.parametrize("side_passage", [-0.1, 30, np.nan, [0.1, 0.2], "wide", True])
def test_from_contours_rejects_invalid_side_passage(tracing, side_passage):
    with pytest.raises(VtshapeError, match="side_passage"):
        from_contours(tracing, side_passage=side_passage)


@pytest.mark.parametrize(
    "arguments", [(0, (40, -25)), (-20,), (90,), (0, (0, 0), -1), (200, (5, 5), -1)], ids=str
)
def test_from_contours_is_invariant_to_rigid_transform(tracing, traced_speech, arguments):
    transform = create_rigid_transform(*arguments)
    speech = from_contours(map_parts(tracing, transform))
    assert_similar_geometry(speech, traced_speech, 0.001)
    np.testing.assert_allclose(
        speech.contours["tongue"], transform(traced_speech.contours["tongue"]), atol=1e-3
    )
    actual, expected = speech.area_function(), traced_speech.area_function()
    np.testing.assert_allclose(actual.centres, transform(expected.centres), atol=0.01)
    np.testing.assert_allclose(
        actual.centres + actual.normals, transform(expected.centres + expected.normals), atol=0.01
    )
    expected_outline = shapely.transform(traced_speech.outline(0), transform)
    assert expected_outline.symmetric_difference(speech.outline(0)).area < 0.01


@pytest.mark.parametrize("seed", range(4))
def test_from_contours_is_invariant_to_per_frame_direction(tracing, traced_speech, seed):
    generator = np.random.default_rng(seed)
    contours = map_parts(
        tracing, lambda array: np.array([curve[:: generator.choice((-1, 1))] for curve in array])
    )
    assert_similar_geometry(from_contours(contours), traced_speech, 0.001)


def test_from_contours_accepts_reversed_reference_frame():
    reversed_contours = map_parts(reference(), lambda curve: curve[::-1])
    assert_similar_geometry(from_contours(reversed_contours), from_contours(reference()), 0.001)


@pytest.mark.parametrize("point_counts", [(20,) * 5, (200,) * 5, (25, 90, 40, 61, 33)])
def test_from_contours_is_insensitive_to_point_count(tracing, traced_speech, point_counts):
    contours = map_parts(tracing, lambda array: list(map(resample_curve, array, point_counts)))
    assert_similar_geometry(from_contours(contours), traced_speech, 0.05)


@pytest.mark.parametrize("start_index", [0, 17, 60])
@pytest.mark.parametrize(
    ("part", "closing_points"),
    [
        ("hard_palate", [(0.6, 2.3), (2.5, 2.9), (4.8, 2.6)]),
        ("lower_incisor", [(0.9, -4.0), (1.5, -5.0), (2.2, -4.2)]),
        ("tongue", [(2.6, -4.4), (5.0, -4.9)]),
    ],
)
def test_from_contours_extracts_airway_side_of_closed_outline(
    tracing, traced_speech, part, closing_points, start_index
):
    outlines = [resample_curve(np.r_[curve, closing_points, curve[:1]], 100)[:-1] for curve in tracing[part]]
    speech = from_contours(tracing | {part: np.roll(outlines, start_index, axis=1)})
    assert_similar_geometry(speech, traced_speech, 0.05)


@pytest.mark.parametrize("step", [1, -1])
def test_from_contours_removes_closing_chord(tracing, traced_speech, step):
    polygons = map_parts(tracing, lambda array: np.concatenate([array, array[:, :1]], axis=1)[:, ::step])
    assert_similar_geometry(from_contours(polygons), traced_speech, 0.01)


def test_from_contours_connects_parts_across_gaps(tracing, traced_speech):
    truncated_parts = {
        "hard_palate": tracing["hard_palate"][:, 6:],
        "pharynx": tracing["pharynx"][:, 4:],
        "tongue": tracing["tongue"][:, 2:-2],
    }
    assert np.linalg.norm(truncated_parts["hard_palate"][0, 0] - tracing["soft_palate"][0, -1]) > 1.2
    speech = from_contours(tracing | truncated_parts)
    assert_similar_geometry(speech, traced_speech, 0.05)
    assert speech.outline(0).geom_type == "Polygon"


def test_tract_length_increases_with_low_larynx(tracing):
    contours = map_parts(tracing, lambda array: array * np.where(array[..., 1:] < -2, (1, 1.35), 1))
    assert_valid_geometry(from_contours(contours), 18, 19.5)


@pytest.mark.parametrize("step", [1, -1])
def test_imputed_glottis_is_at_base_of_self_intersecting_epiglottis(tracing, step):
    epiglottis = np.array([(6.6, -6.9), (6.9, -5.5), (7.2, -4.0), (7.3, -3.0), (7.4, -3.6), (7.3, -4.2)])
    speech = from_contours(omit_parts(tracing, "vocal_folds") | {"epiglottis": epiglottis[::step]})
    assert speech.contours["vocal_folds"][..., 1].max() < -6.5


@pytest.mark.parametrize(
    "missing_parts", [*((part,) for part in PARTS[1:]), LARYNX_PARTS, PARTS[5:], (*PARTS[1:5], *PARTS[6:])]
)
def test_from_contours_imputes_missing_parts(tracing, traced_speech, missing_parts):
    transform = create_rigid_transform(15, (4, 9))
    contours = map_parts(omit_parts(tracing, *missing_parts), transform)
    speech = from_contours(contours, impute_lips=PARTS[1:3] == missing_parts[:2])
    assert speech.fitted_parts == missing_parts
    assert set(speech.contours) == set(PARTS)
    expected_lengths = traced_speech.tract_variables()["tract_length"]
    assert_valid_geometry(speech, expected_lengths.min() - 1, expected_lengths.max() + 1)
    assert speech.area_function().areas.min() > 0  # imputation creates no closure
    for part in missing_parts:
        expected_curve = shapely.LineString(transform(tracing[part][2]))
        assert np.median(shapely.distance(shapely.points(speech.contours[part][2]), expected_curve)) < 0.8
    if "soft_palate" in missing_parts:
        assert not speech.nasal_port().area.any()
    assert_same_areas(from_contours(speech.contours), speech)


def test_from_contours_rejects_tracing_without_lips(tracing):
    with pytest.raises(VtshapeError, match=r"neither lower_lip nor upper_lip.*impute_lips=True"):
        from_contours(omit_parts(tracing, "lower_lip", "upper_lip"))


@pytest.mark.parametrize("name", ["upper-lip", "Upper Lip", "upperLip"])
def test_from_contours_rejects_misspelt_part_name(tracing, name):
    with pytest.raises(VtshapeError, match="Rename it to 'upper_lip'"):
        from_contours(omit_parts(tracing, "upper_lip") | {name: tracing["upper_lip"]})


def test_from_contours_stores_unrecognised_parts_without_using_them(tracing, traced_speech):
    speech = from_contours(
        tracing | {"hyoid": tracing["tongue"][:, :9] - 1, "nasion": np.array([[0.0, 6.0]])}
    )
    assert speech.contours["hyoid"].shape == speech.contours["nasion"].shape == (5, 50, 2)
    np.testing.assert_allclose(speech.contours["hyoid"][:, 0], tracing["tongue"][:, 0] - 1, atol=1e-5)
    np.testing.assert_array_equal(speech.area_function().areas, traced_speech.area_function().areas)


def test_from_contours_accepts_lists_tensors_and_static_parts(tracing, traced_speech):
    converted_parts = {
        "tongue": torch.tensor(tracing["tongue"]),
        "pharynx": tracing["pharynx"].tolist(),
        "hard_palate": tracing["hard_palate"][0],
    }
    assert_similar_geometry(from_contours(tracing | converted_parts), traced_speech, 1e-4)


def test_measured_speech_interpolates_linearly_between_times(tracing):
    speech = from_contours(tracing, [1.0, 1.1, 1.2, 1.3, 1.5])
    assert (speech.start, speech.end) == pytest.approx((0.95, 1.55))
    np.testing.assert_allclose(
        speech.at(1.4).contours["tongue"][0], speech.contours["tongue"][3:].mean(axis=0), atol=1e-5
    )
    assert not speech.side_passage.any()


@pytest.mark.parametrize(
    "factor", [10, 1 / 0.16, 1 / 2.54, 0.01, 1 / 22, 1e4], ids=["mm", "pixels", "inches", "m", "image", "µm"]
)
def test_from_contours_rejects_wrong_unit(tracing, factor):
    for contours in (tracing, reference()):
        with pytest.raises(VtshapeError, match="unit is not cm"):
            from_contours(map_parts(contours, lambda array: array * factor))


@pytest.mark.parametrize(
    ("corrupt", "message"),
    [
        (lambda array: replace_element(array, (3, 7, 0), np.nan), "NaN or infinity in frame 3"),
        (lambda array: np.ma.masked_invalid(replace_element(array, 2, np.inf)), "NaN or infinity in frame 2"),
        (lambda array: replace_element(array, 1, 0), "all zeros in frame 1"),
        (lambda array: replace_element(array, 4, array[4] + 5), "median position in frame 4"),
        (lambda array: array.transpose(0, 2, 1), r"shape \(5, 2, 31\)"),
        (lambda array: array[..., 0].ravel(), "shape"),
        (lambda array: array[:, :1], "2 points or more"),
        (lambda array: array[:0], "shape"),
        (lambda array: array[:4], "has 4 frames"),
        (lambda array: array.astype(str), "not an array of numbers"),
        (lambda array: None, "not an array of numbers"),
        (lambda array: array * 10, "registration to the reference anatomy failed"),
        (lambda array: array[:, [0] * 31], "all points are identical"),
        (lambda array: array[:, np.random.default_rng(0).permutation(31)], "in order along the curve"),
    ],
)
def test_from_contours_names_invalid_part(tracing, corrupt, message):
    with pytest.raises(VtshapeError, match=message) as error:
        from_contours(tracing | {"tongue": corrupt(tracing["tongue"])})
    assert "tongue" in str(error.value)


def test_from_contours_rejects_contours_that_form_no_tract(tracing):
    for contours, message in [
        ({}, "must be a dict"),
        (tracing["tongue"], "must be a dict"),
        (omit_parts(tracing, "tongue"), "needs tongue"),
        ({"tongue": tracing["tongue"]}, "needs tongue"),
        (
            tracing | {"pharynx": tracing["upper_lip"], "upper_lip": tracing["pharynx"]},
            "Check the part names",
        ),
        (
            map_parts(tracing, lambda array: replace_element(array, 3, array[3] + (1.2, 0))),
            "frame 3 .* the head",
        ),
    ]:
        with pytest.raises(VtshapeError, match=message):
            from_contours(contours)


@pytest.mark.parametrize("times", [[0, 1, 2], [0, 1, 1, 2, 3], [0, 1, 2, 3, np.nan], "now"])
def test_from_contours_rejects_invalid_times(tracing, times):
    with pytest.raises(VtshapeError, match="times"):
        from_contours(tracing, times)


@pytest.mark.parametrize("speaker_id", FRENCH_SPEAKER_IDS)
def test_from_contours_measures_french_mri_tracings(reference_data_directory, speaker_id):
    path = reference_data_directory / f"mri-french-frames/{speaker_id}.json"
    contours = map_parts(json.loads(path.read_text()), np.array)
    speech = from_contours(contours)
    assert speech.fitted_parts == (LARYNX_PARTS if speaker_id in ("P2", "P4") else ())
    assert_valid_geometry(speech, 14, 18.5)
    # The frames show an oral vowel.
    assert speech.area_function().areas.min() > 0
    assert speech.nasal_port().width[0] < 0.25
    transform = create_rigid_transform(-30, (2, 9), -1)
    assert_similar_geometry(
        from_contours(map_parts(contours, lambda curve: transform(curve[::-1]))), speech, 0.001
    )
    assert_similar_geometry(
        from_contours(contours | {"soft_palate": contours["soft_palate_outline"]}), speech, 0.15
    )
    assert_valid_geometry(from_contours(omit_parts(contours, *PARTS[5:])), 14, 18.5)


def test_tract_length_correlates_with_landmarks_of_41_speakers(reference_data_directory):
    outlines = loadmat(reference_data_directory / "anatomy/AverageArticulations.mat")["averageArticulations"]
    # Index ranges between the landmarks of REGIONS.mat. The soft palate is an outline.
    index_ranges = {
        "tongue": (1301, 1521),
        "lower_lip": (876, 943),
        "upper_lip": (1075, 1125),
        "soft_palate": (117, 326),
        "pharynx": (327, 527),
        "hard_palate": (10, 118),
        "lower_incisor": (618, 668),
        "epiglottis": (743, 836),
        "arytenoid": (1651, 1691),
        "vocal_folds": (1630, 1650),
    }
    tract_lengths, landmark_lengths = [], []
    for outline in outlines:
        speech = from_contours({part: outline[slice(*bounds)] for part, bounds in index_ranges.items()})
        assert_valid_geometry(speech, 13.5, 19.5)
        tract_lengths.append(speech.tract_variables()["tract_length"][0])
        glottis, uvula, palate, lip = outline[[1640, 216, 100, 1098]]
        landmark_lengths.append(shapely.LineString([glottis, uvula, palate, lip]).length)
    assert np.corrcoef(tract_lengths, landmark_lengths)[0, 1] > 0.95
    assert abs(np.mean(tract_lengths) - np.mean(landmark_lengths)) < 0.7


def test_from_contours_measures_english_mri_recordings(reference_data_directory):
    paths = sorted((reference_data_directory / "mri-english/test").glob("*.npz"))
    assert paths
    for path in paths:
        with np.load(path) as corpus_file:
            speech = from_contours(corpus_file)
            np.testing.assert_array_equal(speech.times, corpus_file["times"])
        assert speech.fitted_parts == ("vocal_folds",)
        assert_valid_geometry(speech, 13, 17.5)


@pytest.mark.parametrize("parts", [None, PARTS[:5]], ids=["all_parts", "five_parts"])
def test_trained_speaker_has_geometry_of_its_anatomy(reference_data_directory, parts):
    # The closure stage would move the output of a one-epoch network away from its mean contours.
    recipe = dataclasses.replace(vtshape.training.recipe.PRESETS["default"], epochs=1, closure_steps=0)
    corpus_directory = reference_data_directory / "mri-english/valid"
    speaker = vtshape.train(corpus_directory, preset=recipe, parts=parts, progress=False)
    textgrid_path = min((reference_data_directory / "mri-english/test").glob("*.TextGrid"))
    speech = vtshape.predict(textgrid_path, speaker=speaker)
    assert speech.fitted_parts == (PARTS[5:] if parts else ("vocal_folds",))
    assert_valid_geometry(speech, 13.5, 16.5)
    assert_similar_geometry(
        from_contours({part: speech.contours[part] for part in speaker.parts}), speech, 0.03
    )

    scaled_speaker = speaker.scale_anatomy(oral_scale=1.1, pharynx_scale=1.2)
    scaled_speech = vtshape.predict(textgrid_path, speaker=scaled_speaker)
    assert_valid_geometry(scaled_speech, 1.1 * 13.5, 1.2 * 16.5)
    length_ratios = scaled_speech.tract_variables()["tract_length"] / speech.tract_variables()["tract_length"]
    assert 1.1 < length_ratios.min() <= length_ratios.max() < 1.2
    assert_same_areas(from_contours(scaled_speech.contours), scaled_speech)
