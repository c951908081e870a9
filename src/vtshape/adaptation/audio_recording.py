"""An audio file with the timeline of its phones, prepared for analysis."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import parselmouth
from numpy.typing import NDArray
from scipy.signal import resample_poly

from vtshape.errors import VtshapeError
from vtshape.fileio.atomic_write import StrPath
from vtshape.phonetics.phone_set import SILENCE
from vtshape.phonetics.timeline import Timeline

ANALYSIS_SAMPLE_RATE = 16_000
ANALYSIS_STEP_SECONDS = 0.01

_PITCH_RANGE_HZ = (60.0, 600.0)
# Formant tracking needs the spectrum up to 4500 Hz, which rules out telephone speech.
_MIN_SAMPLE_RATE = 10_000
_MIN_DURATION_SECONDS = 0.1
_MIN_PEAK_AMPLITUDE = 1e-3  # -60 dB relative to full scale
# A sample counts as clipped if it and its predecessor are both within this fraction of the extreme value.
_CLIPPING_TOLERANCE = 1e-3
_MAX_CLIPPED_FRACTION = 0.005


@dataclass(frozen=True, eq=False)
class AudioRecording:
    """One recording, prepared for analysis. Time 0 of the timeline is the first sample.

    Attributes:
        path: The audio file.
        timeline: The phones of the recording.
        samples: Mono signal at `ANALYSIS_SAMPLE_RATE`, shape (S,).
        pitch_times: Centres of the pitch frames in seconds, shape (N,).
        f0: Fundamental frequency in Hz, 0 in unvoiced frames, shape (N,).
    """

    path: Path
    timeline: Timeline
    samples: NDArray[np.float32]
    pitch_times: NDArray[np.float64]
    f0: NDArray[np.float64]

    @property
    def pitch_tokens(self) -> NDArray[np.str_]:
        """The token of each pitch frame, shape (N,). Outside the timeline it is the silence token."""
        is_inside = (self.pitch_times >= self.timeline.start) & (self.pitch_times <= self.timeline.end)
        return np.where(is_inside, self.timeline.get_tokens_at(self.pitch_times), SILENCE)

    @property
    def speech_seconds(self) -> float:
        """Total duration of the phones, without pauses."""
        return float(np.diff(self.timeline.edges)[np.array(self.timeline.tokens) != SILENCE].sum())


def read_sound(path: StrPath) -> parselmouth.Sound:
    """Read a WAV or FLAC file and average its channels.

    Args:
        path: The audio file.

    Returns:
        The mono sound, at the sample rate of the file.

    Raises:
        VtshapeError: If the file cannot be read as audio.
    """
    try:
        return parselmouth.Sound(str(Path(path))).convert_to_mono()
    except (parselmouth.PraatError, TypeError) as error:
        cause = str(error).splitlines()[0]
        raise VtshapeError(f"{path}: cannot be read as audio ({cause}). Give a WAV or FLAC file.") from None


def analyze_sound(sound: parselmouth.Sound, timeline: Timeline, path: StrPath) -> AudioRecording:
    """Check the signal of a sound, resample it and track its pitch.

    Args:
        sound: Mono sound from `read_sound`.
        timeline: The phones of the sound.
        path: The audio file, for error messages.

    Returns:
        The recording.

    Raises:
        VtshapeError: If the sound is too short, silent or clipped, or has a sample rate below 10 kHz.
    """
    signal, sample_rate = sound.values[0], round(sound.sampling_frequency)
    _check_signal(signal, sample_rate, path)
    samples = resample_poly(signal - signal.mean(), ANALYSIS_SAMPLE_RATE, sample_rate)
    pitch = parselmouth.Sound(samples, ANALYSIS_SAMPLE_RATE).to_pitch(ANALYSIS_STEP_SECONDS, *_PITCH_RANGE_HZ)
    return AudioRecording(
        Path(path), timeline, samples.astype(np.float32), pitch.xs(), pitch.selected_array["frequency"]
    )


def _check_signal(signal: NDArray[np.float64], sample_rate: int, path: StrPath) -> None:
    if sample_rate < _MIN_SAMPLE_RATE:
        raise VtshapeError(
            f"{path}: the sample rate is {sample_rate} Hz, and formant tracking needs at least "
            f"{_MIN_SAMPLE_RATE} Hz. Use the original recording."
        )
    if len(signal) < _MIN_DURATION_SECONDS * sample_rate:
        raise VtshapeError(
            f"{path}: the audio lasts {len(signal) / sample_rate:.3f} s, and the minimum is "
            f"{_MIN_DURATION_SECONDS} s. Give a longer recording."
        )
    amplitude = np.ptp(signal) / 2
    if not amplitude >= _MIN_PEAK_AMPLITUDE:
        raise VtshapeError(
            f"{path}: the audio is silent (peak amplitude {amplitude:.2g} of full scale, minimum "
            f"{_MIN_PEAK_AMPLITUDE}). Remove the file, or record it again."
        )
    margin = _CLIPPING_TOLERANCE * amplitude
    is_extreme = (signal >= signal.max() - margin) | (signal <= signal.min() + margin)
    clipped_fraction = np.mean(is_extreme[1:] & is_extreme[:-1])
    if clipped_fraction > _MAX_CLIPPED_FRACTION:
        raise VtshapeError(
            f"{path}: {clipped_fraction:.1%} of the samples are clipped (maximum "
            f"{_MAX_CLIPPED_FRACTION:.1%}), which distorts the formants. Remove the file, or record it again "
            "at a lower level."
        )
