"""`Recording`: labelled speech with measured contours, and its validation."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NoReturn

import numpy as np
from numpy.typing import NDArray

from vtshape.errors import VtshapeError
from vtshape.geometry.parts import POINT_COUNT
from vtshape.phonetics.phone_set import SILENCE
from vtshape.phonetics.timeline import Timeline

# Extent of the largest part: more than an incisor, and less than the length of a pharynx and larynx.
_LARGEST_EXTENT_RANGE_CM = (0.4, 16.0)
# Deviation of a time from an even grid. One dropped frame causes a deviation of at least 0.5.
_MAX_TIME_DEVIATION_FRAMES = 0.3
_MAX_UNLABELLED_FRAME_COUNT = 2.0  # before the first label, and after the last
_MAX_UNMEASURED_SPEECH_SECONDS = 0.2  # before the first frame, and after the last


@dataclass(frozen=True, eq=False)
class Recording:
    """Phones, and contours in T frames at a constant rate, on one time axis.

    Attributes:
        timeline: The tokens and their times.
        times: The centre of each frame in seconds, shape (T,).
        contours: Part name -> coordinates in cm, shape (T, P, 2), with any P.
        side_passage: Area of the lateral passage of /l/ in cm², shape (T,), or None.
        name: The prefix of error messages, such as the file path.
        group: The recordings of one group are always in the same split. By default, a recording is a group.
    """

    timeline: Timeline
    times: NDArray[np.float64]
    contours: Mapping[str, NDArray[np.floating]]
    side_passage: NDArray[np.floating] | None = None
    name: str = ""
    group: str = ""

    @property
    def fps(self) -> float:
        """The mean frame rate in frames per second."""
        return (len(self.times) - 1) / float(self.times[-1] - self.times[0])

    def stack_contours(self, parts: Sequence[str], frame_range: slice = slice(None)) -> NDArray[np.float32]:
        """Resample the contours to 50 points, and stack them.

        Points are interpolated by index, because they correspond between frames. By arc length, tracking
        noise would displace them along the contour.

        Args:
            parts: The parts to include, in order.
            frame_range: The frames to include.

        Returns:
            Coordinates in cm, shape (frames, parts, 50, 2).
        """
        resampled_contours = []
        for part in parts:
            points = np.asarray(self.contours[part][frame_range], dtype=np.float32)
            point_count = points.shape[1]
            if point_count != POINT_COUNT:
                index_offsets = np.linspace(0, point_count - 1, POINT_COUNT)[:, None] - np.arange(point_count)
                points = np.maximum(1 - np.abs(index_offsets), 0).astype(np.float32) @ points
            resampled_contours.append(points)
        return np.stack(resampled_contours, axis=1)

    def crop_timeline(self) -> Timeline:
        """Crop or extend the timeline to the time range of the frames.

        Returns:
            A timeline whose frame times at `fps` equal `times`.
        """
        half_frame = 0.5 / self.fps
        return self.timeline.extract_time_range(self.times[0] - half_frame, self.times[-1] + half_frame)

    def raise_error(self, message: str) -> NoReturn:
        """Raise an error that names this recording.

        Args:
            message: The cause and the fix.

        Raises:
            VtshapeError: Always.
        """
        raise VtshapeError(f"{self.name}: {message}")


def check_recording(recording: Recording, parts: Sequence[str]) -> None:
    """Validate the times, contours, side passage and labels of a recording.

    Args:
        recording: The recording, whose fields are NumPy arrays.
        parts: The parts that are required. Other parts are not checked.

    Raises:
        VtshapeError: If an array has the wrong shape or is not finite, the frame rate is not constant, the
            unit is not cm, or the frames and the phones cover different time ranges.
    """
    _check_times(recording)
    for part in parts:
        _check_part(recording, part)
    if recording.side_passage is not None:
        if np.shape(recording.side_passage) != recording.times.shape:
            recording.raise_error(
                f"side_passage has shape {np.shape(recording.side_passage)}, but times has "
                f"{len(recording.times)} values. Provide one value per frame."
            )
        _check_finite(recording, "side_passage", recording.side_passage)

    extent, part = max((np.ptp(recording.contours[part][0], axis=0).max(), part) for part in parts)
    min_extent, max_extent = _LARGEST_EXTENT_RANGE_CM
    if not min_extent < extent < max_extent:
        recording.raise_error(
            f"{part} has an extent of {extent:.3g} (expected {min_extent:g} to {max_extent:g}), so the unit "
            "is not cm. Convert the contours to cm."
        )
    _check_label_coverage(recording)


def _check_times(recording: Recording) -> None:
    times = recording.times
    if times.ndim != 1 or len(times) < 2:
        recording.raise_error(f"times has shape {times.shape}. Provide shape (T,) with T >= 2.")
    if not np.isfinite(times).all():
        recording.raise_error(f"the time of frame {np.argmin(np.isfinite(times))} is not finite. Correct it.")
    intervals = np.diff(times)
    if (intervals <= 0).any():
        frame_index = np.argmax(intervals <= 0) + 1
        recording.raise_error(
            f"frame {frame_index} ({times[frame_index]:.3f} s) is not later than the previous frame. "
            "Sort the frames by time."
        )
    is_gap = intervals > 1.5 * np.quantile(intervals, 0.5, method="lower")
    if is_gap.any():
        frame_index = np.argmax(is_gap)
        recording.raise_error(
            f"a frame is missing after frame {frame_index}, between {times[frame_index]:.3f} and "
            f"{times[frame_index + 1]:.3f} s. Interpolate it, or split the recording at that time."
        )
    deviations = np.abs(times - np.linspace(times[0], times[-1], len(times))) * recording.fps
    if deviations.max() > _MAX_TIME_DEVIATION_FRAMES:
        recording.raise_error(
            f"the frame rate is not constant: the frame at {times[deviations.argmax()]:.3f} s deviates by "
            f"{deviations.max():.2f} frames (maximum {_MAX_TIME_DEVIATION_FRAMES}). Resample the contours."
        )


def _check_part(recording: Recording, part: str) -> None:
    if part not in recording.contours:
        recording.raise_error(
            f"there is no part {part!r} (found: {', '.join(recording.contours) or 'none'}). "
            "Add it, or select the parts with parts= (--parts)."
        )
    points = recording.contours[part]
    if points.ndim != 3 or points.shape[1] < 2 or points.shape[2] != 2 or points.dtype.kind not in "fiu":
        recording.raise_error(
            f"{part} has type {points.dtype} and shape {points.shape}. Provide numbers of shape "
            "(frames, points, 2), or select the parts with parts= (--parts)."
        )
    if len(points) != len(recording.times):
        recording.raise_error(
            f"{part} has {len(points)} frames, but times has {len(recording.times)} values. "
            "Provide one contour per frame."
        )
    _check_finite(recording, part, points)


def _check_finite(recording: Recording, name: str, values: NDArray[np.floating]) -> None:
    is_finite = np.isfinite(values).reshape(len(values), -1).all(axis=1)
    if not is_finite.all():
        frame_index = is_finite.argmin()
        recording.raise_error(
            f"{name} contains NaN or infinity in frame {frame_index} ({recording.times[frame_index]:.3f} s). "
            "Interpolate it, or split the recording at that time."
        )


def _check_label_coverage(recording: Recording) -> None:
    timeline, times = recording.timeline, recording.times
    tolerance = _MAX_UNLABELLED_FRAME_COUNT / recording.fps
    phone_indices = np.flatnonzero(np.array(timeline.tokens) != SILENCE)
    has_unlabelled_frames = times[0] < timeline.start - tolerance or times[-1] > timeline.end + tolerance
    has_unmeasured_speech = len(phone_indices) and (
        timeline.edges[phone_indices[0]] < times[0] - _MAX_UNMEASURED_SPEECH_SECONDS
        or timeline.edges[phone_indices[-1] + 1] > times[-1] + _MAX_UNMEASURED_SPEECH_SECONDS
    )
    if has_unlabelled_frames or has_unmeasured_speech:
        recording.raise_error(
            f"the frames cover {times[0]:.3f} to {times[-1]:.3f} s, but the phones cover "
            f"{timeline.start:.3f} to {timeline.end:.3f} s. Check that both are of the same recording and "
            "that times is in seconds, or crop both to the same time range."
        )
