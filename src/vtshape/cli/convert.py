"""`vtshape convert`: export saved results in other formats."""

import argparse
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import vtshape
from vtshape.cli.export_command import ExportCommand, add_output_arguments
from vtshape.cli.exporter_options import add_exporter_arguments

if TYPE_CHECKING:
    from vtshape.speech import Speech


def add_commands(subparsers: argparse._SubParsersAction) -> None:
    """Add the `convert` command.

    Args:
        subparsers: The top-level subparsers.
    """
    parser = subparsers.add_parser(
        "convert",
        help="export saved results in other formats",
        description="Export saved .npz results in other formats.",
    )
    parser.set_defaults(run=_run_convert)
    parser.add_argument("inputs", nargs="+", metavar="RESULT", help="a .npz result, or a directory of them")
    add_output_arguments(parser)
    add_exporter_arguments(parser)


def _run_convert(args: argparse.Namespace) -> int:
    command = ExportCommand(args)
    return command.export_sources(command.find_input_files(["npz"]), _load_results)


def _load_results(paths: Iterable[Path]) -> Iterator["Speech"]:
    return map(vtshape.load, paths)
