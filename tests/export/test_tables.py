"""The .csv, .json, .mat and .ema.csv formats and the DataFrame, each read by an independent parser."""

import csv
import io
import json
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas
import pytest
import shapely
from numpy.testing import assert_allclose, assert_array_equal
from scipy.io import loadmat

import vtshape
from vtshape import VtshapeError
from vtshape.export.columns import format_table_rows
from vtshape.export.concatenation import concatenate_tables
from vtshape.export.ema import compute_sensor_positions
from vtshape.export.mat_encoding import write_mat_variables
from vtshape.export.text_formatting import format_number_rows
from vtshape.geometry.parts import TONGUE_TIP_INDEX, reference

UNICODE_LABELS = ["été", "", "ɔ̃ʒ", "a", "cœur 😀"]


def read_csv_columns(path):
    with path.open(encoding="utf-8", newline="") as file:
        names = next(csv.reader(file))
        rows = list(csv.reader(file, quoting=csv.QUOTE_NONNUMERIC))  # Unquoted cells must be numbers.
    return {name: np.array(column) for name, column in zip(names, zip(*rows, strict=True), strict=True)}


def reject_constant(name):
    raise AssertionError(f"{name} is not valid JSON")


def read_record(path):
    if path.suffix == ".mat":
        return loadmat(path, simplify_cells=True)
    return json.loads(path.read_text("utf-8"), parse_constant=reject_constant)


def collect_expected_quantities(speech):
    """Return name -> (values, unit), from the public interface."""
    area_function, nasal_port = speech.area_function(), speech.nasal_port()
    quantities = {
        "areas": (area_function.areas, "cm2"),
        "lengths": (area_function.lengths, "cm"),
        "formants": (speech.formants(), "Hz"),
        "bandwidths": (speech.bandwidths(), "Hz"),
        "times": (speech.times, "s"),
        "port_width": (nasal_port.width, "cm"),
        "port_area": (nasal_port.area, "cm2"),
        "port_position": (area_function.port_position, "cm"),
        "side_passage": (speech.side_passage, "cm2"),
    } | {name: (values, "cm") for name, values in speech.tract_variables().items()}
    if speech.timeline:
        glottis = speech.glottis()
        quantities |= {"f0": (glottis.f0, "Hz"), "pressure": (glottis.pressure, "Pa")}
        quantities["rest_area"] = (glottis.rest_area, "cm2")
    return quantities


def test_format_number_rows_is_lossless_for_float32():
    bit_patterns = np.random.default_rng(0).integers(0, 2**32, (3000, 5), dtype=np.uint32)
    values = bit_patterns.view(np.float32)
    actual = np.loadtxt(list(format_number_rows(values[:, ::2], ";")), np.float32, delimiter=";")
    assert_array_equal(actual, values[:, ::2])


def test_csv_contains_every_quantity_with_unit(any_speech, export_file):
    columns = read_csv_columns(export_file(any_speech, "csv"))
    stems = {"areas": "area_", "lengths": "length_", "formants": "F", "bandwidths": "B"}
    for name, (expected, unit) in collect_expected_quantities(any_speech).items():
        if name in stems:
            actual = np.column_stack([columns[key] for key in columns if key.startswith(stems[name])])
        else:
            actual = columns[f"{name.removesuffix('s')}_{unit}"]
        assert_allclose(actual, expected, rtol=1e-6)
    assert set(columns["fitted_parts"]) == {" ".join(any_speech.fitted_parts)}
    assert set(columns["version"]) == {1}
    assert {name in columns for name in ("f0_Hz", "phone", "speaker_hash")} == {bool(any_speech.timeline)}


def test_csv_labels_each_frame(speech, export_file):
    columns = read_csv_columns(export_file(speech, "csv"))
    assert " ".join(columns["phone"][::5]) == "# p a m i # t @ k u l a~ #"
    assert columns["word"][[4, 5, 14, 15]].tolist() == ["", 'l\'"é"té', 'l\'"é"té', "'=1+1"]
    assert np.flatnonzero(columns["unknown"]).tolist() == list(range(25, 30))


@pytest.mark.parametrize(
    ("label", "expected_cell"),
    [
        ("@", "@"),
        ("peut-être", "peut-être"),
        ("a\nb", "a\nb"),
        ("=A1", "'=A1"),
        ("+33", "'+33"),
        ("@A1", "'@A1"),
        (" -1", "' -1"),
        ('x;"=A1', "x;'\"=A1"),  # A spreadsheet in a French locale splits at the semicolon.
        ("x\t=A1\n=A2", "x\t'=A1\n'=A2"),
    ],
)
def test_format_table_rows_escapes_formulas(label, expected_cell):
    assert list(csv.reader(format_table_rows({"word": np.array([label], object)}, ","))) == [[expected_cell]]


def test_csv_section_rows_have_fixed_length(speech, export_file):
    columns = read_csv_columns(export_file(speech, "csv", rows="sections", length=0.4, fps=400))
    area_function = speech.resample(400).area_function(length=0.4)
    is_used = area_function.lengths > 0
    assert_allclose(columns["area_cm2"], area_function.areas[is_used], atol=1e-5)
    assert_allclose(columns["perimeter_cm"], area_function.perimeters[is_used], atol=1e-4)
    assert set(columns["length_cm"]) == {0.4}
    assert_allclose(columns["position_cm"], (columns["section"] - 0.5) * 0.4, rtol=1e-5)
    times, first_rows, section_counts = np.unique(columns["time_s"], return_index=True, return_counts=True)
    assert_allclose(times, 2 + (np.arange(520) + 0.5) / 400)
    assert abs(section_counts * 0.4 - columns["tract_length_cm"][first_rows]).max() <= 0.2001


def test_phone_table_labels_each_phone(speech):
    table = speech.to_dataframe(rows="phones")
    assert " ".join(table.phone) == "p a m i t @ k u l a~"
    assert " ".join(table.previous_phone) == "# p a m # t @ k u l"
    assert " ".join(table.next_phone) == "a m i # @ k u l a~ #"
    assert table.phone_ipa[5] == "ə"
    assert table.word[1:4].tolist() == ['l\'"é"té', "=1+1", "=1+1"]
    assert_allclose(
        table.loc[4, ["start_s", "end_s", "duration_s", "midpoint_time_s"]].tolist(), [2.6, 2.7, 0.1, 2.65]
    )


@pytest.mark.parametrize("prefix", ["midpoint", "constriction"])
def test_phone_table_values_match_speech_at_their_times(speech, prefix):
    table = speech.resample(7).to_dataframe(rows="phones")
    times = table[f"{prefix}_time_s"]
    assert ((table.start_s < times) & (times < table.end_s)).all()
    expected_speech = speech.at(times.to_numpy())
    assert_allclose(
        table[[f"{prefix}_F{number}_Hz" for number in (1, 2, 3, 4)]], expected_speech.formants(), rtol=1e-3
    )
    for name, expected in expected_speech.tract_variables().items():
        assert_allclose(table[f"{prefix}_{name}_cm"], expected, atol=1e-3)


def test_phone_table_finds_tightest_constriction(speech):
    table = speech.to_dataframe(rows="phones").set_index("phone")
    assert (table.constriction_min_area_cm2 <= table.midpoint_min_area_cm2).all()
    assert (table.constriction_min_area_cm2[["p", "m", "t", "k"]] == 0).all()
    assert table.constriction_lip_aperture_cm["p"] < 0.02 < table.midpoint_lip_aperture_cm["a"]
    # Between two lip closures, /a/ is narrowest near one of its boundaries.
    assert abs(table.constriction_time_s["a"] - table.midpoint_time_s["a"]) > 0.03


def test_phone_table_of_silence_has_only_header(speech, export_file):
    table = pandas.read_csv(export_file(vtshape.predict(phones=[("#", 0.1)]), "csv", rows="phones"))
    assert len(table) == 0 and list(table) == list(speech.to_dataframe(rows="phones"))


def test_phone_table_names_input_file(speech, tmp_path):
    speech.export(tmp_path / "=verse.TextGrid")
    repredicted_speech = vtshape.predict(tmp_path / "=verse.TextGrid")
    repredicted_speech.export(tmp_path / "a.csv", rows="phones")
    assert set(repredicted_speech.to_dataframe(rows="phones").file) == {"=verse"}
    assert set(read_csv_columns(tmp_path / "a.csv")["file"]) == {"'=verse"}


def test_phone_table_rejects_measured_contours(measured_speech):
    with pytest.raises(VtshapeError, match="measured contours have none"):
        measured_speech.to_dataframe(rows="phones")


@pytest.mark.parametrize("rows", ["frames", "phones"])
def test_dataframe_matches_csv(speech, export_file, rows):
    table, columns = speech.to_dataframe(rows=rows), read_csv_columns(export_file(speech, "csv", rows=rows))
    assert list(table) == list(columns)
    for name in table.select_dtypes("number"):
        assert_allclose(table[name], columns[name], rtol=1e-6)
    assert table.phone.tolist() == columns["phone"].tolist()
    table.loc[0, "version"] = 2  # The constant columns are writable.
    assert table.version.tolist()[:2] == [2, 1]


def test_dataframe_error_names_missing_pandas(speech, monkeypatch):
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(VtshapeError, match="pip install pandas"):
        speech.to_dataframe(rows="frames")


def test_concatenate_tables_matches_columns_by_name(speech, measured_speech, tmp_path):
    paths = [tmp_path / f"{index}.csv" for index in range(3)]
    measured_speech.export(paths[0], sections=5, file_label='a "b",\nc')
    speech.export(paths[1], sections=6, file_label="second")
    speech.export(paths[2], sections=6, file_label="third")
    concatenate_tables(paths, tmp_path / "all.csv")
    actual = pandas.read_csv(tmp_path / "all.csv")
    expected = pandas.concat([pandas.read_csv(path) for path in paths], ignore_index=True)
    pandas.testing.assert_frame_equal(actual, expected, check_like=True, check_dtype=False)
    assert list(actual) == list(pandas.read_csv(paths[1]))


@pytest.mark.parametrize("suffix", ["json", "mat"])
def test_record_contains_every_quantity_with_unit(any_speech, export_file, suffix):
    record = read_record(export_file(any_speech, suffix, contours=True))
    quantities = collect_expected_quantities(any_speech)
    for name, (expected, unit) in (
        quantities | {"perimeters": (any_speech.area_function().perimeters, "cm")}
    ).items():
        assert_allclose(record[name], expected, rtol=1e-6)
        assert record["units"][name] == unit
    assert list(record["side_branches"]) == ["nasal", "piriform", "sublingual"]
    for name, branch in any_speech.get_side_branches().items():
        for key in ("areas", "lengths", "junction_position", "overlap_volume"):
            assert_allclose(record["side_branches"][name][key], getattr(branch, key), rtol=1e-6)
    for actual, expected in zip(record["contours"].values(), any_speech.contours.values(), strict=True):
        assert_allclose(actual, expected, rtol=1e-6)
    assert (record["version"], list(record["fitted_parts"])) == (1, list(any_speech.fitted_parts))
    assert {key: record[key] for key in record if key.startswith("speaker")} == any_speech.provenance


@pytest.mark.parametrize("suffix", ["json", "mat"])
def test_record_keeps_labels_unescaped(speech, export_file, word_labels, suffix):
    record = read_record(export_file(speech, suffix))
    assert list(record["phones"]) == speech.phones.tolist()
    assert [record["words"][index] for index in (5, 15, 30, 40, 50)] == [
        label.rstrip(",") for label in word_labels
    ]


@pytest.mark.parametrize("suffix", ["csv", "json", "mat"])
def test_glottal_options_reach_table(speech, export_file, suffix):
    options = {"pitch": 120, "pressure": 500, "phonation": "breathy"}
    path, expected = export_file(speech, suffix, **options), speech.glottis(**options)
    content = read_csv_columns(path) if suffix == "csv" else read_record(path)
    for name, unit in (("f0", "Hz"), ("pressure", "Pa"), ("rest_area", "cm2")):
        assert_allclose(
            content[f"{name}_{unit}" if suffix == "csv" else name], getattr(expected, name), rtol=1e-6
        )
        assert not np.allclose(getattr(expected, name), getattr(speech.glottis(), name))


@pytest.mark.parametrize("suffix", ["csv", "json", "mat"])
def test_phone_features_restore_glottal_controls_of_unknown_tokens(speech, export_file, suffix):
    tokens = tuple("C1" if token == "p" else token for token in speech.timeline.tokens)
    foreign_speech = replace(speech, timeline=replace(speech.timeline, tokens=tokens))
    read_content = read_csv_columns if suffix == "csv" else read_record
    with pytest.warns(UserWarning, match="phone_features="):
        assert "voicing" not in read_content(export_file(foreign_speech, suffix))
    content = read_content(export_file(foreign_speech, suffix, phone_features="C1=p"))
    assert_allclose(content["voicing"], speech.glottis().voicing, atol=1e-6)


@pytest.mark.parametrize("rows", ["phones", "frames"])
def test_dataframe_rejects_unknown_option(speech, rows):
    with pytest.raises(vtshape.VtshapeError, match="no option 'section'"):
        speech.to_dataframe(rows, section=20)


def test_glottal_options_are_rejected_for_measured_contours(measured_speech, export_file):
    with pytest.raises(VtshapeError, match="phones"):
        export_file(measured_speech, "csv", phonation="breathy")


def test_mat_encoding_matches_scipy(tmp_path):
    from scipy.io import savemat

    variables = {
        "count": 1,
        "rate": 50.0,
        "mask": np.array([True, False]),
        "cube": np.arange(24, dtype=np.float32).reshape(2, 3, 4),
        "labels": np.array(UNICODE_LABELS, object),
        "empty": np.array([], object),
        "nested": {"unit": "cm", "inner": {"n" * 63: np.arange(3.0)}},
    }
    write_mat_variables(tmp_path / "a.mat", variables)
    savemat(expected_file := io.BytesIO(), variables, long_field_names=True, oned_as="column")
    actual, expected = loadmat(tmp_path / "a.mat"), loadmat(expected_file)
    assert {name: repr(actual[name]) for name in variables} == {
        name: repr(expected[name]) for name in variables
    }


@pytest.mark.skipif(not shutil.which("octave"), reason="Octave is not installed")
def test_mat_loads_in_octave_with_accented_labels(speech, word_labels, tmp_path):
    speech.export(tmp_path / "a.mat")
    write_mat_variables(tmp_path / "b.mat", {"labels": UNICODE_LABELS})
    script = (
        "s = load('a.mat'); load('b.mat'); printf('%s\\n', s.words{[6 16 31 41 51]}, s.speaker_hash);"
        "printf('%s\\n', strjoin(labels', '|'), class(s.unknown));"
        "printf('%.6f\\n', s.contours.tongue(2, 3, 1), s.side_branches.nasal.areas(20, 4));"
    )
    command = ["octave", "--no-gui", "--norc", "--eval", script]
    lines = (
        subprocess.run(command, cwd=tmp_path, capture_output=True, check=True).stdout.decode().splitlines()
    )
    expected_words = [label.rstrip(",") for label in word_labels]
    assert lines[:8] == [
        *expected_words,
        speech.provenance["speaker_hash"],
        "|".join(UNICODE_LABELS),
        "logical",
    ]
    expected_numbers = [speech.contours["tongue"][1, 2, 0], speech.get_side_branches()["nasal"].areas[19, 3]]
    assert_allclose(np.array(lines[8:], float), expected_numbers, atol=1e-5)


def test_mat_rejects_variable_above_size_limit(export_file):
    with pytest.raises(VtshapeError, match="2 GiB"):
        export_file(vtshape.predict(phones=[("a", 10)]).at(np.linspace(0, 10, 600_000)), "mat")


def test_ema_sensors_lie_on_their_contours(any_speech, export_file):
    columns = read_csv_columns(export_file(any_speech, "ema.csv"))
    sensor_parts = dict.fromkeys(["tongue_tip", "tongue_middle", "tongue_back"], "tongue")
    sensor_parts |= {"upper_lip": "upper_lip", "lower_lip": "lower_lip", "jaw": "lower_incisor"}
    for sensor, part in sensor_parts.items():
        points = shapely.points(columns[f"{sensor}_x_cm"], columns[f"{sensor}_y_cm"])
        assert shapely.distance(points, shapely.linestrings(any_speech.contours[part])).max() < 0.05, sensor


def test_ema_tongue_sensors_keep_fraction_of_arc_length(speech):
    positions = compute_sensor_positions(speech, behind_tip=(0.5, 2, 4))
    tongues_from_tip = shapely.linestrings(speech.contours["tongue"][:, TONGUE_TIP_INDEX::-1])
    mean_length = shapely.linestrings(speech.anatomy.mean_shape["tongue"][: TONGUE_TIP_INDEX + 1]).length
    for sensor, arc_length in [("tongue_tip", 0.5), ("tongue_middle", 2), ("tongue_back", 4)]:
        expected = shapely.line_interpolate_point(tongues_from_tip, arc_length / mean_length, normalized=True)
        assert_allclose(positions[sensor], shapely.get_coordinates(expected), atol=1e-3)


def test_ema_sensors_ignore_contour_points_sliding_along_tongue():
    tongue = reference()["tongue"]
    indices = np.arange(len(tongue))
    shifted_indices = indices + 1.5 * np.sin(np.pi * (indices / TONGUE_TIP_INDEX).clip(max=1))
    resampled_tongue = np.column_stack([np.interp(shifted_indices, indices, axis) for axis in tongue.T])
    speech = vtshape.from_contours(reference() | {"tongue": np.stack([tongue, resampled_tongue])})
    assert np.linalg.norm(resampled_tongue - tongue, axis=1).max() > 0.3
    assert np.linalg.norm(np.diff(compute_sensor_positions(speech)["tongue_back"], axis=0)) < 0.03
