import numpy as np
import parselmouth
import pytest
from parselmouth.praat import call

from vtshape import VtshapeError
from vtshape.inputs.reader import read_timeline
from vtshape.prosody.glottis import compute_glottal_controls


def compute_voiced_f0(text, pitch=None):
    timeline = read_timeline(text=text)
    controls = compute_glottal_controls(timeline, timeline.compute_frame_times(200), pitch)
    return controls.f0[(controls.voicing > 0.9) & (controls.pressure > 400)]


def compute_semitones_from_median(text):
    f0 = compute_voiced_f0(text)
    return 12 * np.log2(f0 / np.median(f0))


def create_pitch_tier(start, end, points):
    tier = call("Create PitchTier", "f0", start, end)
    for time, f0 in points:
        call(tier, "Add point", time, f0)
    return tier


def test_f0_rises_in_question_and_falls_in_statement():
    assert compute_semitones_from_median("Marie va à la mer ?")[-20:].mean() > 4
    assert compute_semitones_from_median("Marie va à la mer.")[-20:].mean() < -2


def test_accent_peaks_decline_over_phrase():
    semitones = compute_semitones_from_median("La maman de Lola lavera le vélo de Marie à la rivière.")
    inner = semitones[1:-1]
    peaks = inner[(inner > semitones[:-2]) & (inner >= semitones[2:]) & (inner > 1.5)]
    assert len(peaks) >= 3
    assert peaks[0] > peaks[-1]


@pytest.mark.parametrize("mean_f0", [60, 110, 260, 400])
def test_f0_range_follows_mean_f0(mean_f0):
    f0 = compute_voiced_f0("La maman de Lola lave le vélo. Marie va à la mer ?", mean_f0)
    assert np.median(f0) == pytest.approx(mean_f0, rel=0.08)
    assert 40 <= f0.min() < 0.8 * mean_f0 < 1.4 * mean_f0 < f0.max() <= 600


@pytest.mark.parametrize("file_format", ["TEXT", "BINARY"])
def test_pitch_tier_interpolation_matches_praat(file_format, compute_controls, tmp_path):
    tier, path = create_pitch_tier(0, 0.3, [(0.05, 120), (0.12, 260), (0.27, 180)]), tmp_path / "f0.PitchTier"
    tier.save(str(path), getattr(parselmouth.Data.FileFormat, file_format))
    times = np.linspace(0, 0.3, 13)
    expected = [call(tier, "Get value at time", time) for time in times]
    assert compute_controls("a l a", times, path).f0 == pytest.approx(expected)


@pytest.mark.parametrize(
    ("domain", "points", "message"),
    [
        ((100, 101), [(100.1, 120), (100.9, 300)], r"100\.1 to 100\.9 s\) lie outside the speech"),
        ((0, 101), [(100, 120)], "lie outside the speech"),
        ((0, 0.2), [(0.05, 120), (0.15, 200)], "covers less than 50%"),
        ((0, 1), [], "one or more"),
    ],
)
def test_pitch_tier_of_other_utterance_is_rejected(domain, points, message, compute_controls, tmp_path):
    create_pitch_tier(*domain, points).save(str(tmp_path / "f0.PitchTier"))
    with pytest.raises(VtshapeError, match=message):
        compute_controls("# a l a l a #", [0.15], tmp_path / "f0.PitchTier")


@pytest.mark.parametrize("pairs", [[(0, 100), (0.05, 200)], [(150, 100), (600, 200)]])
def test_pitch_pairs_outside_speech_are_rejected(pairs, compute_controls):
    with pytest.raises(VtshapeError, match="outside the speech"):
        compute_controls("# a #", [0.15], pairs)


@pytest.mark.parametrize(("pairs", "expected"), [([(0, 100)], 100), ([(0, 100), (0.3, 200)], 150)])
def test_pitch_pairs_may_be_constant_or_enclose_speech(pairs, expected, compute_controls):
    assert compute_controls("# a #", [0.15], pairs).f0 == pytest.approx(expected)


@pytest.mark.parametrize("pitch", [0, True, float("nan"), [], [(0, 5000)], [(0, "high")], "absent.PitchTier"])
def test_f0_contour_rejects_invalid_pitch(pitch, compute_controls):
    with pytest.raises(VtshapeError):
        compute_controls("a", [0.05], pitch)
