"""The nine articulator parameters: their measurement, and the displacement that sets them."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor

from vtshape.anatomy.anatomy_map import AnatomyMap
from vtshape.anatomy.displacement_fields import get_displacement_fields
from vtshape.geometry.curves import compute_tangents, rotate_left
from vtshape.geometry.parts import (
    LOWER_INCISOR_TIP_INDEX,
    PARTS,
    TONGUE_TIP_INDEX,
    UPPER_INCISOR_TIP_INDEX,
    PlanarContours,
    reference,
    to_planar,
)
from vtshape.geometry.tract_variables import compute_lip_gap
from vtshape.geometry.velum import compute_port_gap

PARAMETER_NAMES = (
    "jaw_opening",
    "lip_height",
    "lip_protrusion",
    "tongue_body_backness",
    "tongue_body_height",
    "tongue_tip_advancement",
    "tongue_tip_height",
    "larynx_height",
    "velum_opening",
)
# Distances between two surfaces. They are signed in the solver, and reported as 0 at contact.
APERTURE_NAMES = ("lip_height", "velum_opening")

_TONGUE_BODY_POINTS = slice(9, 29)  # from the oropharynx to the middle of the hard palate
# A new contact is solved to this depth. Collision resolution then flattens it into a complete closure.
_CONTACT_OVERSHOOT_CM = 0.05
_JACOBIAN_STEP_CM = 0.3
_SOLVER_TOLERANCE_CM = 1e-3
_MAX_ITERATION_COUNT = 25
# Bounds each solver step after the first, where an aperture is insensitive to its field.
_MAX_CORRECTION_CM = 0.2


def compute_articulator_parameters(contours: PlanarContours, anatomy: AnatomyMap) -> dict[str, Tensor]:
    """Measure the articulator parameters. The result is differentiable with respect to `contours`.

    Positions are relative to the upper incisor tip, on axes aligned with the reference anatomy, at the
    speaker's own size. `lip_height`, `lip_protrusion` and `velum_opening` equal the tract variables
    `lip_aperture`, `lip_protrusion` and `velum_opening`.

    Args:
        contours: Scaled coordinates in cm, each part (2, T, 50).
        anatomy: The map from `contours` to the reference anatomy.

    Returns:
        Each name in `PARAMETER_NAMES` -> values in cm, shape (T,).

    Raises:
        VtshapeError: The contours do not form a vocal tract.

    Example:
        >>> anatomy = AnatomyMap.fit(reference())
        >>> parameters = compute_articulator_parameters(anatomy.reference_mean_contours, anatomy)
        >>> round(float(parameters["jaw_opening"]), 1)
        0.5
    """
    values = _measure_signed_parameters(anatomy.to_reference(contours), anatomy, PARAMETER_NAMES)
    return {
        name: column.clamp(min=0) if name in APERTURE_NAMES else column
        for name, column in zip(PARAMETER_NAMES, values.unbind(dim=1), strict=True)
    }


def solve_displacements(
    reference_contours: PlanarContours, anatomy: AnatomyMap, targets: Mapping[str, Tensor]
) -> PlanarContours:
    """Find the combination of displacement fields that gives parameters their target values.

    Only the fields of the parameters in `targets` are used. Their amplitudes are solved jointly with a
    quasi-Newton iteration, since one field can change several parameters. Collisions are ignored.

    Args:
        reference_contours: The ten standard contours in reference coordinates, each (2, T, 50).
        anatomy: The speaker's anatomy.
        targets: One or more names in `PARAMETER_NAMES` -> target values in cm, shape (T,).

    Returns:
        The argument for `anatomy.displace_contours`: displacements in reference coordinates, (2, T, 50).
    """
    names = list(targets)
    fields = _stack_fields(names, reference_contours["tongue"])
    effective_fields = _compute_effective_fields(fields, anatomy)
    inverse_jacobian = _estimate_jacobian(effective_fields, anatomy, names).inverse()

    values = _measure_signed_parameters(reference_contours, anatomy, names)
    signed_targets = torch.stack([targets[name] for name in names], dim=1).to(values)
    for index, name in enumerate(names):
        if name in APERTURE_NAMES:  # a target of 0 keeps an existing contact, or creates one
            contact_values = values[:, index].where(values[:, index] <= 0, -_CONTACT_OVERSHOOT_CM)
            signed_targets[:, index] = signed_targets[:, index].where(targets[name] > 0, contact_values)

    amplitudes = torch.zeros_like(values)
    best_amplitudes, best_errors = amplitudes.clone(), torch.full_like(values[:, 0], torch.inf)
    active_frames = torch.arange(len(values), device=values.device)
    for iteration in range(_MAX_ITERATION_COUNT):
        residuals = signed_targets[active_frames] - values
        errors = residuals.abs().amax(dim=1)
        has_improved = errors < best_errors[active_frames]
        improved_frames = active_frames[has_improved]
        best_amplitudes[improved_frames] = amplitudes[improved_frames]
        best_errors[improved_frames] = errors[has_improved]
        is_unconverged = errors > _SOLVER_TOLERANCE_CM
        active_frames = active_frames[is_unconverged]
        if not len(active_frames):
            break
        steps = residuals[is_unconverged] @ inverse_jacobian
        amplitudes[active_frames] += (
            steps.clamp(-_MAX_CORRECTION_CM, _MAX_CORRECTION_CM) if iteration else steps
        )
        displaced_contours = {
            part: reference_contours[part][:, active_frames] + amplitudes[active_frames] @ field
            for part, field in effective_fields.items()
        }
        values = _measure_signed_parameters(displaced_contours, anatomy, names)
    return {part: best_amplitudes @ field for part, field in fields.items()}


def _measure_signed_parameters(
    reference_contours: PlanarContours, anatomy: AnatomyMap, names: Sequence[str]
) -> Tensor:
    """Return the parameters in `names`, shape (T, len(names)). Apertures are negative at penetration."""
    tongue = reference_contours["tongue"]
    landmarks = torch.stack(
        [
            reference_contours["hard_palate"][..., UPPER_INCISOR_TIP_INDEX],
            reference_contours["lower_incisor"][..., LOWER_INCISOR_TIP_INDEX],
            _locate_tongue_body(tongue),
            tongue[..., TONGUE_TIP_INDEX],
            reference_contours["vocal_folds"].mean(dim=-1),
        ],
        dim=1,
    )
    landmarks = anatomy.tract_scale.scale_points(landmarks)
    lower_incisor, body, tip, glottis = (landmarks[:, 1:] - landmarks[:, :1]).unbind(dim=1)
    values = {
        "jaw_opening": -lower_incisor[1],
        "lip_protrusion": -reference_contours["upper_lip"][0].amin(dim=1) * anatomy.oral_size,
        "tongue_body_backness": body[0],
        "tongue_body_height": body[1],
        "tongue_tip_advancement": -tip[0],
        "tongue_tip_height": tip[1],
        "larynx_height": glottis[1],
    }
    if "lip_height" in names:
        values["lip_height"] = compute_lip_gap(reference_contours, anatomy.tract_scale)
    if "velum_opening" in names:
        values["velum_opening"] = compute_port_gap(reference_contours, anatomy.tract_scale)
    return torch.stack([values[name] for name in names], dim=1)


def _locate_tongue_body(tongue: Tensor) -> Tensor:
    """Return the centroid of the reference dorsum after a least-squares translation onto `tongue`.

    Only distances normal to the surface count, because contour points are not flesh points: their motion
    along the contour is arbitrary. `tongue` has shape (2, T, 50), and the result has shape (2, T).
    """
    reference_tongue = to_planar(tongue.new_tensor(reference()["tongue"][None]))
    normals = rotate_left(compute_tangents(reference_tongue))[..., _TONGUE_BODY_POINTS]
    normal_distances = ((tongue - reference_tongue)[..., _TONGUE_BODY_POINTS] * normals).sum(dim=0)
    translations = normal_distances @ torch.linalg.pinv(normals[:, 0])
    return reference_tongue[..., _TONGUE_BODY_POINTS].mean(dim=-1) + to_planar(translations)


def _stack_fields(names: Sequence[str], template: Tensor) -> PlanarContours:
    """Return part name -> the fields of `names`, shape (2, len(names), 50), with the dtype of `template`."""
    fields = {part: template.new_zeros(2, len(names), template.shape[-1]) for part in PARTS}
    for index, name in enumerate(names):
        for part, displacement in get_displacement_fields()[name].items():
            fields[part][:, index] = to_planar(template.new_tensor(displacement))
    return fields


def _compute_effective_fields(fields: PlanarContours, anatomy: AnatomyMap) -> PlanarContours:
    """Return the change of the standard contours when `fields` are applied to the speaker's own points.

    The two differ for measured contours, whose standard contours are resampled from the tracing.
    """
    unscaled_anatomy = anatomy.with_scaling(None)
    zeros = {part: torch.zeros_like(field) for part, field in fields.items()}
    displaced_contours = unscaled_anatomy.to_reference(unscaled_anatomy.displace_contours(zeros, fields))
    offsets = unscaled_anatomy.to_reference(zeros)
    return {part: displaced_contours[part] - offsets[part] for part in PARTS}


def _estimate_jacobian(fields: PlanarContours, anatomy: AnatomyMap, names: Sequence[str]) -> Tensor:
    """Return the change of each parameter (column) per unit of each field (row), by finite differences."""
    template = fields["tongue"]
    steps = _JACOBIAN_STEP_CM * torch.cat([torch.zeros(1, len(names)), torch.eye(len(names))]).to(template)
    # The reference has open lips and an open port, so the apertures are smooth there, for any speaker.
    contours = {
        part: to_planar(template.new_tensor(reference()[part][None])) + steps @ field
        for part, field in fields.items()
    }
    values = _measure_signed_parameters(contours, anatomy, names)
    return (values[1:] - values[:1]) / _JACOBIAN_STEP_CM
