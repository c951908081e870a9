"""The target shape of each phone, found by gradient descent through the geometry and the acoustics."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from recipes.phone_specifications import CONSONANTS, REST_POSTURE, VOWEL_POSTURES, ConsonantSpecification
from recipes.shape_space import FACTORS, ShapeSpace
from recipes.vowel_norms import FormantTable
from vtshape.acoustics.formants import formants
from vtshape.geometry import grid, profile, sections, tract_variables, walls
from vtshape.geometry.collision import resolve_collisions
from vtshape.geometry.curves import compute_signed_distance
from vtshape.geometry.parts import POINT_COUNT, TONGUE_TIP_INDEX, UPPER_INCISOR_TIP_INDEX, PlanarContours
from vtshape.geometry.walls import Articulator
from vtshape.phonetics.phone_set import VOWELS

# At the tongue and at the lips. A narrower vowel produces frication noise.
_MIN_VOWEL_AREAS_CM2 = (0.27, 0.22)
# The gap that a consonant leaves between the tongue and the palate, away from its constriction.
_MIN_CLEARANCE_CM = 0.36

# (nasal vowel, oral vowel, direction in which the tongue of the first is displaced from the second)
_BACKWARD, _DOWNWARD = (1.0, 0.0), (0.0, -1.0)
_NASAL_CONTRASTS = (("a~", "a", _BACKWARD), ("e~", "E", _BACKWARD), ("e~", "E", _DOWNWARD))
_MIN_NASAL_DISPLACEMENT_CM = 0.31

# The weight of each factor's squared deviation from the posture. The default is 1.
_VOWEL_STIFFNESS = {
    "jaw": 8, "protrusion": 25, "larynx": 2, "lip_to_teeth": 30, "tip_height": 4, "tip_advance": 4,
    "root": 2.5, "blade": 2, "back": 2, "lip_height": 2.5,
}  # fmt: skip
_CONSONANT_STIFFNESS = {"jaw": 30, "protrusion": 20, "larynx": 20, "lip_to_teeth": 4}


@dataclass(frozen=True)
class PhoneTargets:
    """Values of the factors of the shape space.

    Attributes:
        vowels: The target of each vowel, shape (vowels, factors).
        consonants: Token -> its target beside each vowel, shape (vowels, factors).
        rest: The rest posture, shape (factors,).
    """

    vowels: Tensor
    consonants: dict[str, Tensor]
    rest: Tensor


def fit_phone_targets(space: ShapeSpace, norms: FormantTable) -> PhoneTargets:
    """Find the shapes that give each vowel its formants and each consonant its constriction.

    Args:
        space: The shape space.
        norms: F1-F3 in Hz of every sustained vowel.

    Returns:
        The targets.
    """
    frequencies = torch.tensor(np.array([norms[vowel] for vowel in VOWELS])).float()
    vowels = _fit_vowels(space, frequencies)
    consonants = _fit_consonants(space, vowels, frequencies[:, 1])
    return PhoneTargets(vowels, consonants, _build_factor_vector(REST_POSTURE))


def _build_factor_vector(values: dict[str, float], default: float = 0.0) -> Tensor:
    return torch.tensor([values.get(factor, default) for factor in FACTORS])


def _fit_vowels(space: ShapeSpace, frequencies: Tensor) -> Tensor:
    postures = torch.stack([_build_factor_vector(VOWEL_POSTURES[vowel]) for vowel in VOWELS])
    stiffness = _build_factor_vector(_VOWEL_STIFFNESS, 1.0)
    formant_weights = torch.tensor([(1.0, 1.0, 1.0 if vowel in "iye" else 0.15) for vowel in VOWELS])

    def compute_loss(factor_values: Tensor) -> Tensor:
        contours = space.compute_contours(factor_values)
        airway = profile.measure(resolve_collisions(contours))
        area_function = sections.area_function(airway, 40)
        log_ratios = (formants(area_function.areas, area_function.lengths)[0][:, :3] / frequencies).log()
        min_areas = torch.where(airway.axial_positions < -0.1, *_MIN_VOWEL_AREAS_CM2)
        area_shortfalls = (min_areas - airway.areas).relu() * (airway.lengths > 0)
        return (
            (formant_weights * log_ratios.square()).sum()
            + 2 * area_shortfalls.square().sum()
            + 0.3 * _compute_anatomy_penalty(space, contours).sum()
            + 4e-4 * (stiffness * (factor_values - postures).square()).sum()
            + 0.5 * _compute_nasal_contrast_penalty(contours["tongue"])
        )

    return _minimize_loss(compute_loss, postures, step_count=500)


def _compute_nasal_contrast_penalty(tongues: Tensor) -> Tensor:
    """Penalise a nasal vowel whose tongue is too near its oral counterpart's. Formants would allow that."""
    highest_points = (tongues * (tongues[1] / 0.15).softmax(dim=1)).sum(dim=2)
    landmarks = torch.stack([tongues.mean(dim=2), tongues.amax(dim=2), highest_points]).unbind(2)
    displacements = [
        (landmarks[VOWELS.index(nasal)] - landmarks[VOWELS.index(oral)]) @ torch.tensor(direction)
        for nasal, oral, direction in _NASAL_CONTRASTS
    ]
    return (_MIN_NASAL_DISPLACEMENT_CM - torch.stack(displacements)).relu().square().sum()


def _fit_consonants(space: ShapeSpace, vowels: Tensor, vowel_f2: Tensor) -> dict[str, Tensor]:
    """Fit each consonant beside each vowel, as near to that vowel as its posture and constriction allow."""
    specs = [spec for spec in CONSONANTS.values() for _ in VOWELS]
    contexts = vowels[[VOWELS.index(spec.base_vowel or v) for spec in CONSONANTS.values() for v in VOWELS]]
    postures = torch.stack([_blend_posture(spec, vowel) for spec, vowel in zip(specs, contexts, strict=True)])
    stiffness = torch.stack(
        [_build_factor_vector(_CONSONANT_STIFFNESS | dict.fromkeys(s.free_factors, 0.2), 1.0) for s in specs]
    )
    frontness = ((vowel_f2 - 900) / 1400).clamp(0, 1).repeat(len(CONSONANTS))[:, None]
    back, front, target_gap, fronting, gap_slope, lip_area = torch.tensor(
        [(*spec.axial_range, spec.gap, spec.fronting, spec.gap_slope, spec.lip_area) for spec in specs]
    ).T[..., None]
    back, front = back + fronting * frontness, front + fronting * frontness
    is_point_constriction = torch.tensor([spec.is_point_constriction for spec in specs])
    is_labial = torch.tensor([spec.articulator == "lips" for spec in specs])
    is_bilabial, is_rounded = is_labial & (target_gap[:, 0] < 0), lip_area[:, 0] > 0
    vowel_lip_area = _compute_lip_area(space.compute_contours(contexts))
    target_lip_area = torch.where(is_rounded, lip_area[:, 0], vowel_lip_area.clamp(0.55, 1.2))

    def compute_loss(factor_values: Tensor) -> Tensor:
        contours = space.compute_contours(factor_values)
        # Euclidean distances from the roof have a gradient along the tract as well as across it.
        roof = walls.build_roof(contours)[..., 4 : UPPER_INCISOR_TIP_INDEX - POINT_COUNT + 1]
        gaps = compute_signed_distance(roof, contours["tongue"].flip(-1))[0]
        axial_positions = grid.convert_to_grid_coordinates(roof.detach(), 0)[0]
        distances = torch.maximum(back - axial_positions, axial_positions - front).relu()
        distances = distances + 9 * is_labial[:, None]
        weights = (1 - distances / 0.15).relu()
        range_error = (weights * (gaps - target_gap).square()).sum(dim=1) / weights.sum(dim=1).clamp(min=1)
        point_error = ((gaps + 9 * distances).amin(dim=1) - target_gap[:, 0]).square()
        # The gap must grow with the distance from the constriction, so that there is no second one.
        min_gaps = target_gap + gap_slope * (distances - 0.1).relu()
        min_gaps = min_gaps.clamp(max=(1.3 * gap_slope).clamp(min=_MIN_CLEARANCE_CM))

        lip_gap = tract_variables.compute_lip_gap(contours)
        incisor_tip = contours["hard_palate"][..., UPPER_INCISOR_TIP_INDEX, None]
        labiodental_gap = compute_signed_distance(incisor_tip, contours["lower_lip"].flip(-1))[0][:, 0]
        labial_error = (torch.where(is_bilabial, lip_gap, labiodental_gap) - target_gap[:, 0]).square()
        lip_area_error = _compute_lip_area(contours) - target_lip_area
        lip_area_error = torch.where(is_rounded, lip_area_error, lip_area_error.clamp(max=0)) * ~is_labial
        return (
            6 * (torch.where(is_point_constriction, point_error, range_error) + is_labial * labial_error)
            + 0.5 * (min_gaps - gaps).relu().square().sum(dim=1)
            + 1.5 * (is_labial & ~is_bilabial) * (0.35 - lip_gap).relu().square()
            + 0.5 * lip_area_error.square()
            + 1.5e-3 * (stiffness * (factor_values - postures).square()).sum(dim=1)
            + _compute_anatomy_penalty(space, contours)
        ).sum()

    targets = _minimize_loss(compute_loss, postures, step_count=300)
    return dict(zip(CONSONANTS, targets.split(len(VOWELS)), strict=True))


def _blend_posture(spec: ConsonantSpecification, vowel: Tensor) -> Tensor:
    """Interpolate each factor from a vowel's value towards the consonant's, by the consonant's weight."""
    values = _build_factor_vector({factor: value for factor, (value, _) in spec.posture.items()})
    weights = _build_factor_vector({factor: weight for factor, (_, weight) in spec.posture.items()})
    return vowel.lerp(values, weights)


def _compute_lip_area(contours: PlanarContours) -> Tensor:
    airway = profile.measure(contours)
    is_at_lips = (
        (airway.articulators == Articulator.LOWER_LIP) & (airway.lengths > 0) & (airway.axial_positions > 0.1)
    )
    # The signed gap supplies a gradient where closed lips have an area of 0.
    return (airway.areas + airway.gaps.clamp(max=0) + 99 * ~is_at_lips).amin(dim=1)


def _compute_anatomy_penalty(space: ShapeSpace, contours: PlanarContours) -> Tensor:
    """Penalise a tongue that changes area, bends sharply, or intersects the incisor or the pharynx wall."""
    tongue, incisor = contours["tongue"], contours["lower_incisor"]
    mean_tongue = space.mean[0].T[:, None]
    area_change = (_compute_polygon_area(tongue) / _compute_polygon_area(mean_tongue) - 1).abs()
    curvature = (tongue - mean_tongue)[..., :TONGUE_TIP_INDEX].diff(n=2)
    incisor_gaps = compute_signed_distance(tongue[..., 38:47], incisor[..., :28:3].flip(-1))[0]
    tip_height = tongue[1, :, TONGUE_TIP_INDEX] - incisor[1, :, 0]
    throat = torch.cat([contours["epiglottis"][..., 24:36:2], tongue[..., 6:16]], dim=-1)
    throat_gap = compute_signed_distance(throat, contours["pharynx"])[0].amin(dim=1)
    return (
        2 * (area_change - 0.12).relu().square()
        + 0.3 * curvature.square().sum(dim=(0, 2))
        + 2 * (0.03 - incisor_gaps).relu().square().sum(dim=1)
        + (0.85 - tip_height).relu().square()
        + 2 * (0.38 - throat_gap).relu().square()
    )


def _compute_polygon_area(contour: Tensor) -> Tensor:
    x, y = contour
    return (x * y.roll(-1, dims=1) - y * x.roll(-1, dims=1)).sum(dim=1) / 2


def _minimize_loss(compute_loss: Callable[[Tensor], Tensor], initial: Tensor, *, step_count: int) -> Tensor:
    """Minimise a function of factor values with Adam. The velum keeps its initial value."""
    change = torch.zeros_like(initial, requires_grad=True)
    is_free = _build_factor_vector({"velum": 0.0}, 1.0)
    optimizer = torch.optim.Adam([change], lr=0.04, betas=(0.9, 0.97))
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, step_count)
    for _ in range(step_count):
        optimizer.zero_grad()
        compute_loss(initial + change * is_free).backward()
        optimizer.step()
        schedule.step()
    return (initial + change * is_free).detach()
