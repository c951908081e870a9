import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from vtshape_web import worker_process
from vtshape_web.page_error import PageError
from vtshape_web.worker_process import WorkerProcess


@pytest.fixture
def worker():
    with closing(WorkerProcess()) as process:
        yield process


def test_run_job_keeps_process_after_exception(worker):
    process_id = worker.run_job(os.getpid)
    with pytest.raises(PageError) as error:
        worker.run_job(int, "x")
    assert error.value.fields["detail"].startswith("ValueError")
    assert worker.run_job(os.getpid) == process_id != os.getpid()


def test_run_job_restarts_process_after_crash(worker):
    with pytest.raises(PageError) as error:
        worker.run_job(os._exit, 3)
    assert (error.value.key, error.value.fields) == ("error_internal", {"detail": "Worker exit status 3."})
    assert worker.run_job(int, "4") == 4


def test_run_job_skips_job_that_is_cancelled_before_start(worker, tmp_path):
    with pytest.raises(PageError, match="error_cancelled"):
        worker.run_job(os.mkdir, tmp_path / "output", is_cancelled=lambda: True)
    assert not (tmp_path / "output").exists()


def test_run_job_terminates_cancelled_job(worker, monkeypatch):
    monkeypatch.setattr(worker_process, "CANCELLATION_TIMEOUT_SECONDS", 0)
    process_id = worker.run_job(os.getpid)
    with pytest.raises(PageError, match="error_cancelled"):
        worker.run_job(time.sleep, 60, is_cancelled=iter([False, True]).__next__)
    assert worker.run_job(os.getpid) != process_id


def test_close_ends_running_and_later_jobs(worker):
    job_started = threading.Event()
    with ThreadPoolExecutor() as executor:
        job = executor.submit(worker.run_job, time.sleep, 60, is_cancelled=job_started.set)
        job_started.wait()
        worker.close()
        assert job.exception().key == "error_cancelled"
    with pytest.raises(PageError, match="error_cancelled"):
        worker.run_job(os.getpid)
