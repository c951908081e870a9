"""The .json format. Arrays are written in blocks, because a long result does not fit in memory as text."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from vtshape.export.quantities import compute_export_area_function
from vtshape.export.record import build_record
from vtshape.export.text_formatting import format_json_array, split_row_blocks

if TYPE_CHECKING:
    from vtshape.fileio.tables import TableOption
    from vtshape.prosody.intonation import Pitch
    from vtshape.speech import Speech


def write_json(
    speech: "Speech",
    path: Path,
    *,
    sections: int | None = None,
    length: float | None = None,
    pharynx_sections: int | None = None,
    pitch: "Pitch" = None,
    pressure: float | None = None,
    phonation: str = "modal",
    phone_features: "TableOption" = None,
    contours: bool = False,
) -> None:
    """Named arrays with their units: the .csv quantities, perimeters and side branches.

    Args:
        speech: The result to write.
        path: The destination file.
        sections: As in `Speech.area_function`.
        length: As in `Speech.area_function`, in cm.
        pharynx_sections: As in `Speech.area_function`.
        pitch: As in `Speech.glottis`.
        pressure: As in `Speech.glottis`, in Pa.
        phonation: As in `Speech.glottis`.
        phone_features: As in `Speech.glottis`.
        contours: Include the contours.

    Raises:
        VtshapeError: If an option is invalid.
    """
    area_function = compute_export_area_function(speech, sections, length, pharynx_sections)
    record = build_record(
        speech, area_function, contours=contours,
        pitch=pitch, pressure=pressure, phonation=phonation, phone_features=phone_features,
    )  # fmt: skip
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(_encode_value(record))
        file.write("\n")


def _encode_value(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        yield "{"
        for index, (name, member) in enumerate(value.items()):
            yield f"{',' if index else ''}\n{json.dumps(name)}: "
            yield from _encode_value(member)
        yield "\n}"
    elif isinstance(value, np.ndarray) and value.dtype.kind == "f":
        for index, block in enumerate(split_row_blocks(value)):
            yield ("," if index else "[") + format_json_array(block)[1:-1]
        yield "]"
    else:
        yield json.dumps(value.tolist() if isinstance(value, np.ndarray) else value)
