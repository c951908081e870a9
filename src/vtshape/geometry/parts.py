"""The ten vocal tract parts, the reference anatomy, and the conversions between tensor layouts.

With T frames and P points per contour, the layouts are:

- Interleaved, (..., T, P, 2) or (T, parts, P, 2): the public arrays and the stored files.
- Planar, (2, T, P): the arguments and results of the geometry functions. x and y are separate planes.
- Frames-last, (2, P, T) or (P, T): the inside of the geometry and acoustics functions. A range of points
  is then contiguous, and every vectorized loop runs over the frames, which is the longest axis.

Planar tensors are created as views of frames-last memory, so that conversion between those two copies
nothing. A planar tensor with other strides gives the same results, at the cost of one copy.
"""

import json
from collections.abc import Iterable, Sequence
from functools import cache
from importlib.resources import files
from typing import TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

POINT_COUNT = 50
PARTS = (
    "tongue",
    "lower_lip",
    "upper_lip",
    "soft_palate",
    "pharynx",
    "hard_palate",
    "lower_incisor",
    "epiglottis",
    "arytenoid",
    "vocal_folds",
)

# Point indices of landmarks on the tongue, hard_palate and lower_incisor contours.
TONGUE_TIP_INDEX = 42
UPPER_INCISOR_TIP_INDEX = 40
LOWER_INCISOR_TIP_INDEX = 28

# Part name -> planar contour (2, T, 50) in cm, with the point order of the reference anatomy.
PlanarContours = dict[str, Tensor]

# The array type of a result: Tensor in this package, and a NumPy array in `Speech`.
Array = TypeVar("Array")


def to_shapes(parts: Sequence[str], contours: Tensor) -> PlanarContours:
    """Split interleaved contours into one planar contour per part.

    Args:
        parts: The part names, in the order of the second axis of `contours`.
        contours: Coordinates in cm, shape (T, parts, 50, 2).

    Returns:
        Part name -> coordinates in cm, shape (2, T, 50).

    Example:
        >>> to_shapes(PARTS, torch.zeros(3, 10, 50, 2))["tongue"].shape
        torch.Size([2, 3, 50])
    """
    frames_last = to_frames_last(contours.flatten(1)).unflatten(0, contours.shape[1:])
    return dict(zip(parts, frames_last.permute(0, 2, 3, 1), strict=True))


def stack_planar_contours(planar_contours: PlanarContours, parts: Sequence[str] = PARTS) -> Tensor:
    """Join planar contours into one interleaved tensor. This is the inverse of `to_shapes`.

    Args:
        planar_contours: Part name -> coordinates in cm, shape (2, T, 50).
        parts: The parts to include, in order.

    Returns:
        Contiguous coordinates in cm, shape (T, parts, 50, 2).
    """
    return torch.stack([to_interleaved(planar_contours[part]) for part in parts], dim=1)


def allocate_planar_contours(parts: Iterable[str], frame_count: int, device: torch.device) -> PlanarContours:
    """Allocate uninitialized float32 planar contours in frames-last memory.

    Args:
        parts: The part names.
        frame_count: The number of frames, T.
        device: The device of the tensors.

    Returns:
        Part name -> tensor of shape (2, T, 50).
    """
    # NumPy requests huge pages, which are filled several times faster than the pages of torch.empty.
    return {
        part: to_frames_first(
            torch.from_numpy(np.empty((2, POINT_COUNT, frame_count), np.float32)).to(device)
        )
        for part in parts
    }


def to_planar(points: Tensor) -> Tensor:
    """Convert interleaved points to the planar layout.

    Args:
        points: Coordinates, shape (..., 2).

    Returns:
        A view of shape (2, ...).
    """
    return points.movedim(-1, 0)


def to_interleaved(points: Tensor) -> Tensor:
    """Convert planar points to the interleaved layout.

    Args:
        points: Coordinates, shape (2, ...).

    Returns:
        A view of shape (..., 2).
    """
    return points.movedim(0, -1)


def to_frames_last(values: Tensor) -> Tensor:
    """Move the frame axis to the end, and copy the values unless consecutive frames are then adjacent.

    Args:
        values: A tensor of shape (..., T, P).

    Returns:
        A tensor of shape (..., P, T), with stride 1 along T.
    """
    return values.mT if values.stride(-2) == 1 else values.mT.contiguous()


def to_frames_first(values: Tensor) -> Tensor:
    """Move the frame axis back before the point axis. This is the inverse of `to_frames_last`.

    Args:
        values: A tensor of shape (..., P, T).

    Returns:
        A view of shape (..., T, P).
    """
    return values.mT


def concatenate_curves(curves: Iterable[Tensor]) -> Tensor:
    """Join planar curves end to end, in frames-last memory.

    Args:
        curves: Coordinates, each of shape (2, T, P_i).

    Returns:
        Coordinates of shape (2, T, sum of P_i).
    """
    return torch.cat([curve.mT for curve in curves], dim=1).mT


@cache
def reference() -> dict[str, NDArray[np.float64]]:
    """Return the reference anatomy: a mean vocal tract with the size of an adult woman's.

    Returns:
        Part name -> coordinates in cm, shape (50, 2). The origin is the tip of the upper incisor, x
        increases towards the pharynx, and y increases upwards.

    Example:
        >>> reference()["tongue"].shape
        (50, 2)
    """
    stored_points = json.loads(files(__package__).joinpath("reference.json").read_text("utf-8"))
    return {part: np.array(stored_points[part]) for part in PARTS}
