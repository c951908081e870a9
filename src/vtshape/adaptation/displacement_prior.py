"""The cost of departing from a reference articulation.

Formants do not determine the shape of the tract. Among the shapes that have the measured formants, this
prior selects one that is close to the reference, and that differs from it as its articulators usually move.
"""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from vtshape.geometry.parts import POINT_COUNT
from vtshape.model.speaker import Speaker

# A displacement that the reference never makes costs as much at this RMS size, over the points of one part,
# as one standard deviation of a usual movement.
_UNUSUAL_DISPLACEMENT_CM = 0.04
# The same for the velum. Formants of the main airway do not show the nasal port, so must not move it.
_VELUM_DISPLACEMENT_CM = 0.01
_SAMPLE_TOKEN_COUNT, _SAMPLE_FRAMES_PER_TOKEN = 400, 5


class DisplacementPrior:
    """A Mahalanobis distance on shape coefficients.

    Args:
        speaker: The reference, whose network must have a basis of shape components. Its usual movements are
            estimated from its output for a random sequence of tokens.
        tokens: The tokens of that sequence. By default, all of the speaker's.
        device: The torch device of the attributes.

    Attributes:
        covariance: The covariance of a displacement of the shape coefficients, shape (C, C).
    """

    def __init__(
        self, speaker: Speaker, *, tokens: Sequence[str] | None = None, device: torch.device | str = "cpu"
    ) -> None:
        basis = speaker.network.basis
        assert basis is not None
        indices = [speaker.tokens.index(token) for token in tokens or speaker.tokens]
        sequence = np.random.default_rng(0).choice(indices, _SAMPLE_TOKEN_COUNT)
        token_ids = torch.from_numpy(sequence.repeat(_SAMPLE_FRAMES_PER_TOKEN))[:, None]
        coefficients = speaker.network.run_inference(token_ids, torch.ones_like(token_ids).float())[0].clone()
        component_variances_cm2 = basis.flatten(1).square().sum(dim=1) / POINT_COUNT
        covariance = coefficients.T.cov() + torch.diag(_UNUSUAL_DISPLACEMENT_CM**2 / component_variances_cm2)
        moves_velum = basis[:, [part == "soft_palate" for part in speaker.parts]].flatten(1).any(dim=1)
        velum_covariance = torch.diag(_VELUM_DISPLACEMENT_CM**2 / component_variances_cm2)
        self.covariance = torch.where(moves_velum | moves_velum[:, None], velum_covariance, covariance).to(
            device
        )
        self._whitening_matrix = torch.linalg.cholesky(self.covariance.double()).inverse().float()

    def whiten_displacements(self, displacements: Tensor) -> Tensor:
        """Convert coefficient differences to uncorrelated units of one standard deviation.

        Args:
            displacements: Differences of shape coefficients, shape (..., C).

        Returns:
            The whitened differences, shape (..., C).
        """
        return displacements @ self._whitening_matrix.T


def compute_displacement_loss(whitened: Tensor, position_weight: float, velocity_weight: float) -> Tensor:
    """Compute the cost of the size of a displacement and of its change between frames.

    Args:
        whitened: Displacements in standard deviations, shape (..., T, C).
        position_weight: Weight of the squared displacement.
        velocity_weight: Weight of its squared difference between consecutive frames.

    Returns:
        A scalar: the cost per frame.
    """
    cost = position_weight * whitened.square().sum() + velocity_weight * whitened.diff(dim=-2).square().sum()
    return cost / whitened[..., 0].numel()
