"""Estimation of the size of the oral cavity and the pharynx from formants."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import least_squares

from vtshape.adaptation.acoustic_losses import FORMANT_WEIGHTS, compute_reliability
from vtshape.adaptation.formant_scoring import compute_output_formants, interpolate_network_output
from vtshape.adaptation.formant_tracking import FormantTracks
from vtshape.anatomy.scaling import Scaling
from vtshape.model.speaker import Speaker
from vtshape.phonetics.timeline import Timeline

_MAX_FRAME_COUNT = 300
_SIZE_RANGE = (0.6, 1.3)  # a small child to a tall man, relative to the reference woman
# Between a child, a woman and a man, the log length of the pharynx changes about twice as much as that of
# the oral cavity. Formants constrain the sum of the two well and their difference weakly, so the difference
# may depart only a little from this trend.
_ORAL_GROWTH, _PHARYNX_GROWTH = 0.67, 1.33
_MAX_PROPORTION_CHANGE = 0.06
_PROPORTION_WEIGHT = 0.5


def fit_scaling(speaker: Speaker, timelines: Sequence[Timeline], tracks: FormantTracks) -> Scaling:
    """Find the scale factors with which a speaker's own articulation best matches measured formants.

    Args:
        speaker: The speaker to scale. Its present scaling is ignored.
        timelines: The timeline of each recording that `tracks.recording_indices` refers to.
        tracks: At least one measured frame.

    Returns:
        The factors, relative to the unscaled speaker.
    """
    frame_indices = np.arange(len(tracks.times))
    tracks = tracks.select_frames(frame_indices % (1 + len(frame_indices) // _MAX_FRAME_COUNT) == 0)
    network_output = interpolate_network_output(speaker, timelines, tracks)
    weights = np.sqrt(compute_reliability(tracks) * FORMANT_WEIGHTS / len(tracks.times))

    def compute_residuals(parameters: NDArray[np.float64]) -> NDArray[np.float64]:
        scaled_speaker = replace(speaker, scaling=_build_scaling(*parameters))
        log_ratios = np.log(compute_output_formants(scaled_speaker, *network_output) / tracks.frequencies)
        return np.append(weights * log_ratios, _PROPORTION_WEIGHT * (parameters[1] - 1))

    bounds = np.transpose([_SIZE_RANGE, (1 - _MAX_PROPORTION_CHANGE, 1 + _MAX_PROPORTION_CHANGE)])
    solution = least_squares(compute_residuals, (1.0, 1.0), bounds=bounds, diff_step=5e-3, max_nfev=4)
    return _build_scaling(*solution.x)


def _build_scaling(size: float, proportion: float) -> Scaling:
    return Scaling(size**_ORAL_GROWTH / proportion, size**_PHARYNX_GROWTH * proportion)
