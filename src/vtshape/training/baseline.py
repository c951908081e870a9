"""The evaluation baseline: the mean contours of each phone, constant for the duration of the phone."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from vtshape.geometry.parts import POINT_COUNT
from vtshape.training.recording import Recording


def compute_frame_token_ids(recording: Recording, inventory: Sequence[str]) -> NDArray[np.intp]:
    """Find the token at the centre of each frame.

    Args:
        recording: A recording whose tokens are in `inventory`.
        inventory: The speaker's tokens.

    Returns:
        Indices into `inventory`, shape (T,).
    """
    timeline = recording.crop_timeline()
    token_ids = np.array([inventory.index(token) for token in timeline.tokens])
    return token_ids[timeline.get_token_indices(recording.times)]


def compute_phone_means(recordings: Sequence[Recording], inventory: Sequence[str]) -> NDArray[np.float32]:
    """Average the contours of each token. A token without frames gets the mean of all frames.

    Args:
        recordings: Recordings with the same parts.
        inventory: The speaker's tokens.

    Returns:
        Coordinates in cm, shape (tokens, parts, 50, 2).
    """
    parts, token_count = list(recordings[0].contours), len(inventory)
    sums, frame_counts = np.zeros((token_count, len(parts) * POINT_COUNT * 2)), np.zeros((token_count, 1))
    for recording in recordings:
        one_hot = np.eye(token_count, dtype=np.float32)[compute_frame_token_ids(recording, inventory)].T
        sums += one_hot @ recording.stack_contours(parts).reshape(len(recording.times), -1)
        frame_counts += one_hot.sum(axis=1, keepdims=True)
    corpus_mean = sums.sum(axis=0) / frame_counts.sum()
    means = np.where(frame_counts > 0, sums / np.maximum(frame_counts, 1), corpus_mean)
    return means.reshape(token_count, len(parts), POINT_COUNT, 2).astype(np.float32)
