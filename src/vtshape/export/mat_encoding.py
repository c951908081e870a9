"""Encoding of level 5 MAT-files.

`scipy.io.savemat` stores text as UTF-8 but counts its length in characters, and Octave then truncates every
accented label. This module stores text as UTF-16, which both Octave and SciPy read correctly.
"""

import struct
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

MAX_VARIABLE_BYTES = 2**31 - 2**20  # The limit of the format, less a margin for the headers.
MAX_NAME_LENGTH = 63

_FILE_HEADER = b"MATLAB 5.0 MAT-file, written by vtshape".ljust(116) + bytes(8) + b"\x00\x01IM"
# Data element types and array classes, under their names in the MAT-file specification.
_MI_INT8, _MI_INT32, _MI_UINT32, _MI_MATRIX, _MI_UTF16, _MI_UTF32 = 1, 5, 6, 14, 17, 18
_MX_CELL_CLASS, _MX_STRUCT_CLASS, _MX_CHAR_CLASS = 1, 2, 4
_LOGICAL_FLAG = 0x200
# NumPy dtype -> array class with flags, and data element type.
_NUMERIC_CODES = {"float64": (6, 9), "float32": (7, 7), "int64": (14, 12), "bool": (9 | _LOGICAL_FLAG, 2)}

# An encoded element as a list of chunks, so that nesting does not copy large arrays.
_Chunks = list[bytes]


def write_mat_variables(path: Path, variables: Mapping[str, Any]) -> None:
    """Write variables to a MAT-file.

    Args:
        path: The destination file.
        variables: ASCII name -> value. A mapping becomes a struct, a list or an object array of strings
            a cell column, and an array of shape (T,) a column. Numbers are float64, float32, int64 or bool.
    """
    with path.open("wb") as file:
        file.write(_FILE_HEADER)
        for name, value in variables.items():
            file.writelines(_encode_value(value, name))


def _encode_value(value: Any, name: str = "") -> _Chunks:
    if isinstance(value, str):
        # A surrogate pair would count as two characters, and SciPy would then reject the file.
        data_type, codec = (
            (_MI_UTF32, "utf-32-le") if max(value, default="") > "\uffff" else (_MI_UTF16, "utf-16-le")
        )
        characters = _encode_element(data_type, [value.encode(codec, "replace")])
        return _encode_matrix(_MX_CHAR_CLASS, (1 if value else 0, len(value)), name, characters)
    if isinstance(value, Mapping):
        name_bytes = MAX_NAME_LENGTH + 1
        content = [struct.pack("<HHi", _MI_INT32, 4, name_bytes)]  # Readers expect the compact element form.
        content += _encode_element(_MI_INT8, [key.encode("ascii").ljust(name_bytes, b"\0") for key in value])
        content += [chunk for member in value.values() for chunk in _encode_value(member)]
        return _encode_matrix(_MX_STRUCT_CLASS, (1, 1), name, content)
    array = np.asarray(value, object if isinstance(value, list) else None)
    shape = (*array.shape, 1, 1)[: max(2, array.ndim)] if array.size else (0, 0)
    if array.dtype == object:
        cells = {label: b"".join(_encode_value(label)) for label in set(array)}
        return _encode_matrix(_MX_CELL_CLASS, shape, name, [cells[label] for label in array])
    array_class, data_type = _NUMERIC_CODES[array.dtype.name]
    numbers = array.astype(array.dtype.newbyteorder("<"), copy=False).tobytes(order="F")
    return _encode_matrix(array_class, shape, name, _encode_element(data_type, [numbers]))


def _encode_matrix(array_class: int, shape: Sequence[int], name: str, content: _Chunks) -> _Chunks:
    header = _encode_element(_MI_UINT32, [struct.pack("<II", array_class, 0)])
    header += _encode_element(_MI_INT32, [struct.pack(f"<{len(shape)}i", *shape)])
    header += _encode_element(_MI_INT8, [name.encode("ascii")])
    return _encode_element(_MI_MATRIX, header + content)


def _encode_element(data_type: int, content: _Chunks) -> _Chunks:
    byte_count = sum(map(len, content))
    return [struct.pack("<II", data_type, byte_count), *content, bytes(-byte_count % 8)]
