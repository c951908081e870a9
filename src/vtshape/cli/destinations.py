"""Interpretation of `--output` and `--format`."""

import os
from collections.abc import Sequence
from enum import Enum, auto
from pathlib import Path
from typing import NamedTuple

from vtshape.errors import VtshapeError
from vtshape.export import registry
from vtshape.export.concatenation import CONCATENABLE_FORMATS
from vtshape.export.registry import Format

DEFAULT_FORMAT_NAME = "npz"


class DestinationKind(Enum):
    """What an output path denotes."""

    FILE = auto()  # the output of the only input
    DIRECTORY = auto()  # one file per input
    TABLE = auto()  # one file with the rows of all inputs


class Destination(NamedTuple):
    """One output format and the path that receives it."""

    path: Path
    format: Format
    kind: DestinationKind

    def get_output_path(self, output_name: Path) -> Path:
        """Return the output file of one input.

        Args:
            output_name: The input's name, relative and without a suffix.

        Returns:
            A path under a directory destination, and otherwise the destination itself.
        """
        is_directory = self.kind is DestinationKind.DIRECTORY
        return self.path / f"{output_name}{self.format.suffix}" if is_directory else self.path


def resolve_destinations(
    outputs: Sequence[str], format_names: Sequence[str], *, has_multiple_inputs: bool
) -> list[Destination]:
    """Pair each output path with its formats.

    Args:
        outputs: The values of `--output`.
        format_names: The values of `--format`.
        has_multiple_inputs: Whether there are several inputs, or a directory of inputs.

    Returns:
        The distinct destinations, in the order of `outputs`.

    Raises:
        VtshapeError: A format is unknown, or one file would receive several inputs or formats.
    """
    destinations = (
        destination
        for output in outputs
        for destination in _resolve_output(output, format_names, has_multiple_inputs)
    )
    return list(dict.fromkeys(destinations))


def _resolve_output(output: str, format_names: Sequence[str], has_multiple_inputs: bool) -> list[Destination]:
    if not output:
        raise VtshapeError("-o is empty. Give the path of a file or a directory.")
    path = Path(output)
    # The functions of os.path, unlike those of Path, do not raise on an invalid name.
    if not output.endswith(("/", os.sep)) and not os.path.isdir(output):  # noqa: PTH112
        suffix_name = registry.infer_format_name(path)
        format_name = format_names[0] if format_names else suffix_name
        is_table = format_name.lower() in CONCATENABLE_FORMATS and path.suffix.lower() == ".csv"
        if len(format_names) <= 1 and (is_table or not has_multiple_inputs):
            kind = DestinationKind.TABLE if has_multiple_inputs else DestinationKind.FILE
            return [Destination(path, registry.load_format(format_name, path), kind)]
        if registry.is_known_format(suffix_name) or os.path.lexists(path):
            raise VtshapeError(
                f"{output}: one file cannot hold several {'formats' if len(format_names) > 1 else 'inputs'}. "
                "Give a directory, as in `-o results/ --format npz,csv`, or one .csv file."
            )
    return [
        Destination(path, registry.load_format(name, "--format"), DestinationKind.DIRECTORY)
        for name in format_names or [DEFAULT_FORMAT_NAME]
    ]
