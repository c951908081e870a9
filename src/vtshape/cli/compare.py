"""`vtshape compare`: two utterances side by side and overlaid."""

import argparse
from pathlib import Path
from typing import Any

from vtshape.cli.exporter_options import assign_exporter_options
from vtshape.cli.overwrite_protection import OverwriteGuard
from vtshape.errors import VtshapeError

_EXAMPLES = """examples:
  vtshape compare --text dessus --text dessous -o pair.html -O language=fr
  vtshape compare --phones "p a" --phones "b a" -o pair.png -o pair.mp4 -O speed=0.25
  vtshape compare teacher.TextGrid learner.TextGrid -o pair.html
  vtshape compare --text oui --speaker french --speaker french-child -o speakers.svg
"""


class _AppendInputAction(argparse.Action):
    """Collects files, texts and phones in command line order, as (kind, value). A file has the kind None."""

    def __call__(
        self, parser: Any, namespace: argparse.Namespace, values: Any, option_string: str | None = None
    ) -> None:
        namespace.inputs = [*namespace.inputs, *((self.const, value) for value in values)]


def add_commands(subparsers: argparse._SubParsersAction) -> None:
    """Add the `compare` command.

    Args:
        subparsers: The top-level subparsers.
    """
    parser = subparsers.add_parser(
        "compare",
        help="show two utterances side by side and overlaid",
        description="Align two utterances by phone, and show them side by side and overlaid.",
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.set_defaults(run=_run_compare, inputs=[])
    add_argument = parser.add_argument
    add_argument(
        "files", nargs="*", action=_AppendInputAction, metavar="INPUT", help="a TextGrid, .txt or .npz file"
    )
    add_argument("--text", nargs=1, const="text", action=_AppendInputAction, help="French text")
    add_argument("--phones", nargs=1, const="phones", action=_AppendInputAction, help="SAMPA or IPA phones")
    add_argument(
        "-o",
        "--output",
        action="append",
        required=True,
        metavar="OUT",
        help="a .html, .png, .svg or .mp4 file; may be repeated",
    )
    add_argument("--overwrite", action="store_true", help="replace files that vtshape did not write")
    add_argument(
        "--speaker", action="append", help="a bundled name or a file; give it twice for one per input"
    )
    add_argument("--rate", action="append", type=float, help="speaking rate; give it twice for one per input")
    add_argument("--tier", help="name or number of the phone tier")
    add_argument("--alphabet", help="a name such as sampa or ipa, 'A=a~,M=o~', or a file of pairs")
    add_argument("--lexicon", metavar="FILE", help="a table of your own pronunciations")
    add_argument(
        "-O",
        "--option",
        dest="options",
        action="append",
        default=[],
        metavar="[FORMAT.]NAME=VALUE",
        help="language, notation, fps, sound, pitch, speed, height, dpi or time",
    )


def _run_compare(args: argparse.Namespace) -> int:
    from vtshape.comparison import classify_input, compare_inputs
    from vtshape.export.comparison_writers import load_comparison_format

    options = {name: getattr(args, name) for name in ("tier", "alphabet", "lexicon")}
    for name in ("speaker", "rate"):
        values = getattr(args, name) or [None]
        options[name] = values[0] if len(values) == 1 else values
    inputs = [(kind or classify_input(Path(value)), value) for kind, value in args.inputs]
    if len(inputs) == 1 and any(isinstance(value, list) for value in options.values()):
        inputs *= 2
    if len(inputs) != 2:
        raise VtshapeError(
            f"compare needs two inputs, or one with --speaker or --rate given twice, got {len(inputs)}. "
            "For example: vtshape compare --text dessus --text dessous -o pair.html"
        )
    output_paths = [Path(output) for output in args.output]
    formats = [load_comparison_format(path.suffix, path) for path in output_paths]
    format_options = assign_exporter_options(args.options, formats)
    file_names = [
        *(args.speaker or []),
        args.alphabet,
        args.lexicon,
        *(value for kind, value in args.inputs if not kind),
    ]
    input_paths = [Path(name) for name in file_names if name]
    guard = OverwriteGuard(input_paths, overwrite=args.overwrite)
    for path in output_paths:
        guard.check_path(path)

    comparison = compare_inputs(inputs, options)
    for path, exporter_options in zip(output_paths, format_options, strict=True):
        comparison.export(path, overwrite=args.overwrite, **exporter_options)
    return 0
