"""Selection of frames and file names, for the formats that store one frame per file."""

import warnings
from pathlib import Path
from typing import TYPE_CHECKING

from vtshape import time_selection
from vtshape.errors import VtshapeError
from vtshape.fileio.atomic_write import format_series_path
from vtshape.visualization import captions

if TYPE_CHECKING:
    from vtshape.speech import Speech

MAX_SERIES_FILE_COUNT = 30_000  # Ten minutes at 50 frames per second.


def select_frames(
    speech: "Speech",
    path: Path,
    *,
    frame: int | None = None,
    time: float | None = None,
    series: bool = False,
    start: float | None = None,
    end: float | None = None,
) -> tuple["Speech", list[Path]]:
    """Select one frame or a series of frames, and a path for each.

    Without any option, the middle of the longest vowel is selected and a warning reports its time.

    Args:
        speech: The result to export.
        path: The path that the exporter received.
        frame: The index of a single frame.
        time: The time of a single frame, in seconds.
        series: Select every frame. `start` and `end` imply it.
        start: The start of the series, in seconds.
        end: The end of the series, in seconds.

    Returns:
        The result at the selected times, and one path per frame: `path` for a single frame, and
        `NAME_00000.SUFFIX` onwards for a series.

    Raises:
        VtshapeError: If the options are invalid or contradict each other, or the series has more than
            `MAX_SERIES_FILE_COUNT` frames.
    """
    has_time_range = start is not None or end is not None
    if not series and not has_time_range:
        time_point = time_selection.resolve_time_point(speech, frame, time)
        if frame is None and time is None and len(speech.times) > 1:
            caption = captions.format_caption(speech, time_point)
            warnings.warn(
                f"No frame was selected, so {path.name} contains {caption}. Select one with time= or frame=.",
                stacklevel=2,
            )
        return speech.at(time_point), [path]

    if frame is not None or time is not None:
        raise VtshapeError(
            f"frame and time must be None for a series, got frame={frame!r}, time={time!r}. "
            "Use frame or time for one file, or series, start and end for many."
        )
    times = speech.times
    if has_time_range:
        times = time_selection.select_frame_times(
            speech, time_selection.resolve_time_range(speech, start, end)
        )
    if len(times) > MAX_SERIES_FILE_COUNT:
        raise VtshapeError(
            f"the series has {len(times):,} frames, above the limit of {MAX_SERIES_FILE_COUNT:,} files. "
            "Select a time range with start= and end=, or use a lower fps."
        )
    return speech.at(times), [format_series_path(path, index) for index in range(len(times))]
