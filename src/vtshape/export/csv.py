"""The .csv format, for R, pandas and spreadsheets."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from vtshape.export.columns import Columns, format_table_rows
from vtshape.export.table_layouts import build_table_blocks

if TYPE_CHECKING:
    from vtshape.fileio.tables import TableOption
    from vtshape.prosody.intonation import Pitch
    from vtshape.speech import Speech


def write_csv(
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
    file_label: str | None = None,
) -> None:
    """A table of areas, formants and tract variables, with one row per frame, phone or section.

    Args:
        speech: The result to write.
        path: The destination file.
        rows: What one row represents: "frames", "phones" or "sections".
        sections: As in `Speech.area_function`.
        length: As in `Speech.area_function`, in cm.
        pharynx_sections: As in `Speech.area_function`.
        pitch: As in `Speech.glottis`.
        pressure: As in `Speech.glottis`, in Pa.
        phonation: As in `Speech.glottis`.
        phone_features: As in `Speech.glottis`.
        file_label: The value of the `file` column.

    Raises:
        VtshapeError: If an option is invalid.
    """
    blocks = build_table_blocks(
        speech, rows, sections=sections, length=length, pharynx_sections=pharynx_sections,
        file_label=file_label, pitch=pitch, pressure=pressure, phonation=phonation,
        phone_features=phone_features,
    )  # fmt: skip
    write_tables(path, blocks)


def write_tables(path: Path, tables: Iterable[Columns]) -> None:
    """Write consecutive blocks of rows as one UTF-8 CSV file.

    Args:
        path: The destination file.
        tables: Blocks that all have the same columns.
    """
    # A file name that is not valid UTF-8 reaches the `file` column as surrogate code points.
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="\n") as file:
        for block_index, columns in enumerate(tables):
            if block_index == 0:
                file.write(",".join(columns) + "\n")
            file.writelines(f"{row}\n" for row in format_table_rows(columns, ","))
