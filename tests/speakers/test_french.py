"""Phonetic properties of the bundled speakers. docs/model-card.md reports the same checks on more speech."""

from collections import defaultdict
from dataclasses import replace

import numpy as np
import pytest
import shapely
import torch

import vtshape
from benchmarks import movement, real_speech
from benchmarks.contrasts import measure_contrasts, measure_sustained_vowel, measure_within_phone
from benchmarks.phone_checks import CLOSURE_CHECKS, measure_max_overlaps, run_phone_checks
from benchmarks.sentences import SENTENCES
from benchmarks.vowels import CALLIOPE, measure_with_praat, measure_with_vtshape, predict_sustained_vowel
from vtshape.adaptation.formant_scoring import compute_formant_errors, predict_formants
from vtshape.geometry.parts import PARTS
from vtshape.geometry.walls import Articulator
from vtshape.model.recurrence import estimate_time_constants
from vtshape.phonetics.phone_set import FRENCH_TOKENS, VOWELS

CONSONANTS = [token for token in FRENCH_TOKENS if token not in (*VOWELS, "#")]


@pytest.fixture(scope="module")
def sentences():
    return vtshape.predict(text=" ".join(SENTENCES))


@pytest.fixture(scope="module")
def logatomes():
    """Every consonant between every vowel and another, with durations from 40 ms."""
    rng = np.random.default_rng(1)
    tokens = [token for c in CONSONANTS for v in VOWELS for token in (c, v, c, str(rng.choice(VOWELS)))]
    return vtshape.predict(phones=list(zip(tokens, rng.uniform(0.04, 0.15, len(tokens)), strict=True)))


def assert_phone_checks_pass(*speeches, min_check_count):
    results = defaultdict(list)
    for speech in speeches:
        run_phone_checks(speech, results)
        assert max(measure_max_overlaps(speech).values()) <= 0.05
    assert len(results) >= min_check_count
    for check, verdicts in results.items():
        failed_contexts = [context for passed, context in verdicts if not passed]
        assert len(failed_contexts) <= 0.01 * len(verdicts), (check, failed_contexts)


def test_phones_meet_articulatory_targets(sentences, logatomes):
    assert_phone_checks_pass(sentences, logatomes, min_check_count=13)


def test_phones_meet_articulatory_targets_in_real_alignments(reference_data_directory):
    paths = sorted((reference_data_directory / "textgrids/real").glob("maus_mass*"))
    speeches = [vtshape.predict(path) for path in paths]
    assert_phone_checks_pass(*speeches, min_check_count=12)
    for speech in speeches:
        area_function, outlines = speech.area_function(), speech.outlines()
        tract_lengths = area_function.lengths.sum(axis=1)
        assert 0 <= area_function.areas.min() <= area_function.areas.max() < 16
        assert 12.5 < tract_lengths.min() <= tract_lengths.max() < 18.5
        assert np.abs(np.diff(tract_lengths)).max() < 1
        assert shapely.is_valid(outlines).all()
        assert shapely.area(outlines).min() > 5


def test_phone_checks_fail_on_delayed_movement(sentences):
    timeline = sentences.timeline
    delayed = vtshape.predict(
        phones=[("#", 0.1), *zip(timeline.tokens, np.diff(timeline.edges), strict=True)]
    )
    results = run_phone_checks(replace(sentences, trajectory=delayed.trajectory))
    for check in (
        "lips close",
        "tip closes",
        "dorsum closes",
        "s z constrict",
        "port opens",
        "vowels stay open",
    ):
        assert np.mean([passed for passed, _ in results[check]]) < 0.9


@pytest.mark.parametrize(
    ("speaker", "length_range", "f0_range"),
    [("french-male", (16.5, 18.5), (95, 135)), ("french-child", (12, 13.5), (225, 290))],
)
def test_scaled_speaker_has_expected_size_f0_and_closures(speaker, length_range, f0_range):
    speech = vtshape.predict(text=" ".join(SENTENCES), speaker=speaker)
    assert length_range[0] <= speech.tract_variables()["tract_length"].mean() <= length_range[1]
    assert f0_range[0] <= np.median(speech.glottis().f0) <= f0_range[1]
    results = run_phone_checks(speech)
    assert np.mean([passed for check in CLOSURE_CHECKS for passed, _ in results[check]]) >= 0.99


def test_dental_closure_is_not_attributed_to_lower_lip(logatomes):
    area_function = logatomes.area_function(120)
    is_labial = ((area_function.areas == 0) & (area_function.articulators == Articulator.LOWER_LIP)).any(
        axis=1
    )
    assert set(logatomes.phones[is_labial]) >= set("pbm")
    assert logatomes.tract_variables()["lip_aperture"][is_labial].max() < 0.1


@pytest.mark.parametrize(("speaker", "sex", "max_error"), [("french", "F", 0.05), ("french-male", "M", 0.06)])
def test_sustained_vowels_match_calliope_and_praat(speaker, sex, max_error, tmp_path):
    expected = np.array(list(CALLIOPE[sex].values()))
    speeches = [predict_sustained_vowel(vowel, speaker) for vowel in CALLIOPE[sex]]
    actual, praat_formants = (
        np.array([measure(speech, tmp_path) for speech in speeches])
        for measure in (measure_with_vtshape, measure_with_praat)
    )
    errors = np.abs(actual[:, : expected.shape[1]] / expected - 1)
    assert errors.mean() <= 0.025
    assert errors.max() <= max_error
    assert praat_formants[:, 1:] == pytest.approx(actual[:, 1:], rel=0.08)
    assert (praat_formants[:, 0] < actual[:, 0]).all()  # Praat's walls are rigid


def test_formant_tracks_beat_vowel_means_of_unseen_talker(reference_data_directory):
    (talker,) = real_speech.read_talkers(reference_data_directory / "speech-french/elisa-sentences")
    measured = talker.tracks.frequencies
    predicted = predict_formants(vtshape.Speaker.load("french"), talker.timelines, talker.tracks)
    errors = compute_formant_errors(real_speech.remove_scale(predicted, measured), measured)
    baseline_errors = compute_formant_errors(real_speech.cross_validate_vowel_means(talker.tracks), measured)
    assert (errors[:2] < 0.87 * baseline_errors[:2]).all()
    assert errors[2] < 1.05 * baseline_errors[2]


def test_contrasts_exceed_margins():
    assert [c for c in measure_contrasts() if c.larger_value - c.smaller_value < c.margin] == []


def test_nasal_o_is_as_close_and_rounded_as_oral_o():
    oral, nasal = measure_sustained_vowel("o"), measure_sustained_vowel("o~")
    assert nasal["tongue_height"] > oral["tongue_height"] - 0.1
    assert nasal["lip_protrusion"] > oral["lip_protrusion"] - 0.05
    assert nasal["lip_area"] < 1.1 * oral["lip_area"]


def test_schwa_lies_between_front_rounded_mid_vowels():
    close_mid, schwa, open_mid = (measure_sustained_vowel(vowel) for vowel in ("2", "@", "9"))
    assert close_mid["F1"] < schwa["F1"] < open_mid["F1"]
    assert close_mid["lip_aperture"] < schwa["lip_aperture"] < open_mid["lip_aperture"]
    assert close_mid["tongue_height"] > schwa["tongue_height"] > open_mid["tongue_height"]


@pytest.mark.parametrize(
    ("stop", "variable"),
    [
        ("p", "lip_aperture"),
        ("t", "tongue_tip_constriction_degree"),
        ("k", "tongue_body_constriction_degree"),
    ],
)
def test_stop_closes_in_fast_speech(stop, variable):
    assert measure_within_phone(f"a {stop} a", 1, fraction=0.4, rate=2.2)[variable] == 0


@pytest.mark.parametrize("word", movement.PAUSE_WORDS)
def test_lips_stay_near_rest_in_pause(word):
    assert movement.measure_pause_aperture(word) <= 0.7


def test_vowel_transition_lengthens_in_slow_speech():
    assert movement.measure_transition_seconds(0.4) >= 1.5 * movement.measure_transition_seconds(0.1)


def test_velum_opening_is_gradual():
    oral, after_nasal, between_nasals, nasal = (
        movement.measure_vowel_port_areas(logatome)
        for logatome in ("a b a b a", "a m a b a", "a m a m a", "a b a~ b a")
    )
    assert oral.max() < 0.02
    assert after_nasal[0] > after_nasal[1] > after_nasal[2]
    assert 0.1 < between_nasals[1] < 0.6 * nasal[1]


def test_pause_converges_to_one_rest_posture():
    rests = [
        vtshape.predict(phones=[(token, 0.1), ("#", 20), (token, 0.1)]).at([0.6, 10, 19.6])
        for token in "aupS"
    ]
    for part in PARTS:
        assert np.ptp(np.concatenate([rest.contours[part] for rest in rests]), axis=0).max() < 0.06
    assert rests[0].nasal_port().area.min() > 0.3


def test_long_vowel_is_stationary():
    for vowel in VOWELS:
        formants = vtshape.predict(phones=[(vowel, 10)]).at([0.2, 1, 5, 9.8]).formants()[:, :2]
        assert (np.ptp(formants, axis=0) < 0.04 * formants.mean(axis=0)).all(), vowel


def test_phone_shorter_than_frame_affects_movement():
    without_stop, with_stop = (
        vtshape.predict(phones=[("a", 0.104), (token, 0.012), ("a", 0.104)])
        .tract_variables()["lip_aperture"]
        .min()
        for token in "ap"
    )
    assert with_stop < without_stop - 0.3


def test_movement_power_lies_below_15_hz(sentences):
    for part in ("tongue", "lower_lip", "lower_incisor", "soft_palate"):
        displacements = sentences.contours[part] - sentences.contours[part].mean(axis=0)
        power = np.square(np.abs(np.fft.rfft(displacements, axis=0))).sum(axis=(1, 2))
        assert power[np.fft.rfftfreq(len(displacements), 1 / 50) > 15].sum() < 0.01 * power.sum()


@torch.no_grad()
def test_gru_time_constants_are_under_one_second(sentences):
    """A slower unit would make a sentence depend on earlier ones, and double the time of long input."""
    speaker = vtshape.Speaker.load("french")
    network = speaker.network
    inputs = network.embed_tokens(*network.encode_timeline(sentences.timeline, speaker.tokens, speaker.fps))
    assert estimate_time_constants(network.rnn, inputs).max() < speaker.fps
