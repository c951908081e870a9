"""Pruning of the GRU units whose time constant exceeds the length of a training example.

Such a unit never reaches a steady state during training. In long input its state drifts, so the output
depends on phones from minutes earlier, and the inference windows need long overlaps.
"""

import copy

import torch
from torch import Tensor

from vtshape.model.network import Network
from vtshape.model.recurrence import estimate_time_constants

_MAX_PRUNING_ERROR_CM = 0.005


@torch.no_grad()
def prune_slow_units(network: Network, token_ids: Tensor, token_weights: Tensor) -> None:
    """Zero the weights of GRU units whose time constant exceeds the sequence length T.

    A unit is pruned only if every contour point of the batch remains within `_MAX_PRUNING_ERROR_CM` of the
    unpruned output.

    Args:
        network: The network to modify in place.
        token_ids: Token indices, shape (B, T, K).
        token_weights: Fraction of each frame that each token occupies, shape (B, T, K).
    """
    unpruned_contours = network.decode_coefficients(network(token_ids, token_weights)[0])
    time_constants = estimate_time_constants(
        network.rnn, network.embed_tokens(token_ids, token_weights).flatten(0, 1)
    )
    for direction_index, unit_index in (time_constants > token_ids.shape[1]).nonzero().tolist():
        candidate = copy.deepcopy(network)
        for weight in candidate.rnn.all_weights[direction_index]:
            weight[unit_index :: candidate.rnn.hidden_size] = 0  # in all three gates, so the state stays 0
        contours = candidate.decode_coefficients(candidate(token_ids, token_weights)[0])
        if (contours - unpruned_contours).norm(dim=-1).max() < _MAX_PRUNING_ERROR_CM:
            network.load_state_dict(candidate.state_dict())
