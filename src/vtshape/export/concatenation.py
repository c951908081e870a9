"""Concatenation of the CSV tables of several inputs into one table."""

import re
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import BinaryIO

CONCATENABLE_FORMATS = ("csv", "ema")

# One cell and its terminator. Unlike `csv.reader`, it keeps the quotes that distinguish labels from numbers.
_CELL_PATTERN = re.compile(rb'((?:"[^"]*")+|[^",\n]*)[,\n]')


def concatenate_tables(paths: Sequence[Path], output_path: Path) -> None:
    """Write the rows of several exported tables under one header.

    Columns are matched by name. A table that lacks a column gets empty cells in it.

    Args:
        paths: Files written by one of `CONCATENABLE_FORMATS`, in the order of the output rows.
        output_path: The file to write, normally a path from `write_atomically`.

    Raises:
        OSError: If a file cannot be read or written.
    """
    headers = []
    for path in paths:
        with path.open("rb") as file:
            headers.append(file.readline().rstrip(b"\n").split(b","))
    # The widest header comes first, so that numbered columns such as area_1_cm2 ... stay adjacent.
    output_header = list(dict.fromkeys(name for header in sorted(headers, key=len)[::-1] for name in header))
    with output_path.open("wb") as output_file:
        output_file.write(b",".join(output_header) + b"\n")
        for path, header in zip(paths, headers, strict=True):
            with path.open("rb") as file:
                file.readline()
                if header == output_header:
                    shutil.copyfileobj(file, output_file)
                else:
                    output_file.writelines(_reorder_columns(file, header, output_header))


def _reorder_columns(file: BinaryIO, header: list[bytes], output_header: list[bytes]) -> Iterator[bytes]:
    row_text = b""
    for line in file:
        row_text += line
        if row_text.count(b'"') % 2 == 0:  # Otherwise the line break is inside a label.
            cells = dict(zip(header, _CELL_PATTERN.findall(row_text), strict=True))
            yield b",".join(cells.get(name, b"") for name in output_header) + b"\n"
            row_text = b""
