"""`vtshape predict`: predict articulation from TextGrids, text or phones, and export it."""

import argparse
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import vtshape
from vtshape.cli.export_command import ExportCommand, add_output_arguments
from vtshape.cli.exporter_options import add_exporter_arguments
from vtshape.cli.input_discovery import list_files
from vtshape.errors import VtshapeError

if TYPE_CHECKING:
    from vtshape.speech import Speech

_PREDICTION_OPTION_NAMES = ("tier", "alphabet", "rate", "lexicon", "speaker", "device")
_INPUT_FORMAT_NAMES = ("TextGrid", "txt")
_AUDIO_FORMAT_NAMES = ("wav", "flac")
_EXAMPLES = """examples:
  vtshape predict verse.TextGrid -o verse.VocalTractTier
  vtshape predict verse.TextGrid --audio verse.wav -o verse.html
  vtshape predict --text "Bonjour à tous" -o bonjour.png -o bonjour.csv
  vtshape predict --phones "b o~ Z u R" -o bonjour.gif
  vtshape predict corpus/ -o results/ --format npz,TextGrid --jobs 2
  vtshape predict corpus/ -o phones.csv -O rows=phones
"""


class _InlineSource(NamedTuple):
    """The value of one `--text` or `--phones` option."""

    keyword: str
    value: str
    name: str

    def __str__(self) -> str:
        return self.name


def add_commands(subparsers: argparse._SubParsersAction) -> None:
    """Add the `predict` command.

    Args:
        subparsers: The top-level subparsers.
    """
    parser = subparsers.add_parser(
        "predict",
        help="predict articulation from TextGrids, text or phones",
        description="Predict articulation from TextGrids, French text or phones, and export it.",
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.set_defaults(run=_run_predict)
    parser.add_argument(
        "inputs", nargs="*", metavar="INPUT", help="a TextGrid, a .txt file, or a directory of them"
    )
    parser.add_argument("--text", action="append", help="French text, instead of INPUT; may be repeated")
    parser.add_argument(
        "--phones", action="append", help="SAMPA or IPA phones, instead of INPUT; may be repeated"
    )
    add_output_arguments(parser)
    group = parser.add_argument_group("input and prediction options")
    group.add_argument("--tier", help="name or number of the phone tier")
    group.add_argument("--alphabet", help="a name such as sampa or ipa, 'A=a~,M=o~', or a file of pairs")
    group.add_argument("--rate", type=float, help="speaking rate of text and phones: 2 is twice as fast")
    group.add_argument("--lexicon", metavar="FILE", help="a table of your own pronunciations")
    group.add_argument("--speaker", help="a name from `vtshape speakers`, or a file (default: french)")
    group.add_argument(
        "--audio",
        metavar="PATH",
        help="fit articulation and F0 to this recording, or to NAME.wav or NAME.flac in this directory",
    )
    group.add_argument("--device", help="cpu (default) or cuda")
    add_exporter_arguments(parser)


def _run_predict(args: argparse.Namespace) -> int:
    inline_sources = [*_name_inline_sources("text", args.text), *_name_inline_sources("phones", args.phones)]
    if bool(inline_sources) == bool(args.inputs):
        raise VtshapeError(
            'Give either input files or --text or --phones, as in: vtshape predict --text "Bonjour" -o a.png'
        )
    options = {name: value for name in _PREDICTION_OPTION_NAMES if (value := getattr(args, name)) is not None}
    command = ExportCommand(args, len(inline_sources))
    if inline_sources:
        if args.audio is not None:
            raise VtshapeError("--audio requires a TextGrid as input, for the times of the phones.")
        inline_names = {source: Path(source.name) for source in inline_sources}
        return command.export_sources(inline_names, partial(_predict_inline, **options), options.values())

    output_names = command.find_input_files(_INPUT_FORMAT_NAMES)
    if args.audio is None:
        return command.export_sources(output_names, partial(_predict_files, **options), options.values())
    audio_paths = _match_recordings(args.audio, output_names)
    return command.export_sources(
        output_names,
        partial(_predict_with_audio, audio_paths, **options),
        [*options.values(), *(path for paths in audio_paths.values() for path in paths)],
    )


def _name_inline_sources(keyword: str, values: list[str] | None) -> list[_InlineSource]:
    values = values or []
    return [
        _InlineSource(keyword, value, f"{keyword}_{number}" if len(values) > 1 else keyword)
        for number, value in enumerate(values, 1)
    ]


def _match_recordings(audio: str, output_names: Mapping[Path, Path]) -> dict[Path, list[Path]]:
    """Return the candidate recordings of each input: the file `audio`, or matches in that directory."""
    if not os.path.isdir(audio):  # noqa: PTH112
        if len(output_names) > 1:
            raise VtshapeError(
                f"--audio {audio}: one recording cannot match {len(output_names)} inputs. "
                "Give the directory that contains NAME.wav or NAME.flac for each NAME.TextGrid."
            )
        return {input_path: [Path(audio)] for input_path in output_names}
    paths_by_name, paths_by_location = defaultdict(list), defaultdict(list)
    for path in list_files(Path(audio), _AUDIO_FORMAT_NAMES):
        paths_by_name[path.relative_to(audio).with_suffix("")].append(path)
        paths_by_location[path.parent.resolve(), path.stem].append(path)
    # A recording beside the input takes precedence over one that only shares its output name.
    return {
        input_path: paths_by_location[input_path.parent.resolve(), input_path.stem] or paths_by_name[name]
        for input_path, name in output_names.items()
    }


# The library is imported inside these functions, so that with --jobs only the workers import torch.
def _predict_inline(sources: Iterable[_InlineSource], **options: Any) -> Iterator["Speech"]:
    return (vtshape.predict(**{**options, source.keyword: source.value}) for source in sources)


def _predict_files(paths: Iterable[Path], **options: Any) -> Iterator["Speech"]:
    return vtshape.predict_batch(paths, **options)


def _predict_with_audio(
    audio_paths: Mapping[Path, list[Path]], paths: Iterable[Path], **options: Any
) -> Iterator["Speech"]:
    for path in paths:
        if len(audio_paths[path]) != 1:
            raise VtshapeError(
                f"{path}: expected one recording {path.stem}.wav or {path.stem}.flac at the same relative "
                f"path in the --audio directory, found {len(audio_paths[path])}."
            )
        yield vtshape.predict(path, audio=audio_paths[path][0], **options)
