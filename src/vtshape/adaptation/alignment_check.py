"""Detection of a TextGrid that does not belong to its audio file.

In aligned speech the level below 1500 Hz follows the sonority of the phones, with a correlation of about 0.7.
With the phones of another sentence, or with a delay of 0.15 s, the correlation is about 0.
"""

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import uniform_filter1d
from scipy.signal import butter, sosfilt

from vtshape.adaptation.audio_recording import ANALYSIS_SAMPLE_RATE, AudioRecording
from vtshape.errors import VtshapeError
from vtshape.phonetics.phone_set import FRICATIVES, SILENCE, STOPS, VOICELESS, VOWELS

# Lossy encoders and editors add or remove up to this duration at the end of a file.
_DURATION_TOLERANCE_SECONDS = 0.1
_MIN_VOICED_VOWEL_FRACTION = 0.3

_OBSTRUENTS = (*STOPS, *FRICATIVES, "R")
_SONORITIES = dict.fromkeys(VOWELS, 1.0) | dict.fromkeys(_OBSTRUENTS, 0.45) | dict.fromkeys(VOICELESS, 0.0)
_SONORANT_CONSONANT_SONORITY = 0.8
_LEVEL_BAND_HZ = (150, 1500)
_LEVEL_WINDOW_SAMPLE_COUNT = 240
# The correlation varies more in less speech, so its minimum is interpolated by the number of obstruents.
_MIN_CORRELATIONS_BY_OBSTRUENT_COUNT = {5: 0.15, 9: 0.27, 17: 0.33}
_HINT = "Give the TextGrid that was aligned to this recording."


def check_alignments(recordings: Sequence[AudioRecording]) -> None:
    """Check that the timeline of each recording matches its audio.

    Recordings of single words are too short to test separately, so their mean correlation is tested.

    Args:
        recordings: The recordings of one corpus.

    Raises:
        VtshapeError: If the phones end after the audio, if the vowels are mostly unvoiced, or if the level
            does not follow the phones. The message names the file.
    """
    correlations, obstruent_counts = [], []
    for recording in recordings:
        _check_duration_and_voicing(recording)
        obstruent_counts.append(sum(token in _OBSTRUENTS for token in recording.timeline.tokens))
        correlations.append(_compute_sonority_correlation(recording))
        _check_correlation(recording, correlations[-1], obstruent_counts[-1], "")
    if any(obstruent_counts):
        _check_correlation(
            recordings[int(np.argmin(np.multiply(correlations, obstruent_counts)))],
            float(np.average(correlations, weights=obstruent_counts)),
            sum(obstruent_counts),
            f" on average in {len(recordings)} recordings",
        )


def _check_duration_and_voicing(recording: AudioRecording) -> None:
    timeline, duration = recording.timeline, len(recording.samples) / ANALYSIS_SAMPLE_RATE
    end_time = timeline.edges[1:][np.array(timeline.tokens) != SILENCE].max(initial=0)
    if end_time > duration + _DURATION_TOLERANCE_SECONDS:
        raise VtshapeError(
            f"{recording.path}: the audio lasts {duration:.2f} s, but its phones end at "
            f"{end_time:.2f} s. {_HINT}"
        )
    vowel_f0 = recording.f0[np.isin(recording.pitch_tokens, VOWELS)]
    if len(vowel_f0) and (voiced_fraction := np.mean(vowel_f0 > 0)) < _MIN_VOICED_VOWEL_FRACTION:
        raise VtshapeError(
            f"{recording.path}: the audio does not match its TextGrid, or is whispered. "
            f"{voiced_fraction:.0%} of the vowel frames are voiced "
            f"(minimum {_MIN_VOICED_VOWEL_FRACTION:.0%}). {_HINT}"
        )


def _compute_sonority_correlation(recording: AudioRecording) -> float:
    """Correlate the level in dB with the sonority outside pauses. Return 0 if either is constant."""
    tokens = recording.pitch_tokens
    is_speech = tokens != SILENCE
    sonorities = [_SONORITIES.get(token, _SONORANT_CONSONANT_SONORITY) for token in tokens[is_speech]]
    band_filter = butter(4, _LEVEL_BAND_HZ, "bandpass", fs=ANALYSIS_SAMPLE_RATE, output="sos")
    power = uniform_filter1d(np.square(sosfilt(band_filter, recording.samples)), _LEVEL_WINDOW_SAMPLE_COUNT)
    frame_power = power[(recording.pitch_times[is_speech] * ANALYSIS_SAMPLE_RATE).astype(int)].clip(min=1e-12)
    if len(set(sonorities)) < 2 or not np.ptp(frame_power):
        return 0.0
    # The floor, 30 dB under the loud frames, makes the result independent of the background noise.
    return float(np.corrcoef(np.log(frame_power + 1e-3 * np.percentile(frame_power, 95)), sonorities)[0, 1])


def _check_correlation(
    recording: AudioRecording, correlation: float, obstruent_count: int, scope: str
) -> None:
    counts, minima = zip(*_MIN_CORRELATIONS_BY_OBSTRUENT_COUNT.items(), strict=True)
    minimum = np.interp(obstruent_count, counts, minima, left=-1)
    if correlation < minimum:
        raise VtshapeError(
            f"{recording.path}: the audio does not match its TextGrid. The correlation between the sound "
            f"level and the phones is {correlation:.2f}{scope} (minimum {minimum:.2f}). {_HINT}"
        )
