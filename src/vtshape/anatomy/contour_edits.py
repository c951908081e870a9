"""Edits of a contour sequence: their validation, their creation, and their application at any times."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any, Literal

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from vtshape.anatomy.anatomy_map import AnatomyMap
from vtshape.anatomy.articulator_parameters import (
    PARAMETER_NAMES,
    compute_articulator_parameters,
    solve_displacements,
)
from vtshape.anatomy.contour_parsing import convert_to_float_array, parse_frame_values, validate_coordinates
from vtshape.anatomy.edit_collisions import compute_collision_corrections
from vtshape.errors import VtshapeError
from vtshape.geometry.parts import PARTS, POINT_COUNT, PlanarContours, to_interleaved, to_planar

# A larger change exceeds the range of any articulator, and usually means that the unit is mm.
_MAX_PARAMETER_CHANGE_CM = 3.5
_MAX_REPLACEMENT_DISTANCE_CM = 4.0
# For the reference's size. Outside these bounds, an articulator passes through the teeth or the palate.
_PARAMETER_BOUNDS_CM = {
    "jaw_opening": (-0.5, np.inf),
    "lip_height": (0.0, np.inf),
    "velum_opening": (0.0, 2.0),
}
# Behind the speaker's mean protrusion. A larger retraction exceeds the thickness of the lips.
_MAX_LIP_RETRACTION_CM = 0.9


@dataclass(frozen=True, eq=False)
class ContourEdit:
    """A change to some parts of a contour sequence.

    Attributes:
        kind: Whether `contours` is added to the parts ("displacement") or replaces them ("replacement").
        times: Increasing times in seconds, shape (E,).
        contours: Part name -> displacements or positions in scaled coordinates, in cm, shape (2, E, 50).
    """

    kind: Literal["displacement", "replacement"]
    times: NDArray[np.float64]
    contours: PlanarContours

    def apply(
        self, contours: PlanarContours, times: NDArray[np.float64], anatomy: AnatomyMap
    ) -> PlanarContours:
        """Apply the edit, interpolated linearly in time and held constant beyond its first and last time.

        Args:
            contours: All parts before the edit, in scaled coordinates, each (2, T, 50).
            times: Frame times in seconds, shape (T,).
            anatomy: The map from `contours` to the reference anatomy.

        Returns:
            All parts after the edit. Collisions caused by a displacement are resolved.
        """
        values = {
            part: interpolate_frames(frames, self.times, times).to(contours[part])
            for part, frames in self.contours.items()
        }
        if self.kind == "replacement":
            return contours | values
        edited_contours = contours | {part: contours[part] + vectors for part, vectors in values.items()}
        # The stored displacements are already free of collisions at `self.times`.
        frames = torch.as_tensor(np.flatnonzero(~_is_member(times, self.times)))
        if not values or not len(frames):
            return edited_contours
        before, after = (_select_frames(sequence, frames) for sequence in (contours, edited_contours))
        reference_contours = anatomy.to_reference(before)
        displacements = _subtract_contours(anatomy.to_reference(after), reference_contours)
        after = anatomy.displace_contours(
            after, compute_collision_corrections(reference_contours, displacements)
        )
        return {
            part: contour.index_copy(1, frames.to(contour.device), after[part])
            for part, contour in edited_contours.items()
        }


def interpolate_frames(
    values: Tensor, frame_times: NDArray[np.float64], times: NDArray[np.float64]
) -> Tensor:
    """Interpolate a contour sequence linearly in time.

    Args:
        values: Shape (C, E, P).
        frame_times: Increasing times of `values` in seconds, shape (E,).
        times: Output times in seconds, shape (T,). Values are held constant beyond `frame_times`.

    Returns:
        Shape (C, T, P).
    """
    positions = np.interp(times, frame_times, np.arange(len(frame_times)))
    lower_indices, upper_indices = (rounded(positions).astype(np.int64) for rounded in (np.floor, np.ceil))
    weights = torch.as_tensor(positions % 1).to(values)[:, None]
    return values[:, lower_indices].lerp(values[:, upper_indices], weights)


@torch.no_grad()
def create_articulator_edit(
    iterate_contours: Callable[[], Iterable[PlanarContours]],
    times: NDArray[np.float64],
    anatomy: AnatomyMap,
    targets: Mapping[str, Any],
) -> ContourEdit:
    """Create the edit that sets articulator parameters.

    Args:
        iterate_contours: Yields consecutive blocks of B frames: all parts in scaled coordinates, each
            (2, B, 50). It is called twice.
        times: The times of all frames in seconds, shape (T,).
        anatomy: The map from the contours to the reference anatomy.
        targets: Name in `PARAMETER_NAMES` -> new values in cm: a number, an array of shape (T,), or a
            function that maps the current values, shape (T,), to either of these.

    Returns:
        A displacement edit, which includes the deformation of colliding tissue.

    Raises:
        VtshapeError: A name is unknown, or a target has the wrong type or shape or is out of range.
    """
    for name in targets:
        _check_known_name("articulator parameter", name, PARAMETER_NAMES)
    if not targets:
        return ContourEdit("displacement", times, {})
    parameters = [compute_articulator_parameters(contours, anatomy) for contours in iterate_contours()]
    target_values = {
        name: _evaluate_target(name, target, torch.cat([values[name] for values in parameters]), anatomy)
        for name, target in targets.items()
    }
    displacements: PlanarContours = {}
    block = slice(0, 0)
    for contours in iterate_contours():
        block = slice(block.stop, block.stop + contours["tongue"].shape[1])
        block_targets = {name: values[block] for name, values in target_values.items()}
        for part, vectors in _compute_displacements(contours, anatomy, block_targets).items():
            if vectors.any():
                if part not in displacements:
                    displacements[part] = vectors.new_zeros(2, len(times), POINT_COUNT)
                displacements[part][:, block] = vectors
    return ContourEdit("displacement", times, displacements)


def create_replacement_edit(
    contours: PlanarContours, times: NDArray[np.float64], anatomy: AnatomyMap, replacements: Mapping[str, Any]
) -> ContourEdit:
    """Create the edit that replaces parts. The new coordinates are used as given, even if they collide.

    Args:
        contours: All parts in scaled coordinates, each (2, T, 50).
        times: Frame times in seconds, shape (T,).
        anatomy: The map from `contours` to the reference anatomy.
        replacements: Part name -> coordinates in cm, shape (T, 50, 2), or (50, 2) for all frames. Each
            point must correspond to the point with the same index in `contours`.

    Returns:
        A replacement edit. It omits unchanged parts, which therefore keep their motion between frames.

    Raises:
        VtshapeError: A name is unknown, or an array has the wrong shape, is not finite, is reversed, or is
            too far from the part that it replaces.
    """
    if not isinstance(replacements, Mapping):
        raise VtshapeError(
            f"contours must be a dict from part names to arrays, got {type(replacements).__name__}. "
            'Pass for example {"tongue": array}.'
        )
    new_contours = {}
    for part, value in replacements.items():
        _check_known_name("part", part, tuple(contours))
        current_points = to_interleaved(contours[part]).cpu().numpy()
        points = _parse_replacement(
            part, value, current_points, _MAX_REPLACEMENT_DISTANCE_CM * anatomy.oral_size
        )
        if not np.array_equal(points, current_points):
            new_contours[part] = to_planar(torch.tensor(points)).contiguous()
    return ContourEdit("replacement", times, new_contours)


def _compute_displacements(
    contours: PlanarContours, anatomy: AnatomyMap, targets: Mapping[str, Tensor]
) -> PlanarContours:
    """Return the displacements in scaled coordinates that reach `targets`, after collisions are resolved."""
    reference_contours = anatomy.to_reference(contours)
    edited_contours = anatomy.displace_contours(
        contours, solve_displacements(reference_contours, anatomy, targets)
    )
    reference_displacements = _subtract_contours(anatomy.to_reference(edited_contours), reference_contours)
    corrections = compute_collision_corrections(reference_contours, reference_displacements)
    return _subtract_contours(anatomy.displace_contours(edited_contours, corrections), contours)


def _evaluate_target(name: str, target: Any, current: Tensor, anatomy: AnatomyMap) -> Tensor:
    """Convert a number, array or function to validated values, shape (T,)."""
    current_values = current.cpu().numpy()
    if callable(target):
        values = parse_frame_values(
            f"The result of the {name} function", target(current_values.copy()), len(current), "cm"
        )
    else:
        values = parse_frame_values(name, target, len(current), "cm")
    lower_bound, upper_bound = np.multiply(
        _PARAMETER_BOUNDS_CM.get(name, (-np.inf, np.inf)), anatomy.oral_size
    )
    if name == "lip_protrusion":
        mean_protrusion = -float(anatomy.reference_mean_contours["upper_lip"][0].min())
        lower_bound = (mean_protrusion - _MAX_LIP_RETRACTION_CM) * anatomy.oral_size
    # A current value is always allowed, even outside the bounds.
    min_values = np.clip(lower_bound, current_values - _MAX_PARAMETER_CHANGE_CM, current_values)
    max_values = np.clip(upper_bound, current_values, current_values + _MAX_PARAMETER_CHANGE_CM)
    if (is_invalid := (values < min_values) | (values > max_values)).any():
        index = is_invalid.argmax()
        raise VtshapeError(
            f"{name}={values[index]:.3g} in frame {index} is outside the allowed range of "
            f"{min_values[index]:.2f} to {max_values[index]:.2f} cm (the current value is "
            f"{current_values[index]:.2f} cm). Check that the unit is cm, or use numpy.clip."
        )
    return torch.from_numpy(values).to(current)


def _parse_replacement(
    part: str, value: Any, current_points: NDArray[np.float32], max_distance: float
) -> NDArray[np.float32]:
    """Convert the replacement of `current_points`, shape (T, 50, 2), to a validated array of that shape."""
    name = f"contours[{part!r}]"
    hint = f"Pass shape {current_points.shape} or {current_points.shape[1:]}, in cm."
    points = convert_to_float_array(name, value, hint)
    if points.shape not in (current_points.shape, current_points.shape[1:]):
        raise VtshapeError(f"{name} has shape {points.shape}. {hint} For a new tracing, use from_contours.")
    points = np.broadcast_to(validate_coordinates(part, points), current_points.shape)
    if part not in PARTS:
        return points
    forward_errors, reversed_errors = (
        (candidate - current_points).var(axis=1).sum(axis=1) for candidate in (points, points[:, ::-1])
    )
    if (is_reversed := reversed_errors < forward_errors).any():
        raise VtshapeError(
            f"{name} has its points in reverse order in frame {is_reversed.argmax()}. Use the point order of "
            "speech.contours."
        )
    distances = np.linalg.norm(points - current_points, axis=-1).mean(axis=1)
    if distances.max() > max_distance:
        raise VtshapeError(
            f"{name} is {distances.max():.3g} cm from the current contour in frame {distances.argmax()} "
            f"(maximum {max_distance:.1f} cm). Use the unit and the coordinate system of speech.contours."
        )
    return points


def _check_known_name(kind: str, name: object, allowed_names: tuple[str, ...]) -> None:
    if name not in allowed_names:
        matches = get_close_matches(str(name), allowed_names, n=1)
        suggestion = f" Did you mean {matches[0]!r}?" if matches else ""
        raise VtshapeError(f"Unknown {kind} {name!r}.{suggestion} Use one of: {', '.join(allowed_names)}.")


def _is_member(times: NDArray[np.float64], sorted_times: NDArray[np.float64]) -> NDArray[np.bool_]:
    return sorted_times.take(np.searchsorted(sorted_times, times), mode="clip") == times


def _select_frames(contours: PlanarContours, frames: Tensor) -> PlanarContours:
    return {part: contour[:, frames] for part, contour in contours.items()}


def _subtract_contours(contours: PlanarContours, other: PlanarContours) -> PlanarContours:
    return {part: contour - other[part] for part, contour in contours.items()}
