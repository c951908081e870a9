import csv
import re
from pathlib import Path

import numpy as np
import pytest

import vtshape

SUCCESS = (0, [])


def load_transcription(path):
    return " ".join(vtshape.load(path).timeline.tokens)


def read_rows(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_predict_matches_library(run_command, write_textgrid, read_tree):
    source = write_textgrid("a.TextGrid")
    options = "--fps 100 --sections 20 -O csv.sections=7"
    assert run_command(f"predict a.TextGrid -o out.npz -o out.csv {options}") == SUCCESS
    expected = vtshape.predict(source, fps=100).area_function(20).areas
    with np.load("out.npz") as arrays:
        np.testing.assert_allclose(arrays["areas"], expected, atol=1e-5)
    assert sum(bool(re.match(r"area_\d", column)) for column in read_rows("out.csv")[0]) == 7
    assert list(read_tree()) == ["a.TextGrid", "out.csv", "out.npz"]


def test_predict_text_uses_lexicon_and_rate(run_command):
    Path("names.tsv").write_text("Auxerre\to s E R\n")
    assert run_command("predict --text Auxerre --lexicon names.tsv --rate 2 -o out/") == SUCCESS
    assert load_transcription("out/text.npz") == "# o s E R #"
    assert vtshape.load("out/text.npz").end < vtshape.predict(text="Auxerre", lexicon="names.tsv").end


@pytest.mark.parametrize("phones", ["b o~ Z u R", "bɔ̃ʒuʁ"])
def test_predict_phones_have_default_durations(phones, run_command):
    assert run_command(f"predict --phones '{phones}' -o a.npz") == SUCCESS
    assert load_transcription("a.npz").strip("# ") == "b o~ Z u R"
    assert 0.3 < vtshape.load("a.npz").end < 1.5


def test_predict_exports_every_repeated_text(run_command, read_tree):
    assert run_command("predict --text oui --text non --phones 'p a' -o out -q") == SUCCESS
    actual = {name: load_transcription(f"out/{name}").strip("# ") for name in read_tree("out")}
    assert actual == {"text_1.npz": "w i", "text_2.npz": "n o~", "phones.npz": "p a"}


@pytest.mark.parametrize("alphabet", ["prosodylab", "N=o~", "own.tsv"])
def test_predict_alphabet_accepts_name_pairs_and_file(alphabet, run_command, write_textgrid):
    write_textgrid("a.TextGrid", "b N", tier_name="mine")
    Path("own.tsv").write_text("N\to~\n")
    assert run_command(f"predict a.TextGrid --tier 1 --alphabet {alphabet} -o a.npz") == SUCCESS
    assert load_transcription("a.npz") == "b o~"


def test_predict_directory_keeps_layout_in_each_format(run_command, write_textgrid, read_tree):
    write_textgrid("in/a.b.TextGrid")
    write_textgrid("in/été/a.textgrid", "m i")
    write_textgrid("in/.hidden/c.TextGrid")
    Path("in/a.b.txt").write_text("pas")
    exit_status, lines = run_command("predict in -o out -f npz,ema -f PitchTier")
    assert exit_status == 0
    assert "2/2" in lines[-1]  # the progress bar
    suffixes = ("PitchTier", "ema.csv", "npz")
    assert list(read_tree("out")) == [f"{name}.{suffix}" for name in ("a.b", "été/a") for suffix in suffixes]
    assert (load_transcription("out/a.b.npz"), load_transcription("out/été/a.npz")) == ("p a", "m i")


def test_predict_directory_reads_text_only_without_textgrids(run_command, write_textgrid, read_tree):
    Path("in").mkdir()
    Path("in/README.txt").write_text("oui")
    assert run_command("predict in -o texts") == SUCCESS
    write_textgrid("in/deep/a.TextGrid")
    exit_status, (line,) = run_command("predict in -o grids")
    assert (exit_status, *read_tree("texts"), *read_tree("grids")) == (0, "README.npz", "deep/a.npz")
    assert line.startswith("vtshape: warning:")
    assert "README.txt" in line


def test_predict_gives_distinct_names_to_colliding_inputs(run_command, write_textgrid, read_tree):
    for path, phones in [("anne/a.TextGrid", "a"), ("marc/a.TextGrid", "i"), ("marc/b.TextGrid", "u")]:
        write_textgrid(path, phones)
    Path("marc/b.txt").write_text("eau")
    assert run_command("predict anne marc marc/b.txt ./anne/a.TextGrid -o out -q") == SUCCESS
    actual = {name: load_transcription(f"out/{name}") for name in read_tree("out")}
    assert actual == {"anne/a.npz": "a", "marc/a.npz": "i", "b.TextGrid.npz": "u", "b.txt.npz": "# o #"}


def test_predict_skips_output_directory_inside_input(run_command, write_textgrid, read_tree):
    write_textgrid("a.TextGrid")
    assert [run_command("predict . -o out -f TextGrid") for _ in range(2)] == [SUCCESS] * 2
    assert list(read_tree()) == ["a.TextGrid", "out/a.TextGrid"]


def test_predict_directory_gives_one_phone_table(run_command, write_textgrid, read_tree):
    sources = [write_textgrid("in/anne/1.TextGrid", "m i"), write_textgrid("in/marc/1.TextGrid", "p a l u")]
    write_textgrid("in/bad.TextGrid", "p § a")
    exit_status, lines = run_command("predict in -o phones.csv -O rows=phones -q")
    assert (exit_status, lines[0]) == (1, "vtshape: 1 of 3 inputs failed:")
    assert [name for name in read_tree() if not name.startswith("in/")] == ["phones.csv"]
    rows = read_rows("phones.csv")
    assert [row["file"] for row in rows] == ["anne/1"] * 2 + ["marc/1"] * 4
    assert [row["phone"] for row in rows] == list("mipalu")
    vtshape.predict(sources[1]).export("single.csv", rows="phones", file_label="marc/1")
    for actual, expected in zip(rows[2:], read_rows("single.csv"), strict=True):
        for column, value in expected.items():
            assert actual[column] == value or float(actual[column]) == pytest.approx(float(value), 1e-3, 1e-3)


def test_predict_passes_glottal_options_to_exporter(run_command, write_textgrid):
    write_textgrid("a.TextGrid", "a")
    assert run_command("predict a.TextGrid -o a.csv -O pressure=600 -O phonation=whispered") == SUCCESS
    row = read_rows("a.csv")[2]
    assert (float(row["pressure_Pa"]), float(row["voicing"])) == (600, 0)


def test_predict_passes_glottal_options_to_sound(run_command, write_textgrid):
    pytest.importorskip("vtshape_vtl")
    speech = vtshape.predict(write_textgrid("a.TextGrid", "a"))
    speech.export("default.wav")
    speech.export("expected.wav", pressure=600, phonation="breathy")
    assert run_command("predict a.TextGrid -o a.wav -O pressure=600 -O phonation=breathy") == SUCCESS
    assert Path("a.wav").read_bytes() == Path("expected.wav").read_bytes() != Path("default.wav").read_bytes()


@pytest.fixture
def audio_calls(monkeypatch):
    """Replaces the fit to audio, and records input -> recording."""
    calls, predict = {}, vtshape.predict

    def record_audio(source, *, audio):
        calls[source.as_posix()] = audio.as_posix()
        return predict(source)

    monkeypatch.setitem(vars(vtshape), "predict", record_audio)
    return calls


@pytest.mark.parametrize(("inputs", "audio_directory"), [("in", "wav"), ("in", "in"), ("in/x in/y", "in")])
def test_audio_directory_is_matched_by_name(
    inputs, audio_directory, run_command, write_textgrid, audio_calls
):
    expected = {"in/x/a.TextGrid": "x/a.wav", "in/y/b.TextGrid": "y/b.FLAC", "in/y/c.TextGrid": None}
    expected = {source: name and f"{audio_directory}/{name}" for source, name in expected.items()}
    for source, audio_path in expected.items():
        write_textgrid(source)
        if audio_path:
            Path(audio_path).parent.mkdir(parents=True, exist_ok=True)
            Path(audio_path).touch()
    exit_status, (_, line) = run_command(f"predict {inputs} --audio {audio_directory} -o out -q")
    assert exit_status == 1
    assert "in/y/c.TextGrid: expected one recording c.wav or c.flac" in line
    assert audio_calls | {"in/y/c.TextGrid": None} == expected


def test_convert_matches_direct_export(run_command, write_textgrid):
    write_textgrid("a.TextGrid")
    assert run_command("predict a.TextGrid -o saved/ -o direct.TextGrid") == SUCCESS
    assert run_command("convert saved -o later -f TextGrid") == SUCCESS
    assert Path("later/a.TextGrid").read_text() == Path("direct.TextGrid").read_text()


@pytest.mark.parametrize(
    ("command_line", "message"),
    [
        ("predict a.TextGrid", "required: -o"),
        ("predict -o x.npz", "either input files or --text"),
        ("predict a.TextGrid --text oui -o x.npz", "either input files or --text"),
        ("predict a.TextGrid --phones a -o x.npz", "either input files or --text or --phones"),
        ("predict --text '' -o x.npz", "text"),
        ("predict --text oui --text non -o x.npz", "cannot hold several inputs"),
        ("predict --text oui --audio a.wav -o x.npz", "--audio requires a TextGrid"),
        ("predict a.TextGrid b.TextGrid --audio a.wav -o out", "one recording cannot match 2 inputs"),
        ("predict absent.TextGrid -o x.npz", "absent.TextGrid: cannot be"),
        ("predict empty -o out", "contains no .TextGrid"),
        ("predict a.TextGrid -o x.xyz", "unknown format 'xyz'"),
        ("predict a.TextGrid -o absent/x.npz", "directory exists"),
        ("predict a.TextGrid -o ''", "-o is empty"),
        ("predict a.TextGrid a.TextGrid -o x.npz", "cannot hold several inputs"),
        ("predict a.TextGrid -o x.npz -f npz,csv", "cannot hold several formats"),
        ("predict a.TextGrid -o x.npz --jobs 0", "1 or more"),
        ("predict a.TextGrid -o x.npz --tier words", "'words'"),
        ("predict a.TextGrid -o x.npz --alphabet klingon", "klingon"),
        ("predict a.TextGrid -o x.npz --rate 2", "rate"),
        ("predict a.TextGrid -o x.npz --speaker anne", "anne"),
        ("predict a.TextGrid -o x.npz --fps fast", "'fast'"),
        ("predict a.TextGrid -o x.npz --time 1", "has no option 'time'"),
        ("predict a.TextGrid -o x.npz -O sections", "write NAME=VALUE"),
        ("predict a.TextGrid -o x.npz -O csv.rows=sections", "csv is not among the output formats"),
        ("predict a.TextGrid -o x.npz --tier 1 --tier 2", "--tier: takes one value, got '1' and '2'"),
        ("predict a.TextGrid -o x.npz --lexicon a --lexicon b", "--lexicon: takes one value"),
        ("predict a.TextGrid -o x.npz --jobs 1 -j 2", "takes one value, got 1 and 2"),
        ("predict a.TextGrid -o x.npz --fps 100 -O fps=200", "fps takes one value, got '100' and '200'"),
        ("train corpus -o x --parts tongue --parts pharynx", "--parts: takes one value"),
        ("convert a.TextGrid -o x.csv", "a.TextGrid"),
    ],
)
def test_invalid_command_prints_one_line_and_writes_nothing(
    command_line, message, run_command, write_textgrid
):
    write_textgrid("a.TextGrid")
    Path("empty").mkdir()
    exit_status, (line,) = run_command(command_line)
    assert exit_status != 0
    assert message in line
    assert sorted(path.name for path in Path().rglob("*")) == ["a.TextGrid", "empty"]


def test_repeated_option_with_equal_values_is_accepted(run_command, write_textgrid):
    write_textgrid("a.TextGrid")
    assert run_command("predict a.TextGrid -o x.npz --tier 1 --tier 1 --fps 25 -O fps=25") == SUCCESS
