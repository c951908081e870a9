"""The table of the .csv format as a Praat Table."""

from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from vtshape.errors import VtshapeError
from vtshape.export.columns import format_table_rows
from vtshape.export.praat.text_format import PraatObject, write_object
from vtshape.export.table_layouts import build_table_blocks
from vtshape.export.text_formatting import quote_text

if TYPE_CHECKING:
    from vtshape.fileio.tables import TableOption
    from vtshape.prosody.intonation import Pitch
    from vtshape.speech import Speech


def write_table(
    speech: "Speech",
    path: Path,
    *,
    rows: str = "frames",
    sections: int | None = None,
    length: float | None = None,
    pharynx_sections: int | None = None,
    pitch: "Pitch" = None,
    pressure: float | None = None,
    phonation: str = "modal",
    phone_features: "TableOption" = None,
) -> None:
    """The .csv table as a Praat Table, with one row per frame or phone.

    Args:
        speech: The result to write.
        path: The destination file.
        rows: What one row represents: "frames" or "phones".
        sections: As in `Speech.area_function`.
        length: As in `Speech.area_function`, in cm.
        pharynx_sections: As in `Speech.area_function`.
        pitch: As in `Speech.glottis`.
        pressure: As in `Speech.glottis`, in Pa.
        phonation: As in `Speech.glottis`.
        phone_features: As in `Speech.glottis`.

    Raises:
        VtshapeError: If an option is invalid.
    """
    if rows not in ("frames", "phones"):
        raise VtshapeError(f"rows must be 'frames' or 'phones' for a Praat Table, got {rows!r}.")
    (columns,) = build_table_blocks(
        speech, rows, sections=sections, length=length, pharynx_sections=pharynx_sections,
        pitch=pitch, pressure=pressure, phonation=phonation, phone_features=phone_features,
    )  # fmt: skip
    header_lines = [str(len(columns)), " ".join(map(quote_text, columns)), str(len(columns["version"]))]
    row_lines = (f"{len(columns)} {row}" for row in format_table_rows(columns, " ", quote_numbers=True))
    write_object(speech, path, PraatObject("Table", chain(header_lines, row_lines)))
