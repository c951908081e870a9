import itertools
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from praatio.textgrid import IntervalTier, Textgrid

import vtshape
from vtshape import VtshapeError, prediction
from vtshape.geometry import profile
from vtshape.phonetics.phone_set import FRENCH_TOKENS


def create_textgrid(phone_count, start=0.0):
    generator = np.random.default_rng(phone_count)
    edges = (start + np.append(0, generator.uniform(0.04, 0.13, phone_count).cumsum())).round(4).tolist()
    labels = generator.choice([token for token in FRENCH_TOKENS if token != "#"], phone_count).tolist()
    grid = Textgrid()
    grid.addTier(IntervalTier("phones", list(zip(edges, edges[1:], labels, strict=False)), start, edges[-1]))
    return grid


def collect_outputs(speech):
    return {
        "times": speech.times,
        "tongue": speech.contours["tongue"],
        "side_passage": speech.side_passage,
        "areas": speech.area_function().areas,
        "fixed_length_areas": speech.area_function(length=0.5).areas,
        "port_area": speech.nasal_port().area,
        "log_formants": np.log(speech.formants()),
        "tract_length": speech.tract_variables()["tract_length"],
        "sublingual_areas": speech.get_side_branches()["sublingual"].areas,
        "outline_area": speech.outline(-1).area,
    }


@pytest.mark.parametrize(("fps", "oral_scale"), [(50, 1.0), (37, 1.1)])
def test_predict_batch_matches_predict(monkeypatch, fps, oral_scale):
    monkeypatch.setattr(prediction, "MAX_BATCH_FRAME_COUNT", 400)
    speaker = vtshape.Speaker.load("french").scale_anatomy(oral_scale=oral_scale, mean_f0=150)
    grids = [create_textgrid(phone_count, start=phone_count / 7) for phone_count in (1, 55, 9, 110, 4, 20)]
    options = {"fps": fps, "speaker": speaker, "alphabet": "sampa"}
    for grid, actual in zip(grids, vtshape.predict_batch(grids, **options), strict=True):
        expected = vtshape.predict(grid, **options)
        assert (actual.provenance, actual.fps, actual.pitch) == (expected.provenance, expected.fps, 150)
        actual_outputs = collect_outputs(actual)
        for name, values in collect_outputs(expected).items():
            assert_allclose(actual_outputs[name], values, atol=1e-3, err_msg=name)


def test_predict_batch_measures_all_files_in_one_call(monkeypatch):
    measure, calls = profile.measure, []
    monkeypatch.setattr(
        profile, "measure", lambda *args, **kwargs: calls.append(1) or measure(*args, **kwargs)
    )
    for speech in vtshape.predict_batch([create_textgrid(5)] * 6, alphabet="sampa"):
        speech.area_function()
        speech.formants()
    assert len(calls) == 1


def test_predict_batch_results_are_independent():
    first, second = vtshape.predict_batch([create_textgrid(5), create_textgrid(80)], alphabet="sampa")
    expected_areas = first.area_function().areas.copy()
    first.area_function().areas[:] = 0
    second.formants()
    assert_array_equal(first.area_function().areas, expected_areas)
    pickled_size = len(pickle.dumps(vtshape.predict(create_textgrid(5), alphabet="sampa")))
    assert len(pickle.dumps(first)) == pytest.approx(pickled_size, abs=1000)


def test_predict_batch_reads_one_batch_ahead(monkeypatch):
    monkeypatch.setattr(prediction, "MAX_BATCH_INPUT_COUNT", 3)
    counter, grid = itertools.count(), create_textgrid(3)
    next(vtshape.predict_batch((grid for _ in counter), alphabet="sampa"))
    assert next(counter) == 4


def test_predict_batch_yields_earlier_results_before_error(tmp_path):
    paths = [tmp_path / f"{name}.TextGrid" for name in ("first", "second", "missing")]
    for path in paths[:2]:
        create_textgrid(3).save(str(path), "long_textgrid", True)
    results = vtshape.predict_batch(paths, alphabet="sampa")
    assert [next(results).source_path, next(results).source_path] == paths[:2]
    with pytest.raises(VtshapeError, match=r"missing\.TextGrid"):
        next(results)


def test_predict_batch_accepts_no_inputs():
    assert list(vtshape.predict_batch([])) == []


@pytest.mark.parametrize(
    ("sources", "options", "message"),
    [
        ("a.TextGrid", {}, "sources="),
        (None, {}, "sources="),
        ([], {"fps": 0}, "fps=0"),
        ([], {"speaker": "nobody"}, "no such speaker"),
        ([], {"device": "gpu"}, "device='gpu'"),
    ],
)
def test_predict_batch_rejects_invalid_options_before_iteration(sources, options, message):
    with pytest.raises(VtshapeError, match=message):
        vtshape.predict_batch(sources, **options)


@pytest.mark.parametrize(
    ("options", "message"),
    [({"text": "oui", "audio": "a.wav"}, "aligned"), ({"phones": [("a", 1)], "audio": [0, 1]}, "audio=")],
)
def test_predict_rejects_invalid_audio_option(options, message):
    with pytest.raises(VtshapeError, match=message):
        vtshape.predict(**options)
