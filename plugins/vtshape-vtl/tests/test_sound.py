import struct
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import parselmouth
import pytest

import vtshape
from vtshape import VtshapeError

vtl = pytest.importorskip("vocaltractlab_cython")
sound = pytest.importorskip("vtshape_vtl.sound")
StateSequence = pytest.importorskip("vtshape_vtl.states").StateSequence

PHONATIONS = ("pressed", "modal", "breathy", "whispered")


@pytest.fixture
def export_sound(tmp_path):
    """A function that exports (token, seconds) pairs to .wav and reads the file with Praat."""

    def export_phones(phones, **options):
        vtshape.predict(phones=phones).export(tmp_path / "sound.wav", **options)
        return parselmouth.Sound(str(tmp_path / "sound.wav"))

    return export_phones


def measure_level_db(waveform, start, end):
    return 20 * np.log10(waveform.get_rms(start, end) + 1e-9)


def measure_h1_h2_db(waveform, f0):
    samples = waveform.values[0]
    spectrum = np.abs(np.fft.rfft(samples * np.hanning(len(samples))))
    harmonic_numbers = np.round(np.fft.rfftfreq(len(samples), waveform.dx) / f0)
    return 20 * np.log10(spectrum[harmonic_numbers == 1].max() / spectrum[harmonic_numbers == 2].max())


@pytest.mark.parametrize("vowel", "aiu")
def test_wav_pitch_and_formants_match_prediction(vowel, export_sound):
    waveform = export_sound([(vowel, 0.3)], pitch=[(0, 100)])
    assert (waveform.sampling_frequency, waveform.duration) == (44100, pytest.approx(0.3))
    assert waveform.to_pitch().get_value_at_time(0.15) == pytest.approx(100, rel=0.03)
    tracks = waveform.to_formant_burg(maximum_formant=5500)
    actual = [[tracks.get_value_at_time(number, time) for number in (1, 2)] for time in (0.1, 0.15, 0.2)]
    expected = vtshape.predict(phones=[(vowel, 0.3)]).at(0.15).formants()[0, :2]
    assert np.median(actual, axis=0) == pytest.approx(expected, rel=0.12)


def test_closure_is_silent_unless_nasal_port_is_open(export_sound):
    apa, ama = (export_sound([("a", 0.12), (consonant, 0.14), ("a", 0.12)]) for consonant in "pm")
    assert measure_level_db(apa, 0.17, 0.21) < measure_level_db(apa, 0.29, 0.35) - 35
    assert measure_level_db(ama, 0.17, 0.21) > measure_level_db(ama, 0.29, 0.35) - 15


def test_alveolar_fricative_has_higher_centroid_than_postalveolar(export_sound):
    waveforms = (export_sound([("a", 0.08), (consonant, 0.16), ("a", 0.06)]) for consonant in "sS")
    alveolar, postalveolar = (
        waveform.extract_part(0.13, 0.2).to_spectrum().get_centre_of_gravity() for waveform in waveforms
    )
    assert alveolar > postalveolar + 1000 > 3000


def test_silence_is_not_amplified(export_sound):
    assert np.abs(export_sound([("#", 0.1)]).values).max() < 0.01


def test_phonation_changes_spectral_tilt_and_periodicity(export_sound):
    pressed, modal, breathy, whispered = (
        export_sound([("a", 0.3)], pitch=[(0, 150)], phonation=phonation).extract_part(0.08, 0.28)
        for phonation in PHONATIONS
    )
    assert (np.diff([measure_h1_h2_db(waveform, 150) for waveform in (pressed, modal, breathy)]) > 2).all()
    assert modal.to_pitch().count_voiced_frames() > 10
    assert whispered.to_pitch().count_voiced_frames() == 0
    assert whispered.get_rms() > 0.05
    modal_hnr, breathy_hnr = (waveform.to_harmonicity().get_value(0.1) for waveform in (modal, breathy))
    assert breathy_hnr < modal_hnr - 3


def test_level_increases_with_pressure(export_sound):
    levels = [measure_level_db(export_sound([("a", 0.15)], pressure=p), 0.07, 0.14) for p in (400, 800, 1600)]
    assert np.diff(levels) == pytest.approx([7, 7], abs=2)


@pytest.mark.parametrize("phonation", PHONATIONS)
def test_rest_area_equals_vocaltractlab_glottal_area(phonation):
    speech = vtshape.predict(phones=[("s", 0.05), ("a", 0.05), ("z", 0.05)])
    options = {"pitch": [(0, 90), (0.15, 400)], "phonation": phonation}
    states = StateSequence(speech, **options)
    parameters = next(states.iterate_blocks()).glottis_parameters
    parameters[:, 6] = 0  # no vibration
    actual = [vtl.glottis_calc_geometry(row)["tube_areas"].min() for row in parameters]
    assert actual == pytest.approx(speech.at(states.times).glottis(**options).rest_area, abs=1e-6)


def test_slowed_sound_keeps_f0_and_stretches_movement(export_sound):
    waveform = export_sound([("a", 0.1), ("p", 0.1)], pitch=[(0, 200)], speed=0.25)
    assert waveform.duration == pytest.approx(0.8)
    assert waveform.to_pitch().get_value_at_time(0.2) == pytest.approx(200, rel=0.03)
    assert measure_level_db(waveform, 0.55, 0.65) < measure_level_db(waveform, 0.15, 0.25) - 30


def test_excerpt_matches_same_range_of_whole_sound(export_sound):
    phones, options = [("i", 0.2), ("a", 0.2)], {"pitch": [(0, 100), (0.4, 200)], "pressure": 800}
    full_sound, excerpt = (
        export_sound(phones, **options),
        export_sound(phones, start=0.25, end=0.35, **options),
    )
    assert excerpt.duration == pytest.approx(0.1)
    assert excerpt.to_pitch().get_value_at_time(0.05) == pytest.approx(175, rel=0.03)
    assert measure_level_db(excerpt, 0, 0.02) == pytest.approx(
        measure_level_db(full_sound, 0.25, 0.27), abs=1.5
    )


@pytest.mark.parametrize("options", [{"speed": 0}, {"speed": "slow"}, {"start": 9}, {"phonation": "loud"}])
def test_wav_rejects_invalid_option(options, export_sound):
    with pytest.raises(VtshapeError, match=next(iter(options))):
        export_sound([("a", 0.1)], **options)


def test_headers_record_provenance(tmp_path):
    speech = vtshape.predict(phones=[("a", 0.02)])
    speech.export(tmp_path / "a.wav")
    speech.export(tmp_path / "a.tubes.txt")
    content = (tmp_path / "a.wav").read_bytes()
    assert struct.unpack_from("<I", content, 4) == (len(content) - 8,)
    expected = f"speaker: french; speaker_hash: {vtshape.Speaker.load('french').weights_hash}"
    assert content.rpartition(b"ICMT")[2][4:].rstrip(b"\0").decode() == expected
    assert (tmp_path / "a.tubes.txt").read_text("ascii").splitlines()[9] == f"# {expected}"


def test_tube_sequence_reproduces_wav_samples(tmp_path):
    """Parse the file as VocalTractLab does: ten skipped lines, the model, the count, five lines per state."""
    speech = vtshape.predict(phones=[("m", 0.06), ("a", 0.08)])
    speech.export(tmp_path / "ma.txt", format="tubes")
    model_name, state_count, *lines = (tmp_path / "ma.txt").read_text("ascii").splitlines()[10:]
    assert (model_name, len(lines)) == ("Geometric glottis", 5 * int(state_count))

    rows, actual = [np.array(line.split(), dtype=float) for line in lines], []
    vtl.tds_set_options(piriform_fossa=False)
    vtl.synthesis_reset()
    for first_index in range(0, len(rows), 5):
        state_rows = rows[first_index : first_index + 5]
        assert [len(row) for row in state_rows] == [11, 3, 40, 40, 40]
        glottis_parameters, scalars, areas, lengths, articulators = state_rows
        state = (lengths, areas, articulators.astype(np.int32), *scalars, glottis_parameters)
        actual.extend(vtl.synthesis_add_tube(110 if first_index else 0, *state))
    expected = sound.synthesize_samples(StateSequence(speech))
    assert np.corrcoef(expected, actual[: len(expected)])[0, 1] > 0.99


def test_samples_are_independent_of_thread_and_fps():
    phones = [("z", 0.05), ("a", 0.05)]
    sequences = [StateSequence(vtshape.predict(phones=phones, fps=fps)) for fps in (25, 50, 200)]
    with ThreadPoolExecutor(3) as pool:
        expected, *others = pool.map(sound.synthesize_samples, sequences)
    assert expected.any()
    assert all(np.array_equal(expected, actual) for actual in others)


def test_wav_rejects_measured_contours(tmp_path):
    measured_speech = vtshape.from_contours(vtshape.predict(phones=[("a", 0.1)]).contours)
    with pytest.raises(VtshapeError, match="phones"):
        measured_speech.export(tmp_path / "a.wav")
    assert not list(tmp_path.iterdir())
