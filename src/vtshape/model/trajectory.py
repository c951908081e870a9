"""The two sources of contours over time: a speaker's network, and measurements."""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from vtshape.anatomy.contour_edits import interpolate_frames
from vtshape.geometry.collision import resolve_collisions
from vtshape.geometry.parts import PlanarContours, to_shapes
from vtshape.model.motion import Motion


def process_network_output(
    parts: tuple[str, ...], contours: Tensor, side_passage: Tensor, *, soft_contact: bool
) -> tuple[PlanarContours, Tensor]:
    """Resolve the collisions in decoded network output, and clamp its side passage at 0. Differentiable.

    Args:
        parts: Part names, in the order of `contours`.
        contours: Unscaled contours in cm, shape (T, parts, 50, 2).
        side_passage: Predicted lateral passage area in cm², shape (T,).
        soft_contact: Whether to resolve collisions.

    Returns:
        Part name -> contour in cm, shape (2, T, 50), and the side passage in cm², shape (T,).
    """
    planar_contours = to_shapes(parts, contours)
    return resolve_collisions(planar_contours) if soft_contact else planar_contours, side_passage.clamp(min=0)


@dataclass(frozen=True, eq=False)
class PredictedTrajectory:
    """Contours that a network predicted.

    Attributes:
        motion: The network output.
        soft_contact: Whether collisions are resolved.
    """

    motion: Motion
    soft_contact: bool

    def at(self, times: NDArray[np.float64]) -> tuple[PlanarContours, Tensor]:
        """Evaluate the trajectory.

        Collisions are resolved after interpolation, so a closure is equally abrupt at every frame rate.

        Args:
            times: Times in seconds, shape (T,).

        Returns:
            Part name -> unscaled contour in cm, shape (2, T, 50), and the side passage in cm², shape (T,).
        """
        return process_network_output(
            self.motion.parts, *self.motion.at(times), soft_contact=self.soft_contact
        )


@dataclass(frozen=True, eq=False)
class MeasuredTrajectory:
    """Contours that were measured at M times.

    Attributes:
        times: Increasing measurement times in seconds, shape (M,).
        contours: Part name -> contour in cm, shape (2, M, 50).
        side_passage: Lateral passage area in cm², shape (M,). None means 0 in every frame.
    """

    times: NDArray[np.float64]
    contours: PlanarContours
    side_passage: Tensor | None = None

    def at(self, times: NDArray[np.float64]) -> tuple[PlanarContours, Tensor]:
        """Interpolate linearly between measurements. The first and last are held.

        Args:
            times: Times in seconds, shape (T,).

        Returns:
            Part name -> unscaled contour in cm, shape (2, T, 50), and the side passage in cm², shape (T,).
        """
        contours = {
            part: interpolate_frames(frames, self.times, times) for part, frames in self.contours.items()
        }
        if self.side_passage is None:
            return contours, torch.zeros(len(times))
        return contours, interpolate_frames(self.side_passage.reshape(1, -1, 1), self.times, times).flatten()
