"""Decoding of the encodings that French users have."""

import pytest

from vtshape.fileio.text_decoding import decode_text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252", "mac-roman"])
@pytest.mark.parametrize(
    "text",
    ["Il a mangé.", "Ça va très bien, garçon ?", "L’élève a dit « où ? »…", "Noël à Paris, le cœur en fête"],
)
def test_decode_text_round_trips_french(encoding, text):
    assert decode_text(f"{text}\r\n".encode(encoding), "a.txt") == f"{text}\n"


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("text", ["A,a~\nM,o~\nX,t S\n5,e~", "« Oui ! »", "— Oui…", "20 °C", "Où ?", "é", ""])
def test_decode_text_reads_short_text_with_symbols(encoding, text):
    assert decode_text(text.encode(encoding), "a.txt") == text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-16-le", "utf-16-be", "cp1252", "mac-roman"])
@pytest.mark.parametrize("label", ["« é »", "« é ! »", "« éé »"])
@pytest.mark.parametrize(
    "header",
    [
        'File type = "ooTextFile"\nObject class = "TextGrid"\n\n',
        'File type = "ooTextFile short"\r\n"TextGrid"\r\n\r\n0\r\n1\r\n',
        '"Praat chronological TextGrid text file"\n0 1   ! Time domain.\n',
    ],
)
def test_decode_text_recognizes_unmarked_utf16_from_header(encoding, label, header):
    actual = decode_text((header + label).encode(encoding), "a.TextGrid", ascii_header_length=48)
    assert actual == header.replace("\r", "") + label
