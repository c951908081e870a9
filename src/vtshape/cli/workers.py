"""Execution of jobs in worker processes, through joblib."""

import math
import os
from collections.abc import Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import closing
from pathlib import Path

from joblib import Parallel, delayed, effective_n_jobs
from joblib.parallel import LokyBackend, get_active_backend

from vtshape.cli import termination
from vtshape.cli.jobs import Job, SpeechLoader, execute_jobs
from vtshape.errors import VtshapeError

# A task holds several short inputs, which are predicted as one batch. Its size is limited so that the
# load stays balanced, and so that an interruption discards little work.
_MAX_TASK_JOB_COUNT = 32
_MAX_TASK_BYTES = 200_000  # two minutes of speech as a TextGrid
_MIN_TASKS_PER_WORKER = 4


def execute_jobs_in_workers(
    jobs: Sequence[Job], load_speeches: SpeechLoader, worker_count: int
) -> Iterator[Job]:
    """Run `execute_jobs` on joblib's active backend.

    Args:
        jobs: The jobs.
        load_speeches: The function that loads their sources.
        worker_count: The maximum number of workers, or -1 for one per core.

    Yields:
        A completed copy of each job, in order of completion. If a worker is killed, the remaining jobs
        are yielded as failed.
    """
    worker_count = min(effective_n_jobs(worker_count), len(jobs))
    # Other backends, such as Dask, manage the lifetime of their own workers.
    is_local = isinstance(get_active_backend()[0], LokyBackend)
    watchdog_options = {"initializer": termination.start_parent_watchdog, "initargs": (os.getpid(),)}
    parallel = Parallel(
        worker_count, return_as="generator_unordered", batch_size=1, **(watchdog_options if is_local else {})
    )
    tasks = (
        delayed(_execute_task)(task_jobs, load_speeches, Path.cwd())
        for task_jobs in _group_jobs(jobs, worker_count)
    )
    incomplete_jobs = {job.source_location: job for job in jobs}
    try:
        with closing(parallel(tasks)) as completed_tasks:
            for completed_jobs in completed_tasks:
                for job in completed_jobs:
                    del incomplete_jobs[job.source_location]
                    yield job
    except BrokenExecutor:
        for job in incomplete_jobs.values():
            job.outputs = []
            job.record_failure(
                VtshapeError("not processed, because a worker crashed or ran out of memory. Lower --jobs.")
            )
            yield job


def _group_jobs(jobs: Sequence[Job], worker_count: int) -> Iterator[list[Job]]:
    """Group jobs into tasks, largest first, so that no worker starts a long input at the end."""
    max_job_count = min(_MAX_TASK_JOB_COUNT, math.ceil(len(jobs) / (_MIN_TASKS_PER_WORKER * worker_count)))
    task_jobs: list[Job] = []
    task_bytes = 0
    for job in sorted(jobs, key=_get_input_bytes, reverse=True):
        task_jobs.append(job)
        task_bytes += _get_input_bytes(job)
        if len(task_jobs) == max_job_count or task_bytes >= _MAX_TASK_BYTES:
            yield task_jobs
            task_jobs, task_bytes = [], 0
    if task_jobs:
        yield task_jobs


def _get_input_bytes(job: Job) -> int:
    try:
        return job.source.stat().st_size if isinstance(job.source, Path) else 0
    except (OSError, ValueError):
        return 0


def _execute_task(jobs: list[Job], load_speeches: SpeechLoader, working_directory: Path) -> list[Job]:
    # A reused or remote worker starts elsewhere, where a relative path would denote another file.
    os.chdir(working_directory)
    termination.orphan_cleanup_directories.update(
        output.temporary_root for job in jobs for output in job.outputs
    )
    return list(execute_jobs(jobs, load_speeches))
