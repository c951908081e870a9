import pytest
import torch
from torch.testing import assert_close

from vtshape.model.recurrence import estimate_time_constants, run_gru


def create_gru(update_bias=0.0):
    """Return a random GRU. A positive `update_bias` lengthens its time constants."""
    torch.manual_seed(0)
    gru = torch.nn.GRU(6, 10, num_layers=2, bidirectional=True).requires_grad_(False)
    for *_, state_bias in gru.all_weights:
        state_bias[10:20] += update_bias
    return gru


@pytest.mark.parametrize("length", [1, 2, 17, 449, 450, 451, 513, 1001])
def test_run_gru_matches_torch_gru(length):
    gru, inputs = create_gru(), torch.randn(length, 6)
    assert_close(run_gru(gru, inputs), gru(inputs)[0], atol=1e-3, rtol=0)


@pytest.mark.parametrize("update_bias", [3.0, 6.0])
def test_run_gru_matches_torch_gru_when_memory_exceeds_window(update_bias):
    gru = create_gru(update_bias)
    inputs = torch.randn(15, 6).repeat_interleave(100, dim=0)
    expected = gru(inputs)[0]
    fixed_overlap_state = gru(inputs[1400 - 20 :])[0][20]
    assert (fixed_overlap_state - expected[1400]).abs().max() > 0.02
    assert_close(run_gru(gru, inputs), expected, atol=1e-3, rtol=0)


@pytest.mark.parametrize("update_bias", [0.0, 3.0])
def test_run_gru_gives_same_states_in_batch_as_alone(update_bias):
    gru, lengths = create_gru(update_bias), [1, 480, 16, 449, 1, 601, 33]
    inputs = torch.randn(sum(lengths), 6)
    expected = torch.cat([run_gru(gru, sequence) for sequence in inputs.split(lengths)])
    assert_close(run_gru(gru, inputs, lengths), expected, atol=1e-5, rtol=0)


def test_estimate_time_constants_recovers_constant_update_gate():
    gru = create_gru()
    for weight in gru.all_weights[3]:
        weight[10 + 4] = 0
    gru.bias_hh_l1_reverse[10 + 4] = torch.tensor(0.99).logit()
    time_constants = estimate_time_constants(gru, torch.randn(200, 6))
    assert time_constants[3, 4].item() == pytest.approx(99.5, abs=0.01)
    assert (time_constants > 5).sum() == 1


def test_run_gru_does_not_modify_weights():
    gru = create_gru()
    run_gru(gru, torch.randn(300, 6))
    assert all(map(torch.equal, gru.parameters(), create_gru().parameters()))
