import numpy as np
import pytest
import torch

from vtshape.geometry import tract_variables, velum, walls
from vtshape.geometry.collision import CONTACT_PENETRATION_CM, press_against_wall, resolve_collisions
from vtshape.geometry.curves import compute_signed_distance


@pytest.fixture(scope="module")
def random_contours(build_contours, displace_part):
    """300 frames with a randomly displaced tongue, lower lip and velum. Some of them collide."""
    generator = np.random.default_rng(0)
    frames = [
        displace_part("tongue", generator.uniform((-0.3, -0.3), (0.3, 1.0)), (0, 10, 42, 49), (0, 1, 1, 0))
        | displace_part("lower_lip", generator.uniform((-0.2, 0), (0.2, 1.0)))
        | displace_part("soft_palate", (generator.uniform(-0.3, 0.6), 0), (25, 49), (1, 0))
        for _ in range(300)
    ]
    return build_contours(*frames)


@pytest.mark.parametrize("chord_count", [1, 3, 5, 12])
def test_press_against_wall_finds_every_contact_at_any_chord_count(random_contours, chord_count):
    roof = walls.build_roof(random_contours)[..., 2 : walls.ROOF_INCISOR_TIP_INDEX + 1]
    tongue, point_range = random_contours["tongue"], slice(12, 45)
    expected = compute_signed_distance(tongue[..., point_range], roof)[0] < -CONTACT_PENETRATION_CM
    assert 0.1 < expected.any(dim=1).double().mean() < 0.9
    is_moved = (press_against_wall(tongue, point_range, roof, chord_count) != tongue).any(dim=0)
    assert torch.equal(is_moved[:, point_range], expected)


@pytest.mark.parametrize("compute_gap", [velum.compute_port_gap, tract_variables.compute_lip_gap])
def test_resolve_collisions_keeps_closures_and_removes_overlaps(random_contours, compute_gap):
    raw_gaps, gaps = compute_gap(random_contours), compute_gap(resolve_collisions(random_contours))
    assert raw_gaps.min() < -0.1
    assert gaps.min() > -2 * CONTACT_PENETRATION_CM
    assert (gaps[raw_gaps < 0] < 0).all()


def test_resolve_collisions_does_not_modify_input(random_contours):
    copies = {part: contour.clone() for part, contour in random_contours.items()}
    resolve_collisions(random_contours)
    assert all(torch.equal(random_contours[part], copies[part]) for part in copies)
