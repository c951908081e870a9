import json
import re
from pathlib import Path

import pytest
from PIL import Image

import vtshape


def read_tracks(path):
    content = re.search(r'id="content">(.*?)</script>', Path(path).read_text("utf-8"))[1]
    return json.loads(content)["data"]["tracks"]


def test_compare_writes_each_output_with_its_options(run_command):
    command = (
        "compare --text dessus --text dessous -o a.html -o a.png -O sound=false -O dpi=40 -O language=fr"
    )
    assert run_command(command) == (0, [])
    assert [track["title"]["ipa"] for track in read_tracks("a.html")] == ["dessus", "dessous"]
    assert '<html lang="fr">' in Path("a.html").read_text("utf-8") and Image.open("a.png").height == 160


@pytest.mark.parametrize(
    ("inputs", "expected"),
    [("a.TextGrid --phones 'b a'", ["/pa/", "/ba/"]), ("--phones 'b a' a.TextGrid", ["/ba/", "/pa/"])],
)
def test_compare_keeps_input_order(run_command, write_textgrid, inputs, expected):
    write_textgrid("a.TextGrid")
    assert run_command(f"compare {inputs} -o a.html -O sound=false") == (0, [])
    assert [track["title"]["ipa"] for track in read_tracks("a.html")] == expected


def test_compare_uses_one_input_for_two_speakers(run_command):
    vtshape.Speaker.load("french").scale_anatomy(oral_scale=1.15, pharynx_scale=1.3).save("large.safetensors")
    command = "compare --phones a --speaker french --speaker large.safetensors -o a.html -O sound=false"
    assert run_command(command) == (0, [])
    first, second = read_tracks("a.html")
    assert second["maxima"]["length"] > 1.1 * first["maxima"]["length"]
    assert first["title"] != second["title"]


def test_compare_writes_nothing_if_one_output_is_user_file(run_command, read_tree):
    Path("b.html").write_text("a lesson")
    command = "compare --phones i --phones y -o a.html -o b.html -O sound=false"
    exit_status, (message,) = run_command(command)
    assert exit_status == 1 and "--overwrite" in message and read_tree() == {"b.html": b"a lesson"}
    assert run_command(f"{command} --overwrite") == run_command(command) == (0, [])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--text a -o a.html", "two inputs"),
        ("--text a --text o --text i -o a.html", "got 3"),
        ("--text a --text o -o a.wav", "html, png, svg, mp4"),
        ("--text a --text o -o a.html -O dpi=50", "dpi"),
        ("--text a missing.TextGrid -o a.html", "missing.TextGrid"),
    ],
)
def test_compare_reports_invalid_arguments(run_command, read_tree, arguments, message):
    exit_status, lines = run_command(f"compare {arguments}")
    assert exit_status == 1 and message in lines[-1] and not read_tree()
