"""The area function as Praat's VocalTract and VocalTractTier: equal sections, in m and m²."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from vtshape.export.frame_selection import select_frames
from vtshape.export.praat.text_format import PraatObject, format_time_domain, write_object
from vtshape.export.text_formatting import format_number_rows
from vtshape.validation import DEFAULT_SECTION_COUNT

if TYPE_CHECKING:
    from vtshape.speech import Speech

MIN_AREA_M2 = 1e-8  # Replaces an area of 0, for which Praat's spectrum is not finite.


def write_vocal_tract_tier(speech: "Speech", path: Path, *, sections: int = DEFAULT_SECTION_COUNT) -> None:
    """The areas of every frame as a VocalTractTier. Praat ignores its lengths: use Formant for formants.

    Args:
        speech: The result to write.
        path: The destination file.
        sections: As in `Speech.area_function`.

    Raises:
        VtshapeError: If `sections` is invalid.
    """
    header_lines = [format_time_domain(speech), str(len(speech.times))]
    point_lines = map(
        "{} <exists>\n{}".format, format_number_rows(speech.times), _format_tracts(speech, sections)
    )
    write_object(speech, path, PraatObject("VocalTractTier", chain(header_lines, point_lines)))


def write_vocal_tract(
    speech: "Speech",
    path: Path,
    *,
    frame: int | None = None,
    time: float | None = None,
    series: bool = False,
    start: float | None = None,
    end: float | None = None,
    sections: int = DEFAULT_SECTION_COUNT,
) -> None:
    """The area function of one frame as a VocalTract with its true length, for Praat's To Spectrum.

    Args:
        speech: The result to write.
        path: The destination file.
        frame: The index of a single frame.
        time: The time of a single frame, in seconds.
        series: Write one file per frame.
        start: The start of the series, in seconds.
        end: The end of the series, in seconds.
        sections: As in `Speech.area_function`.

    Raises:
        VtshapeError: If an option is invalid.
    """
    selection, paths = select_frames(
        speech, path, frame=frame, time=time, series=series, start=start, end=end
    )
    tract_texts = _format_tracts(selection, sections)
    for text, frame_path, time_point in zip(tract_texts, paths, selection.times, strict=True):
        write_object(selection, frame_path, PraatObject("VocalTract 2", [text]), time_point)


def _format_tracts(speech: "Speech", section_count: int) -> Iterator[str]:
    """Return the values of each frame's VocalTract: xmin, xmax, nx, dx, x1, the unit y axis, the areas."""
    area_function = speech.area_function(section_count)
    section_lengths_m = area_function.lengths.mean(axis=1, dtype=np.float64) / 100
    return map(
        f"0 {{}} {section_count} {{}} 1 1 1 1 1\n{{}}".format,
        format_number_rows(section_lengths_m * section_count),
        format_number_rows(section_lengths_m[:, None] * (1, 0.5)),
        format_number_rows(np.maximum(area_function.areas / 1e4, MIN_AREA_M2)),
    )
