"""`vtshape speakers`: list the bundled speakers and their origin."""

import argparse
import textwrap

_LINE_WIDTH = 100
_INDENT = "    "


def add_commands(subparsers: argparse._SubParsersAction) -> None:
    """Add the `speakers` command.

    Args:
        subparsers: The top-level subparsers.
    """
    parser = subparsers.add_parser(
        "speakers",
        help="list the bundled speakers",
        description="List the bundled speakers and their origin.",
    )
    parser.set_defaults(run=_print_speakers)


def _print_speakers(_: argparse.Namespace) -> int:
    from vtshape.model.speaker import Speaker, list_bundled_speakers
    from vtshape.prosody.intonation import DEFAULT_MEAN_F0_HZ

    for name in list_bundled_speakers():
        speaker = Speaker.load(name)
        print(f"{name} (mean F0 {speaker.mean_f0 or DEFAULT_MEAN_F0_HZ:.0f} Hz)")
        print(textwrap.indent(textwrap.fill(speaker.description, _LINE_WIDTH - len(_INDENT)), _INDENT))
        print(f"{_INDENT}Hash: {speaker.weights_hash}\n")
    print("Select one with --speaker NAME. `vtshape adapt` fits a speaker to your own recordings.")
    return 0
