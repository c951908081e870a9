import shlex
from pathlib import Path

import pytest
from praatio import textgrid

from vtshape.cli import main


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def write_textgrid():
    """A function that writes a TextGrid of space-separated phones, each 0.1 s long."""

    def write_phones(path, phones="p a", tier_name="phones"):
        intervals = [(index / 10, (index + 1) / 10, label) for index, label in enumerate(phones.split())]
        document = textgrid.Textgrid()
        document.addTier(textgrid.IntervalTier(tier_name, intervals))
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        document.save(path, "long_textgrid", includeBlankSpaces=True)
        return Path(path)

    return write_phones


@pytest.fixture
def run_command(capsys):
    """A function that runs a command line, and returns its exit status and the lines of standard error."""

    def run_command_line(command_line):
        try:
            exit_status = main(shlex.split(command_line))
        except SystemExit as error:
            exit_status = error.code
        return exit_status, capsys.readouterr().err.splitlines()

    return run_command_line


@pytest.fixture
def read_tree():
    """A function that returns relative path -> content for all files under a directory, hidden ones too."""

    def read_files(directory="."):
        paths = sorted(path for path in Path(directory).rglob("*") if path.is_file())
        return {path.relative_to(directory).as_posix(): path.read_bytes() for path in paths}

    return read_files
