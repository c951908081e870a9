"""The `vtshape` command. torch is imported only when a command that needs it runs."""

import atexit
import gc
import sys
import warnings
from collections.abc import Sequence
from importlib.metadata import version

from vtshape.cli import adapt, compare, convert, install_praat, list_formats, list_speakers, predict, train
from vtshape.cli.argument_parser import CommandParser
from vtshape.cli.messages import print_message, print_warning
from vtshape.cli.plugin_commands import add_plugin_commands
from vtshape.cli.termination import interrupt_on_termination
from vtshape.errors import VtshapeError

# Each module has a function `add_commands(subparsers)`. The order is that of `--help`.
_COMMAND_MODULES = (predict, compare, convert, list_formats, list_speakers, install_praat, adapt, train)
_INTERRUPTED_EXIT_STATUS = 130


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command.

    Args:
        arguments: The command line without the program name. Defaults to `sys.argv[1:]`.

    Returns:
        The exit status: 0 on success, 1 if anything failed, and 130 after an interruption.

    Raises:
        SystemExit: With status 2 for an invalid command line, and 0 after `--help` or `--version`.
    """
    arguments = (sys.argv[1:] if arguments is None else arguments) or ["--help"]
    parser = CommandParser(
        prog="vtshape", description="Predict vocal tract movement from French text or a Praat TextGrid."
    )
    parser.add_argument("--version", action="version", version=f"vtshape {version('vtshape')}")
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for module in _COMMAND_MODULES:
        module.add_commands(subparsers)
    # Built-in commands do not pay for importing plugins.
    if arguments[0] not in subparsers.choices:
        add_plugin_commands(subparsers)
    args = parser.parse_args(arguments)

    # Garbage collection of torch's objects at exit would take a sixth of a short run.
    atexit.register(gc.freeze)
    try:
        with interrupt_on_termination(), warnings.catch_warnings():
            warnings.showwarning = print_warning
            return args.run(args)
    except VtshapeError as error:
        print_message(error)
        return 1
    except KeyboardInterrupt:
        print_message("interrupted.")
        return _INTERRUPTED_EXIT_STATUS
