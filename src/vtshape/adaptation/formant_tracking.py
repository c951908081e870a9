"""Formant tracks of the oral vowels of one speaker, by Praat's Burg method."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import parselmouth
from numpy.typing import NDArray
from parselmouth.praat import call
from scipy.signal import resample

from vtshape.adaptation.audio_recording import ANALYSIS_SAMPLE_RATE, ANALYSIS_STEP_SECONDS, AudioRecording
from vtshape.phonetics.phone_set import ORAL_VOWELS

FORMANT_COUNT = 3

_MIN_VOWEL_SECONDS = 0.04
_WINDOW_SECONDS = 0.025
# A multiple of this many samples resamples to a whole number of samples at every ceiling.
_RESAMPLING_PERIOD = 4096
_CEILINGS_HZ = tuple(range(4500, 6001, 500))
# A speaker whose median F0 is above this is taken as a child, whose formants may need a higher ceiling.
_MIN_CHILD_F0_HZ = 290.0
_CHILD_CEILINGS_HZ = tuple(range(5000, 8001, 500))
# One utterance has too few tokens of each vowel to optimise their ceilings. It gets the median of the
# ceilings that give the smoothest tracks.
_UTTERANCE_CEILINGS_HZ = tuple(range(4500, 6501, 250))
_SMOOTHEST_CEILING_COUNT = 5
_MISSING_FORMANT_STEP = 0.5  # counted as a log ratio between consecutive frames
# A frame that is further than this factor from the median of its vowel is a tracking error.
_MAX_FACTORS_FROM_MEDIAN = np.array([1.8, 1.8, 1.4])


class FormantTracks(NamedTuple):
    """N measured frames from a sequence of recordings, in order of recording and time.

    Attributes:
        recording_indices: Index of the recording of each frame, shape (N,).
        times: Time within the recording in seconds, shape (N,).
        token_indices: Index of the vowel in the timeline of the recording, shape (N,).
        tokens: The vowel, shape (N,).
        boundary_distances: Time to the nearer boundary of the vowel in seconds, shape (N,).
        f0: Fundamental frequency in Hz, shape (N,).
        frequencies: F1-F3 in Hz, shape (N, 3).
    """

    recording_indices: NDArray[np.intp]
    times: NDArray[np.float64]
    token_indices: NDArray[np.intp]
    tokens: NDArray[np.str_]
    boundary_distances: NDArray[np.float64]
    f0: NDArray[np.float64]
    frequencies: NDArray[np.float64]

    def select_frames(self, mask: NDArray[np.bool_]) -> "FormantTracks":
        """Select some of the frames.

        Args:
            mask: True for the frames to keep, shape (N,).

        Returns:
            Those frames.
        """
        columns: list[Any] = list(self)
        return FormantTracks(*(column[mask] for column in columns))


def track_formants(recordings: Sequence[AudioRecording], *, optimize_ceilings: bool = True) -> FormantTracks:
    """Measure F1-F3 every 10 ms in the voiced frames of the oral vowels that last at least 40 ms.

    Args:
        recordings: One or more recordings of the same speaker.
        optimize_ceilings: If true, each vowel gets the formant ceiling that minimises the variance of its log
            F1-F3, which needs several tokens of the vowel. If false, a frame gets the median of the five
            ceilings that give the smoothest tracks.

    Returns:
        The measured frames, without those that are rejected as tracking errors. There may be none.
    """
    frames = [_select_vowel_frames(recording, index) for index, recording in enumerate(recordings)]
    tracks = FormantTracks(*(np.concatenate(column) for column in zip(*frames, strict=True)))
    if not len(tracks.times):
        return tracks
    ceilings = _list_ceilings(float(np.median(tracks.f0)), optimize_ceilings)
    excerpts = [_join_excerpts(r.samples, f.times) for r, f in zip(recordings, frames, strict=True)]
    offsets = np.cumsum([0, *(len(samples) for samples, _ in excerpts)]) / ANALYSIS_SAMPLE_RATE
    samples = np.concatenate([samples for samples, _ in excerpts])
    samples = np.pad(samples, (0, -len(samples) % _RESAMPLING_PERIOD))
    times = np.concatenate([times + offset for (_, times), offset in zip(excerpts, offsets, strict=False)])
    log_candidates = np.log([_run_burg(samples, times, ceiling) for ceiling in ceilings])
    if not optimize_ceilings:
        log_candidates = _select_smoothest_ceilings(log_candidates, tracks)

    is_valid = np.zeros(len(times), dtype=bool)
    for vowel in np.unique(tracks.tokens):
        is_vowel = tracks.tokens == vowel
        candidates = log_candidates[:, is_vowel]
        log_frequencies = _select_ceiling(candidates) if optimize_ceilings else _compute_median(candidates)
        tracks.frequencies[is_vowel] = np.exp(log_frequencies)
        deviations = abs(log_frequencies - _compute_median(log_frequencies))
        is_valid[is_vowel] = (deviations <= np.log(_MAX_FACTORS_FROM_MEDIAN)).all(axis=1)
    return tracks.select_frames(is_valid)


def _list_ceilings(median_f0: float, optimize_ceilings: bool) -> Sequence[int]:
    if median_f0 > _MIN_CHILD_F0_HZ:
        return _CHILD_CEILINGS_HZ
    return _CEILINGS_HZ if optimize_ceilings else _UTTERANCE_CEILINGS_HZ


def _select_smoothest_ceilings(
    log_candidates: NDArray[np.float64], tracks: FormantTracks
) -> NDArray[np.float64]:
    """Keep the entries of the (ceilings, N, 3) log frequencies that change least within the vowels."""
    steps = np.nan_to_num(abs(np.diff(log_candidates, axis=1)), nan=_MISSING_FORMANT_STEP)
    roughness = steps[:, np.diff(tracks.token_indices) == 0].sum(axis=(1, 2))
    return log_candidates[roughness.argsort()[:_SMOOTHEST_CEILING_COUNT]]


def _compute_median(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return the median along the first axis, ignoring NaN."""
    return np.ma.median(np.ma.masked_invalid(values), axis=0).filled(np.nan)


def _select_vowel_frames(recording: AudioRecording, recording_index: int) -> FormantTracks:
    """Return the frames to measure, with uninitialised frequencies."""
    timeline, times = recording.timeline, recording.pitch_times
    token_indices = timeline.get_token_indices(times)
    tokens = np.array(timeline.tokens)[token_indices]
    starts, ends = timeline.edges[token_indices], timeline.edges[token_indices + 1]
    boundary_distances = np.minimum(times - starts, ends - times)
    frames = FormantTracks(
        np.full(len(times), recording_index),
        times,
        token_indices,
        tokens,
        boundary_distances,
        recording.f0,
        np.empty((len(times), FORMANT_COUNT)),
    )
    is_long_vowel = np.isin(tokens, ORAL_VOWELS) & (ends - starts >= _MIN_VOWEL_SECONDS - 1e-6)
    return frames.select_frames(is_long_vowel & (recording.f0 > 0) & (boundary_distances >= 0))


def _join_excerpts(
    samples: NDArray[np.float32], times: NDArray[np.float64]
) -> tuple[NDArray[np.float32], NDArray[np.float64]]:
    """Remove the samples that no analysis window reads. Return the rest, and `times` on its time axis."""
    # Praat's Gaussian window is twice as long as its nominal length.
    half_window = round((_WINDOW_SECONDS + ANALYSIS_STEP_SECONDS) * ANALYSIS_SAMPLE_RATE)
    padded = np.pad(samples, half_window)
    centres = (times * ANALYSIS_SAMPLE_RATE).astype(np.intp) + half_window
    coverage = np.zeros(len(padded) + 1, dtype=np.int32)
    coverage[centres - half_window] += 1
    coverage[centres + half_window] -= 1
    kept_indices = np.flatnonzero(coverage.cumsum()[:-1])
    return padded[kept_indices], np.searchsorted(kept_indices, centres) / ANALYSIS_SAMPLE_RATE


def _run_burg(samples: NDArray[np.float32], times: NDArray[np.float64], ceiling: int) -> NDArray[np.float64]:
    """Return F1-F3 in Hz at `times`, shape (N, 3), with NaN where Praat finds no formant."""
    # Praat would apply the same ideal low-pass filter itself, several times more slowly.
    resampled = resample(samples, len(samples) * 2 * ceiling // ANALYSIS_SAMPLE_RATE)
    formant = parselmouth.Sound(resampled, 2 * ceiling).to_formant_burg(
        ANALYSIS_STEP_SECONDS, maximum_formant=ceiling, window_length=_WINDOW_SECONDS
    )
    rows = [call(formant, "To Matrix", number + 1).values[0] for number in range(FORMANT_COUNT)]
    return np.stack([np.interp(times, formant.xs(), np.where(row > 0, row, np.nan)) for row in rows], axis=1)


def _select_ceiling(log_candidates: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return the (N, 3) entry of the (ceilings, N, 3) log frequencies that has the least variance."""
    variances = np.ma.masked_invalid(log_candidates).var(axis=1).filled(np.inf).sum(axis=1)
    return log_candidates[variances.argmin()]
