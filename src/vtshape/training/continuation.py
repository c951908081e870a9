"""Preparation of an existing speaker and a corpus for further training."""

import copy
import math
from collections.abc import Sequence
from dataclasses import replace

import torch

from vtshape.geometry.parts import to_interleaved, to_shapes
from vtshape.model.network import PaperNetwork
from vtshape.model.speaker import Speaker
from vtshape.training.corpus import FRAME_RATE_TOLERANCE, sample_contours
from vtshape.training.palate_offset import MAX_PALATE_OFFSET_CM
from vtshape.training.recording import Recording

_MAX_PROJECTION_ERROR_CM = 0.1  # mean over a part; less than one pixel of real-time MRI


def unscale_recordings(recordings: list[Recording], speaker: Speaker) -> list[Recording]:
    """Convert recordings to the coordinates of a speaker's network, by inverting `Speaker.scale_anatomy`.

    Args:
        recordings: Recordings with the parts of `speaker`, in the coordinates of its predictions.
        speaker: A scaled or unscaled speaker.

    Returns:
        The converted recordings, or `recordings` itself if the speaker is not scaled.
    """
    if speaker.scaling is None:
        return recordings
    anatomy, unscaled_recordings = speaker.anatomy, []
    for recording in recordings:
        planar_contours = to_shapes(speaker.parts, torch.from_numpy(recording.stack_contours(speaker.parts)))
        contours = {
            part: to_interleaved(contour).numpy()
            for part, contour in anatomy.unscale_contours(planar_contours).items()
        }
        unscaled_recordings.append(replace(recording, contours=contours))
    return unscaled_recordings


def copy_start_speaker(start: Speaker, recordings: Sequence[Recording], fps: float) -> Speaker:
    """Copy a speaker, after checking that its network can represent a corpus.

    Training changes neither the principal components nor the image bounds of the paper's network, and the
    loss does not include the error outside them.

    Args:
        start: The speaker to copy.
        recordings: The training corpus, in unscaled coordinates.
        fps: Its frame rate in frames per second.

    Returns:
        A speaker named "custom", with its own network.

    Raises:
        VtshapeError: If the frame rates differ, or the network cannot produce the mean contours.
    """
    if not math.isclose(start.fps, fps, rel_tol=FRAME_RATE_TOLERANCE):
        recordings[0].raise_error(
            f"the frame rate is {fps:.2f} frames/s, but that of the start speaker is {start.fps:.2f}. "
            "Resample the corpus, or omit start."
        )
    network = copy.deepcopy(start.network)
    mean_contours = torch.from_numpy(sample_contours(recordings).mean(axis=0))
    if isinstance(network, PaperNetwork):
        network.mean.copy_(mean_contours)  # does not change the output, but the anatomy is fitted to it
        normalized_points = ((mean_contours - network.corner) / network.field).clamp(0, 1)
        projected_contours = network.corner + normalized_points * network.field
    else:
        projected_contours = network.decode_coefficients(network.project_contours(mean_contours))
    errors = (projected_contours - mean_contours).norm(dim=-1).mean(-1)
    for part, error in zip(start.parts, errors.tolist(), strict=True):
        # The closure stage may have lowered the palate of the start speaker.
        max_error = _MAX_PROJECTION_ERROR_CM + MAX_PALATE_OFFSET_CM * (part in ("hard_palate", "soft_palate"))
        if error > max_error:
            recordings[0].raise_error(
                f"the start speaker cannot represent the mean {part} of this corpus (error "
                f"{10 * error:.1f} mm, maximum {10 * max_error:g} mm). The person or the coordinate system "
                "differs. Omit start."
            )
    return replace(start, network=network)
