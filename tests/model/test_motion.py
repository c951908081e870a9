import numpy as np
import torch
from numpy.testing import assert_allclose

from vtshape.model.motion import Motion


def evaluate_parabola(frame_positions):
    return 0.1 * frame_positions**2 - frame_positions


def create_motion(frame_count=10):
    """Return a motion in which every coordinate, and the side passage, follow one parabola."""
    values = evaluate_parabola(torch.arange(frame_count, dtype=torch.float32))
    mean, basis = torch.ones(1, 50, 2), torch.ones(1, 1, 50, 2)
    return Motion(3.0, 20.0, ("tongue",), values[:, None], mean, basis, values)


def test_motion_at_frame_centres_is_exact():
    motion = create_motion()
    contours, side_passage = motion.at(3 + (np.arange(10) + 0.5) / 20)
    assert torch.equal(side_passage, motion.side_passage)
    assert torch.equal(contours[:, 0, 7, 1], motion.side_passage + 1)


def test_motion_interpolates_parabola_between_frames():
    frame_positions = np.linspace(1, 8, 30)
    contours, side_passage = create_motion().at(3 + (frame_positions + 0.5) / 20)
    assert_allclose(side_passage, evaluate_parabola(frame_positions), atol=1e-5)
    assert_allclose(contours[:, 0, 0, 0], evaluate_parabola(frame_positions) + 1, atol=1e-5)


def test_motion_holds_first_and_last_frames():
    _, side_passage = create_motion().at(np.array([-5.0, 3.01, 3.1, 3.49, 99.0]))
    assert_allclose(side_passage, evaluate_parabola(np.array([0, 0, 1.5, 9, 9])), atol=1e-5)


def test_motion_with_one_frame_is_constant():
    assert create_motion(1).at(np.array([2.0, 3.03, 4.0]))[0].eq(1).all()


def test_motion_without_basis_adds_coefficients_to_mean():
    offsets = torch.arange(400.0).view(2, 200)
    motion = Motion(0.0, 1.0, ("a", "b"), offsets, torch.ones(2, 50, 2), None, torch.zeros(2))
    assert torch.equal(motion.at(np.array([0.5, 1.5]))[0], offsets.view(2, 2, 50, 2) + 1)
