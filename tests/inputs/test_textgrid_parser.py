"""Parsing of the TextGrid formats, and validation of tier times."""

import contextlib
import warnings

import numpy as np
import parselmouth
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from praatio import textgrid as praatio

from vtshape.errors import VtshapeError
from vtshape.inputs.reader import read_raw_timeline, read_timeline
from vtshape.phonetics.phone_set import FRENCH_TOKENS

DEFAULT_TOKENS, DEFAULT_EDGES = ("#", "é", "a~"), [0, 0.1, 0.2, 0.3]
EXPECTED_FORMS = {
    "gap": (("p", "#", "a~"), DEFAULT_EDGES),
    "label_intervaltier": (("#", "IntervalTier", "a~"), DEFAULT_EDGES),
    "label_item": (("#", "item [2]", "a~"), DEFAULT_EDGES),
    "label_padded": (("#", "a", "a~"), DEFAULT_EDGES),
    "minus_zero": (("p", "é", "a~"), DEFAULT_EDGES),
    "negative_two": (("p", "é", "a~"), [-0.2, -0.1, 0.2, 0.3]),
    "negative_xmin": (("p", "é", "a~"), [-0.05, 0.1, 0.2, 0.3]),
    "newline": (("#", "a\nb", "a~"), DEFAULT_EDGES),
    "nonzero_xmin": (("p", "a~"), [5, 5.1, 5.3]),
    "quotes": (("#", 'il dit "a"', "a~"), DEFAULT_EDGES),
    "scientific": (DEFAULT_TOKENS, [0, 5e-5, 0.2, 0.3]),
    "zero_length": (("#", "a~"), [0, 0.1, 0.3]),
}
EXPECTED_FORM_ERRORS = {
    "duplicate_tiers": "tier 1 'phones', tier 2 'phones'",
    "overlap": r"'phones'.* 0\.1 s overlaps",
    "reversed": r"'phones'.* starts at 0\.2 s",
    "truncated": r"'phones'.* stops at 0\.2 s",
}
PRAAT_FORMATS = ["text", "short text", "chronological text", "binary"]


def save_with_praat(praat_textgrid, path, file_format):
    parselmouth.praat.call(praat_textgrid, f"Save as {file_format} file", str(path))
    return path


def convert_with_praat(path, file_format):
    with warnings.catch_warnings(action="ignore"):
        praat_textgrid = parselmouth.read(str(path))
    return save_with_praat(praat_textgrid, path.with_stem(f"{path.stem} {file_format}"), file_format)


def test_read_textgrid_handles_every_reference_form(reference_data_directory):
    paths = sorted((reference_data_directory / "textgrids" / "forms").iterdir())
    assert len(paths) > 40
    for path in paths:
        if path.stem in EXPECTED_FORM_ERRORS:
            with pytest.raises(VtshapeError, match=EXPECTED_FORM_ERRORS[path.stem]):
                read_raw_timeline(path)
            continue
        tokens, edges = EXPECTED_FORMS.get(path.stem.removesuffix("_short"), (DEFAULT_TOKENS, DEFAULT_EDGES))
        timeline = read_raw_timeline(path)
        assert timeline.tokens == tokens, path.name
        np.testing.assert_allclose(timeline.edges, edges, atol=1e-8, err_msg=path.name)


@pytest.mark.parametrize(
    ("name", "tier_number"), [("maus_mass_chapter", 3), ("rhapsodie_M0004", 1), ("sppas_2015_P9", 5)]
)
def test_read_textgrid_matches_praat_on_real_files(reference_data_directory, name, tier_number):
    path = reference_data_directory / "textgrids" / "real" / f"{name}.TextGrid"
    praat_textgrid = parselmouth.read(str(path))
    interval_count = parselmouth.praat.call(praat_textgrid, "Get number of intervals", tier_number)
    expected_starts = [
        parselmouth.praat.call(praat_textgrid, "Get start time of interval", tier_number, number)
        for number in range(1, interval_count + 1)
    ]
    np.testing.assert_array_equal(read_raw_timeline(path).edges[:-1], expected_starts)


@pytest.mark.parametrize("file_format", [*PRAAT_FORMATS, "praatio"])
def test_source_tiers_retain_interval_and_point_tiers(tmp_path, file_format):
    praat_textgrid = parselmouth.praat.call("Create TextGrid", 0, 1, "tones phones", "tones")
    parselmouth.praat.call(praat_textgrid, "Insert point", 1, 0.25, "H* 1!")
    parselmouth.praat.call(praat_textgrid, "Insert boundary", 2, 0.5)
    parselmouth.praat.call(praat_textgrid, "Set interval text", 2, 2, "ɔ̃")
    source = save_with_praat(praat_textgrid, tmp_path / "a.TextGrid", file_format.replace("praatio", "text"))
    if file_format == "praatio":
        source = praatio.openTextgrid(str(source), includeEmptyIntervals=True)
    timeline = read_timeline(source)
    assert timeline.tokens == ("#", "o~")
    assert [
        (tier.name, tier.is_point_tier, tier.labels, tier.times.tolist()) for tier in timeline.source_tiers
    ] == [
        ("tones", True, ("H* 1!",), [[0.25, 0.25]]),
        ("phones", False, ("", "ɔ̃"), [[0, 0.5], [0.5, 1]]),
    ]


def test_source_tiers_have_valid_times_for_invalid_annotation_tier(write_textgrid):
    notes = [(0.15, 0.2, "c"), (0, 0.1, "a"), (0.05, 0.15, "b"), (0.2, 0.1, "reversed"), (0.2, 0.2, "zero")]
    timeline = read_timeline(write_textgrid(notes=notes, phones="p a"))
    assert timeline.tokens == ("p", "a")
    assert timeline.source_tiers[0].labels == ("a", "b", "c")
    assert timeline.source_tiers[0].times.tolist() == [[0, 0.1], [0.1, 0.15], [0.15, 0.2]]


def test_read_timeline_omits_words_if_word_tier_is_invalid(write_textgrid):
    with pytest.warns(UserWarning, match="without their words"):
        timeline = read_timeline(write_textgrid(words=[(0, 0.2, "pas"), (0.2, 0.1, "y")], phones="p a"))
    assert (timeline.tokens, timeline.words) == (("p", "a"), ())


def test_read_textgrid_retains_interval_after_zero_length_interval(write_textgrid, tmp_path):
    long_path = write_textgrid(phones=[(0, 0.1, "p"), (0.1, 0.1, "sp"), (0.1, 0.3, "a")])
    (chronological_path := tmp_path / "chronological.TextGrid").write_text(
        '"Praat chronological TextGrid text file"\n0 0.3\n1\n"IntervalTier" "phones" 0 0.3\n'
        '1 0 0.1 "p"\n1 0.1 0.1 "sp"\n1 0.1 0.3 "a"\n'
    )
    assert read_timeline(long_path).tokens == read_timeline(chronological_path).tokens == ("p", "a")


@pytest.mark.parametrize("file_format", ["text", "binary"])
@pytest.mark.parametrize("final_intervals", [[], [(0.3, 0.4, "")]])
def test_read_timeline_rejects_interval_dropped_by_praat(write_textgrid, file_format, final_intervals):
    path = write_textgrid(phones=[(0, 0.1, ""), (0.1, 0.1, "t"), (0.1, 0.3, "a"), *final_intervals])
    with pytest.raises(VtshapeError, match=r"zero length at 0\.1 s is missing"):
        read_timeline(convert_with_praat(path, file_format))


def test_read_textgrid_reports_praat_crash(write_textgrid):
    path = convert_with_praat(write_textgrid(phones="p a"), "binary")
    content = bytearray(path.read_bytes())
    content[len("ooBinaryFile\bTextGrid") + 16] = 0  # The flag "tiers exist", after two float64 times.
    path.write_bytes(content)
    with pytest.raises(VtshapeError, match="Praat cannot read it"):
        read_timeline(path)


@pytest.mark.parametrize("file_format", ["short text", "chronological text"])
def test_read_textgrid_rejects_every_truncation(write_textgrid, tmp_path, file_format):
    text = convert_with_praat(
        write_textgrid(words=[(0, 0.4, "papa")], phones="p a p a"), file_format
    ).read_text()
    for length in range(text.rindex('"')):
        (path := tmp_path / "truncated.TextGrid").write_text(text[:length])
        with pytest.raises(VtshapeError):
            read_timeline(path)


def test_read_textgrid_rejects_decimal_comma(write_textgrid):
    path = write_textgrid(phones="p a")
    path.write_text(path.read_text().replace("0.1", "0,1"))
    with pytest.raises(VtshapeError, match=r"0,1.*decimal point"):
        read_timeline(path)


def test_read_textgrid_ignores_numbers_and_quotes_in_comments(write_textgrid):
    path = write_textgrid(phones="p a", short=True)
    path.write_text(path.read_text().replace('"p"', '"p" ! was "b" until 3 May'))
    assert read_timeline(path).tokens == ("p", "a")


def test_read_raw_timeline_retains_foreign_labels(write_textgrid):
    path = write_textgrid(words=[(0, 0.5, "she")], phones=["sil", "SH", " IY1 ", "spn", ""])
    assert read_raw_timeline(path).tokens == ("#", "SH", "IY1", "spn", "#")
    assert read_timeline(path, inventory=["#", "IY1", "SH"]).tokens == ("#", "SH", "IY1", "#", "#")


def test_convert_praatio_textgrid_fills_gaps(write_textgrid):
    path = write_textgrid(phones=["", "b", "o~", ""], words=[(0.1, 0.3, "bon")])
    expected = read_timeline(path)
    actual = read_timeline(praatio.openTextgrid(str(path), includeEmptyIntervals=False))
    assert (actual.tokens, actual.words) == (expected.tokens, expected.words)
    np.testing.assert_array_equal(actual.edges, expected.edges)


@settings(derandomize=True, deadline=None, max_examples=40)
@given(
    phones=st.lists(st.tuples(st.sampled_from(FRENCH_TOKENS), st.integers(4, 300)), max_size=15),
    start_ms=st.integers(-2000, 100_000),
    short=st.booleans(),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "latin-1", "mac-roman"]),
    newline=st.sampled_from(["\n", "\r\n", "\r"]),
)
def test_read_textgrid_is_independent_of_encoding(write_textgrid, phones, start_ms, short, encoding, newline):
    tokens, durations_ms = zip(("o~", 100), *phones, strict=True)
    edges = ((start_ms + np.cumsum([0, *durations_ms])) / 1000).tolist()
    intervals = list(zip(edges, edges[1:], tokens, strict=False))
    path = write_textgrid(("phonèmes", intervals), short=short, encoding=encoding, newline=newline)
    timeline = read_timeline(path)
    assert (timeline.tokens, timeline.edges.tolist()) == (tokens, edges)
    assert timeline.source_tiers[0].name == "phonèmes"


@pytest.fixture(scope="module")
def valid_file_contents(write_textgrid):
    path = write_textgrid(words=[(0, 0.1, ""), (0.1, 0.4, "bonté")], phones=["", "b", "ɔ̃", "t"])
    texts = [convert_with_praat(path, file_format).read_text("utf-16") for file_format in PRAAT_FORMATS[:3]]
    return [text.encode() for text in texts]


@settings(derandomize=True, deadline=None, max_examples=300)
@given(
    format_index=st.integers(0, 2),
    edits=st.lists(
        st.tuples(
            st.floats(0, 1),
            st.integers(0, 12),
            st.binary(max_size=4)
            | st.sampled_from([b'"', b"-", b"1e9", b"nan", b"1e999", b"\n", b"!", b"9" * 12]),
        ),
        min_size=1,
        max_size=3,
    ),
)
def test_read_timeline_returns_valid_timeline_or_error_for_corrupt_file(
    valid_file_contents, tmp_path_factory, format_index, edits
):
    content = valid_file_contents[format_index]
    for relative_offset, removed_byte_count, inserted_bytes in edits:
        offset = int(relative_offset * len(content))
        content = content[:offset] + inserted_bytes + content[offset + removed_byte_count :]
    (path := tmp_path_factory.getbasetemp() / "corrupt.TextGrid").write_bytes(content)
    with warnings.catch_warnings(action="ignore"), contextlib.suppress(VtshapeError):
        timeline = read_timeline(path)
        assert len(timeline.edges) == len(timeline.tokens) + 1 > 1
        assert (np.diff(timeline.edges) > 0).all()
        assert set(timeline.tokens) <= set(FRENCH_TOKENS)
