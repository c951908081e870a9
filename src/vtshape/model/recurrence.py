"""Fast inference for a bidirectional GRU, on one or more sequences of any length.

On a CPU, `nn.GRU` processes one frame and one direction per step, and most of its time is call overhead.
Here both directions share each step, and the sequences are split into windows that run as one batch.
Every window starts from the zero state. It then continues into the next window and overwrites the states
there, until the old and new states agree. The overlap therefore adapts to the memory of the network, and
the result equals that of the unsplit sequence within `_STATE_CONVERGENCE_TOLERANCE`.

The windows of a sequence depend only on its length, so batching does not change its result.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

# On states in [0, 1]. It keeps the contours of a trained speaker within 0.01 mm of the unsplit result.
_STATE_CONVERGENCE_TOLERANCE = 5e-4
_CONVERGENCE_CHECK_STEP_COUNT = 16
_PROJECTION_FRAME_COUNT = 512  # frames whose gate inputs are computed at once; they fit in the L2 cache
_MAX_WINDOWS_PER_SEQUENCE = 64
_MIN_SPLIT_FRAME_COUNT = 450  # for a shorter sequence, the overlap costs more than the split saves
_STEP_OVERHEAD_FRAME_COUNT = 12  # sets the balance between the overhead per step and the overlap per window

IndexArray = NDArray[np.int64]


class _Steps(NamedTuple):
    """S consecutive steps of W windows in both directions.

    Attributes:
        input_frames: The frame that each step reads, shape (2, S, W).
        state_rows: The row of the state table that each step writes, shape (S, 2, W).
    """

    input_frames: Tensor
    state_rows: Tensor


class _Schedule(NamedTuple):
    """The order of evaluation, which all layers share.

    Attributes:
        step_groups: The steps of all windows, without their overlaps.
        overlaps: The continuation of each window that has a successor, in the format of `_plan_windows`.
    """

    step_groups: list[_Steps]
    overlaps: IndexArray


def run_gru(gru: nn.GRU, inputs: Tensor, lengths: Sequence[int] | None = None) -> Tensor:
    """Evaluate a bidirectional GRU without dropout or gradients.

    Args:
        gru: The recurrent network, which is not modified.
        inputs: Concatenated sequences, shape (T, features).
        lengths: Frame count of each sequence, each at least 1. None for a single sequence.

    Returns:
        The states of the last layer, shape (T, 2 * hidden_size).
    """
    schedule = _create_schedule(lengths or [len(inputs)], inputs.device)
    for layer_index in range(gru.num_layers):
        inputs = _LayerEvaluator(gru, layer_index, inputs).evaluate_windows(schedule)
    return inputs


def estimate_time_constants(gru: nn.GRU, inputs: Tensor) -> Tensor:
    """Estimate the time in which the state of each unit decays to 1/e, from its mean update gate.

    Args:
        gru: A bidirectional GRU.
        inputs: One sequence, shape (T, features).

    Returns:
        Time constants in frames, shape (len(gru.all_weights), hidden_size).
    """
    time_constants = []
    schedule = _create_schedule([len(inputs)], inputs.device)
    for layer_index in range(gru.num_layers):
        outputs = _LayerEvaluator(gru, layer_index, inputs).evaluate_windows(schedule)
        for direction, states in enumerate(outputs.chunk(2, dim=1)):
            input_weight, state_weight, input_bias, state_bias = gru.all_weights[2 * layer_index + direction]
            previous_states = states.roll(-1 if direction else 1, dims=0)
            gates = inputs @ input_weight.T + previous_states @ state_weight.T + input_bias + state_bias
            update_logits = gates.chunk(3, dim=1)[1]
            time_constants.append(-1 / nn.functional.logsigmoid(update_logits).mean(dim=0))
        inputs = outputs
    return torch.stack(time_constants)


def _plan_windows(lengths: Sequence[int]) -> IndexArray:
    """Return (first frame of the sequence, sequence length, start step, end step) per window, longest first.

    Steps count from the first frame in the forward direction, and from the last in the backward direction.
    """
    windows = []
    first_frame = 0
    for length in lengths:
        window_count = min(math.isqrt(length // _STEP_OVERHEAD_FRAME_COUNT), _MAX_WINDOWS_PER_SEQUENCE)
        window_length = math.ceil(length / window_count) if length >= _MIN_SPLIT_FRAME_COUNT else length
        windows += [
            (first_frame, length, start, min(start + window_length, length))
            for start in range(0, length, window_length)
        ]
        first_frame += length
    return np.array(sorted(windows, key=lambda window: window[2] - window[3]), np.int64).T


def _create_schedule(lengths: Sequence[int], device: torch.device) -> _Schedule:
    windows = _plan_windows(lengths)
    first_frames, sequence_lengths, start_steps, end_steps = windows
    window_lengths = end_steps - start_steps
    step_groups, offset, frame_count = [], 0, sum(lengths)
    while active_count := int(np.count_nonzero(window_lengths > offset)):
        # Shorter windows leave the batch within one check interval of their end.
        step_count = min(
            max(_CONVERGENCE_CHECK_STEP_COUNT, _PROJECTION_FRAME_COUNT // active_count),
            int(window_lengths[0]) - offset,
            int(window_lengths[active_count - 1]) - offset + _CONVERGENCE_CHECK_STEP_COUNT,
        )
        offsets = range(offset, offset + step_count)
        step_groups.append(_index_steps(windows[:, :active_count], offsets, frame_count, device))
        offset += step_count
    overlaps = np.array([first_frames, sequence_lengths, end_steps, sequence_lengths])
    return _Schedule(step_groups, overlaps[:, end_steps < sequence_lengths])


def _index_steps(windows: IndexArray, offsets: range, frame_count: int, device: torch.device) -> _Steps:
    """Return the indices of the steps at `offsets` from the start of each window."""
    first_frames, lengths, start_steps, end_steps = windows
    steps = start_steps + np.arange(offsets.start, offsets.stop)[:, None]
    frames = np.array([first_frames + steps, first_frames + lengths - 1 - steps])
    frames = np.where(steps < end_steps, frames, frame_count)
    rows = (2 * frames + np.arange(2)[:, None, None]).transpose(1, 0, 2).copy()
    return _Steps(
        *(torch.from_numpy(array).to(device) for array in (np.minimum(frames, frame_count - 1), rows))
    )


class _LayerEvaluator:
    """The evaluation of one bidirectional layer on concatenated sequences.

    The state h is stored as (h + 1) / 2, which turns the tanh of the candidate state into a sigmoid. On AMD
    processors, torch's tanh is six times slower than its sigmoid.
    """

    def __init__(self, gru: nn.GRU, layer_index: int, inputs: Tensor) -> None:
        direction_weights = gru.all_weights[2 * layer_index : 2 * layer_index + 2]
        input_weight, state_weight, input_bias, state_bias = (
            torch.stack(pair) for pair in zip(*direction_weights, strict=True)
        )
        self.hidden_size = hidden_size = gru.hidden_size
        gain = inputs.new_ones(3 * hidden_size)
        gain[2 * hidden_size :] = 2  # tanh(x) = 2 sigmoid(2x) - 1
        state_bias = ((state_bias - state_weight.sum(dim=2)) * gain)[:, None]
        self.input_weight = input_weight.mul_(gain[:, None]).mT
        self.state_weight = state_weight.mul_(2 * gain[:, None]).mT.contiguous()
        self.bias = (input_bias * gain)[:, None] + state_bias
        self.candidate_bias = state_bias[..., 2 * hidden_size :]
        self.inputs = inputs
        # Row 2 * frame + direction. The last two rows receive the steps beyond the end of a window.
        self.states = inputs.new_empty(2 * (len(inputs) + 1), hidden_size)

    def evaluate_windows(self, schedule: _Schedule) -> Tensor:
        """Return the states of both directions, shape (T, 2 * hidden_size)."""
        window_count = schedule.step_groups[0].state_rows.shape[-1]
        state = self.inputs.new_full((2, window_count, self.hidden_size), 0.5)
        for steps in schedule.step_groups:
            state = self._advance_state(state[:, : steps.state_rows.shape[-1]], steps)
        if schedule.overlaps.size:
            self._evaluate_overlaps(schedule.overlaps.copy())
        return self.states.view(-1, 2 * self.hidden_size)[:-1].mul_(2).sub_(1)

    def _evaluate_overlaps(self, overlaps: IndexArray) -> None:
        """Continue each window until its states converge or its sequence ends. `overlaps` is modified."""
        frame_count, device = len(self.inputs), self.inputs.device
        state = self.states[_index_steps(overlaps, range(-1, 0), frame_count, device).state_rows[0]]
        while overlaps.size:
            steps = _index_steps(overlaps, range(_CONVERGENCE_CHECK_STEP_COUNT), frame_count, device)
            previous_state = self.states[steps.state_rows[-1]]
            state = self._advance_state(state, steps)
            overlaps[2] += _CONVERGENCE_CHECK_STEP_COUNT
            differences = (state - previous_state).abs_().amax(dim=(0, 2)).cpu().numpy()
            is_active = (differences > _STATE_CONVERGENCE_TOLERANCE) & (overlaps[2] < overlaps[3])
            overlaps, state = overlaps[:, is_active], state[:, torch.from_numpy(is_active)]

    def _advance_state(self, state: Tensor, steps: _Steps) -> Tensor:
        """Run `steps` from `state` (2, windows, hidden_size), store the new states and return the last."""
        hidden_size = self.hidden_size
        step_count, _, window_count = steps.state_rows.shape
        inputs = self.inputs.index_select(0, steps.input_frames.view(-1)).view(
            2, step_count * window_count, -1
        )
        gate_inputs = torch.baddbmm(self.bias, inputs, self.input_weight)
        gate_inputs = gate_inputs.view(2, step_count, window_count, -1).transpose(0, 1)

        # Each state is computed in place, from the candidate's pre-activation when the reset gate is 0.
        new_states = state.new_empty(step_count, 2, window_count, hidden_size)
        torch.sub(gate_inputs[..., 2 * hidden_size :], self.candidate_bias, out=new_states)
        gates = state.new_empty(2, window_count, 3 * hidden_size)
        reset_and_update_gates = gates[..., : 2 * hidden_size]
        reset_gate, update_gate, full_candidate = gates.chunk(3, dim=2)
        for gate_input, new_state in zip(gate_inputs.unbind(), new_states.unbind(), strict=True):
            torch.baddbmm(gate_input, state, self.state_weight, out=gates)
            reset_and_update_gates.sigmoid_()
            state = new_state.lerp_(full_candidate, reset_gate).sigmoid_().lerp_(state, update_gate)
        self.states.index_copy_(0, steps.state_rows.view(-1), new_states.view(-1, hidden_size))
        return state
