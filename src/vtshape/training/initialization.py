"""Creation of an untrained network from the mean contours and the principal components of a corpus."""

from collections.abc import Mapping, Sequence

import numpy as np
import torch
from numpy.typing import NDArray

from vtshape.errors import VtshapeError
from vtshape.geometry.parts import POINT_COUNT
from vtshape.model.network import CompactNetwork, Network, PaperNetwork
from vtshape.training.corpus import sample_contours
from vtshape.training.recipe import Recipe
from vtshape.training.recording import Recording

_FIELD_OF_VIEW_CM = 22.0  # of the paper's images
_MIN_COMPONENT_RMS_CM = 1e-3  # displacement of the points of a part, per standard deviation


def create_network(recordings: Sequence[Recording], token_count: int, recipe: Recipe) -> Network:
    """Create a network with random weights, drawn from torch's global generator.

    Args:
        recordings: The training corpus.
        token_count: Size of the token inventory.
        recipe: Defines the architecture.

    Returns:
        The network, on the CPU.

    Raises:
        VtshapeError: If no part moves, or `recipe.components` omits a part.
    """
    parts, contours = list(recordings[0].contours), sample_contours(recordings)
    mean_contours = contours.mean(axis=0, dtype=np.float64)

    network: Network
    if recipe.network == "paper":
        network = PaperNetwork(
            token_count, len(parts), embedding_size=recipe.embedding, hidden_size=recipe.hidden
        )
        x, y = ((mean_contours.min(axis=(0, 1)) + mean_contours.max(axis=(0, 1))) / 2).tolist()
        network.set_image_bounds(x - _FIELD_OF_VIEW_CM / 2, y + _FIELD_OF_VIEW_CM / 2, _FIELD_OF_VIEW_CM)
    else:
        basis = _compute_principal_components(contours, mean_contours, parts, recipe.components)
        if not len(basis):
            recordings[0].raise_error("all frames of the corpus are equal. Provide contours that move.")
        network = CompactNetwork(
            token_count,
            len(parts),
            embedding_size=recipe.embedding,
            hidden_size=recipe.hidden,
            component_count=len(basis),
            has_side_passage=any(
                recording.side_passage is not None and np.any(recording.side_passage)
                for recording in recordings
            ),
        )
        network.get_buffer("basis").copy_(torch.from_numpy(basis))
    network.mean.copy_(torch.from_numpy(mean_contours))
    return network


def _compute_principal_components(
    contours: NDArray[np.float32],
    mean_contours: NDArray[np.float64],
    parts: list[str],
    max_counts: int | Mapping[str, int],
) -> NDArray[np.float64]:
    """Return the components of each part, scaled to one standard deviation, shape (C, parts, 50, 2)."""
    components = []
    for part_index, part in enumerate(parts):
        if isinstance(max_counts, Mapping) and part not in max_counts:
            raise VtshapeError(f"components={max_counts!r} has no count for {part!r}. Add it to the recipe.")
        max_count = max_counts[part] if isinstance(max_counts, Mapping) else max_counts
        offsets = (contours[:, part_index] - mean_contours[part_index]).reshape(len(contours), -1)
        variances, eigenvectors = np.linalg.eigh(offsets.T @ offsets / len(offsets))
        for variance, eigenvector in zip(variances[::-1][:max_count], eigenvectors.T[::-1], strict=False):
            if variance > POINT_COUNT * _MIN_COMPONENT_RMS_CM**2:
                component = np.zeros(mean_contours.shape)
                # LAPACK builds differ in the sign of an eigenvector, which would change a seeded run.
                sign = np.sign(eigenvector[np.abs(eigenvector).argmax()])
                component[part_index] = (sign * np.sqrt(variance) * eigenvector).reshape(POINT_COUNT, 2)
                components.append(component)
    return np.array(components)
