"""Frame times, and the limits on frame rate and frame count."""

from numbers import Real
from typing import cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from vtshape.errors import VtshapeError
from vtshape.phonetics.timeline import Timeline
from vtshape.validation import convert_to_vector

DEFAULT_FPS = 50.0
MAX_FPS = 2000
# Four hours at 100 frames/s, or one hour at the 401 states/s of VocalTractLab, is 1.44 million frames.
MAX_FRAME_COUNT = 1_500_000


def check_frame_count(duration: float, fps: float) -> None:
    """Check the size of a frame sequence before it is allocated.

    Args:
        duration: Duration in seconds.
        fps: Frame rate in frames per second.

    Raises:
        VtshapeError: If the sequence has more than `MAX_FRAME_COUNT` frames.
    """
    if not duration * fps < MAX_FRAME_COUNT + 0.5:
        raise VtshapeError(
            f"fps={fps:g} gives {duration * fps:,.0f} frames in {duration:g} s (maximum "
            f"{MAX_FRAME_COUNT:,} frames). Lower fps, or split the input."
        )


def check_fps(fps: object) -> None:
    """Check a frame rate.

    Args:
        fps: The value to check, in frames per second.

    Raises:
        VtshapeError: If `fps` is not a number above 0 and at most `MAX_FPS`.
    """
    if isinstance(fps, bool) or not isinstance(fps, Real) or not 0 < cast(float, fps) <= MAX_FPS:
        raise VtshapeError(f"fps={fps!r} is invalid. Pass a frame rate above 0 and at most {MAX_FPS}.")


def compute_frame_times(start: float, end: float, fps: float) -> NDArray[np.float64]:
    """Compute the centres of the frames in a time range.

    Args:
        start: Start time in seconds.
        end: End time in seconds.
        fps: Frame rate in frames per second.

    Returns:
        Times in seconds, shape (T,), with T at least 1.

    Raises:
        VtshapeError: If `fps` is out of range or gives more than `MAX_FRAME_COUNT` frames.
    """
    check_fps(fps)
    check_frame_count(end - start, float(fps))
    return Timeline(("",), np.array([start, end])).compute_frame_times(float(fps))


def validate_times(times: ArrayLike) -> NDArray[np.float64]:
    """Copy a user's frame times to a new array.

    Args:
        times: A time or a flat sequence of times, in seconds.

    Returns:
        The times, shape (T,).

    Raises:
        VtshapeError: If `times` is empty, not finite, not strictly increasing, or longer than
            `MAX_FRAME_COUNT`.
    """
    vector = convert_to_vector(times)
    if not len(vector) or (np.diff(vector) <= 0).any():
        raise VtshapeError(
            f"times={times!r:.80} is invalid. Pass one or more finite times in seconds, in increasing order."
        )
    if len(vector) > MAX_FRAME_COUNT:
        raise VtshapeError(
            f"times has {len(vector):,} frames (maximum {MAX_FRAME_COUNT:,}). Split the input."
        )
    return vector


def compute_measured_time_range(times: NDArray[np.float64]) -> tuple[float, float]:
    """Extend the range of measurement times by half the median frame period at each end.

    Args:
        times: Increasing times in seconds, shape (T,).

    Returns:
        The start and the end in seconds.
    """
    half_period = float(np.median(np.diff(times))) / 2 if len(times) > 1 else 0.5 / DEFAULT_FPS
    return round(float(times[0]) - half_period, 12) or 0.0, round(float(times[-1]) + half_period, 12)
