"""Errors between predicted and measured formants."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from vtshape.adaptation.formant_tracking import FORMANT_COUNT, FormantTracks
from vtshape.frame_evaluator import BLOCK_FRAME_COUNT
from vtshape.functional import build_frames_from_network_output
from vtshape.model.speaker import Speaker
from vtshape.phonetics.timeline import Timeline


def predict_formants(
    speaker: Speaker, timelines: Sequence[Timeline], tracks: FormantTracks
) -> NDArray[np.float64]:
    """Predict F1-F3 at the measured frames.

    Args:
        speaker: The speaker that predicts.
        timelines: The timeline of each recording that `tracks.recording_indices` refers to.
        tracks: The N measured frames.

    Returns:
        Frequencies in Hz, shape (N, 3).
    """
    return compute_output_formants(speaker, *interpolate_network_output(speaker, timelines, tracks))


def interpolate_network_output(
    speaker: Speaker, timelines: Sequence[Timeline], tracks: FormantTracks
) -> tuple[Tensor, Tensor]:
    """Evaluate a speaker's network at the measured frames.

    Args:
        speaker: The speaker that predicts.
        timelines: The timeline of each recording that `tracks.recording_indices` refers to.
        tracks: The N measured frames.

    Returns:
        The shape coefficients, shape (N, C), and the side passage in cm², shape (N,).
    """
    outputs = [
        speaker.predict_motion(timelines[index]).interpolate_coefficients(
            tracks.times[tracks.recording_indices == index]
        )
        for index in np.unique(tracks.recording_indices)
    ]
    coefficients, side_passage = (torch.cat(tensors) for tensors in zip(*outputs, strict=True))
    return coefficients, side_passage


@torch.no_grad()
def compute_output_formants(
    speaker: Speaker, coefficients: Tensor, side_passage: Tensor
) -> NDArray[np.float64]:
    """Compute F1-F3 of network output, in blocks of frames.

    Args:
        speaker: The speaker that defines the shape components and the anatomy.
        coefficients: Shape coefficients, shape (N, C).
        side_passage: Side passage in cm², shape (N,).

    Returns:
        Frequencies in Hz, shape (N, 3).
    """
    formant_blocks = []
    for start in range(0, len(coefficients), BLOCK_FRAME_COUNT):
        block = slice(start, start + BLOCK_FRAME_COUNT)
        contours = speaker.network.decode_coefficients(coefficients[block])
        frames = build_frames_from_network_output(contours, side_passage[block], speaker)
        formant_blocks.append(frames.compute_resonances()[0][:, :FORMANT_COUNT])
    return torch.cat(formant_blocks).double().numpy()


def predict_vowel_means(training_tracks: FormantTracks, tracks: FormantTracks) -> NDArray[np.float64]:
    """Predict each frame by the geometric mean of its vowel: the baseline that has no coarticulation.

    Args:
        training_tracks: The frames to average.
        tracks: The N frames to predict. A vowel that `training_tracks` lacks gets the mean of all vowels.

    Returns:
        Frequencies in Hz, shape (N, 3).
    """
    log_frequencies = np.log(training_tracks.frequencies)
    means = np.tile(log_frequencies.mean(axis=0), (len(tracks.tokens), 1))
    for vowel in np.unique(training_tracks.tokens):
        means[tracks.tokens == vowel] = log_frequencies[training_tracks.tokens == vowel].mean(axis=0)
    return np.exp(means)


def compute_formant_errors(
    predicted: NDArray[np.float64], measured: NDArray[np.float64]
) -> NDArray[np.float64]:
    """Compute 100 times the root mean square of the natural logarithm of predicted over measured.

    Args:
        predicted: Frequencies in Hz, shape (N, 3).
        measured: Frequencies in Hz, shape (N, 3).

    Returns:
        The error of each formant, approximately in percent, shape (3,).
    """
    return 100 * np.sqrt(np.square(np.log(predicted / measured)).mean(axis=0))
