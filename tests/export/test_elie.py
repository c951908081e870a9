"""The files for Elie's simulator, checked against the conditions that its reader relies on."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose


def read_json(path):
    return json.loads(path.read_text("ascii"))


def get_values(entries, key):
    return np.array([entry[key] for entry in entries])


def test_frame_files_contain_tubes_and_side_branches(speech, export_file, tmp_path):
    scenario_path = export_file(speech, "elie.json", start=2.3, end=2.4)
    paths = sorted(set(tmp_path.iterdir()) - {scenario_path})
    assert [path.name[-16:] for path in paths] == [f".elie_0000{index}.json" for index in range(5)]
    area_function, nasal_branch = speech.area_function(), speech.get_side_branches()["nasal"]
    for frame, path in enumerate(paths, 15):
        content = read_json(path)
        areas, velum_areas, lengths = (
            get_values(content["tubes"], key) for key in ("area", "velumArea", "x")
        )
        assert_allclose(areas - velum_areas, area_function.areas[frame], atol=1e-4)
        assert_allclose(lengths, area_function.lengths[frame], atol=1e-4)
        junction_position = lengths[: np.flatnonzero(velum_areas)[0]].sum()
        assert abs(junction_position - area_function.port_position[frame]) <= lengths[0] / 2
        assert content["VelumOpeningInCm"] ** 2 == pytest.approx(speech.nasal_port().area[frame], abs=1e-4)
        metadata = content["vtshape"]
        assert (content["frameId"], metadata["phone"]) == (path.name, "m")
        assert_allclose(metadata["perimeters"], area_function.perimeters[frame], atol=1e-3)
        assert_allclose(metadata["side_branches"]["nasal"]["areas"], nasal_branch.areas[frame], atol=1e-3)


def test_junction_index_equals_pharynx_sections(speech, export_file):
    tubes = read_json(export_file(speech, "elie.json", frame=8, pharynx_sections=13))["tubes"]
    assert np.flatnonzero(get_values(tubes, "velumArea")).tolist() == [13]


def test_scenario_lists_frames_phones_and_glottal_states(speech, export_file, tmp_path):
    content = read_json(export_file(speech, "elie.json", sections=20, pitch=110))
    scenario = content["globalScenario"]
    assert content["vtshape"]["start_time"] == 2 and content["vtshape"]["speaker"] == "french"
    assert_allclose(get_values(scenario["keyAreaFunctions"], "synthesisTime"), 1000 * (speech.times - 2))
    for key in scenario["keyAreaFunctions"]:
        frame_content = read_json(tmp_path / key["mainAreaFunctionFile"])
        assert len(frame_content["tubes"]) == scenario["numberOfTubes"] == 20
        assert frame_content["vtshape"]["time"] == pytest.approx(2 + key["synthesisTime"] / 1000)
    assert_allclose(get_values(scenario["F0Commands"], "FOInHz")[1:-1], speech.glottis(110).f0, rtol=1e-5)
    assert " ".join(get_values(scenario["segmentation"], "sampaCode")) == "# p a m i # t @ k u l a~ #"
    assert_allclose(get_values(scenario["segmentation"], "beginsAtInMs"), 100 * np.arange(13))
    keys = {key["phoneticLabel"]: key for key in scenario["keyAG0"]}
    states = {label: (key["AgpActivation"], key["Ag0Opening"]) for label, key in keys.items()}
    assert (states["a"], states["m"], states["k"]) == ((1, 0), (1, 0), (0, 1))
    assert keys["k"]["synthesisTime"] == pytest.approx(800)


def test_scenario_of_whisper_has_no_vibration(speech, export_file):
    scenario = read_json(export_file(speech, "elie.json", end=2.3, phonation="whispered"))["globalScenario"]
    assert not get_values(scenario["keyAG0"], "AgpActivation").any()


@pytest.mark.parametrize("options", [{"fps": 8}, {"start": 2.25, "end": 2.71}, {"start": 2.299, "end": 2.32}])
def test_scenario_events_lie_within_simulated_time(speech, export_file, options):
    scenario = read_json(export_file(speech, "elie.json", **options))["globalScenario"]
    end_ms = scenario["keyAreaFunctions"][-1]["synthesisTime"]
    f0_times = get_values(scenario["F0Commands"], "timeInMs")
    assert f0_times[0] == 0 and f0_times[-1] > end_ms and (np.diff(f0_times) > 0).all()
    centres, durations = (get_values(scenario["keyAG0"][1:], key) for key in ("synthesisTime", "duration"))
    boundaries = np.column_stack([centres - durations / 2, centres + durations / 2]).ravel()
    assert (np.diff(np.r_[0, boundaries, end_ms]) >= -1e-6).all() and durations.min() > 0
    assert scenario["segmentation"][0]["beginsAtInMs"] == 0
    assert scenario["segmentation"][-1]["endsAtInMs"] == pytest.approx(end_ms)


def test_measured_contours_have_frame_files_but_no_scenario(measured_speech, export_file, tmp_path):
    assert not export_file(measured_speech, "elie.json").exists()
    assert len(list(tmp_path.iterdir())) == len(measured_speech.times)
