"""The BiGRU encoder of Ribeiro et al. (2021), with linear output heads or with the paper's heads."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from vtshape.geometry.parts import POINT_COUNT
from vtshape.model.motion import decode_coefficients
from vtshape.model.recurrence import run_gru
from vtshape.phonetics.frame_weights import compute_frame_weights
from vtshape.phonetics.timeline import Timeline

_HEAD_BLOCK_FRAME_COUNT = 1024  # bounds the memory that the output heads use
_MOVEMENT_STANDARD_DEVIATIONS = 4
_MOVEMENT_WITHOUT_BASIS_CM = 1.0


class Network(nn.Module):
    """An embedding, two BiGRU layers and output heads, from tokens to shape coefficients.

    The stored name of every submodule and buffer is listed in `speaker_format`.

    Args:
        token_count: Size of the token inventory.
        part_count: Number of contours.
        embedding_size: Size of a token embedding.
        hidden_size: Size of the GRU state in each direction.

    Attributes:
        sizes: The keyword arguments of the subclass constructor.
        mean: Mean contours in cm, shape (parts, 50, 2).
        basis: Orthogonal shape components in cm, shape (C, parts, 50, 2), or None.
    """

    sizes: dict[str, Any]
    mean: Tensor
    basis: Tensor | None

    def __init__(self, token_count: int, part_count: int, embedding_size: int, hidden_size: int) -> None:
        super().__init__()
        self.sizes = {"embedding_size": embedding_size, "hidden_size": hidden_size}
        self.embedding = nn.Embedding(token_count, embedding_size)
        self.rnn = nn.GRU(embedding_size, hidden_size, num_layers=2, bidirectional=True, batch_first=True)
        self.linear = nn.Sequential(nn.Linear(2 * hidden_size, hidden_size), nn.ReLU())
        self.register_buffer("mean", torch.zeros(part_count, POINT_COUNT, 2))

    def encode_timeline(self, timeline: Timeline, tokens: Sequence[str], fps: float) -> tuple[Tensor, Tensor]:
        """Convert a timeline to network input.

        Args:
            timeline: The tokens and their times.
            tokens: The token inventory, in the order of the embedding rows.
            fps: Frame rate in frames per second.

        Returns:
            Token indices and the fraction of each frame that each token occupies, both of shape (T, K).

        Raises:
            VtshapeError: If a token of `timeline` is not in `tokens`.
        """
        token_ids, token_weights = compute_frame_weights(timeline, tokens, fps)
        return torch.from_numpy(token_ids), torch.from_numpy(token_weights)

    def forward(
        self, token_ids: Tensor, token_weights: Tensor, dropout: float = 0.0
    ) -> tuple[Tensor, Tensor]:
        """Run the network on a batch, with gradients.

        Args:
            token_ids: Token indices, shape (B, T, K).
            token_weights: Fraction of each frame that each token occupies, shape (B, T, K).
            dropout: Dropout probability in training mode. The embedding uses half of it.

        Returns:
            Shape coefficients, shape (B, T, C), and the side passage in cm², shape (B, T).
        """
        self.rnn.dropout = dropout
        embeddings = nn.functional.dropout(
            self.embed_tokens(token_ids, token_weights), dropout / 2, self.training
        )
        states, _ = self.rnn(embeddings)
        return self.apply_heads(self.linear(nn.functional.dropout(states, dropout, self.training)))

    @torch.no_grad()
    def run_inference(
        self, token_ids: Tensor, token_weights: Tensor, lengths: Sequence[int] | None = None
    ) -> tuple[Tensor, Tensor]:
        """Run the network without gradients, on sequences of any length. Thread-safe.

        Args:
            token_ids: Token indices of the concatenated sequences, shape (T, K).
            token_weights: Fraction of each frame that each token occupies, shape (T, K).
            lengths: Frame count of each sequence. None for a single sequence.

        Returns:
            Shape coefficients, shape (T, C), and the side passage in cm², shape (T,).
        """
        with torch.inference_mode():
            states = run_gru(self.rnn, self.embed_tokens(token_ids, token_weights), lengths)
        coefficient_count = self.mean.numel() if self.basis is None else len(self.basis)
        coefficients = self.mean.new_empty(len(token_ids), coefficient_count)
        side_passage = self.mean.new_empty(len(token_ids))
        for start in range(0, len(token_ids), _HEAD_BLOCK_FRAME_COUNT):
            block = slice(start, start + _HEAD_BLOCK_FRAME_COUNT)
            coefficients[block], side_passage[block] = self.apply_heads(self.linear(states[block]))
        return coefficients, side_passage

    def decode_coefficients(self, coefficients: Tensor) -> Tensor:
        """Convert shape coefficients to contours.

        Args:
            coefficients: Shape (..., C).

        Returns:
            Contours in cm, shape (..., parts, 50, 2).
        """
        return decode_coefficients(coefficients, self.mean, self.basis)

    def project_contours(self, contours: Tensor) -> Tensor:
        """Find the coefficients whose decoded contours are nearest to `contours`, by least squares.

        Args:
            contours: Contours in cm, shape (..., parts, 50, 2).

        Returns:
            Shape coefficients, shape (..., C).
        """
        offsets = (contours - self.mean).flatten(-3)
        if self.basis is None:
            return offsets
        basis = self.basis.flatten(1)
        return offsets @ basis.T / basis.square().sum(dim=1)

    def estimate_movement(self, part_index: int) -> NDArray[np.float32]:
        """Estimate how far each point of a part can move from its mean position.

        Args:
            part_index: Index of the part in `mean`.

        Returns:
            Upper estimates in cm, shape (50,). They are 0 for static points.
        """
        if self.basis is None:
            return np.full(POINT_COUNT, _MOVEMENT_WITHOUT_BASIS_CM, np.float32)
        point_variances = self.basis[:, part_index].square().sum(dim=(0, 2))
        return _MOVEMENT_STANDARD_DEVIATIONS * point_variances.sqrt().detach().cpu().numpy()

    def apply_heads(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """Apply the output heads.

        Args:
            features: Encoder output, shape (..., hidden_size).

        Returns:
            Shape coefficients, shape (..., C), and the side passage in cm², shape (...).
        """
        raise NotImplementedError

    def embed_tokens(self, token_ids: Tensor, token_weights: Tensor) -> Tensor:
        """Compute the weighted mean of the token embeddings of each frame.

        Args:
            token_ids: Token indices, shape (..., K).
            token_weights: Fraction of each frame that each token occupies, shape (..., K).

        Returns:
            The GRU input, shape (..., embedding_size).
        """
        dense_weights = token_weights.new_zeros(*token_ids.shape[:-1], self.embedding.num_embeddings)
        return dense_weights.scatter_add_(-1, token_ids, token_weights) @ self.embedding.weight


class CompactNetwork(Network):
    """A network whose linear head predicts the scores of principal components.

    Args:
        token_count: Size of the token inventory.
        part_count: Number of contours.
        embedding_size: Size of a token embedding.
        hidden_size: Size of the GRU state in each direction.
        component_count: Number of shape components C.
        has_side_passage: Whether a head predicts the side passage. If False, the side passage is exactly 0.
    """

    def __init__(
        self,
        token_count: int,
        part_count: int,
        *,
        embedding_size: int,
        hidden_size: int,
        component_count: int,
        has_side_passage: bool,
    ) -> None:
        super().__init__(token_count, part_count, embedding_size, hidden_size)
        self.sizes |= {"component_count": component_count, "has_side_passage": has_side_passage}
        self.register_buffer("basis", torch.zeros(component_count, part_count, POINT_COUNT, 2))
        self.shape_heads = nn.Linear(hidden_size, component_count)
        self.side_head = nn.Linear(hidden_size, 1) if has_side_passage else None

    def apply_heads(self, features: Tensor) -> tuple[Tensor, Tensor]:
        coefficients = self.shape_heads(features)
        if self.side_head is None:
            return coefficients, features.new_zeros(features.shape[:-1])
        return coefficients, self.side_head(features)[..., 0]


class PaperNetwork(Network):
    """The network of Ribeiro et al. (2021), with the layer names of the authors' state dict.

    Args:
        token_count: Size of the token inventory.
        part_count: Number of contours.
        embedding_size: Size of a token embedding.
        hidden_size: Size of the GRU state in each direction.

    Attributes:
        corner: Top left corner of the image in cm, shape (2,).
        field: Width and negated height of the image in cm, shape (2,). Image rows run downwards.
    """

    corner: Tensor
    field: Tensor

    def __init__(
        self, token_count: int, part_count: int, *, embedding_size: int = 64, hidden_size: int = 128
    ) -> None:
        super().__init__(token_count, part_count, embedding_size, hidden_size)
        self.basis = None
        self.predictors = nn.ModuleList(_ArticulatorPredictor(hidden_size) for _ in range(part_count))
        self.register_buffer("corner", torch.zeros(2))
        self.register_buffer("field", torch.ones(2))

    def set_image_bounds(self, left: float, top: float, side_length: float) -> None:
        """Set the square image in whose normalized coordinates the heads predict.

        Args:
            left: x coordinate of the left edge in cm.
            top: y coordinate of the top edge in cm.
            side_length: Width and height in cm.
        """
        self.corner.copy_(torch.tensor([left, top]))
        self.field.copy_(torch.tensor([side_length, -side_length]))

    def encode_timeline(self, timeline: Timeline, tokens: Sequence[str], fps: float) -> tuple[Tensor, Tensor]:
        # As in the paper, the token at the centre of a frame occupies the whole frame.
        centre_tokens = timeline.get_tokens_at(timeline.compute_frame_times(fps)).tolist()
        edges = timeline.start + np.arange(len(centre_tokens) + 1) / fps
        return super().encode_timeline(Timeline(tuple(centre_tokens), edges), tokens, fps)

    def apply_heads(self, features: Tensor) -> tuple[Tensor, Tensor]:
        normalized_points = torch.stack([predictor(features) for predictor in self.predictors], dim=-3)
        offsets = torch.addcmul(self.corner - self.mean, normalized_points, self.field)
        return offsets.flatten(-3), features.new_zeros(features.shape[:-1])


class _ArticulatorPredictor(nn.Module):
    """The paper's head for one part, which predicts 50 points in normalized image coordinates."""

    def __init__(self, feature_count: int, layer_size: int = 256) -> None:
        super().__init__()
        self.linear = nn.Sequential(
            *(nn.LayerNorm(feature_count), nn.Linear(feature_count, layer_size), nn.ReLU()),
            *(nn.LayerNorm(layer_size), nn.Linear(layer_size, layer_size), nn.ReLU()),
            nn.LayerNorm(layer_size),
        )
        self.x_coords = nn.Linear(layer_size, POINT_COUNT)
        self.y_coords = nn.Linear(layer_size, POINT_COUNT)

    def forward(self, features: Tensor) -> Tensor:
        features = self.linear(features)
        return torch.stack([self.x_coords(features), self.y_coords(features)], dim=-1).sigmoid()
