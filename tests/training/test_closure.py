"""Training on a whole vocal tract: closures, phone features, scaled speakers and the GPU."""

import copy
from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.ndimage import gaussian_filter1d

from vtshape import Speaker, VtshapeError, evaluate, predict, train
from vtshape.geometry.parts import PARTS, reference
from vtshape.phonetics.timeline import Timeline
from vtshape.training.palate_offset import estimate_palate_offsets, lower_palate
from vtshape.training.recipe import Recipe
from vtshape.training.recording import Recording

RECIPE = Recipe(hidden=16, embedding=8, dropout=0.0, weight_decay=0.0, rate=0.03, batch=4, epochs=10)
CLOSURE_RECIPE = replace(RECIPE, closure_steps=8)
# Token -> elevation in cm of the lower lip, the tongue tip and the tongue body. No stop makes contact.
ELEVATIONS_CM = {
    "#": (0, 0, 0),
    "AA": (-0.3, -0.3, -0.3),
    "IY": (0, 0, 0.1),
    "S": (0, 0.4, 0),
    "P": (0.55, 0, 0),
    "D": (0, 0.5, 0),
    "K": (0, 0, 0.65),
}


def create_tract_corpus(count, *, seed=0):
    rng, recordings = np.random.default_rng(seed), []
    tip_weights, body_weights = (np.exp(-(((np.arange(50) - centre) / 6) ** 2)) for centre in (40, 24))
    for _ in range(count):
        syllables = [
            (consonant, str(rng.choice(["AA", "IY"]))) for consonant in rng.permutation(list("SPDK"))
        ]
        tokens = ("#", *map(str, np.ravel(syllables)), "#")
        timeline = Timeline(tokens, np.append(0, rng.uniform(0.08, 0.16, len(tokens)).cumsum()).round(4))
        times = timeline.compute_frame_times(25)
        targets = np.array([ELEVATIONS_CM[token] for token in timeline.get_tokens_at(times)])
        lip, tip, body = gaussian_filter1d(targets, 0.5, axis=0).T[..., None]
        contours = {part: np.repeat(reference()[part][None], len(times), axis=0) for part in PARTS}
        contours["lower_lip"][..., 1] += lip
        contours["tongue"][..., 1] += tip * tip_weights + body * body_weights
        recordings.append(Recording(timeline, times, contours))
    return recordings


def rename_tokens(recordings, names):
    return [
        replace(item, timeline=Timeline(tuple(map(names.get, item.timeline.tokens)), item.timeline.edges))
        for item in recordings
    ]


def compute_closure_rate(speaker, recordings):
    """Return the fraction of stops with a section of area 0, using only the public prediction interface."""
    is_closed = []
    for recording in recordings:
        tokens, edges = recording.timeline.tokens, recording.timeline.edges
        speech = predict(phones=list(zip(tokens, np.diff(edges), strict=True)), speaker=speaker)
        min_areas = speech.area_function().areas.min(axis=1)
        is_closed += [min_areas[speech.phones == token].min() == 0 for token in "PDK"]
    return np.mean(is_closed)


@pytest.fixture(scope="module")
def open_speaker():
    return train(create_tract_corpus(12), preset=RECIPE, progress=False)


@pytest.fixture(scope="module")
def closed_speaker():
    return train(create_tract_corpus(12), preset=CLOSURE_RECIPE, progress=False)


def test_closure_stage_closes_stops_at_their_place(open_speaker, closed_speaker):
    test_corpus = create_tract_corpus(6, seed=1)
    assert compute_closure_rate(open_speaker, test_corpus) < 0.5
    assert compute_closure_rate(closed_speaker, test_corpus) == 1
    rates = evaluate(closed_speaker, test_corpus).speaker.critical_rate
    goals = ("lips_close", "tongue_tip_touches", "tongue_body_touches", "vowels_open", "fricatives_open")
    assert [rates[goal] for goal in goals] == [1] * 5


def test_evaluate_reports_closures_of_exported_area_function(open_speaker):
    test_corpus = create_tract_corpus(6, seed=1)
    rates = evaluate(open_speaker, test_corpus).speaker.critical_rate
    assert rates["stops_close"] == pytest.approx(compute_closure_rate(open_speaker, test_corpus))
    assert rates["lips_close"] == 0


def test_lower_palate_removes_estimated_offset(open_speaker):
    corpus = create_tract_corpus(8)
    speaker, timelines = copy.deepcopy(open_speaker), [item.timeline for item in corpus]
    offsets, tongue = estimate_palate_offsets(speaker, timelines), speaker.mean_shape["tongue"]
    lower_palate(speaker, offsets)
    assert min(offsets.values()) > 0.2
    assert max(estimate_palate_offsets(speaker, timelines).values()) < 0.5 * max(offsets.values())
    np.testing.assert_array_equal(speaker.mean_shape["tongue"], tongue)
    assert train(corpus, preset=RECIPE, epochs=1, start=speaker, progress=False).parts == speaker.parts


@pytest.mark.parametrize(
    "names",
    [("#", "AA", "IY", "S", "P", "D", "K"), ("#", "ɑ", "iː", "θ", "pʰ", "ð", "k")],
    ids=["arpabet", "ipa"],
)
def test_trained_speaker_has_voicing_of_its_alphabet(open_speaker, names):
    phones = [(name, 0.2) for name in (names[1], names[3], names[2], names[4], names[1], names[5], names[2])]
    token_names = dict(zip(ELEVATIONS_CM, names, strict=True))
    speaker = replace(open_speaker, tokens=tuple(token_names[token] for token in open_speaker.tokens))
    voicing = predict(phones=phones, speaker=speaker).glottis().voicing[5::10]
    assert (voicing > 0.3).tolist() == [True, False, True, False, True, True, True]


def test_private_alphabet_gives_closure_warning_and_voicing_error():
    names = {token: "#" if token == "#" else f"unit{index}" for index, token in enumerate(ELEVATIONS_CM)}
    with pytest.warns(UserWarning, match="stops cannot be closed.*alphabet="):
        speaker = train(rename_tokens(create_tract_corpus(2), names), epochs=1, progress=False)
    with pytest.raises(VtshapeError, match="phone_features="):
        predict(phones=[("unit1", 0.1), ("unit4", 0.1)], speaker=speaker).glottis()


def create_scaled_corpus(speaker, count):
    recordings = []
    for recording in create_tract_corpus(count, seed=2):
        phones = list(zip(recording.timeline.tokens, np.diff(recording.timeline.edges), strict=True))
        speech = predict(phones=phones, speaker=speaker, fps=25)
        recordings.append(Recording(speech.timeline, speech.times, dict(speech.contours)))
    return recordings


def test_evaluate_applies_scaling_to_speaker_and_baseline(closed_speaker):
    scaled_speaker = closed_speaker.scale_anatomy(oral_scale=1.15, pharynx_scale=1.25)
    evaluation = evaluate(scaled_speaker, create_scaled_corpus(scaled_speaker, 2))
    assert max(evaluation.speaker.distance_mm.values()) < 0.01
    assert evaluation.phone_means.distance_mm["pharynx"] < 0.01
    assert evaluation.speaker.critical_rate["stops_close"] == 1
    assert not evaluation.notes


def test_train_keeps_scaling_of_start_speaker(open_speaker, tmp_path):
    open_speaker.scale_anatomy(oral_scale=1.15, pharynx_scale=1.25, mean_f0=110).save(
        tmp_path / "a.safetensors"
    )
    start = Speaker.load(tmp_path / "a.safetensors")
    corpus = create_scaled_corpus(start, 4)
    speaker = train(corpus, preset=replace(RECIPE, rate=1e-3, epochs=2), start=start, progress=False)
    assert (speaker.scaling, speaker.mean_f0, speaker.name) == (start.scaling, 110, "custom")
    evaluation = evaluate(speaker, corpus)
    assert max(evaluation.speaker.distance_mm.values()) < 0.2
    assert evaluation.phone_means.distance_mm["pharynx"] < 0.01


@pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")
def test_train_on_gpu_resumes_and_closes_stops(tmp_path):
    corpus, test_corpus = create_tract_corpus(12), create_tract_corpus(6, seed=1)
    recipe = replace(CLOSURE_RECIPE, dropout=0.05, forgetful=True, steadied=0.5)
    options = {"validation": test_corpus[:2], "checkpoint": tmp_path / "run", "device": "cuda"}
    for _ in range(2):  # the second call resumes from the last checkpoint
        speaker = train(corpus, preset=recipe, progress=False, **options)
        assert {tensor.device.type for tensor in speaker.network.state_dict().values()} == {"cpu"}
        cpu_scores, gpu_scores = (
            evaluate(speaker, test_corpus, device=name).speaker for name in ("cpu", "cuda")
        )
        assert gpu_scores.distance_mm == pytest.approx(cpu_scores.distance_mm, abs=0.02)
        assert cpu_scores.distance_mm["tongue"] < 1
        assert min(scores.critical_rate["stops_close"] for scores in (cpu_scores, gpu_scores)) > 0.9
