"""Loading and exporting inputs, in the main process or in a worker. A failure affects only its input."""

import gc
import shutil
import uuid
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from vtshape.cli.destinations import Destination
from vtshape.cli.messages import format_message
from vtshape.errors import VtshapeError
from vtshape.export.execution import run_exporter
from vtshape.export.registry import describe_exception
from vtshape.fileio.atomic_write import map_destination_paths, rewrite_error_paths, translate_write_errors

if TYPE_CHECKING:
    from vtshape.speech import Speech

# Yields one result per source, in order, and may read ahead. It must be picklable.
SpeechLoader = Callable[[Iterable[Any]], Iterable["Speech"]]


@dataclass
class Output:
    """One export of one input.

    Attributes:
        path: The final path.
        destination: The format, and the output argument that `path` belongs to.
        options: The exporter's keyword arguments.
        temporary_root: The directory that holds the exported files until the main process moves them.
        destination_paths: Temporary path -> final path, for each exported file.
    """

    path: Path
    destination: Destination
    options: dict[str, Any]
    temporary_root: Path = Path()
    destination_paths: dict[Path, Path] = field(default_factory=dict)


@dataclass
class Job:
    """One input, its outputs and its messages.

    Attributes:
        source_location: The prefix of the messages.
        source: The argument of the `SpeechLoader`.
        outputs: The outputs that have not failed.
        failures: One line per error.
        warnings: One line per distinct warning.
    """

    source_location: str
    source: Any
    outputs: list[Output]
    failures: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def record_failure(self, error: Exception) -> None:
        """Append an error to `failures`.

        Args:
            error: Any exception. One that is not a `VtshapeError` is reported as a defect.
        """
        is_expected = isinstance(error, VtshapeError)
        message = error if is_expected else f"internal error ({describe_exception(error)}). Please report it."
        self.failures.append(self._prefix_message(message))

    def record_warning(self, message: Warning | str) -> None:
        """Append a warning to `warnings`, unless it is already there.

        Args:
            message: The warning.
        """
        if (line := self._prefix_message(message)) not in self.warnings:
            self.warnings.append(line)

    def process_outputs(self, step: Callable[[Output], None]) -> None:
        """Apply a step to each output. An output for which it raises is recorded as failed and removed.

        Args:
            step: The function to call with each element of `outputs`.
        """
        successful_outputs = []
        for output in self.outputs:
            try:
                with translate_write_errors(output.path):
                    step(output)
            except Exception as error:
                self.record_failure(error)
            else:
                successful_outputs.append(output)
        self.outputs = successful_outputs

    def _prefix_message(self, message: object) -> str:
        line = format_message(message)
        return line if line.startswith(self.source_location) else f"{self.source_location}: {line}"


def execute_jobs(jobs: Sequence[Job], load_speeches: SpeechLoader) -> Iterator[Job]:
    """Load each input and write its outputs to their temporary roots.

    Args:
        jobs: The jobs, which are modified in place.
        load_speeches: The function that loads their sources.

    Yields:
        Each job when it is complete, in order.
    """
    _import_library_once()
    # One exporter directory serves all the jobs: deleting a directory can take longer than a short export.
    directory_name = uuid.uuid4().hex
    router = _WarningRouter()
    results = _load_jobs(jobs, load_speeches, router)
    for job in jobs:
        with router.capture_warnings():
            _write_outputs(job, next(results), router, directory_name)
        yield job


@cache
def _import_library_once() -> None:
    """Import torch without garbage collection, and exclude its objects from all later collections."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        import_module("vtshape.speech")
        gc.freeze()
    finally:
        if was_enabled:
            gc.enable()


class _WarningRouter:
    """Sends warnings to the job that is being loaded or written."""

    active_job: Job | None = None

    @contextmanager
    def capture_warnings(self) -> Iterator[None]:
        with warnings.catch_warnings():
            warnings.simplefilter("always", UserWarning, append=True)
            warnings.showwarning = self._record_warning
            yield

    def _record_warning(self, message: Warning | str, *_: object, **__: object) -> None:
        if self.active_job:
            self.active_job.record_warning(message)


def _load_jobs(
    jobs: Sequence[Job], load_speeches: SpeechLoader, router: _WarningRouter
) -> Iterator["Speech | Exception"]:
    """Yield the result or the exception of each job. The loader is restarted after an exception."""
    unread_jobs = deque(jobs)
    pending_jobs: deque[Job] = deque()  # read by the loader, but not yet yielded

    def iterate_sources() -> Iterator[Any]:
        while unread_jobs:
            router.active_job = job = unread_jobs.popleft()
            pending_jobs.append(job)
            yield job.source

    while unread_jobs:
        router.active_job = unread_jobs[0]
        try:
            for speech in load_speeches(iterate_sources()):
                pending_jobs.popleft()
                yield speech
                del speech  # The next input may need its memory.
        except Exception as error:
            suspect_jobs = list(pending_jobs) or [unread_jobs.popleft()]
            pending_jobs.clear()
            if len(suspect_jobs) == 1:
                yield error
                continue
            # The loader failed on a batch. Bisection isolates the input that caused it.
            middle_index = len(suspect_jobs) // 2
            yield from _load_jobs(suspect_jobs[:middle_index], load_speeches, router)
            yield from _load_jobs(suspect_jobs[middle_index:], load_speeches, router)


def _write_outputs(
    job: Job, result: "Speech | Exception", router: _WarningRouter, directory_name: str
) -> None:
    if isinstance(result, Exception):
        job.record_failure(result)
        job.outputs = []
        return

    router.active_job = job
    job.process_outputs(lambda output: _write_output(output, result, output.temporary_root / directory_name))


def _write_output(output: Output, speech: "Speech", exporter_directory: Path) -> None:
    """Run the exporter in an empty directory, and move its files to the temporary root."""
    exporter_directory.mkdir(exist_ok=True)
    try:
        with rewrite_error_paths(exporter_directory, output.path.parent):
            temporary_path = exporter_directory / output.path.name
            run_exporter(output.destination.format, speech, temporary_path, **output.options)
        for path, destination_path in map_destination_paths(exporter_directory, output.path.parent).items():
            output.destination_paths[path.rename(output.temporary_root / uuid.uuid4().hex)] = destination_path
    finally:
        if any(exporter_directory.iterdir()):
            shutil.rmtree(exporter_directory)
