"""Tables as named columns, and their conversion to text rows."""

import re
from collections.abc import Iterator, Mapping
from itertools import groupby
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from vtshape.export.quantities import LAYOUT_VERSION, Quantity
from vtshape.export.text_formatting import format_number_rows, quote_text

if TYPE_CHECKING:
    from vtshape.speech import Speech

# Column name -> values of shape (R,). Text columns have dtype object.
Columns = dict[str, NDArray[Any]]

# A column has one value per row, so its name is singular.
_COLUMN_STEMS = {
    "times": "time",
    "phones": "phone",
    "words": "word",
    "formants": "F",
    "bandwidths": "B",
    "areas": "area_",
    "lengths": "length_",
}
# Matches where a spreadsheet would start a formula: at the start of a cell, or after a character that it
# may treat as a separator. A single character is not a formula, and "@" is the schwa.
_FORMULA_START_PATTERN = re.compile(r'(?:^|(?<=[,;\t\r\n]))(?=[ "]*[-=+@])(?!^.\Z)')


def build_columns(quantities: Mapping[str, Quantity]) -> Columns:
    """Convert quantities to columns whose names end in their unit.

    Args:
        quantities: Name -> quantity of shape (R,) or (R, N).

    Returns:
        One column for each (R,) quantity, and N columns numbered from 1 for each (R, N) quantity.
    """
    columns: Columns = {}
    for name, (values, unit) in quantities.items():
        stem, suffix = _COLUMN_STEMS.get(name, name), unit and f"_{unit}"
        if values.ndim == 1:
            columns[f"{stem}{suffix}"] = values
        else:
            columns |= {f"{stem}{number}{suffix}": column for number, column in enumerate(values.T, 1)}
    return columns


def add_metadata_columns(columns: Columns, speech: "Speech", file_label: str | None = None) -> Columns:
    """Add the constant columns that identify the source of a table.

    Args:
        columns: The data columns.
        speech: The result from which they were computed.
        file_label: The value of a leading `file` column, or None to omit that column.

    Returns:
        `file`, the data columns, `fitted_parts`, `version`, and one column per key of `speech.provenance`.
    """
    row_count = len(next(iter(columns.values())))

    def repeat_value(value: str | int) -> NDArray[Any]:
        return np.broadcast_to(np.array(value, object if isinstance(value, str) else int), row_count)

    return {
        **({} if file_label is None else {"file": repeat_value(str(file_label))}),
        **columns,
        "fitted_parts": repeat_value(" ".join(speech.fitted_parts)),
        "version": repeat_value(LAYOUT_VERSION),
        **{key: repeat_value(value) for key, value in speech.provenance.items()},
    }


def format_table_rows(columns: Columns, separator: str, *, quote_numbers: bool = False) -> Iterator[str]:
    """Format the rows of a table.

    Every label is quoted, so that "#" does not start a comment. An apostrophe is inserted wherever a
    spreadsheet would start a formula.

    Args:
        columns: The table.
        separator: The text between cells.
        quote_numbers: Also quote the numbers, as Praat's Table requires.

    Returns:
        The rows, without the header and without line terminators.

    >>> list(format_table_rows({"word": np.array(["=1"], object), "n": np.array([2])}, ","))
    ['"\\'=1",2']
    """
    cell_iterators: list[Iterator[str]] = []
    # Adjacent numeric columns of one dtype are formatted together, which is much faster than one by one.
    for dtype, group in groupby(columns.values(), key=lambda values: values.dtype):
        if dtype.kind == "O":
            cell_iterators += map(_format_labels, group)
        elif quote_numbers:
            cell_iterators.append(
                map('"{}"'.format, format_number_rows(np.array([*group]).T, f'"{separator}"'))
            )
        else:
            cell_iterators.append(format_number_rows(np.array([*group]).T, separator))
    return map(separator.join, zip(*cell_iterators, strict=True))


def _format_labels(labels: NDArray[np.object_]) -> Iterator[str]:
    cells = {label: quote_text(_FORMULA_START_PATTERN.sub("'", label)) for label in set(labels)}
    return map(cells.__getitem__, labels)
