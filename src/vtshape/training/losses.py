"""The paper's loss: the mean Euclidean distance between predicted and measured points."""

import torch
from torch import Tensor

from vtshape.model.network import Network
from vtshape.training.batches import Frames
from vtshape.training.recipe import Recipe

_SQUARED_DISTANCE_EPSILON_CM2 = 1e-8  # keeps the gradient finite at distance 0
# A training step scores every fifth point from a random offset, which is an unbiased estimate of the loss.
_POINT_STRIDE = 5


def compute_frame_distances(
    network: Network, predicted: Tensor, target: Tensor, *, subsample_points: bool = False
) -> Tensor:
    """Compute the mean distance between corresponding points of two sets of contours.

    Args:
        network: The network that defines the shape coefficients.
        predicted: Shape coefficients, shape (..., C).
        target: Shape coefficients, shape (..., C).
        subsample_points: Whether to use a random subset of the points. Ignored for the paper's network.

    Returns:
        Distances in cm, shape (...).
    """
    errors = predicted - target
    if network.basis is None:
        x, y = errors[..., 0::2], errors[..., 1::2]
    else:
        point_range = slice(None)
        if subsample_points:
            point_range = slice(int(torch.randint(_POINT_STRIDE, ())), None, _POINT_STRIDE)
        x, y = (errors @ plane.flatten(1) for plane in network.basis[:, :, point_range].unbind(-1))
    return torch.addcmul(x * x + _SQUARED_DISTANCE_EPSILON_CM2, y, y).sqrt().mean(-1)


def compute_training_loss(network: Network, batch: Frames, loss_mask: Tensor, recipe: Recipe) -> Tensor:
    """Run the network on a batch, and sum the contour loss, the side passage loss and `recipe.extra_loss`.

    Args:
        network: The network being trained.
        batch: The input and the targets, with leading dimensions (B, T).
        loss_mask: The weight of each frame, shape (B, T).
        recipe: Defines the dropout and the loss terms.

    Returns:
        A scalar in cm.
    """
    coefficients, side_passage = network(batch.token_ids, batch.token_weights, recipe.dropout)
    errors = compute_frame_distances(network, coefficients, batch.coefficients, subsample_points=True)
    errors = errors + recipe.side_weight * (side_passage - batch.side_passage).abs()
    loss = (errors * loss_mask).sum() / loss_mask.sum()
    if recipe.extra_loss is not None:
        contours = network.decode_coefficients(coefficients)
        loss = loss + recipe.extra_loss(contours, side_passage, batch.token_ids, batch.token_weights)
    return loss
