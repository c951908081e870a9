import numpy as np
import pytest
import torch

from vtshape.acoustics.formants import formants
from vtshape.geometry import profile, sections, tract_variables, velum
from vtshape.geometry.collision import resolve_collisions
from vtshape.geometry.side_branches import compute_side_branches


def compute_area_function(contours):
    return sections.area_function(profile.measure(contours), 40)


def compute_log_formants(contours):
    area_function = compute_area_function(contours)
    return formants(area_function.areas, area_function.lengths)[0].log()


def stack_tract_variables(contours):
    variables = tract_variables.compute_tract_variables(contours, profile.measure(contours))
    return torch.stack(list(variables.values()))


def concatenate_side_branches(contours):
    branches = compute_side_branches(contours, profile.measure(contours)).values()
    return torch.cat([values.flatten() for branch in branches for values in vars(branch).values()])


QUANTITIES = {
    "areas": lambda contours: compute_area_function(contours).areas,
    "lengths": lambda contours: compute_area_function(contours).lengths,
    "perimeters": lambda contours: compute_area_function(contours).perimeters,
    "centres": lambda contours: compute_area_function(contours).centres,
    "port": lambda contours: velum.compute_nasal_port(contours).area,
    "tract_variables": stack_tract_variables,
    "side_branches": concatenate_side_branches,
    "formants": compute_log_formants,
    "collisions": lambda contours: torch.stack(list(resolve_collisions(raise_floor(contours)).values())),
}


def raise_floor(contours):
    """Raise the tongue and the lower lip by 1 cm, so that they penetrate the outer wall."""
    offset = torch.tensor([0, 1.0])[:, None, None]
    return contours | {part: contours[part] + offset for part in ("tongue", "lower_lip")}


@pytest.mark.parametrize("name", QUANTITIES)
@pytest.mark.parametrize("seed", range(3))
def test_gradient_matches_finite_difference(build_contours, name, seed):
    generator = np.random.default_rng(seed)
    contours = build_contours({})
    directions = {part: torch.tensor(generator.normal(size=(2, 1, 1))) for part in contours}
    weights = torch.tensor(generator.uniform(0.5, 1.5, QUANTITIES[name](contours).shape))

    def compute_loss(step):
        displaced_contours = {part: contours[part] + step * directions[part] for part in contours}
        return (QUANTITIES[name](displaced_contours) * weights).sum()

    step = torch.tensor(0.02, dtype=torch.float64, requires_grad=True)
    compute_loss(step).backward()
    expected = float(compute_loss(0.02 + 1e-6) - compute_loss(0.02 - 1e-6)) / 2e-6
    assert expected != 0
    assert float(step.grad) == pytest.approx(expected, rel=0.02 if name == "formants" else 1e-4)


@pytest.mark.parametrize("name", QUANTITIES)
def test_gradient_is_finite_at_closures(build_contours, predicted_frames, name):
    contours = {
        part: contour.float().requires_grad_() for part, contour in build_contours(*predicted_frames).items()
    }
    closed_contours = resolve_collisions(raise_floor(contours))
    assert (compute_area_function(closed_contours).areas.amin(dim=1) == 0).any()
    QUANTITIES[name](closed_contours).sum().backward()
    assert contours["soft_palate"].grad.any()
    assert all(contour.grad.isfinite().all() for contour in contours.values() if contour.grad is not None)
