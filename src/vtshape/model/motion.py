"""Raw network output, and its interpolation in time."""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

# In frames. Larger than the rounding error of times within hours, and too small for any visible movement.
_FRAME_ALIGNMENT_TOLERANCE = 1e-6
_CATMULL_ROM_MATRIX = np.array([[-1, 3, -3, 1], [2, -5, 4, -1], [-1, 0, 1, 0], [0, 2, 0, 0]]) / 2


def decode_coefficients(
    coefficients: Tensor, mean: Tensor, basis: Tensor | None, *, frames_last: bool = False
) -> Tensor:
    """Convert shape coefficients to contours. Differentiable.

    Args:
        coefficients: Shape (..., C).
        mean: Mean contours in cm, shape (parts, 50, 2).
        basis: Displacement per unit coefficient in cm, shape (C, parts, 50, 2). None if the coefficients
            are the offsets from `mean`.
        frames_last: For `coefficients` of shape (T, C), return a view of the memory layout that the geometry
            uses, which saves a copy.

    Returns:
        Contours in cm, shape (..., parts, 50, 2).
    """
    if basis is None:
        return coefficients.unflatten(-1, mean.shape) + mean
    # The mean is one more component, with a coefficient of 1.
    components = torch.cat([basis, mean[None]]).flatten(1)
    coefficients = torch.nn.functional.pad(coefficients, (0, 1), value=1.0)
    flat_contours = (components.T @ coefficients.T).T if frames_last else coefficients @ components
    return flat_contours.unflatten(-1, mean.shape)


@dataclass(frozen=True, eq=False)
class Motion:
    """The output of a speaker's network at the network's frame rate, before collisions are resolved.

    Attributes:
        start: Start time in seconds. Frame k is centred at `start + (k + 0.5) / fps`.
        fps: Frame rate in frames per second.
        parts: Part names, in the order of `mean`.
        coefficients: Shape coefficients, shape (T, C).
        mean: Mean contours in cm, shape (parts, 50, 2).
        basis: Shape (C, parts, 50, 2) in cm, or None if the coefficients are the offsets from `mean`.
        side_passage: Predicted lateral passage area in cm², shape (T,). It can be negative.
    """

    start: float
    fps: float
    parts: tuple[str, ...]
    coefficients: Tensor
    mean: Tensor
    basis: Tensor | None
    side_passage: Tensor

    def at(self, times: NDArray[np.float64]) -> tuple[Tensor, Tensor]:
        """Evaluate the motion at arbitrary times, as `interpolate_coefficients` does.

        Args:
            times: Times in seconds, shape (N,).

        Returns:
            Contours in cm, shape (N, parts, 50, 2), and the side passage in cm², shape (N,).
        """
        coefficients, side_passage = self.interpolate_coefficients(times)
        return decode_coefficients(coefficients, self.mean, self.basis, frames_last=True), side_passage

    def interpolate_coefficients(self, times: NDArray[np.float64]) -> tuple[Tensor, Tensor]:
        """Interpolate between frames with a Catmull-Rom spline. The first and last frames are held.

        Args:
            times: Times in seconds, shape (N,).

        Returns:
            Coefficients, shape (N, C), and the side passage in cm², shape (N,).
        """
        last_index = len(self.coefficients) - 1
        positions = ((np.asarray(times, np.float64) - self.start) * self.fps - 0.5).clip(0, last_index)
        nearest_indices = np.rint(positions)
        device = self.coefficients.device
        if (np.abs(positions - nearest_indices) < _FRAME_ALIGNMENT_TOLERANCE).all():
            indices = torch.as_tensor(nearest_indices.astype(np.int64), device=device)
            return self.coefficients.index_select(0, indices), self.side_passage.index_select(0, indices)

        previous_indices = np.floor(positions)
        neighbour_indices = (previous_indices.astype(np.int64)[:, None] + np.arange(-1, 3)).clip(
            0, last_index
        )
        indices = torch.as_tensor(neighbour_indices, device=device)
        spline_weights = np.vander(positions - previous_indices, 4) @ _CATMULL_ROM_MATRIX
        weights = torch.as_tensor(spline_weights).to(self.coefficients)
        coefficients = (self.coefficients[indices] * weights[..., None]).sum(dim=1)
        return coefficients, (self.side_passage[indices] * weights).sum(dim=1)
