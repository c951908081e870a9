"""Reading and validation of a user's F0 contour: a Praat PitchTier or (seconds, Hz) pairs."""

from collections.abc import Sequence
from os import PathLike

import numpy as np
from numpy.typing import NDArray

from vtshape.errors import VtshapeError
from vtshape.fileio.atomic_write import StrPath
from vtshape.inputs.praat_conversion import convert_to_short_text

PitchContour = StrPath | Sequence[tuple[float, float]] | NDArray[np.floating]

F0_RANGE_HZ = (40.0, 600.0)

# A PitchTier whose time domain covers less of the speech than this belongs to another recording.
_MIN_DOMAIN_COVERAGE = 0.5


def read_pitch_points(pitch: PitchContour, speech_range: tuple[float, float] | None) -> NDArray[np.float64]:
    """Read an F0 contour and check that it belongs to the speech.

    Args:
        pitch: The path of a Praat PitchTier, or (seconds, Hz) pairs.
        speech_range: Start of the first phone and end of the last, in seconds. None for silence.

    Returns:
        Times in seconds and F0 in Hz, sorted by time, shape (N, 2).

    Raises:
        VtshapeError: The contour is unreadable or empty, an F0 is outside `F0_RANGE_HZ`, or the points
            lie outside `speech_range`.
    """
    if isinstance(pitch, str | PathLike):
        source_location = str(pitch)
        domain, points = _read_pitch_tier(source_location)
    else:
        source_location, domain, points = "pitch", None, _convert_pairs(pitch)
    _check_f0_values(points, source_location)
    points = points[np.argsort(points[:, 0], kind="stable")]
    # A single pair states a constant F0, so its time is irrelevant.
    if speech_range and (domain or len(points) > 1):
        _check_time_axis(points[:, 0], domain, speech_range, source_location)
    return points


def _read_pitch_tier(path: str) -> tuple[tuple[float, float], NDArray[np.float64]]:
    _, object_class, *values = (line for line in convert_to_short_text(path).splitlines() if line)
    if '"PitchTier"' not in object_class:
        raise VtshapeError(
            f"{path}: pitch must be a PitchTier, got {object_class}. "
            "In Praat, convert a Pitch with 'Down to PitchTier' and save the result."
        )
    start, end, _point_count, *coordinates = values
    return (float(start), float(end)), _convert_pairs(coordinates).reshape(-1, 2)


def _convert_pairs(pairs: object) -> NDArray[np.float64]:
    try:
        return np.array(pairs, np.float64)
    except (TypeError, ValueError) as error:
        raise VtshapeError(
            f"pitch must be a mean F0 in Hz, a PitchTier path or (seconds, Hz) pairs, got {pairs!r:.60}."
        ) from error


def _check_f0_values(points: NDArray[np.float64], source_location: str) -> None:
    if points.ndim != 2 or points.shape[1] != 2 or not len(points) or not np.isfinite(points).all():
        raise VtshapeError(
            f"{source_location}: expected one or more finite (seconds, Hz) pairs, got values of shape "
            f"{points.shape} with {np.count_nonzero(~np.isfinite(points))} non-finite."
        )
    min_f0, max_f0 = F0_RANGE_HZ
    invalid_points = points[(points[:, 1] < min_f0) | (points[:, 1] > max_f0)]
    if len(invalid_points):
        time, f0 = invalid_points[0]
        raise VtshapeError(
            f"{source_location}: F0 is {f0:g} Hz at {time:g} s, outside {min_f0:g} to {max_f0:g} Hz. "
            "Correct or remove that point."
        )


def _check_time_axis(
    point_times: NDArray[np.float64],
    domain: tuple[float, float] | None,
    speech_range: tuple[float, float],
    source_location: str,
) -> None:
    start, end = speech_range
    hint = "Use the F0 contour of this utterance, in seconds on the time axis of the input."
    if point_times[-1] < start or point_times[0] > end:
        raise VtshapeError(
            f"{source_location}: the pitch points ({point_times[0]:g} to {point_times[-1]:g} s) lie outside "
            f"the speech ({start:g} to {end:g} s). {hint}"
        )
    if domain and min(domain[1], end) - max(domain[0], start) < _MIN_DOMAIN_COVERAGE * (end - start):
        raise VtshapeError(
            f"{source_location}: the PitchTier ({domain[0]:g} to {domain[1]:g} s) covers less than "
            f"{_MIN_DOMAIN_COVERAGE:.0%} of the speech ({start:g} to {end:g} s). {hint}"
        )
