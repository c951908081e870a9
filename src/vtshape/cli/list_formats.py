"""`vtshape formats`: list the output formats and their options."""

import argparse

from vtshape.errors import VtshapeError
from vtshape.export import registry


def add_commands(subparsers: argparse._SubParsersAction) -> None:
    """Add the `formats` command.

    Args:
        subparsers: The top-level subparsers.
    """
    parser = subparsers.add_parser(
        "formats", help="list the output formats", description="List the output formats and their options."
    )
    parser.set_defaults(run=_print_formats)


def _print_formats(_: argparse.Namespace) -> int:
    installed_names = registry.list_format_names()
    column_width = max(map(len, installed_names), default=0) + 2
    for name in installed_names:
        try:
            output_format = registry.load_format(name, "BROKEN")
        except VtshapeError as error:
            print(f"{name:{column_width}}{error}")
            continue
        package_note = "" if output_format.package == "vtshape" else f" [{output_format.package}]"
        print(f"{name:{column_width}}{output_format.summary}{package_note}")
        if output_format.options:
            print(f"{'':{column_width}}  options: {', '.join(output_format.options)}")
    print("\nEvery format accepts fps. Give an option as -O NAME=VALUE.")
    for plugin, plugin_format_names in registry.PLUGINS.items():
        if missing_names := [name for name in plugin_format_names if name not in installed_names]:
            print(f"Not installed: {', '.join(missing_names)}. {registry.format_install_hint(plugin)}.")
    return 0
