import numpy as np
import parselmouth
import pytest

import vtshape
from benchmarks.phone_checks import CLOSURE_CHECKS, run_phone_checks
from vtshape.adaptation.audio_corpus import read_audio_corpus
from vtshape.adaptation.formant_scoring import compute_formant_errors
from vtshape.adaptation.formant_tracking import track_formants
from vtshape.cli import main


def assert_closures_hold(speech):
    results = run_phone_checks(speech)
    assert [context for check in CLOSURE_CHECKS for passed, context in results[check] if not passed] == []


def test_predict_with_audio_reaches_known_formants(tmp_path, write_recording, vowel_formants):
    path = write_recording(tmp_path / "a.wav", f0=120)
    unfitted, fitted = (vtshape.predict(path.with_suffix(".TextGrid"), audio=audio) for audio in (None, path))
    tokens, edges = np.array(fitted.timeline.tokens), fitted.timeline.edges
    is_vowel = np.isin(tokens, list(vowel_formants))
    times = ((edges[:-1] + edges[1:]) / 2)[is_vowel]
    expected = np.array([vowel_formants[token] for token in tokens[is_vowel]])
    before, after = (
        compute_formant_errors(s.at(times).formants()[:, :3], expected) for s in (unfitted, fitted)
    )
    assert (after <= 0.6 * before).all()
    assert fitted.at(times).glottis().f0 == pytest.approx(120, rel=0.03)
    assert fitted.nasal_port().area[np.isin(fitted.phones, list("ptks"))].mean() < 0.03
    assert_closures_hold(fitted)


def test_predict_with_audio_fits_real_recording_smoothly(reference_data_directory):
    path = sorted((reference_data_directory / "speech-french/elisa-sentences").glob("*.flac"))[10]
    tracks = track_formants(read_audio_corpus([path]), optimize_ceilings=False)
    unfitted, fitted = (vtshape.predict(path.with_suffix(".TextGrid"), audio=audio) for audio in (None, path))
    before, after = (
        compute_formant_errors(speech.at(tracks.times).formants()[:, :3], tracks.frequencies)
        for speech in (unfitted, fitted)
    )
    assert (after <= 0.6 * before).all()
    speeds = [np.linalg.norm(np.diff(s.contours["tongue"], axis=0), axis=-1) for s in (unfitted, fitted)]
    assert np.percentile(speeds[1], 95) < 1.5 * np.percentile(speeds[0], 95)
    assert_closures_hold(fitted)


def test_audio_option_stores_recording_in_result(tmp_path, write_recording):
    path, result_path = write_recording(tmp_path / "a.wav", syllable_count=4), tmp_path / "a.npz"
    assert (
        main(["predict", str(path.with_suffix(".TextGrid")), "--audio", str(path), "-o", str(result_path)])
        == 0
    )
    speech = vtshape.load(result_path)
    assert speech.provenance["fitted_to_audio"] == "true"
    assert speech.audio.samples / 32768 == pytest.approx(parselmouth.Sound(str(path)).values[0], abs=1e-4)


def test_predict_rejects_audio_of_another_sentence(tmp_path, write_recording):
    textgrid_path = write_recording(tmp_path / "a.wav").with_suffix(".TextGrid")
    with pytest.raises(vtshape.VtshapeError, match=r"b\.wav: the audio does not match"):
        vtshape.predict(textgrid_path, audio=write_recording(tmp_path / "b.wav", seed=5, syllable_count=16))
