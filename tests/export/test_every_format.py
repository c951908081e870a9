"""Properties of every installed format: repeatability, overwrite protection, failing writes, provenance.

The exports run in one subprocess, because the file size limit that makes a write fail applies to a whole
process, and a crash in a compiled library must not end the test session.
"""

import base64
import json
import shutil
import subprocess
import sys
import warnings
from pathlib import Path

import pytest

import vtshape
from vtshape.export import registry

resource = pytest.importorskip("resource")

FORMAT_NAMES = [name for name in registry.list_format_names() if name != "mp4" or shutil.which("ffmpeg")]
FAST_OPTIONS = {"series": True, "head_only": True, "dpi": 30, "height": 120, "around": 8}
# A vtl3d file has no header. The others encode the hash, and their own tests decode it.
FORMATS_WITHOUT_PLAIN_HASH = {"vtl3d", "stl", "npz", "mat", "vtp", "pvd"}


def read_files(directory):
    return {path: (path.stat().st_ino, path.read_bytes()) for path in directory.rglob("*") if path.is_file()}


def observe_format(speech, name, directory):
    """Export under several conditions. Return condition -> error message and whether the files changed."""
    output_format = registry.load_format(name, "")
    options = {key: value for key, value in FAST_OPTIONS.items() if key in output_format.options}
    path = directory / f"a{output_format.suffix}"
    hard_limit = resource.getrlimit(resource.RLIMIT_FSIZE)[1]

    def try_export(max_file_bytes=hard_limit):
        previous_state = read_files(directory), sorted(directory.rglob("*"))
        resource.setrlimit(resource.RLIMIT_FSIZE, (max_file_bytes, hard_limit))
        try:
            speech.export(path, **options)
            message = ""
        except vtshape.VtshapeError as error:
            message = str(error)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, (hard_limit, hard_limit))
        return message, (read_files(directory), sorted(directory.rglob("*"))) != previous_state

    observations = {"first": try_export(), "second": try_export()}
    largest_path = max(read_files(directory), key=lambda file_path: file_path.stat().st_size)
    content = largest_path.read_bytes()
    observations["content"] = base64.b64encode(content).decode()
    observations["fails_halfway"] = try_export(len(content) // 2)
    observations["fails_at_end"] = try_export(len(content) - 10)
    largest_path.write_bytes(content + b"edited")
    return observations | {"edited": try_export()}


def main():
    warnings.simplefilter("ignore")
    speech = vtshape.predict(phones=[("m", 0.03), ("a", 0.03)])
    observations = {"provenance": speech.provenance}
    for name in FORMAT_NAMES:
        (directory := Path(sys.argv[1], name)).mkdir()
        observations[name] = observe_format(speech, name, directory)
    print(json.dumps(observations))


@pytest.fixture(scope="module")
def observations(tmp_path_factory):
    command = [sys.executable, __file__, tmp_path_factory.mktemp("formats")]
    process = subprocess.run(command, capture_output=True, text=True, check=False)
    assert process.returncode == 0, process.stderr
    return json.loads(process.stdout.splitlines()[-1])


@pytest.mark.parametrize("name", FORMAT_NAMES)
def test_export_succeeds_twice(observations, name):
    assert observations[name]["first"] == observations[name]["second"] == ["", True]


@pytest.mark.parametrize("condition", ["fails_halfway", "fails_at_end"])
@pytest.mark.parametrize("name", FORMAT_NAMES)
def test_failing_write_raises_and_keeps_old_files(observations, name, condition):
    message, files_changed = observations[name][condition]
    assert f"{name}/a." in message and not files_changed


@pytest.mark.parametrize("name", FORMAT_NAMES)
def test_export_keeps_edited_file(observations, name):
    message, files_changed = observations[name]["edited"]
    assert "--overwrite" in message and not files_changed


@pytest.mark.parametrize("name", sorted(set(FORMAT_NAMES) - FORMATS_WITHOUT_PLAIN_HASH))
def test_export_records_speaker_name_and_hash(observations, name):
    content = base64.b64decode(observations[name]["content"])
    assert b"french" in content and observations["provenance"]["speaker_hash"].encode() in content


if __name__ == "__main__":
    main()
