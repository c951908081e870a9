"""The result of an evaluation, as objects, as a text table and as a CSV file."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from vtshape.errors import VtshapeError
from vtshape.export.csv import write_tables
from vtshape.fileio.atomic_write import StrPath, write_atomically

# Field of `Scores` -> column title of the printed table.
PART_MEASURE_TITLES = {
    "distance_mm": "distance, mm",
    "closest_point_mm": "closest point, mm",
    "correlation_x": "correlation x",
    "correlation_y": "correlation y",
}
# Value in the CSV column `measure` -> field of `Scores`, in the order of the rows.
_STORED_MEASURES = {
    "distance_mm": "distance_mm",
    "closest_point_mm": "closest_point_mm",
    "correlation_x": "correlation_x",
    "correlation_y": "correlation_y",
    "tract_variable_mm": "tract_variable_mm",
    "critical_rate": "critical_rate",
}
_COLUMN_TYPES = {str: object, int: np.int64, float: np.float32}


@dataclass(frozen=True)
class Scores:
    """The scores of one predictor on a corpus.

    Attributes:
        distance_mm: Part -> mean distance between points of the same index in mm.
        closest_point_mm: Part -> mean distance to the nearest point of the other contour in mm.
        correlation_x: Part -> Pearson's correlation of x along time. NaN for a static part.
        correlation_y: The same for y.
        tract_variable_mm: Tract variable -> mean absolute error in mm.
        critical_rate: Articulatory goal, such as "stops_close" -> the fraction of its phones that meet it.
    """

    distance_mm: dict[str, float] = field(default_factory=dict)
    closest_point_mm: dict[str, float] = field(default_factory=dict)
    correlation_x: dict[str, float] = field(default_factory=dict)
    correlation_y: dict[str, float] = field(default_factory=dict)
    tract_variable_mm: dict[str, float] = field(default_factory=dict)
    critical_rate: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True, repr=False)
class Evaluation:
    """The result of `evaluate`. It prints as a table.

    Attributes:
        speaker: The scores of the speaker.
        phone_means: The scores of the baseline, which predicts the mean contours of each phone.
        measured: Only `critical_rate`, for the measured contours.
        recording_count: The number of recordings that were scored.
        frame_count: The number of their frames.
        notes: Limitations of these scores, which are printed below the table.
    """

    speaker: Scores
    phone_means: Scores
    measured: Scores
    recording_count: int
    frame_count: int
    notes: tuple[str, ...] = ()

    def iterate_rows(self) -> Iterator[dict[str, object]]:
        """Iterate over the rows of the CSV file.

        Yields:
            Column name -> value, for one item of one measure. An unavailable score is NaN.
        """
        for stored_name, measure in _STORED_MEASURES.items():
            for item, value in getattr(self.speaker, measure).items():
                yield {
                    "measure": stored_name,
                    "item": item,
                    "speaker": value,
                    "phone_means": getattr(self.phone_means, measure).get(item, math.nan),
                    "measured": getattr(self.measured, measure).get(item, math.nan),
                }

    def save(self, path: StrPath, *, overwrite: bool = False) -> None:
        """Write the scores to a CSV file.

        Args:
            path: The destination, with the suffix .csv.
            overwrite: Also replace a file that vtshape did not write.

        Raises:
            VtshapeError: If the suffix is wrong, or the file cannot be written or may not be replaced.
        """
        check_table_path(path)
        with write_atomically(path, overwrite=overwrite) as temporary_path:
            write_score_table(temporary_path, self.iterate_rows())

    def __repr__(self) -> str:
        def format_score(measure: str, item: str) -> str:
            value, baseline = (getattr(scores, measure)[item] for scores in (self.speaker, self.phone_means))
            return "static" if math.isnan(value) else f"{value:.2f} ({baseline:.2f})"

        def format_rates(goal: str) -> list[str]:
            predicted, baseline, measured = (
                f"{scores.critical_rate[goal]:.0%}" if goal in scores.critical_rate else "n/a"
                for scores in (self.speaker, self.phone_means, self.measured)
            )
            return [f"{predicted} ({baseline})", measured]

        title = (
            f"Recordings: {self.recording_count}. Frames: {self.frame_count}. "
            "In brackets: the mean contours of each phone."
        )
        part_table = format_text_table(
            ["part", *PART_MEASURE_TITLES.values()],
            {
                part: [format_score(measure, part) for measure in PART_MEASURE_TITLES]
                for part in self.speaker.distance_mm
            },
        )
        variable_table = format_text_table(
            ["tract variable", "error, mm"],
            {name: [format_score("tract_variable_mm", name)] for name in self.speaker.tract_variable_mm},
        )
        goal_table = format_text_table(
            ["goal in the area function", "predicted", "measured"],
            {goal: format_rates(goal) for goal in self.speaker.critical_rate},
        )
        return "\n\n".join(filter(None, [title, part_table, variable_table, goal_table, *self.notes]))


def format_text_table(header: Sequence[str], rows: Mapping[str, Sequence[str]]) -> str:
    """Align a table for a terminal.

    Args:
        header: The column titles, including that of the row names.
        rows: Row name -> cells.

    Returns:
        The lines of the table, or "" if there are no rows.
    """
    lines = [header, *([name, *cells] for name, cells in rows.items())]
    name_width, *cell_widths = (max(map(len, column)) for column in zip(*lines, strict=True))
    aligned_lines = [
        "   ".join([name.ljust(name_width), *map(str.rjust, cells, cell_widths)]) for name, *cells in lines
    ]
    return "\n".join(aligned_lines) if rows else ""


def check_table_path(path: StrPath) -> None:
    """Check the name of a score table.

    Args:
        path: The destination file.

    Raises:
        VtshapeError: If the suffix is not .csv.
    """
    if Path(path).suffix.lower() != ".csv":
        raise VtshapeError(f"{path}: the table is a CSV file. End the name with .csv.")


def write_score_table(path: Path, rows: Iterable[dict[str, object]]) -> None:
    """Write rows of Python strings, integers and floats as CSV.

    Args:
        path: The destination file.
        rows: One or more mappings with the same column names.

    Raises:
        OSError: If the file cannot be written.
    """
    records = list(rows)
    columns = {
        name: np.array([record[name] for record in records], _COLUMN_TYPES[type(value)])
        for name, value in records[0].items()
    }
    write_tables(path, [columns])
