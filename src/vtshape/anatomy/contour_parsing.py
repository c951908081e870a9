"""Conversion and validation of the arrays that users pass as contours or per-frame values."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from vtshape.anatomy.correspondence import (
    ContourArray,
    remove_closing_chord,
    resample_by_arc_length,
    resample_by_index,
)
from vtshape.errors import VtshapeError
from vtshape.geometry.parts import PARTS

_MAX_COORDINATE_CM = 1e4  # above this, the float32 rounding error exceeds 0.01 mm
_CONTOUR_SHAPE_HINT = "Pass shape (frames, points, 2) or (points, 2), in cm."


def convert_to_float_array(name: str, value: Any, hint: str) -> NDArray[np.float32]:
    """Convert a number, nested sequence, array or tensor to float32.

    Args:
        name: The parameter name, for the error message.
        value: The value to convert.
        hint: The fix, for the error message.

    Returns:
        A new array. Masked elements are NaN, and values outside the float32 range are infinite.

    Raises:
        VtshapeError: `value` is not a rectangular array of real numbers.
    """
    try:
        array = np.ma.asarray(value.detach().cpu().numpy() if isinstance(value, torch.Tensor) else value)
        if array.dtype.kind in "fiu":
            with np.errstate(over="ignore"):
                return np.ma.filled(array.astype(np.float32), np.nan)
    except (TypeError, ValueError, RuntimeError):
        pass
    raise VtshapeError(f"{name} is not an array of numbers: got {value!r:.60}. {hint}")


def parse_frame_values(name: str, value: Any, frame_count: int, unit: str) -> NDArray[np.float32]:
    """Convert a number or an array to one finite value per frame.

    Args:
        name: The parameter name, for error messages.
        value: A number, or an array of shape (frame_count,).
        frame_count: Number of frames T.
        unit: The unit of `value`, for error messages.

    Returns:
        The values, shape (T,).

    Raises:
        VtshapeError: `value` has another type or shape, or is not finite.
    """
    hint = f"Pass a number or an array of shape ({frame_count},), in {unit}."
    values = convert_to_float_array(name, value, hint)
    if values.shape not in ((), (frame_count,)):
        raise VtshapeError(f"{name} has shape {values.shape}, but there are {frame_count} frames. {hint}")
    values = np.broadcast_to(values, frame_count).copy()
    if not (is_finite := np.isfinite(values)).all():
        frame_index = is_finite.argmin()
        raise VtshapeError(f"{name} is {values[frame_index]} in frame {frame_index}. Pass finite values.")
    return values


def parse_contours(part: str, value: Any) -> ContourArray:
    """Convert one part of a user's measurements to 50 points per frame.

    Args:
        part: The part name.
        value: Coordinates in cm: shape (T, P, 2), shape (P, 2), or a list of T arrays with any P each.

    Returns:
        Coordinates in cm, shape (T, 50, 2), or (50, 2) for a part that is the same in every frame.

    Raises:
        VtshapeError: `value` has another type or shape, or has invalid coordinates.
    """
    name = f"contours[{part!r}]"
    is_object_array = isinstance(value, np.ndarray) and value.ndim > 0 and value.dtype == object
    if isinstance(value, list | tuple) or is_object_array:
        frames = [convert_to_float_array(name, frame, _CONTOUR_SHAPE_HINT) for frame in value]
        if len({frame.shape for frame in frames}) > 1:
            return np.stack([_parse_ragged_frame(part, frame, index) for index, frame in enumerate(frames)])
        value = frames
    points = convert_to_float_array(name, value, _CONTOUR_SHAPE_HINT)
    contours = resample_by_index(remove_closing_chord(validate_coordinates(part, points)))
    return contours[0] if points.ndim == 2 else contours


def validate_coordinates(part: str, points: NDArray[np.float32], first_frame_index: int = 0) -> ContourArray:
    """Check the shape and the values of one part.

    Args:
        part: The part name.
        points: Coordinates in cm, shape (T, P, 2) or (P, 2).
        first_frame_index: Index of the first frame of `points`, for error messages.

    Returns:
        `points` with shape (T, P, 2), where T is 1 for a single contour.

    Raises:
        VtshapeError: The shape is wrong, or a frame is not finite, all zeros, or too large to be in cm.
    """
    name = f"contours[{part!r}]"
    min_point_count = 2 if part in PARTS else 1  # a part with another name may be a landmark
    contours = points[None] if points.ndim == 2 else points
    if (
        contours.ndim != 3
        or not len(contours)
        or contours.shape[1] < min_point_count
        or contours.shape[2] != 2
    ):
        raise VtshapeError(
            f"{name} has shape {points.shape}. Pass (frames, points, 2) or (points, 2), with "
            f"{min_point_count} points or more."
        )
    max_coordinates = abs(contours).max(axis=(1, 2))
    if not (is_finite := np.isfinite(max_coordinates)).all():
        frame_index = first_frame_index + is_finite.argmin()
        raise VtshapeError(
            f"{name} has NaN or infinity in frame {frame_index}. Interpolate or remove the frame."
        )
    if part in PARTS and not max_coordinates.all():
        frame_index = first_frame_index + max_coordinates.argmin()
        raise VtshapeError(f"{name} is all zeros in frame {frame_index}. Interpolate or remove the frame.")
    if max_coordinates.max() > _MAX_COORDINATE_CM:
        raise VtshapeError(
            f"{name} has a coordinate of {max_coordinates.max():.3g} (maximum {_MAX_COORDINATE_CM:g}), so "
            "the unit is not cm. Convert the coordinates to cm."
        )
    return contours


def _parse_ragged_frame(part: str, points: NDArray[np.float32], frame_index: int) -> ContourArray:
    """Resample one frame of a sequence whose frames have different point counts."""
    if points.ndim != 2:
        raise VtshapeError(
            f"contours[{part!r}] has shape {points.shape} in frame {frame_index}. "
            "Pass each frame as (points, 2)."
        )
    return resample_by_arc_length(remove_closing_chord(validate_coordinates(part, points, frame_index))[0])
