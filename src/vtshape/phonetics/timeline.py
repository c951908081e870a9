"""`Timeline`, the time-aligned token sequence to which every input is converted, and its components."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

# Added to query times, so that rounding in a file does not move a frame on a boundary to the earlier token.
BOUNDARY_OFFSET_SECONDS = 1e-9
# A token that overlaps an extracted time range by less than this is excluded from the range.
_MIN_TOKEN_OVERLAP_SECONDS = 1e-4
_WORD_TIME_TOLERANCE_SECONDS = 1e-6


class Span(NamedTuple):
    """A labelled time range, with `start` and `end` in seconds."""

    start: float
    end: float
    label: str


class Word(NamedTuple):
    """A word with its time range and the features that the intonation model uses.

    Attributes:
        start: Start time in seconds.
        end: End time in seconds.
        label: The spelling, without punctuation.
        mark: The following punctuation: "", ",", ".", "?" or "!".
        accented: False for a clitic, such as "le" or "dans".
    """

    start: float
    end: float
    label: str
    mark: str = ""
    accented: bool = True


class Intervals(NamedTuple):
    """N contiguous labelled intervals.

    Attributes:
        edges: Increasing boundary times in seconds, shape (N + 1,).
        labels: N labels without surrounding whitespace. A gap in the source tier has an empty label.
    """

    edges: NDArray[np.float64]
    labels: list[str]


@dataclass(frozen=True, eq=False)
class SourceTier:
    """One tier of an input TextGrid, with N intervals or points, retained for export.

    Entries are in time order. Intervals have a positive duration and do not overlap, but there can be
    gaps between them.

    Attributes:
        name: The tier name. Several tiers can have the same name.
        labels: N labels as written in the file, including empty labels.
        times: Start and end times in seconds, shape (N, 2). For a point, both are the time of the point.
        is_point_tier: True for a point tier (Praat's TextTier), False for an interval tier.
    """

    name: str
    labels: tuple[str, ...]
    times: NDArray[np.float64]
    is_point_tier: bool = False


@dataclass(frozen=True, eq=False)
class Timeline:
    """A sequence of N tokens that covers a time range without gaps.

    Attributes:
        tokens: N phone or silence tokens.
        edges: Increasing boundary times in seconds on the time axis of the input, shape (N + 1,).
        words: The words in time order. Empty if the input has no words.
        unknown: Time ranges of noise or untranscribed speech, with their labels. Their token is silence.
        source_tiers: Every tier of the input TextGrid, in file order. Empty for other inputs.
    """

    tokens: tuple[str, ...]
    edges: NDArray[np.float64]
    words: tuple[Word, ...] = ()
    unknown: tuple[Span, ...] = ()
    source_tiers: tuple[SourceTier, ...] = ()

    @property
    def start(self) -> float:
        """The start time of the first token, in seconds."""
        return float(self.edges[0])

    @property
    def end(self) -> float:
        """The end time of the last token, in seconds."""
        return float(self.edges[-1])

    def compute_frame_times(self, fps: float) -> NDArray[np.float64]:
        """Return the centre times of the frames whose centre lies inside the timeline.

        Args:
            fps: Frame rate in frames per second.

        Returns:
            Times in seconds, shape (T,), with T at least 1.

        Example:
            >>> Timeline(("a",), np.array([0.0, 0.04])).compute_frame_times(50)
            array([0.01, 0.03])
        """
        frame_count = max(1, math.ceil((self.end - self.start) * fps - 0.5 - 1e-6))
        return self.start + (np.arange(frame_count) + 0.5) / fps

    def get_token_indices(self, times: NDArray[np.float64]) -> NDArray[np.intp]:
        """Return the index of the token at each time. A boundary belongs to the token that starts there.

        Args:
            times: Times in seconds, shape (T,). Times outside the timeline get the first or last token.

        Returns:
            Indices into `tokens`, shape (T,).
        """
        return np.searchsorted(self.edges[1:-1], times + BOUNDARY_OFFSET_SECONDS, side="right")

    def get_tokens_at(self, times: NDArray[np.float64]) -> NDArray[np.str_]:
        """Return the token at each time.

        Args:
            times: Times in seconds, shape (T,). Times outside the timeline get the first or last token.

        Returns:
            Tokens, shape (T,).
        """
        return np.array(self.tokens)[self.get_token_indices(times)]

    def extract_time_range(self, start: float, end: float) -> "Timeline":
        """Return the part of the timeline from `start` to `end`.

        Args:
            start: Start time in seconds. If it precedes the timeline, the first token is extended.
            end: End time in seconds. If it follows the timeline, the last token is extended.

        Returns:
            A timeline with the words that lie entirely inside the range, the unknown spans that overlap
            it, and no source tiers.
        """
        inner_times = np.array([start + _MIN_TOKEN_OVERLAP_SECONDS, end - _MIN_TOKEN_OVERLAP_SECONDS])
        first_index, last_index = self.get_token_indices(inner_times)
        min_start, max_end = start - _WORD_TIME_TOLERANCE_SECONDS, end + _WORD_TIME_TOLERANCE_SECONDS
        return Timeline(
            self.tokens[first_index : last_index + 1],
            np.concatenate([[start], self.edges[first_index + 1 : last_index + 1], [end]]),
            tuple(word for word in self.words if min_start <= word.start and word.end <= max_end),
            tuple(span for span in self.unknown if start < span.end and span.start < end),
        )
