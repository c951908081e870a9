"""The exported TextGrid, read by Praat (through parselmouth), by praatio and by vtshape."""

import numpy as np
import parselmouth
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from parselmouth.praat import call
from praatio import textgrid

import vtshape
from vtshape.geometry.parts import TONGUE_TIP_INDEX, reference


def read_tiers(path):
    """Return (name, entries) for each tier. An entry is (start, end, label) or (time, label)."""
    grid, tiers = parselmouth.read(str(path)), []
    for number in range(1, call(grid, "Get number of tiers") + 1):
        if call(grid, "Is interval tier", number):
            kind, time_queries = "interval", ("Get start time of interval", "Get end time of interval")
        else:
            kind, time_queries = "point", ("Get time of point",)
        entries = [
            (*(round(call(grid, query, number, index), 9) for query in time_queries), label)
            for index in range(1, call(grid, f"Get number of {kind}s", number) + 1)
            if (label := call(grid, f"Get label of {kind}", number, index))
        ]
        tiers.append((call(grid, "Get tier name", number), entries))
    return tiers


def save_grid(path, tiers, point_tier_names=""):
    """Save (name, entries) tiers of 0.6 s with Praat."""
    grid = call("Create TextGrid", 0, 0.6, " ".join(name for name, _ in tiers), point_tier_names)
    for number, (_, entries) in enumerate(tiers, 1):
        for time in {time for entry in entries if len(entry) == 3 for time in entry[:2]} - {0, 0.6}:
            call(grid, "Insert boundary", number, time)
        for *times, label in entries:
            if len(times) == 1:
                call(grid, "Insert point", number, times[0], label)
            else:
                call(
                    grid,
                    "Set interval text",
                    number,
                    call(grid, "Get interval at time", number, np.mean(times)),
                    label,
                )
    grid.save(str(path))
    return path


def assert_round_trip_is_stable(speech, directory):
    """Predict an exported TextGrid, and compare the result and its export with the first ones."""
    speech.export(first_path := directory / "first.TextGrid")
    repredicted_speech = vtshape.predict(first_path)
    assert_array_equal(repredicted_speech.phones, speech.phones)
    assert_array_equal(repredicted_speech.unknown, speech.unknown)
    assert_allclose(repredicted_speech.glottis().f0, speech.glottis().f0, rtol=1e-6)
    repredicted_speech.export(second_path := directory / "second.TextGrid")
    assert read_tiers(second_path) == read_tiers(first_path)
    return read_tiers(first_path)


def test_textgrid_of_text_has_documented_tiers_and_punctuation(tmp_path):
    tiers = dict(assert_round_trip_is_stable(vtshape.predict(text="Oui, tu viens ?"), tmp_path))
    assert list(tiers) == ["words", "phones", "closures", "port"]
    assert [label for *_, label in tiers["words"]] == ["Oui,", "tu", "viens?"]
    assert tiers["phones"][0][2] == "#"
    assert textgrid.openTextgrid(tmp_path / "first.TextGrid", False).tierNames == tuple(tiers)


def test_textgrid_keeps_unknown_spans(speech, word_labels, tmp_path):
    tiers = dict(assert_round_trip_is_stable(speech, tmp_path))
    assert list(tiers) == ["words", "phones", "phones (vtshape)", "unknown", "closures", "port"]
    assert [label for *_, label in tiers["words"]] == word_labels
    assert tiers["phones (vtshape)"][:3] == [(2.0, 2.1, "#"), (2.1, 2.2, "p"), (2.2, 2.3, "a")]
    assert tiers["unknown"] == [(2.5, 2.6, "spn")]


@pytest.mark.parametrize(
    ("speech_tiers", "expected_added_names"),
    [
        ([("phones", [(0.1, 0.3, "b"), (0.3, 0.5, "o~")])], ["closures", "port"]),
        ([("phones", [(0.1, 0.3, "b"), (0.3, 0.5, "ɔ̃")])], ["phones (vtshape)", "closures", "port"]),
        (
            [("PhonAlign", [(0.1, 0.2, "b"), (0.2, 0.3, "spn"), (0.3, 0.5, "a")])],
            ["phones", "unknown", "closures", "port"],
        ),
        ([("words", [(0.1, 0.5, "elle arrive ?")])], ["words (vtshape)", "phones", "closures", "port"]),
        ([("phones", [(0.1, 0.5, "a")]), ("closures", [(0.1, 0.2, "lips")])], ["closures (vtshape)", "port"]),
    ],
)
def test_textgrid_keeps_input_tiers_and_appends_derived_tiers(tmp_path, speech_tiers, expected_added_names):
    notes = [("notes", [(0.2, 0.6, 'dit "bon"\nà voir !')]), ("notes", [])]
    input_tiers = [("tones", [(0.25, "H*"), (0.5, "L%")]), *speech_tiers, *notes]
    tiers = assert_round_trip_is_stable(
        vtshape.predict(save_grid(tmp_path / "in.TextGrid", input_tiers, "tones")), tmp_path
    )
    assert tiers[: len(input_tiers)] == input_tiers
    assert [name for name, _ in tiers[len(input_tiers) :]] == expected_added_names


def test_textgrid_replaces_earlier_event_tiers(speech, tmp_path):
    speech.export(tmp_path / "a.TextGrid")
    vtshape.predict(tmp_path / "a.TextGrid").export(tmp_path / "b.TextGrid", port_threshold=10)
    first_tiers, second_tiers = (dict(read_tiers(tmp_path / f"{name}.TextGrid")) for name in "ab")
    assert first_tiers["port"] and second_tiers == first_tiers | {"port": []}


def test_textgrid_labels_each_closure(measured_speech, export_file):
    tiers = dict(read_tiers(export_file(measured_speech, "TextGrid")))
    expected = [(0.51, 0.535, "lips"), (0.56, 0.585, "tongue tip"), (0.585, 0.61, "tongue body")]
    assert tiers["closures"] == expected
    assert tiers["fitted"][0][2] == "epiglottis arytenoid"


def test_textgrid_labels_dental_closure_as_tongue_tip(export_file):
    contours = reference()
    weights = np.exp(-(((np.arange(50)[:, None] - TONGUE_TIP_INDEX) / 4) ** 2))
    tongue = contours["tongue"] + weights * (np.array([0.3, 0.5]) - contours["tongue"][TONGUE_TIP_INDEX])
    tiers = dict(read_tiers(export_file(vtshape.from_contours(contours | {"tongue": tongue}), "TextGrid")))
    assert [label for *_, label in tiers["closures"]] == ["tongue tip"]


def test_textgrid_labels_frames_with_open_port(speech, export_file):
    port_areas = speech.nasal_port().area
    threshold = float(port_areas.min() + port_areas.max()) / 2
    spans = dict(read_tiers(export_file(speech, "TextGrid", port_threshold=threshold)))["port"]
    actual = [any(start <= time < end for start, end, _ in spans) for time in speech.times]
    assert actual == (port_areas > threshold).tolist()


def test_export_keeps_textgrid_saved_again_by_praat(speech, export_file):
    path = export_file(speech, "TextGrid")
    parselmouth.read(str(path)).save(str(path))
    saved_content = path.read_bytes()
    with pytest.raises(vtshape.VtshapeError, match="overwrite=True"):
        speech.export(path)
    assert path.read_bytes() == saved_content
