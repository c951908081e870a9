"""Cleanup when the command is terminated: by a signal that it can handle, or by SIGKILL."""

import os
import shutil
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_TERMINATION_SIGNALS = [
    getattr(signal, name) for name in ("SIGTERM", "SIGHUP", "SIGQUIT", "SIGBREAK") if hasattr(signal, name)
]
_PARENT_POLL_INTERVAL_SECONDS = 0.2

# The temporary directories that a worker process deletes if its parent is killed.
orphan_cleanup_directories: set[Path] = set()


@contextmanager
def interrupt_on_termination() -> Iterator[None]:
    """Raise `KeyboardInterrupt` in the block on a termination signal, so that temporary files are deleted.

    A signal that is ignored, as SIGHUP is under `nohup`, or that already has a handler is left as it is.
    """
    is_main_thread = threading.current_thread() is threading.main_thread()
    signal_numbers = [
        number
        for number in _TERMINATION_SIGNALS
        if is_main_thread and signal.getsignal(number) == signal.SIG_DFL
    ]

    def set_handlers(handler: signal.Handlers) -> None:
        for number in signal_numbers:
            signal.signal(number, handler)

    def raise_interrupt(*_: object) -> None:
        # A closing terminal sends SIGHUP twice, and the second one would interrupt the cleanup.
        set_handlers(signal.SIG_IGN)
        raise KeyboardInterrupt

    for number in signal_numbers:
        signal.signal(number, raise_interrupt)
    try:
        yield
    finally:
        set_handlers(signal.SIG_DFL)


def start_parent_watchdog(parent_pid: int) -> None:
    """Make this worker process delete `orphan_cleanup_directories` and exit when its parent dies.

    Args:
        parent_pid: The process ID of the parent.
    """

    def exit_when_orphaned() -> None:
        while os.getppid() == parent_pid:
            time.sleep(_PARENT_POLL_INTERVAL_SECONDS)
        for directory in list(orphan_cleanup_directories):
            shutil.rmtree(directory, ignore_errors=True)
        os._exit(1)

    if os.name == "posix":  # Windows does not reassign the parent of an orphan.
        threading.Thread(target=exit_when_orphaned, daemon=True).start()
