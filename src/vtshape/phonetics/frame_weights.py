"""Conversion of a timeline to per-frame token indices and weights, the input of the network."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from vtshape.errors import VtshapeError
from vtshape.phonetics.timeline import Timeline

# A 20 ms frame can overlap three phones of 10 ms, the minimum that aligners write. One slot is spare.
TOKENS_PER_FRAME = 4
# Shorter overlaps of a token and a frame, in frames, are rounding errors in the times of a file.
_MIN_OVERLAP_FRAMES = 1e-6


def compute_frame_weights(
    timeline: Timeline, inventory: Sequence[str], fps: float
) -> tuple[NDArray[np.int64], NDArray[np.float32]]:
    """Return the tokens that overlap each frame, and the fraction of the frame that each occupies.

    A frame that overlaps more than `TOKENS_PER_FRAME` tokens keeps those with the longest overlaps.

    Args:
        timeline: The tokens and their times.
        inventory: The token list of the speaker.
        fps: Frame rate in frames per second.

    Returns:
        Indices into `inventory` and weights, both of shape (T, TOKENS_PER_FRAME), in time order within a
        frame. The weights of a frame sum to 1. Unused slots have weight 0.

    Raises:
        VtshapeError: A token of `timeline` is not in `inventory`.
    """
    token_ids = _encode_tokens(timeline, inventory)
    token_edges = (timeline.edges - timeline.start) * fps
    frame_count = len(timeline.compute_frame_times(fps))

    # Split the time axis at every token and frame boundary, so that a segment has one token and one frame.
    segment_edges = np.sort(np.concatenate([token_edges, np.arange(1.0, frame_count)]), kind="stable")
    segment_starts, overlaps = segment_edges[:-1], np.diff(segment_edges)
    is_significant = overlaps > min(_MIN_OVERLAP_FRAMES, overlaps.max() / 2)
    segment_starts, overlaps = segment_starts[is_significant], overlaps[is_significant]
    midpoints = segment_starts + overlaps / 2
    frame_indices = np.minimum(midpoints.astype(np.intp), frame_count - 1)
    token_indices = np.searchsorted(token_edges[1:-1], midpoints)

    slot_indices = _compute_slot_indices(frame_indices)
    if slot_indices.max() >= TOKENS_PER_FRAME:
        longest_first = np.lexsort((-overlaps.round(6), frame_indices))
        retained = np.sort(longest_first[slot_indices < TOKENS_PER_FRAME])
        frame_indices, token_indices = frame_indices[retained], token_indices[retained]
        overlaps = overlaps[retained]
        slot_indices = _compute_slot_indices(frame_indices)

    frame_token_ids = np.zeros((frame_count, TOKENS_PER_FRAME), np.int64)
    weights = np.zeros((frame_count, TOKENS_PER_FRAME), np.float32)
    frame_token_ids[frame_indices, slot_indices] = token_ids[token_indices]
    weights[frame_indices, slot_indices] = overlaps / np.bincount(frame_indices, overlaps)[frame_indices]
    return frame_token_ids, weights


def _compute_slot_indices(frame_indices: NDArray[np.intp]) -> NDArray[np.intp]:
    """Return the rank of each segment within its frame, given sorted `frame_indices`."""
    return np.arange(len(frame_indices)) - np.searchsorted(frame_indices, frame_indices)


def _encode_tokens(timeline: Timeline, inventory: Sequence[str]) -> NDArray[np.int64]:
    id_by_token = {token: token_id for token_id, token in enumerate(inventory)}
    try:
        return np.array([id_by_token[token] for token in timeline.tokens], np.int64)
    except KeyError as error:
        (token,) = error.args
        start_time = timeline.edges[timeline.tokens.index(token)]
        raise VtshapeError(
            f"{token!r} at {start_time:.3f} s is not one of this speaker's tokens ({' '.join(inventory)}). "
            "Relabel it, or use a speaker that has this token."
        ) from None
