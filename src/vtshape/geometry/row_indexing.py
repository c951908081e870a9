"""Per-frame indexing of frames-last tables, shape (R, T), in which each frame selects its own rows.

On a CPU, indexing the flattened table is 2 to 4 times faster than `gather` or `scatter` along axis 0.
"""

from functools import lru_cache

import torch
from torch import Tensor


def compute_flat_indices(rows: Tensor) -> Tensor:
    """Convert per-frame row indices to indices into the flattened table.

    Args:
        rows: Row indices, shape (N, T). Non-negative floating-point values are rounded down.

    Returns:
        Indices, int32, shape (N, T).
    """
    frame_count = rows.shape[-1]
    return _create_frame_indices(frame_count, rows.device).add(rows.int(), alpha=frame_count)


def gather_rows(table: Tensor, flat_indices: Tensor) -> Tensor:
    """Read a table at per-frame rows.

    Args:
        table: Values, shape (R, T).
        flat_indices: The result of `compute_flat_indices`, shape (N, T).

    Returns:
        Values, shape (N, T).
    """
    return table.reshape(-1).index_select(0, flat_indices.reshape(-1)).view(flat_indices.shape)


def interpolate_rows(table: Tensor, flat_indices: Tensor, fractions: Tensor) -> Tensor:
    """Interpolate linearly between per-frame rows of a table and the rows that follow them.

    Args:
        table: Values, shape (R, T).
        flat_indices: The result of `compute_flat_indices` for rows below R - 1, shape (N, T).
        fractions: The weight of the following row, shape (N, T).

    Returns:
        Values, shape (N, T).
    """
    return torch.lerp(gather_rows(table, flat_indices), gather_rows(table[1:], flat_indices), fractions)


def select_frames(table: Tensor, frame_indices: Tensor) -> Tensor:
    """Copy some frames of a table.

    Args:
        table: Values, shape (..., T).
        frame_indices: The frames to copy, shape (M,).

    Returns:
        Values, shape (..., M).
    """
    return table.flatten(0, -2).index_select(1, frame_indices).unflatten(0, table.shape[:-1])


def scatter_rows(table: Tensor, flat_indices: Tensor, values: Tensor, reduction: str) -> Tensor:
    """Combine values with the entries of a table.

    Args:
        table: Initial values, shape (R, T). It is not modified.
        flat_indices: Indices into the flattened table, of any shape.
        values: One value for each of `flat_indices`.
        reduction: "amin", "amax" or "sum".

    Returns:
        The updated table, shape (R, T).
    """
    indices = flat_indices.reshape(-1).long()
    return table.reshape(-1).scatter_reduce(0, indices, values.reshape(-1), reduction).view(table.shape)


@lru_cache(maxsize=256)
def create_constant(values: tuple[float, ...] | range, dtype: torch.dtype, device: torch.device) -> Tensor:
    """Return a cached tensor, which the caller must not modify.

    Args:
        values: The R elements.
        dtype: The element type.
        device: The device of the tensor.

    Returns:
        A tensor of shape (R,).
    """
    # A tensor created in inference mode could not take part in a later gradient computation.
    with torch.inference_mode(False):
        return torch.tensor(values, dtype=dtype, device=device)


def create_column(values: tuple[float, ...], like: Tensor) -> Tensor:
    """Return cached per-row constants that broadcast over the frames.

    Args:
        values: The R elements.
        like: A tensor with the required element type and device.

    Returns:
        A tensor of shape (R, 1), which the caller must not modify.
    """
    return create_constant(values, like.dtype, like.device)[:, None]


@lru_cache(maxsize=16)
def _create_frame_indices(frame_count: int, device: torch.device) -> Tensor:
    return torch.arange(frame_count, dtype=torch.int32, device=device)
