"""Files that release 0.1.0 (commit ae711c8) wrote still open whole.

Never regenerate `released_files/`. `expected_outputs.npz` holds what that release computed from them.
"""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from safetensors import safe_open

import vtshape
from vtshape.phonetics.timeline import Span, Word

FIXTURE_DIRECTORY = Path(__file__).with_name("released_files")


@pytest.fixture(scope="module")
def expected_outputs():
    with np.load(FIXTURE_DIRECTORY / "expected_outputs.npz") as arrays:
        return dict(arrays)


def test_load_restores_released_prediction(expected_outputs):
    speech = vtshape.load(FIXTURE_DIRECTORY / "predicted.npz")
    assert (speech.start, speech.end, speech.fps) == pytest.approx((1, 1.5, 10))
    assert speech.phones.tolist() == ["l", "a", "m", "e~", "#"]
    assert speech.timeline.words == (Word(1.0, 1.2, "la", "", False), Word(1.2, 1.4, "main", "?", True))
    assert speech.timeline.unknown == (Span(1.4, 1.5, "spn"),)
    assert (speech.provenance, speech.pitch, speech.audio) == ({}, None, None)
    assert speech.glottis().voicing[:4].min() == 1
    resampled = speech.resample(30)
    assert_allclose(resampled.contours["tongue"], expected_outputs["predicted/tongue"], atol=2e-3)
    assert_allclose(resampled.side_passage, expected_outputs["predicted/side_passage"], atol=1e-6)


def test_load_restores_released_measurement(expected_outputs):
    speech = vtshape.load(FIXTURE_DIRECTORY / "measured.npz")
    assert speech.timeline is None
    assert speech.times.tolist() == [0.5, 0.52, 0.55]
    assert speech.fitted_parts == ("epiglottis", "arytenoid")
    assert "os hyoïde" in speech.contours
    assert_allclose(speech.resample(100).contours["tongue"], expected_outputs["measured/tongue"], atol=1e-5)


@pytest.mark.parametrize("name", ["predicted", "measured"])
def test_export_reproduces_every_array_of_released_result(name, tmp_path):
    vtshape.load(FIXTURE_DIRECTORY / f"{name}.npz").export(tmp_path / "copy.npz")
    with np.load(FIXTURE_DIRECTORY / f"{name}.npz") as released, np.load(tmp_path / "copy.npz") as copy:
        for key in set(released) - {"written_by"}:
            expected, actual = released[key], copy[key]
            assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype), key
            if expected.dtype.kind == "f":  # derived arrays are recomputed by the installed geometry
                assert_allclose(actual, expected, atol=5e-3, err_msg=key)
            else:
                assert_array_equal(actual, expected, err_msg=key)


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_speaker_load_restores_released_speaker(preset, expected_outputs):
    speaker = vtshape.Speaker.load(FIXTURE_DIRECTORY / f"{preset}_preset.safetensors")
    assert (speaker.tokens, speaker.fps, speaker.description) == (("#", "a", "i", "l"), 25, "Hélène")
    assert (speaker.name, speaker.scaling, speaker.mean_f0) == (f"{preset}_preset", None, None)
    assert_array_equal(speaker.phone_means, expected_outputs[f"{preset}/phone_means"])
    speech = vtshape.predict(phones=[("a", 0.1), ("l", 0.1), ("i", 0.1)], speaker=speaker, fps=10)
    assert_allclose(speech.contours["tongue"], expected_outputs[f"{preset}/tongue"], atol=1e-4)
    assert_allclose(speech.side_passage, expected_outputs[f"{preset}/side_passage"], atol=1e-4)


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_speaker_save_reproduces_released_file(preset, tmp_path):
    released_path = FIXTURE_DIRECTORY / f"{preset}_preset.safetensors"
    vtshape.Speaker.load(released_path).save(tmp_path / "copy.safetensors")
    with safe_open(released_path, "np") as released, safe_open(tmp_path / "copy.safetensors", "np") as copy:
        assert (copy.metadata(), copy.keys()) == (released.metadata(), released.keys())
        for key in released.keys():  # noqa: SIM118 (not a dict)
            assert_array_equal(copy.get_tensor(key), released.get_tensor(key), err_msg=key)
