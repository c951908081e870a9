"""Commands from plugins, registered in the entry point group `vtshape.commands`."""

import argparse
from functools import partial
from importlib.metadata import entry_points

from vtshape.cli.messages import print_warning
from vtshape.errors import VtshapeError
from vtshape.export.registry import describe_exception, format_install_hint

ENTRY_POINT_GROUP = "vtshape.commands"
# Command -> the plugin of this project that provides it, and the command's summary.
_KNOWN_PLUGIN_COMMANDS = {"serve": ("vtshape-web", "open a local web page to type and compare words")}


def add_plugin_commands(subparsers: argparse._SubParsersAction) -> None:
    """Add the commands of installed plugins, and placeholders for this project's missing plugins.

    A plugin that fails to load produces a warning and does not affect the other commands.

    Args:
        subparsers: The top-level subparsers. Each entry point is called with it.
    """
    for entry_point in entry_points(group=ENTRY_POINT_GROUP):
        try:
            entry_point.load()(subparsers)
        except Exception as error:
            print_warning(f"cannot load the commands of {entry_point.value} ({describe_exception(error)}).")
    for command, (plugin, summary) in _KNOWN_PLUGIN_COMMANDS.items():
        if command not in subparsers.choices:
            # With this prefix character no argument is an option, so every command line reaches `run`.
            parser = subparsers.add_parser(
                command, help=f"{summary} (requires {plugin})", add_help=False, prefix_chars="\0"
            )
            parser.add_argument("ignored_arguments", nargs="*")
            parser.set_defaults(run=partial(_report_missing_plugin, command, plugin))


def _report_missing_plugin(command: str, plugin: str, _: argparse.Namespace) -> int:
    raise VtshapeError(f"`vtshape {command}` requires the plugin {plugin}. {format_install_hint(plugin)}.")
