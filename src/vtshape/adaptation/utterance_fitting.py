"""Fitting of one predicted utterance to its recording."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from vtshape.adaptation.alignment_check import check_alignments
from vtshape.adaptation.anatomy_fitting import fit_scaling
from vtshape.adaptation.audio_recording import AudioRecording, analyze_sound, read_sound
from vtshape.adaptation.formant_scoring import compute_output_formants
from vtshape.adaptation.formant_tracking import track_formants
from vtshape.adaptation.trajectory_solver import fit_displacement
from vtshape.errors import VtshapeError
from vtshape.fileio.atomic_write import StrPath
from vtshape.model.speaker import Speaker
from vtshape.model.trajectory import PredictedTrajectory
from vtshape.phonetics.phone_set import FRENCH_TOKENS
from vtshape.prosody.pitch_points import F0_RANGE_HZ
from vtshape.speech import Audio, Speech

FloatArray = NDArray[np.float64]

# The iterations stop when the error of every formant is at most this fraction of the unfitted error.
_TARGET_ERROR_RATIO = 0.5
# Beyond this log ratio of F2 and F3, the recording is of a tract of another size.
_MAX_SIZE_MISMATCH = 0.07
_MIN_SIZE_FRAME_COUNT = 10
# A pitch point further than this factor from the median of the recording is an octave error.
_MAX_F0_FACTOR = 1.9


def fit_utterance(speech: Speech, audio_path: StrPath, speaker: Speaker) -> Speech:
    """Move the vowels of a prediction towards the formants of a recording, and take its F0.

    Args:
        speech: The prediction for the TextGrid of the recording.
        audio_path: A WAV or FLAC file.
        speaker: The speaker that predicted `speech`.

    Returns:
        The fitted speech, which carries the recording. If the formants show a tract of another size, its
        anatomy is scaled too.

    Raises:
        VtshapeError: If the audio is unreadable, silent, clipped or does not match the phones, if it has no
            voiced oral vowel, or if the speaker is not a French one with shape components.
    """
    assert speech.timeline is not None and isinstance(speech.trajectory, PredictedTrajectory)
    if speaker.network.basis is None or not set(speech.timeline.tokens) <= set(FRENCH_TOKENS):
        raise VtshapeError(
            f"audio={str(audio_path)!r} cannot be fitted with speaker {speaker.name!r}, which lacks French "
            "SAMPA tokens or has the paper's network. Use a bundled or an adapted speaker."
        )
    sound = read_sound(audio_path)
    recording = analyze_sound(sound, speech.timeline, audio_path)
    check_alignments([recording])
    tracks = track_formants([recording], optimize_ceilings=False)
    if not len(tracks.times):
        raise VtshapeError(
            f"{audio_path}: there is no voiced oral vowel of 40 ms or more, so no formant can be fitted. "
            "Use a longer recording, or omit the audio."
        )
    device = speech.trajectory.motion.coefficients.device
    motion = speaker.predict_motion(speech.timeline)
    unfitted = compute_output_formants(speaker, *motion.interpolate_coefficients(tracks.times))
    log_ratios = np.log(tracks.frequencies / unfitted)
    if len(tracks.times) >= _MIN_SIZE_FRAME_COUNT and abs(np.median(log_ratios[:, 1:])) > _MAX_SIZE_MISMATCH:
        speaker = replace(speaker, scaling=fit_scaling(speaker, [speech.timeline], tracks))
    max_errors = _TARGET_ERROR_RATIO * np.sqrt(np.square(log_ratios).mean(axis=0))
    coefficients = fit_displacement(speaker, motion, speech.timeline, tracks, max_errors)

    fitted_motion = replace(speech.trajectory.motion, coefficients=coefficients.to(device))
    samples = (sound.values[0].clip(-1, 1) * np.iinfo(np.int16).max).round().astype(np.int16)
    return replace(speech, anatomy=speaker.anatomy).replace_trajectory(
        replace(speech.trajectory, motion=fitted_motion),
        pitch=_select_pitch_points(recording),
        audio=Audio(samples, round(sound.sampling_frequency)),
    )


def _select_pitch_points(recording: AudioRecording) -> FloatArray:
    """Return the (seconds, Hz) pairs of the voiced frames, without octave errors."""
    median_f0 = np.median(recording.f0[recording.f0 > 0])
    is_valid = (recording.f0 > median_f0 / _MAX_F0_FACTOR) & (recording.f0 < median_f0 * _MAX_F0_FACTOR)
    return np.column_stack([recording.pitch_times, recording.f0.clip(*F0_RANGE_HZ)])[is_valid]
