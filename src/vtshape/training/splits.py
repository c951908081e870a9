"""Seeded partitions of a corpus. The recordings of one group are always in the same split."""

import math
from collections.abc import Collection, Sequence

import numpy as np

from vtshape.errors import VtshapeError
from vtshape.training.recording import Recording

Split = tuple[list[Recording], list[Recording]]  # the training recordings, and the held-out recordings

_HELD_OUT_FRACTION = 2 / 13  # the paper validates on 2 of its 13 acquisitions


def check_seed(seed: int) -> None:
    """Check a random seed.

    Args:
        seed: The value to check.

    Raises:
        VtshapeError: If it is not an integer from 0 to 2^63 - 1.
    """
    if not isinstance(seed, int | np.integer) or not 0 <= seed < 2**63:
        raise VtshapeError(f"seed={seed!r} is invalid. Pass a non-negative integer.")


def split_held_out(recordings: Sequence[Recording], seed: int) -> Split:
    """Hold out 2 of every 13 groups, rounded up.

    Args:
        recordings: The corpus.
        seed: The random seed.

    Returns:
        The training recordings and the held-out recordings.

    Raises:
        VtshapeError: If there are fewer than 2 groups, or `seed` is invalid.
    """
    groups = _shuffle_groups(recordings, seed, min_count=2, purpose="a held-out split")
    return _split_by_group(recordings, groups[: math.ceil(_HELD_OUT_FRACTION * len(groups))])


def split_folds(recordings: Sequence[Recording], fold_count: int, seed: int) -> list[Split]:
    """Create the splits of a cross-validation, in which each group is held out once.

    Args:
        recordings: The corpus.
        fold_count: The number of folds.
        seed: The random seed.

    Returns:
        For each fold, the training recordings and the held-out recordings.

    Raises:
        VtshapeError: If `fold_count` is below 2 or above the group count, or `seed` is invalid.
    """
    if fold_count < 2:
        raise VtshapeError(f"folds={fold_count} is invalid. Pass an integer of at least 2.")
    groups = _shuffle_groups(recordings, seed, min_count=fold_count, purpose=f"folds={fold_count}")
    return [_split_by_group(recordings, groups[fold_index::fold_count]) for fold_index in range(fold_count)]


def select_nested_subsets(
    recordings: Sequence[Recording], fractions: Sequence[float], seed: int
) -> list[list[Recording]]:
    """Select subsets of increasing size, each of which contains the previous one.

    Args:
        recordings: The corpus.
        fractions: The size of each subset, as a fraction of the groups.
        seed: The random seed.

    Returns:
        The subsets. Fractions that round to the same group count give one subset.

    Raises:
        VtshapeError: If a fraction is not above 0 and at most 1, or `seed` is invalid.
    """
    if not fractions or not all(0 < fraction <= 1 for fraction in fractions):
        raise VtshapeError(f"shares={list(fractions)} is invalid. Pass fractions above 0 and at most 1.")
    groups = _shuffle_groups(recordings, seed, min_count=1, purpose="a subset")
    group_counts = sorted({max(1, round(fraction * len(groups))) for fraction in fractions})
    return [_split_by_group(recordings, groups[:group_count])[1] for group_count in group_counts]


def _shuffle_groups(recordings: Sequence[Recording], seed: int, *, min_count: int, purpose: str) -> list[str]:
    check_seed(seed)
    groups = list(dict.fromkeys(recording.group for recording in recordings))
    if len(groups) < min_count:
        raise VtshapeError(
            f"{groups[0]}: {purpose} requires {min_count} recordings, but the corpus has {len(groups)} (a "
            "subdirectory counts as one). Add recordings, or pass a separate validation or test corpus."
        )
    return [groups[index] for index in np.random.default_rng(seed).permutation(len(groups))]


def _split_by_group(recordings: Sequence[Recording], held_out_groups: Collection[str]) -> Split:
    held_out_groups = set(held_out_groups)
    return (
        [recording for recording in recordings if recording.group not in held_out_groups],
        [recording for recording in recordings if recording.group in held_out_groups],
    )
