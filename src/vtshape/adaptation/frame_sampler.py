"""Timelines and their formant targets as one sequence of network frames, sampled in random crops."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from vtshape.adaptation.acoustic_losses import FormantTargets
from vtshape.adaptation.formant_tracking import FORMANT_COUNT
from vtshape.model.speaker import Speaker
from vtshape.phonetics.phone_set import SILENCE
from vtshape.phonetics.timeline import Timeline

CROP_FRAME_COUNT = 56


class FrameBatch(NamedTuple):
    """Network input and formant targets, with leading dimensions (B, T) or (T,).

    Attributes:
        token_ids: Indices of the tokens in each frame, shape (..., K).
        token_weights: Fraction of the frame that each of them occupies, shape (..., K).
        frequencies: Target F1-F3 in Hz, shape (..., 3).
        formant_weights: Weight of each target, 0 in frames without one, shape (..., 3).
    """

    token_ids: Tensor
    token_weights: Tensor
    frequencies: Tensor
    formant_weights: Tensor

    @property
    def dominant_token_ids(self) -> Tensor:
        """Index of the token that occupies most of each frame, shape (...)."""
        return self.token_ids.gather(-1, self.token_weights.argmax(dim=-1, keepdim=True))[..., 0]


class FrameSampler:
    """One source of examples for `fine_tune_speaker`.

    Args:
        speaker: The speaker that defines the tokens and the frame rate.
        examples: Timelines with their formant targets.
        crop_count: The number of crops that this source adds to each batch.
        margin_frame_count: The number of frames at each end of a crop whose targets are ignored, because
            they depend on phones outside the crop.
        stiffness: The factor on the cost of departing from the starting speaker in these examples.

    Attributes:
        frames: All frames of all examples.
        crop_stiffness: `stiffness` for each crop of a batch, shape (crop_count,).
    """

    def __init__(
        self,
        speaker: Speaker,
        examples: Sequence[tuple[Timeline, FormantTargets]],
        crop_count: int,
        margin_frame_count: int = 4,
        stiffness: float = 1.0,
    ) -> None:
        # Formants are tracked at twice the frame rate, so two frame grids are needed to use every target.
        sequences = [
            _build_frames(speaker, timeline, targets, phase)
            for phase in (0.0, 0.5)
            for timeline, targets in examples
        ]
        self.frames = FrameBatch(*(torch.cat(column) for column in zip(*sequences, strict=True)))
        self._speech_indices = np.flatnonzero(self.frames.dominant_token_ids != speaker.tokens.index(SILENCE))
        self.crop_stiffness = torch.full((crop_count,), stiffness)
        self._is_inside_margins = torch.zeros(CROP_FRAME_COUNT, 1)
        self._is_inside_margins[margin_frame_count : CROP_FRAME_COUNT - margin_frame_count] = 1

    def sample_batch(self, rng: np.random.Generator) -> FrameBatch:
        """Draw crops of `CROP_FRAME_COUNT` frames, each centred on a frame of speech.

        Args:
            rng: The source of randomness.

        Returns:
            A batch with leading dimensions (crop_count, CROP_FRAME_COUNT).
        """
        starts = rng.choice(self._speech_indices, (len(self.crop_stiffness), 1)) - CROP_FRAME_COUNT // 2
        indices = torch.from_numpy((starts + np.arange(CROP_FRAME_COUNT)) % len(self.frames.token_ids))
        batch = FrameBatch(*(column[indices] for column in self.frames))
        return batch._replace(formant_weights=batch.formant_weights * self._is_inside_margins)


def _build_frames(speaker: Speaker, timeline: Timeline, targets: FormantTargets, phase: float) -> FrameBatch:
    """Return the frames of a grid whose centres lie `phase` frames before the first target."""
    first_time = targets.times[0] if len(targets.times) else timeline.start
    lead_frames = (0.5 - phase - (first_time - timeline.start) * speaker.fps) % 1
    timeline = timeline.extract_time_range(timeline.start - lead_frames / speaker.fps, timeline.end)
    token_ids, token_weights = speaker.network.encode_timeline(timeline, speaker.tokens, speaker.fps)

    positions = (targets.times - timeline.start) * speaker.fps - 0.5
    indices = np.rint(positions).astype(np.intp)
    is_on_frame = (abs(positions - indices) < 0.25) & (indices >= 0) & (indices < len(token_ids))
    frequencies = np.ones((len(token_ids), FORMANT_COUNT), np.float32)
    formant_weights = np.zeros_like(frequencies)
    frequencies[indices[is_on_frame]] = targets.frequencies[is_on_frame]
    formant_weights[indices[is_on_frame]] = targets.weights[is_on_frame]
    return FrameBatch(token_ids, token_weights, *map(torch.from_numpy, (frequencies, formant_weights)))
