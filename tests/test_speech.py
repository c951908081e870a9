import copy
import gc
import pickle
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import shapely
from numpy.testing import assert_allclose, assert_array_equal
from praatio.textgrid import openTextgrid

import vtshape
from vtshape import VtshapeError, frame_evaluator
from vtshape.geometry import profile
from vtshape.geometry.parts import PARTS
from vtshape.geometry.tract_variables import TRACT_VARIABLE_NAMES
from vtshape.speech import Audio

PHONES = [("#", 0.1), ("b", 0.08), ("o~", 0.12), ("Z", 0.09), ("u", 0.1), ("l", 0.07), ("a", 0.14)]


@pytest.fixture(scope="module")
def speech():
    return vtshape.predict(phones=PHONES)


def collect_speech_outputs(speech):
    return {
        **vars(speech.area_function()),
        "port_area": speech.nasal_port().area,
        "log_formants": np.log(speech.formants()),
        "side_passage": speech.side_passage,
        "lip_aperture": speech.tract_variables()["lip_aperture"],
        "nasal_junction": speech.get_side_branches()["nasal"].junction_position,
        **speech.contours,
    }


def assert_outputs_close(actual_outputs, expected_outputs, frames=slice(None)):
    for name, expected in expected_outputs.items():
        assert_allclose(actual_outputs[name][frames], expected, atol=5e-3, err_msg=name)


def set_cache_limits(monkeypatch, fully_cached_count, profile_cached_count):
    monkeypatch.setattr(frame_evaluator, "MAX_FULLY_CACHED_FRAME_COUNT", fully_cached_count)
    monkeypatch.setattr(frame_evaluator, "MAX_PROFILE_CACHED_FRAME_COUNT", profile_cached_count)


def test_speech_outputs_have_documented_shapes_and_units(speech):
    assert_allclose(speech.times, (np.arange(35) + 0.5) / 50)
    assert (speech.start, speech.end, speech.fps) == pytest.approx((0, 0.7, 50))
    assert speech.phones[[0, 5, -1]].tolist() == ["#", "b", "a"]
    assert {part: array.shape for part, array in speech.contours.items()} == dict.fromkeys(PARTS, (35, 50, 2))
    assert speech.fitted_parts == ()
    assert speech.nasal_port().width.shape == speech.nasal_port().area.shape == (35,)
    assert speech.formants().shape == speech.bandwidths().shape == (35, 4)
    assert speech.transfer_function([0, 500, 4000]).shape == (35, 3)
    assert np.isfinite(speech.transfer_function(np.linspace(0, 12000, 20), side_branches=True)).all()
    sections, variables = speech.area_function(sections=23), speech.tract_variables()
    assert sections.areas.shape == sections.lengths.shape == sections.perimeters.shape == (35, 23)
    # The glottis comes first, and the face points to the left.
    assert sections.centres[0, 0, 1] < -4 and sections.centres[0, -1, 0] < 0
    assert tuple(variables) == TRACT_VARIABLE_NAMES
    assert_allclose(variables["tract_length"], sections.lengths.sum(axis=1), atol=1e-3)
    assert_array_equal(variables["velum_opening"], speech.nasal_port().width)


def test_area_function_with_fixed_length_covers_tract(speech):
    lengths = speech.area_function(length=0.25).lengths
    assert abs(lengths.sum(axis=1) - speech.tract_variables()["tract_length"]).max() <= 0.126
    assert lengths[:, -1].max() == 0.25


def test_get_side_branches_agrees_with_port_and_area_function(speech):
    branches = speech.get_side_branches()
    assert list(branches) == ["nasal", "piriform", "sublingual"]
    assert_allclose(branches["nasal"].areas[:, 0], speech.nasal_port().area, atol=1e-6)
    assert_allclose(branches["nasal"].junction_position, speech.area_function().port_position, atol=1e-4)


def test_transfer_function_includes_selected_side_branches(speech):
    frequencies = np.arange(100, 6000, 50)
    nasal_frame = speech.at(speech.times[speech.nasal_port().area.argmax()])
    default, nasal, without_branches, piriform, all_branches, all_names = (
        nasal_frame.transfer_function(frequencies, **options)
        for options in (
            {},
            *({"side_branches": names} for names in ("nasal", False, ["piriform"], True)),
            {"side_branches": ("sublingual", "nasal", "piriform")},
        )
    )
    assert_array_equal(default, nasal)
    assert_array_equal(all_branches, all_names)
    for first, second in ((nasal, without_branches), (piriform, without_branches), (all_branches, nasal)):
        assert abs(np.log10(abs(first / second))).max() > 0.3


def test_fps_does_not_change_movement(speech):
    fast, slow = (collect_speech_outputs(vtshape.predict(phones=PHONES, fps=fps)) for fps in (150, 10))
    assert (len(fast["areas"]), len(slow["areas"])) == (105, 7)
    assert_outputs_close(fast, collect_speech_outputs(speech), slice(1, None, 3))
    assert_outputs_close(collect_speech_outputs(speech), slow, slice(2, None, 5))
    assert_outputs_close(collect_speech_outputs(speech.resample(150)), fast)


def test_resampled_areas_are_derived_from_resampled_contours(speech):
    resampled = speech.resample(400)
    areas = vtshape.functional.compute_area_function(*resampled.to_tensors()).areas
    assert_allclose(resampled.area_function().areas, areas, atol=1e-4)


@pytest.mark.parametrize("cache_limits", [(0, 0), (0, 1000), (1000, 1000)])
@pytest.mark.parametrize("block_frame_count", [12, 34])
def test_outputs_do_not_depend_on_blocks_or_caches(speech, monkeypatch, block_frame_count, cache_limits):
    expected_outputs = collect_speech_outputs(speech)
    monkeypatch.setattr(frame_evaluator, "BLOCK_FRAME_COUNT", block_frame_count)
    set_cache_limits(monkeypatch, *cache_limits)
    assert_outputs_close(collect_speech_outputs(vtshape.predict(phones=PHONES)), expected_outputs)


@pytest.mark.parametrize("cache_limits", [(0, 1000), (1000, 1000)])
def test_profile_is_computed_once_for_all_quantities(monkeypatch, cache_limits):
    measure, calls = profile.measure, []
    monkeypatch.setattr(
        profile, "measure", lambda *args, **kwargs: calls.append(1) or measure(*args, **kwargs)
    )
    set_cache_limits(monkeypatch, *cache_limits)
    speech = vtshape.predict(phones=PHONES)
    speech.area_function(length=0.5)
    speech.transfer_function([500])
    collect_speech_outputs(speech)
    assert len(calls) == 1


def test_long_speech_does_not_retain_contours(monkeypatch):
    set_cache_limits(monkeypatch, 10, 1000)
    speech, references = vtshape.predict(phones=PHONES), []

    def record_contours(frames):
        references.append(weakref.ref(frames.contours["tongue"]))
        return {"length": frames.compute_tract_length()}

    speech.map_frames(record_contours)
    assert [reference() for reference in references] == [None]


def test_speech_is_freed_without_garbage_collection():
    speech = vtshape.predict(phones=PHONES)
    collect_speech_outputs(speech)
    reference = weakref.ref(speech.evaluator)
    gc.disable()
    try:
        del speech
        assert reference() is None
    finally:
        gc.enable()


def test_modifying_returned_arrays_does_not_change_speech():
    speech = vtshape.predict(phones=PHONES)
    expected_outputs = {name: values.copy() for name, values in collect_speech_outputs(speech).items()}
    for values in (
        speech.formants(),
        speech.side_passage,
        speech.area_function().areas,
        *speech.to_tensors(),
    ):
        values += 1
    assert_outputs_close(collect_speech_outputs(speech), expected_outputs)


@pytest.mark.parametrize(
    "copy_speech", [lambda speech: speech, copy.deepcopy, lambda speech: pickle.loads(pickle.dumps(speech))]
)
def test_speech_arrays_are_read_only_after_copying(copy_speech):
    original = vtshape.predict(phones=PHONES)
    expected_outputs = collect_speech_outputs(original)
    speech = copy_speech(original)
    for array in (
        speech.times,
        speech.phones,
        speech.unknown,
        speech.timeline.edges,
        speech.contours["tongue"],
    ):
        with pytest.raises(ValueError, match="read-only"):
            array[0] = array[-1]
    contours = speech.contours
    contours["tongue"] = contours["tongue"] + 1
    assert_outputs_close(collect_speech_outputs(speech), expected_outputs)


def test_single_frame_keeps_fps(speech, tmp_path):
    assert vtshape.predict(phones=[("a", 0.025)]).fps == 50
    assert vtshape.predict(phones=[("a", 0.12)], fps=10).fps == 10
    assert speech.resample(2).fps == 2
    speech.resample(200).at(0.3).export(tmp_path / "frame.npz")
    assert vtshape.load(tmp_path / "frame.npz").fps == 200


def test_single_frame_textgrid_covers_only_that_frame(speech, tmp_path):
    speech.at(0.24).export(tmp_path / "nasal.TextGrid")
    (interval,) = openTextgrid(str(tmp_path / "nasal.TextGrid"), False).getTier("port").entries
    assert interval[:2] == pytest.approx((0.23, 0.25))


def test_predict_returns_one_frame_for_phone_shorter_than_frame():
    speech = vtshape.predict(phones=[("a", 0.004)])
    assert speech.formants().shape == (1, 4)
    assert speech.outline(-1).is_valid


def test_outline_matches_outlines_in_any_order(speech):
    expected_areas = shapely.area(speech.outlines())
    for indices in (np.arange(35), np.arange(0, 35, 3), np.random.default_rng(0).integers(-35, 35, 12)):
        assert_allclose([speech.outline(index).area for index in indices], expected_areas[indices], atol=1e-3)


def test_threads_give_same_outputs_as_serial_calls():
    inputs = [PHONES[shift:] + PHONES[:shift] for shift in range(4)]
    expected_outputs = [collect_speech_outputs(vtshape.predict(phones=phones)) for phones in inputs]
    shared_speech = vtshape.predict(phones=PHONES)
    with ThreadPoolExecutor(4) as pool:
        actual_outputs = pool.map(
            lambda phones: collect_speech_outputs(vtshape.predict(phones=phones)), inputs
        )
        for actual, expected in zip(actual_outputs, expected_outputs, strict=True):
            assert_outputs_close(actual, expected)
        for actual in pool.map(collect_speech_outputs, [shared_speech] * 4):
            assert_outputs_close(actual, expected_outputs[0])


@pytest.mark.parametrize("fps", [50, 130])
def test_edit_without_change_keeps_outputs(speech, fps):
    assert speech.side_passage.max() > 0.05
    expected_outputs = collect_speech_outputs(speech.resample(fps))
    for edited in (
        speech.edit_articulators(),
        speech.edit_articulators(**speech.get_articulator_parameters()),
        speech.replace_contours(speech.contours),
    ):
        assert_outputs_close(collect_speech_outputs(edited.resample(fps)), expected_outputs)


def test_edits_accumulate_and_survive_resampling(speech):
    lowered_tongue = speech.contours["tongue"] - (0, 0.2)
    edited = speech.edit_articulators(velum_opening=0.5).replace_contours({"tongue": lowered_tongue})
    assert_allclose(edited.nasal_port().width, 0.5, atol=0.05)
    assert_allclose(edited.resample(150).contours["tongue"][1::3], lowered_tongue, atol=1e-4)
    assert_array_equal(edited.side_passage, speech.side_passage)
    assert edited.provenance == speech.provenance | {"edited": "true"}
    assert speech.nasal_port().width.min() == 0


def test_provenance_identifies_speaker(speech):
    expected = {"speaker": "french", "speaker_hash": vtshape.Speaker.load("french").weights_hash}
    assert speech.provenance == speech.resample(20).provenance == expected
    assert vtshape.from_contours({part: speech.contours[part][0] for part in PARTS}).provenance == {}


def test_replace_trajectory_sets_contours_pitch_and_audio(speech):
    other = vtshape.predict(phones=PHONES[::-1])
    audio = Audio(np.zeros(100, np.int16), 16000)
    fitted = speech.replace_trajectory(other.trajectory, pitch=[(0, 110), (0.7, 110)], audio=audio)
    assert_array_equal(fitted.contours["tongue"], other.contours["tongue"])
    assert_array_equal(fitted.phones, speech.phones)
    assert_allclose(fitted.glottis().f0, 110)
    assert fitted.glottis(300).f0.min() > 200
    assert (fitted.at(0.1).audio, fitted.provenance["fitted_to_audio"]) == (audio, "true")


@pytest.mark.parametrize(
    ("method", "parameter", "values"),
    [
        ("area_function", "sections", [0, -1, 501, 2.5, "40", None, True]),
        ("area_function", "length", [0, 0.01, 4, float("nan"), "1"]),
        ("area_function", "pharynx_sections", [0, 40, 1.5]),
        ("outline", "frame", [35, -36, 0.5, None]),
        ("resample", "fps", [0, -50, float("nan"), float("inf"), 10**400, "50", None, True]),
        ("at", "times", [[], [0.2, 0.1], [0.1, 0.1], [float("nan")], [[0.1]], "soon", None, 10**400]),
        ("transfer_function", "frequencies", [[], [-1], [2e4], [float("nan")], [[100]], "high"]),
    ],
)
def test_invalid_option_raises_error_with_parameter_name(speech, method, parameter, values):
    for value in values:
        with pytest.raises(VtshapeError, match=f"{parameter}="):
            getattr(speech, method)(**{parameter: value})


@pytest.mark.parametrize("side_branches", ["nose", ["nasal", "sinus"], None, 1, [["nasal"]]])
def test_transfer_function_rejects_unknown_side_branch(speech, side_branches):
    with pytest.raises(VtshapeError, match=r"side_branches=.*nasal, piriform, sublingual"):
        speech.transfer_function([500], side_branches=side_branches)


def test_area_function_rejects_sections_with_length(speech):
    with pytest.raises(VtshapeError, match="length sets the section count"):
        speech.area_function(20, length=0.5)


@pytest.mark.parametrize("name", ["chapter", "verse_short1", "verse_short2"])
def test_real_textgrid_gives_valid_geometry(reference_data_directory, name):
    speech = vtshape.predict(reference_data_directory / f"textgrids/real/maus_mass_{name}.TextGrid")
    sections = speech.area_function()
    tract_lengths = sections.lengths.sum(axis=1)
    assert 0 <= sections.areas.min() < sections.areas.max() < 16
    assert 12.5 < tract_lengths.min() < tract_lengths.max() < 18.5
    assert abs(np.diff(tract_lengths)).max() < 1
    outlines = speech.at(speech.times[:: len(speech.times) // 100]).outlines()
    assert shapely.is_valid(outlines).all()
    assert shapely.area(outlines).min() > 5
