"""The Python blocks and the `vtshape` commands of the tutorials run in order, with the stated results."""

import re
import shlex
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import parselmouth
import pytest
from scipy.io import loadmat
from scipy.signal import find_peaks
from synthetic_recordings import write_recording

from vtshape.cli import main

DOCS_DIRECTORY = Path(__file__).parents[2] / "docs"


def list_code_blocks(page_name):
    """Return the (language, code) pairs of a page."""
    return re.findall(r"^```(\w+)\n(.*?)^```", (DOCS_DIRECTORY / page_name).read_text("utf-8"), re.M | re.S)


def run_tutorial(page_name):
    """Run a page in the working directory, and return the variables of its Python blocks."""
    variables = {}
    for language, code in list_code_blocks(page_name):
        if language == "python":
            exec(code, variables)
        for line in code.splitlines() if language == "sh" else ():
            program, *arguments = shlex.split(line)
            if program == "vtshape":
                step_limit = ["--steps", "5"] if arguments[0] == "adapt" else []
                assert main([*arguments, *step_limit]) == 0, line
    return variables


@pytest.fixture(scope="module")
def simulator_tutorial(tmp_path_factory):
    """The output directory and the variables of the simulator tutorial."""
    directory = tmp_path_factory.mktemp("simulator")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(directory)
        return directory, run_tutorial("tutorial-simulator.md")


def test_phonetician_tutorial_writes_tables_and_praat_objects(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("corpus").mkdir()
    write_recording(Path("corpus/001.wav"), seed=1)
    write_recording(Path("corpus/002.wav"), seed=2, syllable_count=80)

    variables = run_tutorial("tutorial-phonetician.md")

    table, command_table = variables["table"], pd.read_csv("phones.csv", dtype={"file": str})
    assert list(command_table) == list(table)
    assert command_table["file"].tolist() == table["file"].tolist()
    np.testing.assert_allclose(command_table["midpoint_F2_Hz"], table["midpoint_F2_Hz"], rtol=1e-3)
    vowel_means = variables["vowel_means"]
    assert vowel_means.loc["a", "midpoint_F1_Hz"] > vowel_means.loc["i", "midpoint_F1_Hz"]

    assert all(
        f'name = "{name}"' in Path("001-events.TextGrid").read_text("utf-8") for name in ("closures", "port")
    )
    assert "lip_aperture" in [
        tier.name for tier in parselmouth.praat.call("Read from file", str(tmp_path / "001.RealTier"))
    ]
    assert isinstance(parselmouth.read("001.Formant"), parselmouth.Formant)

    output = capsys.readouterr().out
    assert "Before adaptation" in output and "After adaptation" in output
    assert Path("anne.vowels.png").is_file()
    assert set(pd.read_csv("anne.csv")["speaker"]) == {"anne"}
    fitted_table = pd.read_csv("fitted.csv")
    assert len(fitted_table) == len(table) and fitted_table["fitted_to_audio"].all()
    assert set(fitted_table["speaker_hash"]) == {variables["fitted"].provenance["speaker_hash"]}


def test_simulator_tutorial_finds_closures_and_junctions(simulator_tutorial):
    _, variables = simulator_tutorial
    phones = variables["speech"].phones
    assert {"p", "t"} <= set(phones[variables["is_closed"]])
    assert {"e~", "9~"} & set(phones[variables["is_nasal"]])
    junction_indices = variables["junction_indices"]
    assert (junction_indices["nasal"] == 16).all()
    assert (junction_indices["piriform"] < 16).all() and (junction_indices["sublingual"] > 16).all()


def test_simulator_tutorial_waveguide_has_tract_length(simulator_tutorial):
    _, variables = simulator_tutorial
    section_length = float(variables["waveguide"].lengths.max())
    expected_length = variables["tract"].lengths[variables["frame"]].sum()
    actual_length = len(variables["frame_areas"]) * section_length
    assert actual_length == pytest.approx(expected_length, abs=section_length / 2)


def test_simulator_tutorial_spectrum_peaks_at_formants(simulator_tutorial):
    _, variables = simulator_tutorial
    peak_frequencies = variables["frequencies"][find_peaks(variables["level_db"])[0]]
    np.testing.assert_allclose(peak_frequencies[:3], variables["vowel"].formants()[0, :3], atol=20)


def test_simulator_tutorial_file_matches_arrays(simulator_tutorial):
    directory, variables = simulator_tutorial
    stored = loadmat(directory / "chat.mat", simplify_cells=True)
    np.testing.assert_allclose(stored["areas"], variables["tract"].areas, rtol=1e-5)
    np.testing.assert_allclose(stored["f0"], variables["controls"].f0, rtol=1e-5)
    np.testing.assert_allclose(stored["pressure"], variables["controls"].pressure, rtol=1e-5)
    expected_nasal_areas = variables["branches"]["nasal"].areas
    np.testing.assert_allclose(stored["side_branches"]["nasal"]["areas"], expected_nasal_areas, rtol=1e-5)


@pytest.mark.skipif(not shutil.which("octave"), reason="Octave is not installed")
def test_simulator_tutorial_matlab_block_runs_in_octave(simulator_tutorial):
    directory, variables = simulator_tutorial
    code = dict(list_code_blocks("tutorial-simulator.md"))["matlab"]
    process = subprocess.run(
        ["octave", "--no-gui", "--norc", "--eval", code],
        cwd=directory,
        capture_output=True,
        text=True,
        check=True,
    )
    frame_count = len(variables["times"])
    assert process.stdout.split()[2:4] == [str(frame_count), "40"]
