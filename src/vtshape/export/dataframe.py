"""The exported table as a pandas DataFrame."""

from typing import TYPE_CHECKING, Any

from vtshape.errors import VtshapeError
from vtshape.export.table_layouts import build_table_blocks

if TYPE_CHECKING:
    from pandas import DataFrame

    from vtshape.speech import Speech


def build_dataframe(speech: "Speech", rows: str = "phones", **options: Any) -> "DataFrame":
    """Build the table that the .csv format contains, with the labels unescaped.

    Args:
        speech: The result to tabulate.
        rows: What one row represents: "phones", "frames" or "sections".
        **options: The options of `build_table_blocks`.

    Returns:
        A DataFrame that shares no memory with `speech`.

    Raises:
        VtshapeError: If pandas is not installed, or an option is invalid.
    """
    try:
        import pandas
    except ImportError as error:
        raise VtshapeError(
            "to_dataframe requires pandas. Run `pip install pandas`, or export a .csv file instead."
        ) from error
    blocks = build_table_blocks(speech, rows, **options)
    return pandas.concat([pandas.DataFrame(block, copy=True) for block in blocks], ignore_index=True)
