"""A subprocess for slow jobs: synthesis and downloads.

In a thread, such a job would compete with predictions for the GIL, and could not be cancelled.
"""

import multiprocessing
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Any, TypeVar

from vtshape_web.page_error import PageError

Result = TypeVar("Result")

_POLL_INTERVAL_SECONDS = 0.05
# A cancelled job may run this long. A restart takes about the same time, so short jobs are left to finish.
CANCELLATION_TIMEOUT_SECONDS = 3.0
_TERMINATION_TIMEOUT_SECONDS = 2.0


class WorkerProcess:
    """Runs one job at a time. The process starts on demand, and again after a crash or a cancellation."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._is_closed = False
        self._process: BaseProcess | None = None
        self._connection: Connection

    def run_job(
        self, function: Callable[..., Result], *arguments: Any, is_cancelled: Callable[[], bool] = bool
    ) -> Result:
        """Call a function in the subprocess, after any job that is already running.

        Args:
            function: A module-level function.
            *arguments: Its arguments, which must be picklable.
            is_cancelled: Returns True when the result is no longer needed. By default, never.

        Returns:
            The function's result.

        Raises:
            PageError: The function raised an exception, the job was cancelled, or the process exited.
        """
        with self._lock:
            if self._is_closed or is_cancelled():
                raise PageError("error_cancelled")
            try:
                if self._process is None or not self._process.is_alive():
                    self._start_process()
                self._connection.send((function, arguments))
                self._wait_for_result(is_cancelled)
                result = self._connection.recv()
            except (EOFError, OSError):
                exit_status = self._stop_process()
                raise PageError("error_internal", {"detail": f"Worker exit status {exit_status}."}) from None
        if isinstance(result, PageError):
            raise result
        return result

    def preload_job(self, function: Callable[..., object], *arguments: Any) -> None:
        """Run a job in the background and discard its result, so that its modules are loaded.

        Args:
            function: A module-level function. If it fails, a later job reports the same error to the page.
            *arguments: Its arguments.
        """

        def run_and_discard() -> None:
            with suppress(PageError):
                self.run_job(function, *arguments)

        threading.Thread(target=run_and_discard, daemon=True).start()

    def close(self) -> None:
        """Cancel all jobs and terminate the process."""
        self._is_closed = True
        with self._lock:
            self._stop_process()

    def _wait_for_result(self, is_cancelled: Callable[[], bool]) -> None:
        deadline = time.monotonic() + CANCELLATION_TIMEOUT_SECONDS
        while not self._connection.poll(_POLL_INTERVAL_SECONDS):
            if self._is_closed or (time.monotonic() > deadline and is_cancelled()):
                self._stop_process()
                raise PageError("error_cancelled")

    def _start_process(self) -> None:
        context = multiprocessing.get_context("spawn")  # A fork would copy locks that other threads hold.
        self._connection, child_connection = context.Pipe()
        with child_connection:
            process = context.Process(target=_serve_jobs, args=(child_connection,), daemon=True)
            process.start()
        self._process = process

    def _stop_process(self) -> int | None:
        """Terminate the process, if there is one, and return its exit status."""
        process, self._process = self._process, None
        if process is None:
            return None
        process.terminate()
        process.join(_TERMINATION_TIMEOUT_SECONDS)
        process.kill()
        process.join()
        self._connection.close()
        return process.exitcode


def _serve_jobs(connection: Connection) -> None:
    """Run jobs until the parent closes the connection or exits."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the whole process group.
    # SystemExit unwinds the job, which deletes its temporary files.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    with suppress(EOFError, OSError):
        while True:
            function, arguments = connection.recv()
            connection.send(_call_job(function, arguments))


def _call_job(function: Callable[..., object], arguments: tuple[Any, ...]) -> object:
    """Return the function's result, or its exception as a `PageError`."""
    try:
        return function(*arguments)
    except PageError as error:
        return error
    except Exception as error:
        traceback.print_exc()
        return PageError("error_internal", {"detail": f"{type(error).__name__}: {error}"})
