"""The parsed content of a TextGrid, and the validation of the times of a tier."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from operator import sub

import numpy as np
from numpy.typing import NDArray

from vtshape.errors import VtshapeError
from vtshape.inputs.praat_conversion import decode_trigraphs
from vtshape.phonetics.alphabets import NOISE_LABELS, PAUSE_LABELS
from vtshape.phonetics.timeline import Intervals, SourceTier, Span
from vtshape.validation import TIME_TOLERANCE_SECONDS, check_duration

CORRECTION_HINT = "Correct it, or export the TextGrid again."
_MAX_SAMPLED_LABEL_COUNT = 400


@dataclass(frozen=True, eq=False)
class Tier:
    """One tier of a TextGrid, with N intervals or points.

    Attributes:
        number: The 1-based tier number, as in Praat.
        name: The tier name.
        raw_labels: N labels as written in the file.
        times: Unvalidated start and end times in seconds, shape (N, 2). Both are equal for a point.
        is_point_tier: True for a point tier, False for an interval tier.
        parse_error: The error message if the times cannot be parsed, in which case they are all 0. It is
            raised only if the tier is used, so that a corrupt annotation tier does not reject the file.
    """

    number: int
    name: str
    raw_labels: list[str]
    times: NDArray[np.float64]
    is_point_tier: bool = False
    parse_error: str = ""

    def __str__(self) -> str:
        return f"tier {self.number} {self.name!r}"

    @cached_property
    def labels(self) -> list[str]:
        """The labels, with backslash trigraphs decoded and surrounding whitespace removed."""
        has_backslash = "\\" in "".join(self.raw_labels)
        labels = map(decode_trigraphs, self.raw_labels) if has_backslash else self.raw_labels
        return list(map(str.strip, labels))

    @cached_property
    def speech_label_counts(self) -> dict[str, int]:
        """The occurrence counts of the most frequent labels, excluding pauses and noises."""
        counts = Counter(self.labels)
        items = (
            counts.most_common(_MAX_SAMPLED_LABEL_COUNT)
            if len(counts) > _MAX_SAMPLED_LABEL_COUNT
            else counts.items()
        )
        return {
            label: count for label, count in items if label not in PAUSE_LABELS and label not in NOISE_LABELS
        }

    @cached_property
    def is_contiguous(self) -> bool:
        """Whether there are intervals, and each has a positive duration and starts at the previous end."""
        starts, ends = self.times.T.tolist()  # Lists are faster than NumPy for the typical short tier.
        return (
            bool(starts) and starts[1:] == ends[:-1] and min(map(sub, ends, starts)) > TIME_TOLERANCE_SECONDS
        )

    def list_labelled_spans(self) -> list[Span]:
        """List the entries that are not pauses.

        Returns:
            Spans in time order. The list is empty if the times cannot be parsed.
        """
        if self.parse_error:
            return []
        spans = map(Span, *self.times.T.tolist(), self.labels)
        return sorted(span for span in spans if span.label not in PAUSE_LABELS)

    def to_source_tier(self) -> SourceTier:
        """Return the tier in the form that `Timeline.source_tiers` stores.

        Returns:
            The entries in time order. An interval that overlaps an earlier one is shortened, and an interval
            without a positive duration is omitted, because Praat cannot represent either.
        """
        if self.is_contiguous:
            return SourceTier(self.name, tuple(self.raw_labels), self.times)
        indices = np.argsort(self.times[:, 0], kind="stable")
        times = self.times[indices]
        if not self.is_point_tier:
            times[1:, 0] = np.maximum(times[1:, 0], np.maximum.accumulate(times[:-1, 1]))
            has_duration = times[:, 1] - times[:, 0] > TIME_TOLERANCE_SECONDS
            indices, times = indices[has_duration], times[has_duration]
        labels = tuple(self.raw_labels[index] for index in indices.tolist())
        return SourceTier(self.name, labels, times, self.is_point_tier)


@dataclass(frozen=True, eq=False)
class TextGrid:
    """A parsed TextGrid.

    Attributes:
        source_location: The file name that prefixes error messages.
        start: The start time in seconds.
        end: The end time in seconds.
        tiers: All interval tiers and point tiers, in file order.
    """

    source_location: str
    start: float
    end: float
    tiers: list[Tier]

    @cached_property
    def interval_tiers(self) -> list[Tier]:
        """The interval tiers, in file order."""
        return [tier for tier in self.tiers if not tier.is_point_tier]

    def format_location(self, tier: Tier) -> str:
        """Format the prefix of an error message about a tier.

        Args:
            tier: One of `tiers`.

        Returns:
            The file name, the tier number and the tier name.
        """
        return f"{self.source_location}, {tier}"

    def build_intervals(self, tier: Tier) -> Intervals:
        """Validate the times of a tier and convert it to contiguous intervals.

        Args:
            tier: One of `interval_tiers`.

        Returns:
            Intervals that cover the whole TextGrid. Intervals of zero duration are omitted, and each gap
            becomes an interval with an empty label.

        Raises:
            VtshapeError: The times cannot be parsed, an interval is reversed, two intervals overlap, or the
                total duration is zero or exceeds the limit.
        """
        if tier.parse_error:
            raise VtshapeError(tier.parse_error)
        location = self.format_location(tier)
        starts, ends = tier.times.T
        if tier.is_contiguous and starts[0] == self.start and ends[-1] == self.end:
            check_duration(self.end - self.start, location)
            return Intervals(np.append(starts, self.end), tier.labels)

        durations = ends - starts
        is_reversed = durations < -TIME_TOLERANCE_SECONDS
        if is_reversed.any():
            start, end = tier.times[is_reversed][0]
            raise VtshapeError(
                f"{location}: an interval starts at {start:g} s and ends at {end:g} s. {CORRECTION_HINT}"
            )
        indices = np.flatnonzero(durations > TIME_TOLERANCE_SECONDS)
        indices = indices[np.argsort(starts[indices], kind="stable")]
        starts, ends = starts[indices], ends[indices]
        labels = [tier.labels[index] for index in indices.tolist()]

        start, end = starts.min(initial=self.start), ends.max(initial=self.end)
        check_duration(end - start, location)
        if end - start <= TIME_TOLERANCE_SECONDS:
            raise VtshapeError(
                f"{location}: the time range from {start:g} s to {end:g} s is empty. {CORRECTION_HINT}"
            )
        edges, previous_ends = np.append(starts, end), np.append(start, ends)
        gap_durations = edges - previous_ends
        if gap_durations.min() < -TIME_TOLERANCE_SECONDS:
            index = int(np.argmax(gap_durations < -TIME_TOLERANCE_SECONDS))
            raise VtshapeError(
                f"{location}: the interval at {edges[index]:g} s overlaps the previous interval, "
                f"which ends at {previous_ends[index]:g} s. {CORRECTION_HINT}"
            )
        gap_indices = np.flatnonzero(gap_durations > TIME_TOLERANCE_SECONDS)
        if len(gap_indices):
            edges = np.insert(edges, gap_indices, previous_ends[gap_indices])
            labels = np.insert(np.array(labels, object), gap_indices, "").tolist()
        return Intervals(edges, labels)

    def check_no_interval_dropped(self, tier: Tier) -> None:
        """Check that Praat has not dropped an interval of a tier.

        Praat's reader drops the interval that follows an interval of zero duration. A tier that passed
        through Praat then has a gap at that time, which must not be read as silence.

        Args:
            tier: One of `interval_tiers`.

        Raises:
            VtshapeError: The tier has gaps, and each of them follows an interval of zero duration.
        """
        if tier.is_contiguous or tier.parse_error:
            return
        starts, ends = tier.times.T
        precedes_gap = np.append(starts[1:], self.end) > ends + TIME_TOLERANCE_SECONDS
        if precedes_gap.any() and (starts == ends)[precedes_gap].all():
            raise VtshapeError(
                f"{self.format_location(tier)}: the interval after the interval of zero length at "
                f"{starts[precedes_gap][0]:g} s is missing. Praat drops such an interval when it opens a "
                "file. Pass the original text file directly to vtshape, or remove the interval of zero "
                "length from that file."
            )
