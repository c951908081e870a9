"""Removal and rejection of file-format markup."""

import pytest

from vtshape.errors import VtshapeError
from vtshape.fileio.markup import strip_markup


@pytest.mark.parametrize(
    "text",
    [
        "1\r\n0:01,000 --> 0:03,500\r\n<i>Bonjour</i> à\r\n\r\n2\r\n0:04,000 --> 0:05,000\r\ntous.",
        "1\n00:00:01,000 --> 00:00:03,500\n{\\an8}Bonjour à\n2\n00:00:04,000 --> 00:00:05,000\ntous.\n",
        "WEBVTT\n\nNOTE x\n\nintro\n00:01.000 --> 00:03.000 align:start\n<v Anne>Bonjour à tous.</v>\n",
        "0:00:01.000,0:00:03.500\nBonjour à\n\n0:00:04.000,0:00:05.000\ntous.",
        '<p class="a">Bonjour&nbsp;&agrave;<br>t<b>ou</b>s.</p>',
        "Bonjour &#224; tous.",
        "## Bonjour\nà [tous](https://example.org/a).",
    ],
)
def test_strip_markup_returns_speech_content(text):
    assert strip_markup(text, "text").split() == ["Bonjour", "à", "tous."]


@pytest.mark.parametrize(
    ("text", "format_name"),
    [
        ('File type = "ooTextFile"\nObject class = "PitchTier"', "Praat"),
        ("<!DOCTYPE html><html><head><title>a</title></head><body>Oui</body></html>", "HTML"),
        ('<Turn speaker="a"><Sync time="0"/>oui</Turn>', "XML"),
        (r"{\rtf1\ansi Bonjour}", "RTF"),
        (r"\section{Titre} Bonjour", "LaTeX"),
        ('{"text": "Bonjour"}', "JSON"),
        ("@Begin\n*CHI:\tbonjour .", "CHAT"),
        ("0.000000\t1.250000\tbonjour", "timed labels"),
        ("a 1 0.00 0.25 bonjour", "timed labels"),
        ("0 1200000 sil\n1200000 2500000 b", "timed labels"),
        ("[00:00.000 --> 00:02.000] Bonjour", "timestamps"),
        ("0:01\nBonjour\n0:04\nà tous", "timestamps"),
    ],
)
def test_strip_markup_rejects_other_format_by_name(text, format_name):
    with pytest.raises(VtshapeError, match=f"^a.txt: .*{format_name}"):
        strip_markup(text, "a.txt")


@pytest.mark.parametrize(
    "text",
    [
        "L1: Il est parti <E: Ah oui ?> hier <rire> [u] /y/",
        "La lettre <a> et le graphème <p>.",
        "3 < 4 et 5 > 2, R&D; à 12:30\n14:00 départ",
        "Il a 1,5 ; 2,5 ou 3.5 ans.\n1\n300 soldats",
    ],
)
def test_strip_markup_preserves_plain_text(text):
    assert strip_markup(text, "text") == text
