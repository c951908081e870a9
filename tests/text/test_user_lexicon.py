"""Reading and validation of lexicon files and mappings."""

import pytest

from vtshape.errors import VtshapeError
from vtshape.text.user_lexicon import read_lexicon

EXPECTED_LEXICON = {"Auxerre": ("o", "s", "E", "R"), "Élysée": ("e", "l", "i", "z", "e")}


@pytest.fixture
def read_lexicon_file(tmp_path):
    def write_and_read(content, encoding="utf-8"):
        (path := tmp_path / "lexicon.csv").write_bytes(content.encode(encoding))
        return read_lexicon(path)

    return write_and_read


@pytest.mark.parametrize("delimiter", ["\t", ";", ",", " = ", " | ", " "])
@pytest.mark.parametrize(
    "preamble", ["", "# Noms\n\n", "mot{0}sampa\n", "Les noms\n\n", "Lexique\nword{0}IPA\n"]
)
def test_read_lexicon_accepts_delimiters_and_preambles(read_lexicon_file, delimiter, preamble):
    content = (preamble + "Auxerre{0}o s E R\r\nÉlysée{0}e l i z e\n").format(delimiter)
    assert read_lexicon_file(content) == EXPECTED_LEXICON


@pytest.mark.parametrize(
    "content",
    [
        'sep=;\n"Auxerre";"osER";;\n;;;\nÉlysée;elize;;',
        ",Auxerre,osER\n,Élysée,elize",
        "sampa\tmot\nosER\tAuxerre\nelize\tÉlysée",
        "id;mot;note;transcription\n1;Auxerre;ville;/osɛʁ/\n2;Élysée;;[elize]",
        "Auxerre osER\nE\u0301lyse\u0301e elize",
        "Auxerre\to s E R\nÉlysée\telize\nAuxerre\tosɛʁ",
    ],
)
def test_read_lexicon_accepts_spreadsheet_layouts(read_lexicon_file, content):
    assert read_lexicon_file(content) == EXPECTED_LEXICON


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252", "mac-roman"])
def test_read_lexicon_decodes_file(read_lexicon_file, encoding):
    assert read_lexicon_file("Auxerre\tosER\nÉlysée\telize", encoding) == EXPECTED_LEXICON


def test_read_lexicon_retains_keys_as_written(read_lexicon_file):
    lexicon = read_lexicon_file("km\tk a E m\nLa Baule\tlabOl\nCO2\tseod2\nhapy\tipa\nmot\tapi\n")
    assert list(lexicon) == ["km", "La Baule", "CO2", "hapy", "mot"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("Auxerre\to s E R\n\ta m i", "line 2: .*one column"),
        ("Auxerre;o s E R\n;a m i", "line 2: .*one column"),
        ("Auxerre\to s E R\nLa Baule\t", "line 2: .*one column"),
        ("Auxerre\to s E R\nSaint Malo", "line 2: .*one column"),
        ("Les noms\nAuxerre\to s E R", "line 1: 'Les noms' .*title"),
        ("Mes amis\nAuxerre o s E R", "line 1: 'Mes amis' .*title"),
        ("Auxerre\to k s E R\nAuxerre\to s E R", "line 2: .*line 1"),
        ("Auxerre\to s E R\tnom", "line 1: .*over two columns"),
        ("mot\tsampa\nAuxerre\to s\tE R", "line 2: .*over two columns"),
        ("o s E R\tAuxerre", "line 1: .*not a French transcription"),
        ("Auxerre\tausserre", "line 1: .*French spelling"),
        ("mot\tsampa\n", "empty"),
    ],
)
def test_read_lexicon_reports_invalid_row_with_line_number(read_lexicon_file, content, message):
    with pytest.raises(VtshapeError, match=message):
        read_lexicon_file(content)


@pytest.mark.parametrize(
    "lexicon",
    [
        *({"Laon": "lan"}, {"Metz": "Mess"}, {"Auxerre": "OSSERRE"}, {"Nike": "najke"}, {"Linux": "linuks"}),
        *({"Auxerre": "au serre"}, {"thé": "θe"}, {"thé": ""}, {"": "a"}, {"h™tel": "otEl"}, "absent.tsv"),
    ],
)
def test_read_lexicon_rejects_invalid_entry(lexicon):
    with pytest.raises(VtshapeError, match=r"^(lexicon|absent)"):
        read_lexicon(lexicon)


@pytest.mark.parametrize(
    ("word", "transcription", "expected"),
    [
        ("Lou", "lu", "l u"),
        ("Lannes", "/lan/", "l a n"),
        ("Lannes", "l a n", "l a n"),
        ("été", "ete", "e t e"),
    ],
)
def test_read_lexicon_accepts_unambiguous_lower_case_transcription(word, transcription, expected):
    assert " ".join(read_lexicon({word: transcription})[word]) == expected
