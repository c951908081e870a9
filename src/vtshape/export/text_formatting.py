"""Conversion of arrays, labels and provenance to text."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import orjson
from numpy.typing import NDArray

_FLOAT64_DECIMALS = 10  # Removes the rounding noise of frame times, such as 0.30000000000000004.
_BLOCK_ROW_COUNT = 2048  # Rows converted at once, which bounds the memory used for text.


def quote_text(text: str) -> str:
    """Quote a string by the rule that Praat and CSV share.

    Args:
        text: Any string.

    Returns:
        The string in double quotes, with each inner double quote doubled.
    """
    return '"' + text.replace('"', '""') + '"'


def format_json_array(values: NDArray[Any]) -> str:
    """Format a numeric array as nested JSON lists.

    Args:
        values: Integers or floats of any shape. float32 values are written without loss, and float64
            values with 10 decimals.

    Returns:
        JSON text without whitespace. A value that is not finite is written as `null`.
    """
    if values.dtype == np.float64:
        values = values.round(_FLOAT64_DECIMALS)
    return orjson.dumps(np.ascontiguousarray(values), option=orjson.OPT_SERIALIZE_NUMPY).decode()


def format_number_rows(values: NDArray[Any], separator: str = " ") -> Iterator[str]:
    """Format each row of a numeric array, with the precision of `format_json_array`.

    Args:
        values: Integers, floats or booleans, shape (T,) or (T, N). Booleans are written as 0 and 1.
        separator: The text between the numbers of a row.

    Yields:
        T strings without a line terminator.

    >>> list(format_number_rows(np.array([[0.1, 2], [1e-8, 4]], np.float32)))
    ['0.1 2.0', '1e-8 4.0']
    """
    for block in split_row_blocks(values.astype(np.int8) if values.dtype == bool else values):
        text = format_json_array(block.reshape(len(block), -1))[2:-2].replace("null", "nan")
        yield from text.replace(",", separator).split(f"]{separator}[")


def split_row_blocks(values: NDArray[Any]) -> Iterator[NDArray[Any]]:
    """Split an array into blocks that are small enough to hold as text.

    Args:
        values: An array of shape (T, ...).

    Yields:
        Consecutive views along the first axis. None is empty.
    """
    for first_row in range(0, len(values), _BLOCK_ROW_COUNT):
        yield values[first_row : first_row + _BLOCK_ROW_COUNT]


def format_provenance(provenance: Mapping[str, str]) -> str:
    """Format provenance for a comment line.

    Args:
        provenance: The value of `Speech.provenance`.

    Returns:
        One line, empty if there is no provenance. Characters that could end a comment or be read as
        syntax are replaced by "_".

    >>> format_provenance({"speaker": 'Zoé "2"', "speaker_hash": "9f2c"})
    'speaker: Zoé _2_; speaker_hash: 9f2c'
    """
    return "; ".join(key + ": " + re.sub(r"[^\w .+-]", "_", value) for key, value in provenance.items())
