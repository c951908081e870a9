"""The built wheels in a virtual environment outside the checkout, and the scripts of examples/."""

import os
import re
import runpy
import shutil
import subprocess
import sys
import sysconfig
import venv
import wave
import zipfile
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pytest
import trimesh

import vtshape

ROOT = Path(__file__).resolve().parents[1]
PROJECT_DIRECTORIES = [ROOT, *sorted(path.parent for path in ROOT.glob("plugins/*/pyproject.toml"))]
PACKAGE_DIRECTORIES = [
    path.parent
    for pattern in ("src/*", "plugins/praat/*", "plugins/*/src/*")
    for path in ROOT.glob(f"{pattern}/__init__.py")
]
MAX_WHEEL_BYTES = 10e6
# Worker processes of these examples import the main module, so it must be the example.
SUBPROCESS_EXAMPLE_NAMES = {"batch_dask.py"}

WEB_PAGE_PROGRAM = """
import re
from vtshape_web.application import create_application
client = create_application(None, None).test_client()
for url in re.findall(r'(?:src|href)="([^"#]+)"', client.get("/").text):
    print(url, client.get(url).status_code)
"""


def run_program(*command, cwd):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    process = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True, timeout=300)
    assert process.returncode == 0, process.stderr
    return process.stdout


@pytest.fixture(scope="module")
def wheel_paths(tmp_path_factory):
    output_directory = tmp_path_factory.mktemp("wheels")
    for directory in PROJECT_DIRECTORIES:
        run_program(
            sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", output_directory, cwd=directory
        )
    return sorted(output_directory.glob("*.whl"))


@pytest.fixture(scope="module")
def run_installed(wheel_paths, tmp_path_factory):
    """A function that runs a program of a new virtual environment, in which the wheels are installed."""
    directory = tmp_path_factory.mktemp("environment")
    venv.create(directory, symlinks=os.name != "nt")
    paths = sysconfig.get_paths("venv", {"base": directory, "platbase": directory})
    pip_command = [sys.executable, "-m", "pip", "--python", shutil.which("python", path=paths["scripts"])]
    run_program(
        *pip_command, "install", "--no-deps", "--no-index", "--no-compile", *wheel_paths, cwd=directory
    )
    # This provides the dependencies. Nested .pth files are not read, so the checkout is not importable.
    dependency_directories = [entry for entry in sys.path if entry.endswith("site-packages")]
    Path(paths["purelib"], "dependencies.pth").write_text("\n".join(dependency_directories), "utf-8")

    def run_installed_program(name, *arguments, cwd):
        return run_program(shutil.which(name, path=paths["scripts"]), *arguments, cwd=cwd)

    return run_installed_program


@pytest.fixture(scope="module")
def output_directory(run_installed, tmp_path_factory):
    """The exports of one prediction from text, by the installed command."""
    directory = tmp_path_factory.mktemp("outputs")
    (directory / "input.txt").write_text("Les 2 amis", "utf-8")
    formats = "npz,TextGrid,html,png,wav,stl"
    run_installed("vtshape", "predict", "input.txt", "-o", "results", "-f", formats, cwd=directory)
    return directory / "results"


def test_wheels_contain_every_package_file(wheel_paths):
    expected_names = {
        path.relative_to(directory.parent).as_posix()
        for directory in PACKAGE_DIRECTORIES
        for path in directory.rglob("*")
        if path.is_file() and "__pycache__" not in path.parts and not path.name.startswith(".")
    }
    actual_names = set()
    for path in wheel_paths:
        assert path.stat().st_size < MAX_WHEEL_BYTES
        with zipfile.ZipFile(path) as wheel:
            actual_names |= {name for name in wheel.namelist() if ".dist-info/" not in name}
    assert "vtshape/model/speakers/french.safetensors" in actual_names
    assert actual_names == expected_names


def test_installed_packages_are_outside_checkout(run_installed, tmp_path):
    code = (
        "import importlib.util, sys\nfor name in sys.argv[1:]: print(importlib.util.find_spec(name).origin)"
    )
    package_names = [directory.name for directory in PACKAGE_DIRECTORIES]
    origins = run_installed("python", "-c", code, *package_names, cwd=tmp_path).splitlines()
    assert len(origins) == len(PROJECT_DIRECTORIES) + 1  # the main wheel includes vtshape_praat
    assert not any(Path(origin).is_relative_to(ROOT) for origin in origins)


def test_installed_command_predicts_from_text(output_directory):
    speech = vtshape.load(output_directory / "input.npz")
    assert "".join(speech.timeline.tokens) == "#led2zami#"
    np.testing.assert_allclose(speech.formants(), vtshape.predict(text="Les 2 amis").formants(), atol=2)
    assert plt.imread(output_directory / "input.png").std() > 0.05


def test_installed_command_predicts_from_textgrid(run_installed, output_directory, tmp_path):
    run_installed("vtshape", "predict", output_directory / "input.TextGrid", "-o", "a.npz", cwd=tmp_path)
    actual, expected = vtshape.load(tmp_path / "a.npz"), vtshape.load(output_directory / "input.npz")
    np.testing.assert_allclose(actual.area_function().areas, expected.area_function().areas, atol=0.01)


def test_installed_player_embeds_its_script_and_style(output_directory):
    page = (output_directory / "input.html").read_text("utf-8")
    assert "requestAnimationFrame" in page and "<style>" in page and "amis" in page


def test_installed_vtl_plugin_writes_sound(output_directory):
    with wave.open(str(output_directory / "input.wav")) as sound:
        samples = np.frombuffer(sound.readframes(sound.getnframes()), np.int16)
        duration = len(samples) / sound.getframerate()
    assert duration == pytest.approx(vtshape.load(output_directory / "input.npz").end, abs=0.05)
    assert samples.std() > 500


def test_installed_mesh_plugin_writes_watertight_mesh(output_directory):
    assert trimesh.load(output_directory / "input.stl").is_watertight


def test_installed_web_plugin_serves_page_and_assets(run_installed, tmp_path):
    assert "--port" in run_installed("vtshape", "serve", "--help", cwd=tmp_path)
    lines = run_installed("python", "-c", WEB_PAGE_PROGRAM, cwd=tmp_path).splitlines()
    status_by_url = dict(map(str.split, lines))
    assert {".js", ".css"} <= {Path(url).suffix for url in status_by_url}
    assert set(status_by_url.values()) == {"200"}


def test_installed_command_writes_praat_menu(run_installed, tmp_path):
    run_installed("vtshape", "install-praat", "--folder", tmp_path, cwd=tmp_path)
    assert "Add action command" in (tmp_path / "plugin_vtshape/setup.praat").read_text("utf-8")


@pytest.mark.parametrize("example_path", sorted(ROOT.glob("examples/*.py")), ids=lambda path: path.name)
def test_example_produces_output(example_path, tmp_path, monkeypatch, capsys):
    if example_path.name in SUBPROCESS_EXAMPLE_NAMES:
        output = run_program(sys.executable, example_path, cwd=tmp_path)
        assert len(list(tmp_path.glob("results/*.npz"))) == len(list(tmp_path.glob("sentences/*.txt"))) > 0
    else:
        monkeypatch.chdir(tmp_path)
        plt.switch_backend("agg")
        runpy.run_path(str(example_path), run_name="__main__")
        plt.close("all")
        output = capsys.readouterr().out
        assert output
    assert not re.search(r"\b(nan|inf)\b", output, re.IGNORECASE)
    for file_name in re.findall(r"\b[a-z_]+\.[A-Za-z]{3,}\b", output):
        assert (tmp_path / file_name).stat().st_size > 0
