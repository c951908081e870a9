import pickle
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import vtshape
from vtshape import VtshapeError, frame_evaluator
from vtshape.anatomy.anatomy_map import AnatomyMap
from vtshape.geometry.parts import reference
from vtshape.model.trajectory import MeasuredTrajectory
from vtshape.phonetics.timeline import SourceTier
from vtshape.speech import Audio

RELEASED_RESULT_PATH = Path(__file__).parents[1] / "released_files" / "measured.npz"
PHONES = [("a", 0.06), ("l", 0.1), ("o~", 0.06)]


def collect_speech_outputs(speech):
    port = speech.nasal_port()
    return {
        **speech.contours,
        **speech.tract_variables(),
        **vars(speech.area_function(30, pharynx_sections=12)),
        **(vars(speech.glottis()) if speech.timeline else {}),
        "time_range": [speech.start, speech.end, speech.fps],
        "times": speech.times,
        "unknown": speech.unknown,
        "side_passage": speech.side_passage,
        "port": [port.width, port.area],
        "formants": speech.formants(),
        "transfer_function": speech.transfer_function([500, 1500], side_branches=True),
        "outline_area": speech.outline(1).area,
        "resampled_areas": speech.resample(130).area_function().areas,
    }


def modify_arrays(path, **replacements):
    """Rewrite a file with some arrays replaced. A replacement of None removes the array."""
    with np.load(path) as arrays:
        modified_arrays = {
            key: value for key, value in (dict(arrays) | replacements).items() if value is not None
        }
    np.savez(path, **modified_arrays)
    return path


def create_extended_speech(feature):
    """Return a result that needs format version 2 because of `feature`."""
    speaker = vtshape.Speaker.load("french")
    speech = vtshape.predict(phones=PHONES)
    if feature == "scaling":
        return vtshape.predict(
            phones=PHONES, speaker=speaker.scale_anatomy(oral_scale=0.9, pharynx_scale=0.7)
        )
    if feature == "mean_f0":
        return vtshape.predict(phones=PHONES, speaker=speaker.scale_anatomy(mean_f0=110))
    if feature == "edits":
        edited = speech.edit_articulators().edit_articulators(velum_opening=0.5)
        return edited.replace_contours({"tongue": speech.contours["tongue"] - (0, 0.1)}).resample(70)
    if feature == "measured_side_passage":
        return vtshape.from_contours(speech.contours, speech.times)
    audio = Audio(np.arange(-500, 500, dtype=np.int16), 22050)
    return speech.replace_trajectory(speech.trajectory, pitch=[(0, 100), (0.2, 140)], audio=audio)


def assert_load_restores_speech(path, speech):
    loaded = vtshape.load(path)
    actual_outputs, expected_outputs = collect_speech_outputs(loaded), collect_speech_outputs(speech)
    assert list(actual_outputs) == list(expected_outputs)
    for name, expected in expected_outputs.items():
        assert_allclose(actual_outputs[name], expected, rtol=1e-4, atol=1e-4, err_msg=name)
    assert_array_equal(loaded.phones, speech.phones)
    for name in ("fitted_parts", "provenance", "inventory"):
        assert getattr(loaded, name) == getattr(speech, name)
    if speech.timeline:
        assert (loaded.timeline.words, loaded.timeline.unknown) == (
            speech.timeline.words,
            speech.timeline.unknown,
        )
    return loaded


def test_load_restores_every_output(any_speech, export_file):
    assert_load_restores_speech(export_file(any_speech, "npz"), any_speech)


@pytest.mark.parametrize("feature", ["scaling", "mean_f0", "edits", "measured_side_passage", "audio"])
def test_load_restores_version_2_features(feature, export_file):
    speech = create_extended_speech(feature)
    path = export_file(speech, "npz")
    loaded = assert_load_restores_speech(path, speech)
    np.testing.assert_equal(loaded.audio, speech.audio)
    with np.load(path) as arrays:
        assert arrays["vtshape_version"] == 2


def test_load_restores_source_tiers(speech, export_file):
    tiers = (
        *speech.timeline.source_tiers,
        SourceTier("tons", ("H*", 'é"\n\0'), np.array([[2.1, 2.1], [2.5, 2.5]]), is_point_tier=True),
        SourceTier("tons", (), np.empty((0, 2))),
    )
    annotated = replace(speech, timeline=replace(speech.timeline, source_tiers=tiers))
    loaded_tiers = vtshape.load(export_file(annotated, "npz")).timeline.source_tiers
    np.testing.assert_equal([vars(tier) for tier in loaded_tiers], [vars(tier) for tier in tiers])


def test_export_of_loaded_result_is_identical(any_speech, export_file, tmp_path):
    path = export_file(any_speech, "npz", fps=80)
    vtshape.load(path).export(tmp_path / "copy.npz")
    assert (tmp_path / "copy.npz").read_bytes() == path.read_bytes()


def test_export_of_long_speech_writes_same_bytes(any_speech, export_file, monkeypatch):
    expected = export_file(any_speech, "npz", fps=80).read_bytes()
    monkeypatch.setattr(frame_evaluator, "MAX_FULLY_CACHED_FRAME_COUNT", 0)
    monkeypatch.setattr("vtshape.export.npz._MAX_IN_MEMORY_FRAME_COUNT", 0)
    assert export_file(any_speech, "npz", fps=80).read_bytes() == expected


def test_fitted_pitch_and_audio_survive_editing_resampling_and_loading(export_file):
    fitted = create_extended_speech("audio")
    edited = fitted.edit_articulators(velum_opening=0.3).replace_contours(
        {"tongue": fitted.contours["tongue"] - (0, 0.1)}
    )
    loaded = vtshape.load(export_file(pickle.loads(pickle.dumps(edited.resample(80))), "npz"))
    assert_allclose(loaded.at(fitted.times).glottis().f0, fitted.glottis().f0)
    assert np.ptp(fitted.glottis().f0) > 30
    np.testing.assert_equal(loaded.audio, fitted.audio)
    assert loaded.provenance == fitted.provenance | {"edited": "true"}


def test_numpy_reads_documented_arrays(speech, export_file):
    with np.load(export_file(replace(speech, pitch=None), "npz", sections=20)) as arrays:
        assert (arrays["vtshape_version"], arrays["written_by"]) == (1, f"vtshape {vtshape.__version__}")
        assert (arrays["speaker"], arrays["speaker_hash"]) == ("french", speech.provenance["speaker_hash"])
        assert_array_equal(arrays["phones"], speech.phones)
        assert_array_equal(arrays["contours/tongue"], speech.contours["tongue"])
        assert_array_equal(arrays["port_area"], speech.nasal_port().area)
        for field, expected in vars(speech.area_function(20)).items():
            assert_array_equal(arrays[field], expected)
        for name, branch in speech.get_side_branches().items():
            for field, expected in vars(branch).items():
                assert_array_equal(arrays[f"side_branches/{name}/{field}"], expected)


def test_load_accepts_recompressed_result(speech, export_file, tmp_path):
    with np.load(export_file(speech, "npz")) as arrays:
        np.savez_compressed(tmp_path / "compressed.npz", **arrays)
    assert_array_equal(
        vtshape.load(tmp_path / "compressed.npz").contours["tongue"], speech.contours["tongue"]
    )


def test_export_stores_contours_without_geometry(measured_speech, export_file):
    trajectory = MeasuredTrajectory(
        measured_speech.times, {"tongue": measured_speech.trajectory.contours["tongue"]}
    )
    anatomy = AnatomyMap.fit({"tongue": reference()["tongue"]})
    speech = replace(measured_speech, trajectory=trajectory, anatomy=anatomy)
    with pytest.warns(UserWarning, match="no areas"):
        path = export_file(speech, "npz")
    loaded = vtshape.load(path)
    assert_array_equal(loaded.contours["tongue"], speech.contours["tongue"])
    for method in (loaded.area_function, loaded.to_tensors):
        with pytest.raises(VtshapeError) as error:
            method()
        assert str(error.value) == anatomy.error_message


@pytest.mark.parametrize(
    ("replacements", "message"),
    [
        ({"vtshape_version": 3}, "Upgrade vtshape"),
        ({"vtshape_version": None}, "from_contours"),
        ({"vtshape_version": np.inf}, "damaged"),
        ({"times": np.arange(3.0)}, "damaged"),
        ({"fps": None}, "damaged"),
        ({"contours/tongue": None}, "damaged"),
        ({"contours/tongue": np.zeros((65, 7, 2))}, "damaged"),
        ({"contours/pharynx": np.full((65, 50, 2), np.nan)}, "damaged"),
        ({"motion/fps": -50.0}, "damaged"),
        ({"motion/basis": np.zeros(3)}, "damaged"),
        ({"timeline/edges": np.arange(14.0)[::-1]}, "damaged"),
        ({"timeline/words/label": np.array([["a"]])}, "damaged"),
        ({"scaling/oral": 1.1}, "damaged"),
        ({"scaling/oral": 9.0, "scaling/pharynx": 9.0}, "oral_scale=9"),
        ({"edits/0/kind": "rotation", "edits/0/times": [0.0]}, "damaged"),
        ({"pitch": np.zeros(3)}, "damaged"),
    ],
)
def test_load_rejects_modified_arrays(speech, export_file, replacements, message):
    path = modify_arrays(export_file(speech, "npz"), **replacements)
    with pytest.raises(VtshapeError, match=message) as error:
        vtshape.load(path)
    assert str(error.value).startswith(str(path))


def test_load_rejects_or_ignores_corrupted_byte(tmp_path):
    content, expected = RELEASED_RESULT_PATH.read_bytes(), vtshape.load(RELEASED_RESULT_PATH).area_function()
    path, rejected_count = tmp_path / "damaged.npz", 0
    for index in np.random.default_rng(0).integers(len(content), size=25):
        path.write_bytes(content[:index] + bytes([content[index] ^ 0x55]) + content[index + 1 :])
        try:
            assert_array_equal(vtshape.load(path).area_function().areas, expected.areas)
        except VtshapeError:
            rejected_count += 1
    assert rejected_count > 10


@pytest.mark.parametrize("content", [b"", b"time,area\n", b"PK\x03\x04 truncated", pickle.dumps([1])])
def test_load_rejects_foreign_file(tmp_path, content):
    (tmp_path / "x.npz").write_bytes(content)
    with pytest.raises(VtshapeError, match=r"x\.npz: not a vtshape result"):
        vtshape.load(tmp_path / "x.npz")


def test_load_rejects_missing_file(tmp_path):
    with pytest.raises(VtshapeError, match="Check the path"):
        vtshape.load(tmp_path / "x.npz")


def test_load_does_not_run_pickled_code(speech, export_file, tmp_path):
    class FileCreator:
        def __reduce__(self):
            return Path.touch, (tmp_path / "marker",)

    with pytest.raises(VtshapeError):
        vtshape.load(modify_arrays(export_file(speech, "npz"), times=np.array([FileCreator()])))
    assert not (tmp_path / "marker").exists()
