"""The menu plugin, installed by the command and run by the `praat` program on PATH, version 6 or 7."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import parselmouth
import pytest
from parselmouth.praat import call
from PIL import Image

import vtshape
from vtshape.cli import main
from vtshape.model.speaker import list_bundled_speakers

pytestmark = pytest.mark.skipif(
    not shutil.which("praat") or sys.platform != "linux", reason="requires the Praat program on Linux"
)

# Neither a shell nor Praat's variable substitution may interpret these strings.
TIER_NAME = "l'été 'name$' \"1\" $(touch executed); `touch executed`"
LABEL = "é\"'$"
PREFERENCES_DIRECTORIES = (".praat-dir", ".config/praat")
SCRIPT_PREFIX = """\
textgrid_id = Read from file: "phrase.TextGrid"
plugin$ = preferencesDirectory$ + "/plugin_vtshape/"
tier$ = Get tier name: 1
alphabet$ = Get label of interval: 1, 4
alphabet$ += "=e"
"""
# Replaces Python: it saves its arguments and the recording, and writes no output.
RECORDER_SCRIPT = """#!/bin/sh
printf '%s\\n' "$@" > "$RECORD_DIRECTORY/arguments.txt"
for argument; do case "$argument" in --audio=*) cp "${argument#--audio=}" "$RECORD_DIRECTORY";; esac; done
"""


@pytest.fixture
def run_script(write_textgrid, tmp_path, monkeypatch):
    """A function that runs a script with a TextGrid selected, and checks that no temporary file remains."""
    home_directory = tmp_path / 'dossier d\'élève "2"'
    monkeypatch.setenv("HOME", str(home_directory))
    monkeypatch.setenv("RECORD_DIRECTORY", os.fspath(tmp_path))
    assert main(["install-praat"]) == 0
    write_textgrid("phrase.TextGrid", f"# p a {LABEL} i", tier_name=TIER_NAME)
    is_praat_6 = subprocess.check_output(["praat", "--version"], text=True).startswith("Praat 6")

    def run_praat(script, python_path=None):
        for directory in PREFERENCES_DIRECTORIES if python_path else ():
            (home_directory / directory / "plugin_vtshape/python.txt").write_text(str(python_path))
        Path("test.praat").write_text(SCRIPT_PREFIX + script, "utf-8")
        command = ["praat", "--utf8", *([] if is_praat_6 else ["--FULL-TRUST"]), "--run", "test.praat"]
        result = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120)
        assert not [*tmp_path.rglob("temporary-*"), *tmp_path.rglob("executed")]
        return result

    return run_praat


@pytest.fixture
def expected_speech(run_script):
    return vtshape.predict("phrase.TextGrid", tier=TIER_NAME, alphabet={LABEL: "e"})


@pytest.fixture
def recorder_path(tmp_path):
    path = tmp_path / "recorder"
    path.write_text(RECORDER_SCRIPT)
    path.chmod(0o700)
    return path


def read_saved_objects(result):
    assert result.returncode == 0, result.stderr
    praat_objects = call("Read from file", str(Path("objects.Collection").absolute()))
    return {f"{praat_object.class_name} {praat_object.name}": praat_object for praat_object in praat_objects}


def test_install_praat_writes_only_to_given_directory(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    plugin_directory = Path("preferences/plugin_vtshape")
    plugin_directory.mkdir(parents=True)
    (plugin_directory / "draw.praat").write_text("# an earlier version")
    assert main(["install-praat", "--folder", "preferences"]) == 0
    assert [path.name for path in tmp_path.iterdir()] == ["preferences"]
    assert (plugin_directory / "python.txt").read_text("utf-8") == sys.executable
    assert (plugin_directory / "draw.praat").read_text("utf-8").startswith("form")


@pytest.mark.parametrize(
    "selection", ["", 'Create Sound from formula: "s", 1, 0, 1, 100, "0"\nplusObject: textgrid_id\n']
)
@pytest.mark.parametrize(
    ("command", "script"),
    [("To vocal tract objects", "objects"), ("To VocalTract at time", "slice"), ("Draw vocal tract", "draw")],
)
def test_menu_has_command_with_and_without_sound(selection, command, script, run_script):
    # A script cannot run a command added by a plugin. Praat's error names the command's script.
    assert f"plugin_vtshape/{script}_menu.praat" in run_script(f"{selection}{command}: 1").stderr


@pytest.mark.parametrize(("field", "expected"), [("", list_bundled_speakers()[-1]), ("own.pt", "own.pt")])
def test_menu_uses_bundled_speaker_unless_field_is_filled(field, expected, run_script, recorder_path):
    arguments = f'0.2, 40, "", "", "{field}", "{list_bundled_speakers()[-1]}"'
    run_script(f'runScript: plugin$ + "slice_menu.praat", {arguments}', recorder_path)
    assert f"--speaker={expected}" in Path("arguments.txt").read_text().splitlines()


def test_selected_sound_is_passed_on_textgrid_time_axis(run_script, recorder_path):
    script = 'Create Sound from formula: "s", 1, 0.2, 0.5, 16000, "x"\nplusObject: textgrid_id\n'
    result = run_script(script + 'runScript: plugin$ + "draw.praat", 0.3, 1, "", "", ""', recorder_path)
    assert "vtshape did not start" in result.stderr
    recording = parselmouth.Sound("selected.wav")
    assert [recording.get_value(time) for time in (0.1, 0.3, 0.45)] == pytest.approx([0, 0.3, 0.45], abs=1e-3)


def test_objects_script_matches_library(run_script, expected_speech):
    script = 'runScript: plugin$ + "objects.praat", tier$, alphabet$, "", 50, 1, 1, 1, 1, 1, 1, 1\n'
    objects = read_saved_objects(run_script(script + 'Save as text file: "objects.Collection"'))
    class_names = ["TextGrid", "Formant", "FormantGrid", "Table", "PitchTier", "VocalTractTier"]
    tier_names = [f"RealTier {name}" for name in expected_speech.tract_variables()]
    assert set(objects) == {*(f"{name} phrase_tract" for name in class_names), *tier_names}
    actual_f2 = [objects["Formant phrase_tract"].get_value_at_time(2, time) for time in expected_speech.times]
    np.testing.assert_allclose(actual_f2, expected_speech.formants()[:, 1], rtol=1e-4)


def test_slice_script_matches_library(run_script, expected_speech):
    script = 'runScript: plugin$ + "slice.praat", 0.255, 30, tier$, alphabet$, ""\n'
    objects = read_saved_objects(run_script(script + 'Save as text file: "objects.Collection"'))
    assert set(objects) == {"VocalTract phrase_0_255", "Polygon phrase_0_255"}
    areas_cm2 = call(objects["VocalTract phrase_0_255"], "To Matrix").values * 1e4
    np.testing.assert_allclose(areas_cm2, expected_speech.at(0.255).area_function(30).areas, atol=1e-3)


def test_draw_script_keeps_aspect_ratio_of_airway(run_script, expected_speech):
    result = run_script(
        "Select outer viewport: 0, 7, 0, 4\n"
        'runScript: plugin$ + "draw.praat", 0.25, 1, tier$, alphabet$, ""\n'
        'Save as 300-dpi PNG file: "drawing.png"\nselect all\nassert numberOfSelected () = 1'
    )
    assert result.returncode == 0, result.stderr
    red, _, blue = np.asarray(Image.open("drawing.png").convert("RGB"), int).T
    columns, rows = np.nonzero(blue - red > 20)
    airway = expected_speech.at(0.25).outline(0)
    left, bottom, right, top = airway.bounds
    assert np.ptp(columns) / np.ptp(rows) == pytest.approx((right - left) / (top - bottom), rel=0.08)
    assert len(columns) * ((right - left) / np.ptp(columns)) ** 2 == pytest.approx(airway.area, rel=0.15)


def test_draw_script_labels_phone_of_selected_tier(run_script):
    result = run_script(
        'Insert interval tier: 2, "phones"\nSet interval text: 2, 1, "u"\n'
        'runScript: plugin$ + "draw.praat", 0.25, 1, tier$, alphabet$, ""\n'
        'Save as EPS file: "drawing.eps"'
    )
    assert result.returncode == 0, result.stderr
    printed_texts = re.findall(r"\((.*?)\) show", Path("drawing.eps").read_text("latin-1"))
    assert {"a", "u"}.intersection(text.strip("/") for text in printed_texts) == {"a"}


def test_interval_lost_by_praat_gives_error_instead_of_silence(run_script, cases_directory):
    """Praat's reader drops the interval that follows one of zero length."""
    shutil.copy(cases_directory / "zero-length.TextGrid", "damaged.TextGrid")
    script = 'Read from file: "damaged.TextGrid"\nrunScript: plugin$ + "slice.praat", 0.2, 40, "", "", ""'
    result = run_script(script)
    assert result.returncode != 0
    message = result.stderr.partition("Error: ")[2]
    assert message.startswith("TextGrid damaged")
    assert "zero" in message.splitlines()[0]


def test_missing_python_is_reported(run_script):
    result = run_script('runScript: plugin$ + "draw.praat", 0, 1, "", "", ""', "/absent/python")
    assert "Run `vtshape install-praat` again" in result.stderr
