"""Collision resolution for edits, which can be larger than any predicted movement."""

import torch
from torch import Tensor

from vtshape.geometry.collision import press_against_wall, resolve_collisions
from vtshape.geometry.curves import compute_norm
from vtshape.geometry.parts import POINT_COUNT, UPPER_INCISOR_TIP_INDEX, PlanarContours

# Collisions are resolved after each step of this size, so that no point passes through a thin wall.
_MAX_STEP_CM = 0.2
_TONGUE_ROOT_POINTS, _EPIGLOTTIS_FREE_POINTS = slice(0, 16), slice(16, POINT_COUNT)
_TONGUE_TIP_POINTS, _INNER_LIP_POINTS = slice(38, 49), slice(0, 26, 2)


def compute_collision_corrections(contours: PlanarContours, displacements: PlanarContours) -> PlanarContours:
    """Compute the corrections that remove the collisions that a displacement causes.

    Penetration that is already in `contours`, such as tracking noise, is kept. A zero displacement
    therefore has zero corrections.

    Args:
        contours: The ten standard contours in reference coordinates, each (2, T, 50).
        displacements: Displacements of the same parts in cm, each (2, T, 50).

    Returns:
        Part name -> the vectors to add to `contours + displacements`, in cm, shape (2, T, 50).
    """
    allowed_depths = {
        part: compute_norm(vectors) for part, vectors in _compute_penetrations(contours).items()
    }
    max_distances = torch.stack(
        [compute_norm(vectors).amax(dim=1) for vectors in displacements.values()]
    ).amax(0)
    step_counts = (max_distances / _MAX_STEP_CM).ceil().clamp(min=1)
    corrections = {part: torch.zeros_like(contour) for part, contour in contours.items()}
    for step_index in range(int(step_counts.max())):
        is_active = step_counts > step_index
        frames: Tensor | slice = slice(None) if is_active.all() else is_active.nonzero()[:, 0]
        fractions = (step_index + 1) / step_counts[frames, None]
        displaced_contours = {
            part: contour[:, frames]
            + fractions * displacements[part][:, frames]
            + corrections[part][:, frames]
            for part, contour in contours.items()
        }
        for part, vectors in _compute_penetrations(displaced_contours).items():
            excess_fractions = (1 - allowed_depths[part][frames] / compute_norm(vectors)).clamp(min=0)
            corrections[part][:, frames] += vectors * excess_fractions
    return corrections


def _compute_penetrations(contours: PlanarContours) -> PlanarContours:
    """Return the vector that moves each point out of other tissue, for the parts that can deform."""
    resolved_contours = resolve_collisions(contours)
    # These contacts do not occur in predictions, so `resolve_collisions` does not test them.
    for part, points, wall in (
        ("tongue", _TONGUE_ROOT_POINTS, contours["pharynx"]),
        ("epiglottis", _EPIGLOTTIS_FREE_POINTS, contours["pharynx"]),
        ("tongue", _TONGUE_TIP_POINTS, contours["hard_palate"][..., : UPPER_INCISOR_TIP_INDEX + 1]),
        ("tongue", _TONGUE_TIP_POINTS, resolved_contours["lower_lip"][..., _INNER_LIP_POINTS].flip(-1)),
        ("tongue", _TONGUE_TIP_POINTS, contours["upper_lip"][..., _INNER_LIP_POINTS]),
    ):
        resolved_contours[part] = press_against_wall(resolved_contours[part], points, wall)
    return {
        part: contour - contours[part]
        for part, contour in resolved_contours.items()
        if contour is not contours[part]
    }
