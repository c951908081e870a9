"""The airflow, the voicing, the front view of the lips, and the translated notes."""

import re
from pathlib import Path
from string import Formatter

import numpy as np
import pytest
import shapely

import vtshape
from vtshape.visualization import captions, localization
from vtshape.visualization.airflow import AirPath
from vtshape.visualization.frame_values import MIN_VOICED_LEVEL, compute_frame_values


def evaluate_phone(token, speaker="french"):
    """Return the values in the middle of a phone between two /a/."""
    speech = vtshape.predict(phones=[("#", 0.1), ("a", 0.15), (token, 0.14), ("a", 0.15)], speaker=speaker)
    return compute_frame_values(speech, 0.32)


def get_polygon(drawing, name):
    (shape,) = (shape for shape in drawing.shapes if shape.name == name)
    return shapely.make_valid(shapely.Polygon(drawing.points[0, shape.indices]))


@pytest.mark.parametrize(
    ("token", "air_path", "is_voiced"),
    [
        ("p", AirPath.BLOCKED, False),
        ("b", AirPath.BLOCKED, True),
        ("m", AirPath.NASAL, True),
        ("s", AirPath.ORAL, False),
        ("z", AirPath.ORAL, True),
        ("l", AirPath.LATERAL, True),
        ("o~", AirPath.ORAL_AND_NASAL, True),
    ],
)
def test_marks_match_phone_features(token, air_path, is_voiced):
    values = evaluate_phone(token)
    assert values.air_paths[0] == air_path and (values.voicing[0] >= MIN_VOICED_LEVEL) == is_voiced
    head = values.annotated_head
    assert (get_polygon(head, "voicing_front_0").area > 0.02) == is_voiced
    assert (get_polygon(head, "nasal_airflow").area > 0.1) == ("NASAL" in air_path.name)
    leaves_mouth = get_polygon(head, "oral_airflow").buffer(-0.01).bounds[0] < (
        values.speech.contours["upper_lip"][0, :, 0].min()
    )
    assert leaves_mouth == (air_path not in (AirPath.BLOCKED, AirPath.NASAL))


def test_air_path_follows_geometry_and_not_label():
    speech = evaluate_phone("b").speech.edit_articulators(velum_opening=0.6)
    assert compute_frame_values(speech, speech.times).air_paths[0] == AirPath.NASAL


def test_silence_has_no_airflow(speech):
    values = compute_frame_values(speech, 10.01)
    assert values.air_paths[0] == AirPath.NONE and values.voicing[0] == 0


@pytest.mark.parametrize("name", ["man", "child"])
def test_oral_arrow_stays_in_airway_of_scaled_speaker(scaled_speakers, name):
    values = evaluate_phone("E", scaled_speakers[name])
    arrow, contours = get_polygon(values.annotated_head, "oral_airflow"), values.speech.contours
    for part in ("tongue", "hard_palate", "pharynx", "upper_lip", "lower_lip"):
        assert not arrow.intersects(shapely.LineString(contours[part][0])), part
    assert arrow.intersects(shapely.LineString(contours["vocal_folds"][0]))


@pytest.mark.parametrize("name", ["woman", "man", "child"])
def test_front_lips_separate_rounded_from_spread_vowels(scaled_speakers, name):
    def measure_opening(token):
        values = evaluate_phone(token, scaled_speakers.get(name, "french"))
        left, bottom, right, top = get_polygon(values.lips, "opening").bounds
        assert (top - bottom) * values.speech.anatomy.oral_size == pytest.approx(
            values.lip_apertures[0], abs=0.01
        )
        return right - left

    assert measure_opening("i") > 1.8 * measure_opening("y")
    assert measure_opening("e") > 1.5 * measure_opening("2")


def test_origin_note_states_source_of_movement(speech, recorded_speech, measured_speech):
    results = (speech, recorded_speech, speech.edit_articulators(velum_opening=0.5), measured_speech)
    for result, expected in zip(results, ("by a model", "recording", "edited", "supplied"), strict=True):
        assert expected in captions.describe_origin(result)["en"]


def test_hatching_note_applies_only_to_unknown_intervals(speech, noisy_speech):
    assert captions.describe_unknown_intervals(speech, (10, 11)) == []
    assert captions.describe_unknown_intervals(noisy_speech, (10.5, 11)) == []
    assert "(noise)" in captions.describe_unknown_intervals(noisy_speech, (10, 11))[0]["en"]


def test_translations_have_same_fields_in_every_language():
    for key, templates in localization.load_translations().items():
        assert tuple(templates) == localization.LANGUAGES, key
        english, french = (
            {part[1] for part in Formatter().parse(text)} - {None} for text in templates.values()
        )
        assert english == french, key


def test_player_modules_have_unique_top_level_names():
    """`build_player_script` joins the modules into one scope."""
    sources = [path.read_text("utf-8") for path in Path(localization.__file__).parent.glob("player/*.js")]
    names = re.findall(r"^(?:export )?(?:const|function|class) (\w+)", "\n".join(sources), re.MULTILINE)
    assert len(names) > 50 and np.unique(names, return_counts=True)[1].max() == 1
