import itertools
import os
import signal
import subprocess
import sys
import time
import warnings
from pathlib import Path

import pytest

import vtshape
from vtshape.cli import predict
from vtshape.cli.jobs import Job, execute_jobs
from vtshape.export import registry

TIMEOUT_SECONDS = 60


def wait_until(condition):
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not condition():
        assert time.monotonic() < deadline, "timeout"
        time.sleep(0.02)


def list_session_processes(session_id):
    """Return the IDs of the live processes of a session."""
    process_ids = []
    for stat_path in Path("/proc").glob("[0-9]*/stat"):
        try:
            state, _, _, process_session_id, *_ = stat_path.read_text().rpartition(")")[2].split()
        except OSError:
            continue
        if int(process_session_id) == session_id and state != "Z":
            process_ids.append(int(stat_path.parent.name))
    return process_ids


@pytest.mark.parametrize("worker_count", [1, 2])
def test_batch_reports_invalid_inputs_and_writes_the_others(
    worker_count, run_command, write_textgrid, read_tree
):
    write_textgrid("in/good.TextGrid")
    write_textgrid("in/label.TextGrid", "p § a")
    write_textgrid("in/other.TextGrid", "m i")
    Path("in/cut.TextGrid").write_text(Path("in/good.TextGrid").read_text()[:-40])
    arguments = f"in absent.TextGrid -o out -f npz,VocalTract --jobs {worker_count} --log log -q"
    exit_status, lines = run_command(f"predict {arguments}")
    assert exit_status == 1
    assert [line.split(": ")[1] for line in lines[:2]] == ["warning"] * 2  # VocalTract without --time
    assert lines[2] == "vtshape: 3 of 5 inputs failed:"
    assert [line.split()[1].split(".")[0] for line in lines[3:]] == ["absent", "in/cut", "in/label"]
    assert list(read_tree("out")) == ["good.VocalTract", "good.npz", "other.VocalTract", "other.npz"]
    assert vtshape.load("out/other.npz").timeline.tokens == ("m", "i")
    assert len(Path("log").read_text("utf-8").splitlines()) == 5


def test_batch_discards_partial_files_of_failed_export(run_command, write_textgrid, read_tree, monkeypatch):
    def write_series(speech, path):
        frames_directory = path.with_name(f"{path.stem}_frames")
        frames_directory.mkdir()
        (frames_directory / "0").write_text(speech.timeline.tokens[0])
        if path.stem == "a":
            raise vtshape.VtshapeError("invalid")

    monkeypatch.setattr(registry, "load_format", lambda *_: registry.Format("series", "test", write_series))
    for phone in "aiu":
        write_textgrid(f"in/{phone}.TextGrid", phone)
    assert run_command("predict in -o out -q")[0] == 1
    assert read_tree("out") == {"i_frames/0": b"i", "u_frames/0": b"u"}


def test_reused_workers_follow_working_directory(run_command, write_textgrid, monkeypatch):
    for directory, phone in [("first", "a"), ("second", "i")]:
        write_textgrid(f"{directory}/in/a.TextGrid", phone)
        write_textgrid(f"{directory}/in/b.TextGrid", phone)
        with monkeypatch.context() as patch:
            patch.chdir(directory)
            assert run_command("predict in -o out -j 2 -q") == (0, [])
            assert vtshape.load("out/a.npz").timeline.tokens == (phone,)


@pytest.mark.parametrize("batch_size", [1, 4, 100])
def test_execute_jobs_isolates_failures_and_warnings_with_read_ahead(batch_size):
    def read_source(source):
        if source % 2:
            warnings.warn(f"odd\nsource {source}", stacklevel=1)
        return source

    def load_in_batches(sources):
        while batch := [read_source(source) for source in itertools.islice(sources, batch_size)]:
            yield from [1 / (source % 5) for source in batch]

    jobs = list(execute_jobs([Job(f"input {index}", index, []) for index in range(11)], load_in_batches))
    assert [job.source for job in jobs if job.failures] == [0, 5, 10]
    assert jobs[5].failures[0].startswith("input 5: internal error (ZeroDivisionError")
    assert [job.warnings for job in jobs] == [[f"input {n}: odd source {n}"] * (n % 2) for n in range(11)]


@pytest.fixture
def raise_signal_on_second_input(write_textgrid, monkeypatch):
    def install_signal(signal_number):
        def predict_files(paths):
            for path in paths:
                if path.stem == "b":
                    signal.raise_signal(signal_number)
                yield vtshape.predict(path)

        monkeypatch.setattr(predict, "_predict_files", predict_files)

    write_textgrid("in/a.TextGrid")
    write_textgrid("in/b.TextGrid")
    return install_signal


@pytest.mark.skipif(os.name != "posix", reason="POSIX signals")
@pytest.mark.parametrize("signal_name", ["SIGTERM", "SIGHUP", "SIGQUIT"])
def test_signal_keeps_complete_files_and_deletes_temporary_files(
    signal_name, raise_signal_on_second_input, run_command
):
    signal_number = getattr(signal, signal_name)
    raise_signal_on_second_input(signal_number)
    previous_handler = signal.signal(signal_number, signal.SIG_DFL)
    assert run_command("predict in -o out -q") == (130, ["vtshape: interrupted."])
    assert signal.signal(signal_number, previous_handler) == signal.SIG_DFL
    assert [path.name for path in Path("out").iterdir()] == ["a.npz"]


@pytest.mark.skipif(os.name != "posix", reason="POSIX signals")
def test_sighup_stays_ignored_under_nohup(raise_signal_on_second_input, run_command):
    raise_signal_on_second_input(signal.SIGHUP)
    previous_handler = signal.signal(signal.SIGHUP, signal.SIG_IGN)
    result = run_command("predict in -o out -q")
    signal.signal(signal.SIGHUP, previous_handler)
    assert result == (0, [])


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_workers_exit_and_clean_up_when_parent_is_killed(write_textgrid):
    for index in range(12):
        write_textgrid(f"in/{index}.TextGrid", "p a " * 200)
    command = [sys.executable, "-m", "vtshape", "predict", "in", "-o", "out", "-j", "2", "-q"]
    with subprocess.Popen(command, start_new_session=True, stderr=subprocess.DEVNULL) as parent:
        try:
            wait_until(lambda: list(Path("out").glob("*.npz")))
            assert len(list_session_processes(parent.pid)) >= 3
            parent.kill()
            assert parent.wait() == -signal.SIGKILL
            wait_until(lambda: not list_session_processes(parent.pid))
        finally:
            for process_id in list_session_processes(parent.pid):
                os.kill(process_id, signal.SIGKILL)
    assert {path.suffix for path in Path("out").iterdir()} == {".npz"}
