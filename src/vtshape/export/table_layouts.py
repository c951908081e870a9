"""The table that the .csv format, Praat's Table and `Speech.to_dataframe` share, in each row layout."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from vtshape.errors import VtshapeError
from vtshape.export.columns import Columns, add_metadata_columns, build_columns
from vtshape.export.phone_table import build_phone_columns
from vtshape.export.quantities import (
    DEFAULT_GLOTTAL_OPTIONS,
    collect_frame_quantities,
    compute_export_area_function,
)

if TYPE_CHECKING:
    from vtshape.geometry.sections import AreaFunction
    from vtshape.speech import FloatArray, Speech

ROW_LAYOUTS = ("frames", "phones", "sections")

_BLOCK_FRAME_COUNT = 512  # Frames expanded to one row per section at once.


def build_table_blocks(
    speech: "Speech",
    rows: str,
    *,
    sections: int | None = None,
    length: float | None = None,
    pharynx_sections: int | None = None,
    file_label: str | None = None,
    **glottal_options: Any,
) -> Iterator[Columns]:
    """Build a table in consecutive blocks of rows.

    Args:
        speech: The result to tabulate.
        rows: What one row represents: one of `ROW_LAYOUTS`.
        sections: As in `Speech.area_function`.
        length: As in `Speech.area_function`, in cm.
        pharynx_sections: As in `Speech.area_function`.
        file_label: The value of the `file` column. By default only the phone table has that column, and
            it contains the stem of the input file.
        **glottal_options: The arguments of `Speech.glottis`.

    Yields:
        At least one block. All blocks have the same columns.

    Raises:
        VtshapeError: If an option is invalid.
    """
    if not isinstance(rows, str) or rows not in ROW_LAYOUTS:
        raise VtshapeError(f"rows must be one of {', '.join(map(repr, ROW_LAYOUTS))}, got {rows!r}.")
    if unknown_names := sorted(glottal_options.keys() - DEFAULT_GLOTTAL_OPTIONS.keys()):
        raise VtshapeError(
            f"a table has no option {unknown_names[0]!r}. Its options are: sections, length, "
            f"pharynx_sections, file_label, {', '.join(DEFAULT_GLOTTAL_OPTIONS)}."
        )
    if rows == "phones":
        if file_label is None:
            file_label = speech.source_path.stem if speech.source_path else ""
        yield add_metadata_columns(build_phone_columns(speech), speech, file_label)
        return

    area_function = compute_export_area_function(speech, sections, length, pharynx_sections)
    quantities = collect_frame_quantities(speech, area_function, **glottal_options)
    if rows == "frames":
        yield add_metadata_columns(build_columns(quantities), speech, file_label)
        return
    del quantities["areas"], quantities["lengths"]
    for block in _expand_to_sections(build_columns(quantities), area_function):
        yield add_metadata_columns(block, speech, file_label)


def _expand_to_sections(
    frame_columns: Columns, area_function: "AreaFunction[FloatArray]"
) -> Iterator[Columns]:
    """Yield one row per section of each frame, omitting the sections of length 0."""
    for first_frame in range(0, len(area_function.areas), _BLOCK_FRAME_COUNT):
        block = slice(first_frame, first_frame + _BLOCK_FRAME_COUNT)
        lengths = area_function.lengths[block]
        frame_indices, section_indices = indices = np.nonzero(lengths)
        repeated_columns = {name: values[block][frame_indices] for name, values in frame_columns.items()}
        yield {
            "time_s": repeated_columns["time_s"],
            "section": section_indices + 1,
            "position_cm": (lengths.cumsum(axis=1) - lengths / 2)[indices],
            "area_cm2": area_function.areas[block][indices],
            "length_cm": lengths[indices],
            "perimeter_cm": area_function.perimeters[block][indices],
        } | repeated_columns
