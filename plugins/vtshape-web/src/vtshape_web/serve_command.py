"""`vtshape serve`. Flask and torch are imported only when the command runs."""

import argparse
import errno
import os
import socket
import threading
import time
import webbrowser
from contextlib import suppress

from vtshape import VtshapeError

DEFAULT_PORT = 8642
LOOPBACK_ADDRESS = "127.0.0.1"
_MAX_PORT = 65535
_SLEEP_SECONDS = 1.0


def add_commands(subparsers: argparse._SubParsersAction) -> None:
    """Add the `serve` command.

    Args:
        subparsers: The top-level subparsers.
    """
    parser = subparsers.add_parser(
        "serve",
        help="open a local web page to type and compare words",
        description="Serve a page to type, watch and compare French words. Only this computer can open it.",
    )
    parser.add_argument(
        "--port",
        type=_parse_port,
        default=DEFAULT_PORT,
        metavar="N",
        help="the TCP port, or 0 for any free port (default: %(default)s)",
    )
    parser.add_argument("--no-browser", action="store_true", help="print the URL without opening a browser")
    parser.set_defaults(run=_run_command)


def bind_loopback_socket(port: int) -> socket.socket:
    """Create a socket that accepts connections from this computer only.

    Args:
        port: The TCP port, or 0 for any free port.

    Returns:
        The listening socket.

    Raises:
        VtshapeError: The port is in use or is reserved.
    """
    try:
        return socket.create_server((LOOPBACK_ADDRESS, port))
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise VtshapeError(
                f"port {port} is already in use. If `vtshape serve` is running, open "
                f"http://{LOOPBACK_ADDRESS}:{port}/. Otherwise select another port with --port."
            ) from None
        raise VtshapeError(
            f"cannot listen on port {port} ({error.strerror}). Select a port from 1024 with --port."
        ) from None


def _parse_port(value: str) -> int:
    if not value.isdecimal() or int(value) > _MAX_PORT:
        raise argparse.ArgumentTypeError(f"must be an integer from 0 to {_MAX_PORT}, got {value!r}")
    return int(value)


def _run_command(args: argparse.Namespace) -> int:
    # Ctrl-C is the normal way to stop a server, so the exit status is 0.
    with bind_loopback_socket(args.port) as listening_socket, suppress(KeyboardInterrupt):
        # On inputs of this size, extra torch threads only compete with the workers and the browser.
        os.environ.setdefault("OMP_NUM_THREADS", "1")
        from vtshape_web.http_server import run_server

        with run_server(listening_socket):
            url = f"http://{LOOPBACK_ADDRESS}:{listening_socket.getsockname()[1]}/"
            print(f"vtshape is ready at {url}\nPress Ctrl-C to stop.", flush=True)
            if not args.no_browser:
                # `webbrowser.open` blocks until some browsers exit.
                threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()
            while True:
                time.sleep(_SLEEP_SECONDS)  # Unlike waiting on a lock, Ctrl-C interrupts this on Windows.
    return 0
