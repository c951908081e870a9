"""Conversion of recordings to tensors, and sampling of training batches."""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from vtshape.model.speaker import Speaker
from vtshape.training.recipe import Recipe
from vtshape.training.recording import Recording

# The weight of a recording's offset rises from 0 to 1 over these durations. In a shorter recording, the
# difference from the phone means is mostly coarticulation.
_OFFSET_WEIGHT_RAMP_SECONDS = (1.0, 2.0)


class Frames(NamedTuple):
    """The input and the targets of the network. The leading dimensions are (T,), or (B, T) in a batch.

    Attributes:
        token_ids: Token indices, shape (..., K).
        token_weights: Fraction of each frame that each token occupies, shape (..., K).
        coefficients: Target shape coefficients, shape (..., C).
        side_passage: Target side passage in cm², shape (...).
    """

    token_ids: Tensor
    token_weights: Tensor
    coefficients: Tensor
    side_passage: Tensor


class FrameDataset:
    """The concatenated frames of a corpus, with the contours stored as shape coefficients.

    Args:
        recordings: Recordings with the parts and tokens of `speaker`.
        speaker: The speaker whose network defines the input and the coefficients. It must be on the CPU.
        device: The device of the batches.
    """

    def __init__(self, recordings: Sequence[Recording], speaker: Speaker, device: torch.device) -> None:
        sequences = [_convert_recording(recording, speaker) for recording in recordings]
        self._offsets = _estimate_recording_offsets(sequences, len(speaker.tokens), speaker.fps).to(device)
        self._frames = Frames(*(torch.cat(tensors).to(device) for tensors in zip(*sequences, strict=True)))
        self._recording_edges = np.cumsum([0, *(len(recording.times) for recording in recordings)])
        self._fps = speaker.fps

    def iterate_recordings(self) -> Iterator[Frames]:
        """Iterate over whole recordings.

        Yields:
            The frames of one recording.
        """
        for start, end in pairwise(self._recording_edges):
            yield Frames(*(tensor[start:end] for tensor in self._frames))

    def sample_epoch(self, recipe: Recipe, rng: np.random.Generator) -> list[NDArray[np.int64]]:
        """Sample the batches of one epoch.

        Examples of similar length form a batch and are cropped to the shortest, so there is no padding.

        Args:
            recipe: Defines the crop duration and the batch size.
            rng: The random generator.

        Returns:
            For each batch, the frame indices of its examples, shape (B, T).
        """
        starts, lengths = self._recording_edges[:-1], np.diff(self._recording_edges)
        crop_lengths = lengths
        if recipe.crop is not None:
            max_length = max(2, round(recipe.crop * self._fps))
            # With stochastic rounding, the expected crop count of a recording is proportional to its length.
            crop_counts = np.maximum(1, (lengths / max_length + rng.random(len(lengths))).astype(int))
            starts, lengths = np.repeat(starts, crop_counts), np.repeat(lengths, crop_counts)
            crop_lengths = np.minimum(lengths, max_length)

        order = np.argsort(crop_lengths * rng.uniform(0.9, 1.1, len(crop_lengths)))
        step_count = max(math.ceil(len(order) / recipe.batch), min(recipe.least_steps, len(order)))
        batches = []
        for example_indices in np.array_split(order, step_count):
            length = crop_lengths[example_indices].min()
            max_offsets = lengths[example_indices] - length
            # Offsets are drawn beyond both ends and clipped, so that the ends are sampled equally often.
            offsets = np.clip(rng.integers(-length // 2, max_offsets + length // 2 + 1), 0, max_offsets)
            batches.append((starts[example_indices] + offsets)[:, None] + np.arange(length))
        return [batches[index] for index in rng.permutation(len(batches))]

    def get_batch(self, frame_indices: NDArray[np.int64], *, subtract_offsets: bool = False) -> Frames:
        """Gather one batch.

        Args:
            frame_indices: An element of `sample_epoch`, shape (B, T).
            subtract_offsets: Whether to subtract the mean offset of each recording from its targets.

        Returns:
            The frames of the batch.
        """
        device = self._offsets.device
        indices = torch.as_tensor(frame_indices, device=device)
        batch = Frames(*(tensor[indices] for tensor in self._frames))
        if not subtract_offsets:
            return batch
        recording_indices = np.searchsorted(self._recording_edges, frame_indices[:, :1], side="right") - 1
        offsets = self._offsets[torch.as_tensor(recording_indices, device=device)]
        return batch._replace(coefficients=batch.coefficients - offsets)

    def compute_loss_mask(self, frame_indices: NDArray[np.int64], margin: float) -> Tensor:
        """Exclude the frames next to a crop boundary from the loss, because their context is incomplete.

        Args:
            frame_indices: An element of `sample_epoch`, shape (B, T).
            margin: The excluded duration in seconds. At most a quarter of an example is excluded per side.

        Returns:
            1 for an included frame and 0 for an excluded one, shape (B, T).
        """
        mask, length = np.ones(frame_indices.shape, dtype=np.float32), frame_indices.shape[1]
        margin_length = min(round(margin * self._fps), length // 4)
        mask[~np.isin(frame_indices[:, 0], self._recording_edges), :margin_length] = 0
        mask[~np.isin(frame_indices[:, -1] + 1, self._recording_edges), length - margin_length :] = 0
        return torch.as_tensor(mask, device=self._offsets.device)


def _convert_recording(recording: Recording, speaker: Speaker) -> Frames:
    token_ids, token_weights = speaker.network.encode_timeline(
        recording.crop_timeline(), speaker.tokens, recording.fps
    )
    coefficients = speaker.network.project_contours(torch.from_numpy(recording.stack_contours(speaker.parts)))
    side_passage = np.zeros(len(token_ids)) if recording.side_passage is None else recording.side_passage
    return Frames(token_ids, token_weights, coefficients, torch.tensor(side_passage, dtype=torch.float32))


def _estimate_recording_offsets(sequences: Sequence[Frames], token_count: int, fps: float) -> Tensor:
    """Return each recording's mean difference from the mean coefficients of its phones, (recordings, C).

    Head position and tracking bias differ between recordings. Phones do not predict them, so a network
    can fit them only by memorizing the training sentences.
    """
    dominant_ids = [
        frames.token_ids.gather(1, frames.token_weights.argmax(1, keepdim=True))[:, 0] for frames in sequences
    ]
    targets = [frames.coefficients for frames in sequences]
    token_means = targets[0].new_zeros(token_count, targets[0].shape[1])
    for token_ids, target in zip(dominant_ids, targets, strict=True):
        token_means.index_add_(0, token_ids, target)
    token_means /= torch.bincount(torch.cat(dominant_ids), minlength=token_count).clamp(min=1)[:, None]
    return torch.stack(
        [
            (target - token_means[token_ids]).mean(0)
            * float(np.interp(len(token_ids) / fps, _OFFSET_WEIGHT_RAMP_SECONDS, (0, 1)))
            for token_ids, target in zip(dominant_ids, targets, strict=True)
        ]
    )
