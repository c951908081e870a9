import numpy as np
import pytest

from vtshape import VtshapeError
from vtshape.phonetics.phone_set import FRENCH_TOKENS
from vtshape.phonetics.timeline import Timeline
from vtshape.prosody.glottis import compute_glottal_controls

PHONATIONS = ("pressed", "modal", "breathy", "whispered")


@pytest.mark.parametrize("stop", "ptk")
def test_voiceless_stop_is_unaspirated(stop, compute_controls):
    controls = compute_controls(f"a {stop} a", [0.15, 0.23])
    assert controls.voicing.tolist() == [0, 1]
    assert controls.abduction.tolist() == [1, 0]


@pytest.mark.parametrize("phone", "bdgvzZmnl")
def test_voiced_consonant_is_voiced_throughout(phone, compute_controls):
    assert compute_controls(f"a {phone} a", np.linspace(0.05, 0.25, 41)).voicing.min() == 1


def test_r_is_devoiced_next_to_voiceless_consonant(compute_controls):
    assert compute_controls("t R a", [0.15]).voicing == 0
    assert compute_controls("d R a", [0.15]).voicing == 1


def test_pressure_is_held_until_final_stop_release(compute_controls):
    assert compute_controls("a t # # #", [0.05, 0.195, 0.35]).pressure.tolist() == [800, 800, 0]


def test_pressure_option_sets_speech_level_only(compute_controls):
    assert compute_controls("a # #", [0.05, 0.25], pressure=600).pressure.tolist() == [600, 0]


def test_rest_area_increases_from_pressed_to_breathy_to_voiceless(compute_controls):
    pressed, modal, breathy = (
        compute_controls("a s", [0.05, 0.15], phonation=phonation).rest_area for phonation in PHONATIONS[:3]
    )
    assert pressed[0] < modal[0] < breathy[0] < breathy[1] == modal[1] == pressed[1]


def test_whisper_has_no_voicing(compute_controls):
    assert not compute_controls("b a z i", np.linspace(0, 0.4, 50), phonation="whispered").voicing.any()


@pytest.mark.parametrize("pressure", [0, 8, 8000, float("nan"), "high", True, [600]])
def test_glottal_controls_reject_invalid_pressure(pressure, compute_controls):
    with pytest.raises(VtshapeError, match=r"pressure.*100.*2000"):
        compute_controls("a", [0.05], pressure=pressure)


@pytest.mark.parametrize("phonation", ["creaky", "", None, ["modal"]])
def test_glottal_controls_reject_invalid_phonation(phonation, compute_controls):
    with pytest.raises(VtshapeError, match="modal, breathy, pressed, whispered"):
        compute_controls("a", [0.05], phonation=phonation)


def test_glottal_controls_stay_in_range_for_random_phones():
    generator = np.random.default_rng(0)
    for _ in range(60):
        token_count = generator.integers(1, 25)
        edges = np.cumsum(generator.uniform(0.004, 0.3, token_count + 1))
        timeline = Timeline(tuple(generator.choice(FRENCH_TOKENS, token_count).tolist()), edges)
        controls = compute_glottal_controls(
            timeline, timeline.compute_frame_times(300), phonation=str(generator.choice(PHONATIONS))
        )
        assert ((controls.f0 > 120) & (controls.f0 < 350)).all()
        for fraction in (controls.voicing, controls.abduction, controls.pressure / 800, controls.rest_area):
            assert ((fraction >= 0) & (fraction <= 1)).all()
