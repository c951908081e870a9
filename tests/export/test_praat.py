"""The Praat objects, each read by Praat through parselmouth."""

import numpy as np
import parselmouth
import pytest
import shapely
from numpy.testing import assert_allclose, assert_array_equal
from parselmouth.praat import call
from scipy.signal import find_peaks

import vtshape
from vtshape.geometry.parts import PARTS, reference


@pytest.fixture
def export_to_praat(export_file):
    """A function that exports and returns the object that Praat reads, or the list of objects."""

    def export_and_read(*arguments, **options):
        praat_objects = call("Read from file", str(export_file(*arguments, **options)))
        return praat_objects if len(praat_objects) > 1 else praat_objects[0]

    return export_and_read


@pytest.fixture(scope="module")
def static_vowel():
    """The reference anatomy, held for 0.5 s."""
    return vtshape.from_contours(reference(), np.arange(25) / 50 + 0.01)


def get_areas_and_length(vocal_tract):
    """Return the areas in cm² and the length in cm of a VocalTract."""
    matrix = call(vocal_tract, "To Matrix")
    return matrix.values[0] * 1e4, matrix.dx * matrix.nx * 100


def find_peak_frequencies(spectrum):
    return spectrum.xs()[find_peaks(np.log(np.hypot(*spectrum.values)), prominence=0.3)[0]]


def get_vertices(polygon):
    numbers = range(1, call(polygon, "Get number of points") + 1)
    return np.array([[call(polygon, f"Get point ({axis})", number) for axis in "xy"] for number in numbers])


def get_table_column(table, name):
    return [call(table, "Get value", row, name) for row in range(1, call(table, "Get number of rows") + 1)]


def test_vocal_tract_has_areas_and_length_of_frame(any_speech, export_to_praat):
    area_function = any_speech.area_function(24)
    for frame in (0, 1, 4):
        areas, length = get_areas_and_length(
            export_to_praat(any_speech, "VocalTract", frame=frame, sections=24)
        )
        assert_allclose(areas, area_function.areas[frame], atol=2e-3)
        assert length == pytest.approx(area_function.lengths[frame].sum(), rel=1e-4)


def test_vocal_tract_spectrum_peaks_at_formants(static_vowel, export_to_praat):
    vocal_tract = export_to_praat(static_vowel, "VocalTract", frame=0)
    spectrum = call(vocal_tract, "To Spectrum", 2049, 5000, 0.0, "yes", "yes")
    assert_allclose(find_peak_frequencies(spectrum)[:3], static_vowel.formants()[0, :3], rtol=0.08)


def test_vocal_tract_spectrum_is_finite_at_closure(measured_speech, export_to_praat):
    assert measured_speech.area_function().areas[1].min() == 0
    vocal_tract = export_to_praat(measured_speech, "VocalTract", frame=1)
    assert np.isfinite(call(vocal_tract, "To Spectrum", 513, 5000, 0.1, "yes", "yes").values).all()


def test_vocal_tract_tier_has_areas_of_every_frame(any_speech, export_to_praat):
    tier = export_to_praat(any_speech, "VocalTractTier")
    for time, expected in zip(any_speech.times, any_speech.area_function().areas, strict=True):
        assert_allclose(get_areas_and_length(call(tier, "To VocalTract", time))[0], expected, atol=2e-4)


def test_praat_applies_first_length_to_whole_tier_as_documented(speech, export_to_praat):
    lengths = speech.area_function().lengths.sum(axis=1)
    time = speech.times[abs(lengths - lengths[0]).argmax()]
    vocal_tract = call(export_to_praat(speech, "VocalTractTier"), "To VocalTract", time)
    assert get_areas_and_length(vocal_tract)[1] == pytest.approx(lengths[0], rel=1e-5)


def test_formant_has_frequencies_and_bandwidths_at_frame_times(speech, export_to_praat):
    formant = export_to_praat(speech, "Formant")
    for get_value, expected in [
        (formant.get_value_at_time, speech.formants()),
        (formant.get_bandwidth_at_time, speech.bandwidths()),
    ]:
        actual = [[get_value(number, time) for number in (1, 2, 3, 4)] for time in speech.times]
        assert_allclose(actual, expected, rtol=1e-5)


def test_formant_resamples_uneven_frames(measured_speech, export_to_praat):
    formant = export_to_praat(measured_speech, "Formant")
    actual = [formant.get_value_at_time(2, time) for time in formant.xs()]
    assert_allclose(actual, measured_speech.at(formant.xs()).formants()[:, 1], rtol=1e-4)
    assert formant.xs()[[0, -1]] == pytest.approx(measured_speech.times[[0, -1]])


def test_formant_grid_has_frequencies_at_frame_times(speech, export_to_praat):
    formant = call(export_to_praat(speech, "FormantGrid"), "To Formant", 0.02, 0.1)
    actual = [[formant.get_value_at_time(number, time) for number in (1, 2, 3, 4)] for time in formant.xs()]
    assert_allclose(actual, speech.at(formant.xs()).formants(), rtol=1e-3)


def test_formant_grid_filter_peaks_at_formants(static_vowel, export_to_praat):
    impulse = parselmouth.Sound(np.eye(1, 22050, 2000), 44100)
    spectrum = call([impulse, export_to_praat(static_vowel, "FormantGrid")], "Filter").to_spectrum()
    assert_allclose(find_peak_frequencies(spectrum)[:4], static_vowel.formants()[0], rtol=0.01)


def test_pitch_tier_is_accepted_as_pitch_after_editing(speech, export_file):
    path = export_file(speech, "PitchTier", pitch=120)
    tier, f0 = parselmouth.read(str(path)), speech.glottis(120).f0
    assert_allclose([call(tier, "Get value at time", time) for time in speech.times], f0, rtol=1e-6)
    assert_allclose(speech.glottis(path).f0, f0, rtol=1e-6)
    call(tier, "Multiply frequencies", 0, 10, 1.5)
    tier.save(str(path))
    assert_allclose(speech.glottis(path).f0, 1.5 * f0, rtol=1e-6)


def test_real_tiers_contain_tract_variables(any_speech, export_to_praat, tmp_path):
    tract_variables = any_speech.tract_variables()
    tiers = export_to_praat(any_speech, "RealTier")
    assert [tier.name for tier in tiers] == list(tract_variables)
    for tier in (*tiers, export_to_praat(any_speech, "RealTier", variable="lip_aperture")):
        tier.save_as_short_text_file(str(tmp_path / "points"))
        actual = np.loadtxt(tmp_path / "points", skiprows=6).reshape(-1, 2).T
        expected = [any_speech.times, tract_variables.get(tier.name, tract_variables["lip_aperture"])]
        assert_allclose(actual, expected, rtol=1e-6)


def test_table_has_numeric_and_text_columns(speech, export_to_praat):
    table = export_to_praat(speech, "Table")
    assert get_table_column(table, "phone") == speech.phones.tolist()
    expected_words = {"", 'l\'"é"té', "'=1+1", "a;'@SUM(1)", "cœur!\\%s{0}", "'-t-il"}
    assert set(get_table_column(table, "word")) == expected_words
    assert_allclose(np.array(get_table_column(table, "F2_Hz"), float), speech.formants()[:, 1], rtol=1e-6)
    assert call(table, "Get mean", "area_7_cm2") == pytest.approx(speech.area_function().areas[:, 6].mean())


def test_table_has_phone_rows(speech, export_to_praat):
    table = export_to_praat(speech, "Table", rows="phones")
    assert " ".join(get_table_column(table, "phone")) == "p a m i t @ k u l a~"
    assert call(table, "Get mean", "duration_s") == pytest.approx(0.1)


@pytest.mark.parametrize("frame", [0, 3])
def test_polygon_encloses_open_and_split_airway(measured_speech, export_to_praat, frame):
    polygon, outline = (
        export_to_praat(measured_speech, "Polygon", frame=frame),
        measured_speech.outline(frame),
    )
    assert shapely.Polygon(get_vertices(polygon)).area == pytest.approx(outline.area, rel=1e-4)
    points = np.random.default_rng(0).uniform(outline.bounds[:2], outline.bounds[2:], (200, 2))
    is_inside = [call(polygon, "Get location of point", *point, 1e-9) == "I" for point in points.tolist()]
    assert is_inside == shapely.contains_xy(outline, points).tolist()


def test_polygon_parts_are_named_and_share_bounding_box(measured_speech, export_to_praat):
    collection = export_to_praat(measured_speech, "Polygon", frame=4, parts=True)
    vertices = {polygon.name: get_vertices(polygon) for polygon in collection}
    part_names = {f"{part}_fitted" if part in measured_speech.fitted_parts else part for part in PARTS}
    assert set(vertices) == {"airway", "box", "os_hyoïde", *part_names}
    assert_allclose(vertices["tongue"], measured_speech.contours["tongue"][4], atol=1e-4)
    box = vertices.pop("box")
    assert shapely.contains_xy(shapely.Polygon(box), np.concatenate(list(vertices.values()))).all()
    assert_array_equal(
        get_vertices(export_to_praat(measured_speech, "Polygon", frame=0, parts=True)[-1]), box
    )


@pytest.mark.parametrize("suffix", ["TextGrid", "VocalTractTier", "FormantGrid", "Formant", "PitchTier"])
def test_praat_reads_speech_shorter_than_one_frame(export_to_praat, suffix):
    assert export_to_praat(vtshape.predict(phones=[("a", 0.004)]), suffix).class_name == suffix
