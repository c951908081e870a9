import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import EntryPoint
from pathlib import Path

import pytest

import vtshape
from vtshape import plugin_api
from vtshape.cli import main, plugin_commands
from vtshape.model.speaker import list_bundled_speakers

PLUGIN_SOURCE = """
def add_commands(subparsers):
    parser = subparsers.add_parser("serve")
    parser.add_argument("--port", type=int)
    parser.set_defaults(run=lambda args: args.port)
"""


def list_imported_modules(*arguments):
    result = subprocess.run([sys.executable, "-X", "importtime", *arguments], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr[-500:]
    return {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}


@pytest.fixture
def set_command_plugins(monkeypatch):
    def set_entry_points(*values):
        entry_points = [EntryPoint("plugin", value, "vtshape.commands") for value in values]
        monkeypatch.setattr(plugin_commands, "entry_points", lambda group: entry_points)

    return set_entry_points


def test_plugin_manual_lists_every_plugin_api_name():
    manual = (Path(__file__).parents[2] / "docs/plugins.md").read_text("utf-8")
    table = manual.partition("| Names in `vtshape.plugin_api` |")[2]
    assert sorted(table.split("`")[1::2]) == sorted(plugin_api.__all__)


def test_help_does_not_import_torch():
    modules = list_imported_modules("-m", "vtshape", "--help")
    assert "vtshape.errors" in modules
    assert "torch" not in modules


def test_npz_export_imports_no_large_library_but_torch(write_textgrid):
    modules = list_imported_modules("-m", "vtshape", "predict", write_textgrid("a.TextGrid"), "-o", "a.npz")
    large_libraries = {"torch", "scipy", "matplotlib", "shapely", "joblib", "phonemizer", "pandas"}
    assert modules & large_libraries == {"torch"}


def test_main_runs_outside_main_thread(capsys):
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(main, ["formats"]).result() == 0
    output = capsys.readouterr().out
    assert "VocalTractTier" in output
    assert "BROKEN" not in output


def test_speakers_prints_origin_and_hash_of_each_speaker(capsys):
    assert main(["speakers"]) == 0
    *entries, _ = capsys.readouterr().out.split("\n\n")
    assert [entry.split()[0] for entry in entries] == list(list_bundled_speakers())
    assert all("(mean F0 " in entry for entry in entries)
    for entry in entries:
        speaker = vtshape.Speaker.load(entry.split()[0])
        assert "".join(speaker.description.split()) in "".join(entry.split())
        assert speaker.weights_hash in entry


@pytest.mark.parametrize("arguments", ["", "--port 8000 --no-browser", "--help"])
def test_serve_without_plugin_prints_install_command(arguments, set_command_plugins, run_command):
    set_command_plugins()
    exit_status, (line,) = run_command(f"serve {arguments}")
    assert exit_status == 1
    assert "pip install ./plugins/vtshape-web" in line


def test_plugin_command_runs_despite_broken_plugin(set_command_plugins, run_command, monkeypatch, tmp_path):
    Path("example_command_plugin.py").write_text(PLUGIN_SOURCE)
    monkeypatch.syspath_prepend(tmp_path)
    set_command_plugins("absent_module:add_commands", "example_command_plugin:add_commands")
    exit_status, (line,) = run_command("serve --port 7")
    assert exit_status == 7
    assert line.startswith("vtshape: warning: cannot load the commands of absent_module")
