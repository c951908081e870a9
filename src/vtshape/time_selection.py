"""Selection of the time range and the time points that a figure, animation or export covers."""

import math
from numbers import Integral
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vtshape.errors import VtshapeError
from vtshape.phonetics.phone_set import SILENCE, VOWELS
from vtshape.validation import validate_number_in_range

if TYPE_CHECKING:
    from vtshape.speech import Speech

TimeRange = tuple[float, float]


class PhoneSelection(NamedTuple):
    """The N phones of a time range, without silence."""

    tokens: NDArray[np.str_]  # (N,)
    midpoints: NDArray[np.float64]  # (N,) s
    durations: NDArray[np.float64]  # (N,) s


def resolve_time_range(speech: "Speech", start: float | None = None, end: float | None = None) -> TimeRange:
    """Return the time range that the frames of `speech` cover, limited to `start` and `end`.

    Args:
        speech: The result whose frames set the widest range.
        start: Lower limit in seconds on the input's time axis, or None for no limit.
        end: Upper limit in seconds, or None for no limit.

    Returns:
        The start and end times in seconds.

    Raises:
        VtshapeError: `start` or `end` is not a number, or the range is empty.
    """
    frame_period = 1 / speech.fps
    first_time, last_time = speech.times[[0, -1]].clip(speech.start, speech.end).tolist()
    # After `Speech.at`, the frames may cover only a part of the input.
    covers_start = first_time - speech.start <= frame_period
    covers_end = speech.end - last_time <= frame_period * 1.001
    min_time = speech.start if covers_start else first_time - frame_period / 2
    max_time = speech.end if covers_end else last_time + frame_period / 2
    range_start, range_end = min_time, max_time
    if start is not None:
        range_start = max(min_time, validate_number_in_range("start", start, -math.inf, max_time, "s"))
    if end is not None:
        range_end = min(max_time, validate_number_in_range("end", end, min_time, math.inf, "s"))
    if range_end <= range_start:
        raise VtshapeError(f"start must be less than end, got start={range_start:g}, end={range_end:g}.")
    return range_start, range_end


def select_frame_times(speech: "Speech", time_range: TimeRange) -> NDArray[np.float64]:
    """Return the times of the frames in `time_range`.

    Args:
        speech: The result whose frames are selected.
        time_range: Start and end times in seconds.

    Returns:
        Times in seconds, shape (T,). A range that contains no frame gives its own midpoint.
    """
    times = speech.times[slice(*np.searchsorted(speech.times, time_range))]
    return times if len(times) else np.array([sum(time_range) / 2])


def resolve_time_point(speech: "Speech", frame: int | None = None, time: float | None = None) -> float:
    """Return the time that the options `frame` and `time` specify.

    Args:
        speech: The result that the options refer to.
        frame: Frame index. A negative index counts from the end.
        time: Time in seconds on the input's time axis.

    Returns:
        The time in seconds. If both options are None, the result of `select_default_time`.

    Raises:
        VtshapeError: Both options are set, or one is out of range.
    """
    if time is not None:
        if frame is not None:
            raise VtshapeError(f"Only one of frame and time may be set, got frame={frame!r}, time={time!r}.")
        return validate_number_in_range("time", time, speech.start, speech.end, "s")
    if frame is None:
        return select_default_time(speech, resolve_time_range(speech))
    frame_count = len(speech.times)
    if isinstance(frame, bool) or not isinstance(frame, Integral) or not -frame_count <= frame < frame_count:
        raise VtshapeError(
            f"frame must be an integer from 0 to {frame_count - 1}, got frame={frame!r}. "
            "To select by seconds, set time."
        )
    return float(speech.times[frame])


def select_default_time(speech: "Speech", time_range: TimeRange) -> float:
    """Return the time of the frame that represents `time_range` when the user selects none.

    Args:
        speech: The result whose frames are the candidates.
        time_range: Start and end times in seconds.

    Returns:
        The frame time nearest to the midpoint of the longest vowel. Without a vowel the longest phone
        is used, and without a phone the whole range.
    """
    phones = select_phones(speech, time_range)
    ranked_indices = np.lexsort((-phones.durations.round(6), ~np.isin(phones.tokens, VOWELS)))
    midpoint = phones.midpoints[ranked_indices[0]] if len(ranked_indices) else sum(time_range) / 2
    times = select_frame_times(speech, time_range)
    return float(times[np.abs(times - midpoint).argmin()])


def select_key_times(speech: "Speech", time_range: TimeRange, max_count: int) -> NDArray[np.float64]:
    """Return time points that summarize `time_range`.

    Args:
        speech: The result to summarize.
        time_range: Start and end times in seconds.
        max_count: Maximum number of time points.

    Returns:
        Ascending times in seconds: phone midpoints, several points per phone if `max_count` allows it,
        or frame times if the range has no phones.
    """
    _, midpoints, durations = select_phones(speech, time_range)
    if not len(midpoints):
        return subsample_times(select_frame_times(speech, time_range), max_count)
    relative_offsets = np.linspace(-0.5, 0.5, max(1, max_count // len(midpoints)) + 2)[1:-1]
    times = (midpoints[:, None] + durations[:, None] * relative_offsets).clip(*time_range)
    return subsample_times(np.unique(times), max_count)


def subsample_times(times: NDArray[np.float64], max_count: int) -> NDArray[np.float64]:
    """Return at most `max_count` evenly spaced elements of `times`, the first and the last included.

    Args:
        times: Times in seconds, shape (T,).
        max_count: Maximum number of elements.

    Returns:
        Times in seconds, shape (min(T, max_count),).
    """
    return times[np.linspace(0, len(times) - 1, min(max_count, len(times))).round().astype(int)]


def select_phones(speech: "Speech", time_range: TimeRange) -> PhoneSelection:
    """Return the phones whose midpoint lies in `time_range`.

    Args:
        speech: The result whose timeline is read. Measured contours have no phones.
        time_range: Start and end times in seconds.

    Returns:
        The token, midpoint and duration of each phone other than silence.
    """
    tokens = np.array(speech.timeline.tokens if speech.timeline else (), dtype=str)
    edges = speech.timeline.edges if speech.timeline else np.zeros(1)
    midpoints = (edges[:-1] + edges[1:]) / 2
    is_selected = (tokens != SILENCE) & (midpoints >= time_range[0]) & (midpoints <= time_range[1])
    return PhoneSelection(tokens[is_selected], midpoints[is_selected], np.diff(edges)[is_selected])
