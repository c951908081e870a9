"""Phone-by-phone alignment of two results on one time axis."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from vtshape.errors import VtshapeError
from vtshape.phonetics.alphabets import VARIANTS
from vtshape.phonetics.phone_set import FRICATIVES, GLIDES, LIQUIDS, NASALS, SILENCE, STOPS, VOWELS
from vtshape.phonetics.timeline import Timeline

_GAP = -1  # the token index of a segment in which one side has no token
MAX_ALIGNED_TOKEN_COUNT = 5000  # about seven minutes of speech; the cost matrix then takes 100 MB

# Edit costs. A substitution that costs more than two gaps is never chosen.
_GAP_COST = 10
_PAUSE_GAP_COST = 4
_SAME_CLASS_COST = 9
_OTHER_CLASS_COST = 13
_VOWEL_CONSONANT_COST = 19
_FORBIDDEN_COST = 25
_PHONE_CLASSES = ((SILENCE,), VOWELS, GLIDES, STOPS, FRICATIVES, NASALS, LIQUIDS)


@dataclass(frozen=True, eq=False)
class PhoneAlignment:
    """S segments on a shared time axis. Each pairs two tokens, or one token and a gap.

    A segment lasts as long as the longer of its tokens. In a gap, that side's time stands still.
    """

    edges: NDArray[np.float64]  # (S + 1,) s on the shared axis, from 0
    track_edges: NDArray[np.float64]  # (2, S + 1) s on the time axis of each side
    tokens: NDArray[np.str_]  # (2, S); a gap has the token of a pause

    @cached_property
    def is_different(self) -> NDArray[np.bool_]:
        """Whether the phones of each segment differ, shape (S,). An unmatched pause is no difference."""
        return self.tokens[0] != self.tokens[1]

    def map_to_track(self, track_index: int, shared_times: ArrayLike) -> NDArray[np.float64]:
        """Convert shared times to the time axis of one side.

        Args:
            track_index: 0 or 1.
            shared_times: Seconds on the shared axis.

        Returns:
            Seconds on that side's axis, with the shape of `shared_times`.
        """
        return np.interp(np.asarray(shared_times, float), self.edges, self.track_edges[track_index])

    def map_to_shared(self, track_index: int, track_times: ArrayLike) -> NDArray[np.float64]:
        """Convert the times of one side to the shared axis.

        Args:
            track_index: 0 or 1.
            track_times: Seconds on that side's axis.

        Returns:
            Seconds on the shared axis, with the shape of `track_times`.
        """
        return np.interp(np.asarray(track_times, float), self.track_edges[track_index], self.edges)

    def find_segment(self, shared_time: float) -> int:
        """Return the index of the segment that contains a time.

        Args:
            shared_time: Seconds on the shared axis.

        Returns:
            The segment index. Times outside the axis give the first or the last.
        """
        return int(np.searchsorted(self.edges[1:-1], shared_time, side="right"))


def align_timelines(first: Timeline, second: Timeline) -> PhoneAlignment:
    """Align two timelines with the minimum edit cost.

    Phones of one class are paired by preference. A vowel is paired with a consonant only if both would
    otherwise be unpaired, and a pause only with a pause.

    Args:
        first: The tokens and times of side 0.
        second: The tokens and times of side 1.

    Returns:
        The alignment.

    Raises:
        VtshapeError: A timeline has more than `MAX_ALIGNED_TOKEN_COUNT` tokens.
    """
    timelines = (first, second)
    token_count = max(len(timeline.tokens) for timeline in timelines)
    if token_count > MAX_ALIGNED_TOKEN_COUNT:
        raise VtshapeError(
            f"compare accepts at most {MAX_ALIGNED_TOKEN_COUNT:,} phones per input, got {token_count:,}. "
            "Compare shorter parts."
        )
    token_indices = _find_cheapest_path(first.tokens, second.tokens)
    consumed_counts = np.insert((token_indices != _GAP).cumsum(axis=1), 0, 0, axis=1)
    track_edges = np.stack(
        [timeline.edges[counts] for timeline, counts in zip(timelines, consumed_counts, strict=True)]
    )
    # `_GAP` selects the appended element.
    tokens = [
        np.array([*timeline.tokens, SILENCE])[indices]
        for timeline, indices in zip(timelines, token_indices, strict=True)
    ]
    edges = np.r_[0, np.diff(track_edges).max(axis=0).cumsum()]
    return PhoneAlignment(edges, track_edges, np.stack(tokens))


def _find_cheapest_path(first_tokens: Sequence[str], second_tokens: Sequence[str]) -> NDArray[np.intp]:
    """Return the (2, S) token indices of the Needleman-Wunsch alignment."""
    inventory, token_ids = np.unique([*first_tokens, *second_tokens], return_inverse=True)
    first_ids, second_ids = np.split(token_ids, [len(first_tokens)])
    substitution_costs = _compute_substitution_costs(inventory.tolist())
    gap_costs = np.where(inventory == SILENCE, _PAUSE_GAP_COST, _GAP_COST)

    # costs[i, j] is the cost of aligning first_tokens[i:] with second_tokens[j:]. The path is then read
    # from the start, so of two equal paths the one that pairs tokens earlier is chosen.
    costs = np.empty((len(first_ids) + 1, len(second_ids) + 1), np.int32)
    costs[-1] = suffix_gap_costs = np.r_[gap_costs[second_ids][::-1].cumsum()[::-1], 0]
    for row_index in reversed(range(len(first_ids))):
        token_id, next_row = first_ids[row_index], costs[row_index + 1]
        row = next_row + gap_costs[token_id]
        row[:-1] = np.minimum(row[:-1], next_row[1:] + substitution_costs[token_id, second_ids])
        costs[row_index] = np.minimum.accumulate((row - suffix_gap_costs)[::-1])[::-1] + suffix_gap_costs

    path, i, j = [], 0, 0
    while i < len(first_ids) or j < len(second_ids):
        has_first, has_second = i < len(first_ids), j < len(second_ids)
        if (
            has_first
            and has_second
            and costs[i, j] == costs[i + 1, j + 1] + substitution_costs[first_ids[i], second_ids[j]]
        ):
            path.append((i, j))
        elif has_first and costs[i, j] == costs[i + 1, j] + gap_costs[first_ids[i]]:
            path.append((i, _GAP))
        else:
            path.append((_GAP, j))
        i, j = i + (path[-1][0] != _GAP), j + (path[-1][1] != _GAP)
    return np.array(path).T


def _compute_substitution_costs(inventory: list[str]) -> NDArray[np.int64]:
    """Return the (N, N) cost of pairing each two tokens of `inventory`."""
    french_tokens = [VARIANTS.get(token, token) for token in inventory]
    is_member = np.array([[token in members for token in french_tokens] for members in _PHONE_CLASSES])
    is_pause, is_vowel, is_consonant = is_member[0], is_member[1], is_member[3:].any(axis=0)
    costs = np.where(is_member.T @ is_member, _SAME_CLASS_COST, _OTHER_CLASS_COST)
    costs[np.outer(is_vowel, is_consonant) | np.outer(is_consonant, is_vowel)] = _VOWEL_CONSONANT_COST
    costs[is_pause[:, None] | is_pause] = _FORBIDDEN_COST
    np.fill_diagonal(costs, 0)
    return costs
