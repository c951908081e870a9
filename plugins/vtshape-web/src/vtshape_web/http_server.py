"""The lifetime of the HTTP server and of its worker processes."""

import logging
import socket
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager

import waitress

from vtshape_web.application import create_application
from vtshape_web.input_limits import MAX_REQUEST_BYTES
from vtshape_web.responses import has_sound_plugin, preload_models, synthesize_sound
from vtshape_web.utterances import Utterance
from vtshape_web.worker_process import WorkerProcess

_THREAD_COUNT = 12  # A browser opens up to six connections, and a request for sound occupies a thread.
_SHUTDOWN_TIMEOUT_SECONDS = 60  # longer than the prediction of the longest input


@contextmanager
def run_server(listening_socket: socket.socket) -> Iterator[None]:
    """Answer requests in background threads for the duration of the block.

    The speakers and the text front end are loaded before the block starts, so the first word is not slower.

    Args:
        listening_socket: The result of `bind_loopback_socket`.
    """
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # Queued requests are not a fault.
    sound_worker, download_worker = WorkerProcess(), WorkerProcess()
    server = waitress.create_server(
        create_application(sound_worker, download_worker),
        sockets=[listening_socket],
        threads=_THREAD_COUNT,
        max_request_body_size=MAX_REQUEST_BYTES,
        channel_request_lookahead=1,  # enables `waitress.client_disconnected`
    )
    try:
        with closing(sound_worker), closing(download_worker):
            if has_sound_plugin():
                sound_worker.preload_job(synthesize_sound, Utterance(text="ou"))
            preload_models()
            threading.Thread(target=server.run, daemon=True).start()
            yield
    finally:
        # torch aborts the process if the interpreter exits while a thread is inside one of its operations.
        server.task_dispatcher.shutdown(timeout=_SHUTDOWN_TIMEOUT_SECONDS)
