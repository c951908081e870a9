"""The sound of the player and of videos: the user's recording, or synthesis by the .wav exporter."""

import io
import tempfile
import warnings
import wave
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vtshape.errors import VtshapeError
from vtshape.export import registry
from vtshape.prosody.intonation import Pitch
from vtshape.speech import Speech
from vtshape.time_selection import TimeRange, resolve_time_range
from vtshape.validation import validate_flag
from vtshape.visualization.captions import Note, create_note

MAX_AUTO_AUDIO_SECONDS = 60.0  # synthesis takes about half the duration of the sound
MAX_AUDIO_SECONDS = 600.0


class Soundtrack(NamedTuple):
    """A sound, or the reason why there is none."""

    wav: bytes | None  # a mono 16-bit WAV file with a 44-byte header
    notes: list[Note]  # what the player should state about it


def build_soundtrack(
    speech: Speech,
    time_range: TimeRange | None = None,
    sound: bool | None = None,
    pitch: Pitch = None,
    speed: float = 1.0,
    max_auto_seconds: float = MAX_AUTO_AUDIO_SECONDS,
) -> Soundtrack:
    """Return the sound of a time range.

    The user's recording is used if `speech` has one, at `speed=1` and without `pitch`. Otherwise the
    movement is synthesised at `speed`, which leaves F0 and the formants unchanged.

    Args:
        speech: The result.
        time_range: Start and end times in seconds. By default, all frames.
        sound: True requires sound, False omits it, and None includes it if that is possible and quick.
        pitch: As for `Speech.glottis`.
        speed: Seconds of speech per second of sound.
        max_auto_seconds: The longest sound that is synthesised when `sound` is None.

    Returns:
        The sound. If `sound` is None and there is no sound, `notes` gives the cause.

    Raises:
        VtshapeError: `sound` is True and the sound cannot be made, or `sound` is not a flag.
    """
    if sound is not None and not validate_flag("sound", sound):
        return Soundtrack(None, [])
    time_range = time_range or resolve_time_range(speech)
    duration = (time_range[1] - time_range[0]) / speed
    # An edited movement no longer corresponds to the recording.
    has_recording = speech.audio is not None and "edited" not in speech.provenance
    uses_recording = has_recording and speed == 1 and pitch is None
    if sound:
        _check_sound_is_possible(speech, duration)
    elif speech.timeline is None:
        return Soundtrack(None, [create_note("note_sound_no_phones")])
    elif not uses_recording and "wav" not in registry.list_format_names():
        return Soundtrack(None, [create_note("note_sound_no_plugin")])
    elif duration > MAX_AUDIO_SECONDS:
        return Soundtrack(None, [create_note("note_sound_over_limit", limit=MAX_AUDIO_SECONDS)])
    elif not uses_recording and duration > max_auto_seconds + 1e-9:
        return Soundtrack(None, [create_note("note_sound_too_long", limit=max_auto_seconds)])

    if uses_recording:
        return Soundtrack(_extract_recording(speech, time_range), [create_note("note_recording")])
    try:
        return Soundtrack(_synthesize_wav(speech, time_range, pitch, speed), [])
    except VtshapeError as error:
        if sound:
            raise
        warnings.warn(f"The output has no sound. {error}", stacklevel=2)
        return Soundtrack(None, [create_note("note_sound_failed", error=str(error))])


def _check_sound_is_possible(speech: Speech, duration: float) -> None:
    if speech.timeline is None:
        raise VtshapeError(
            "sound=True: measured contours have no phones from which to derive voicing. Omit sound."
        )
    if duration > MAX_AUDIO_SECONDS:
        raise VtshapeError(
            f"sound=True: the sound would last {duration:g} s (maximum {MAX_AUDIO_SECONDS:g} s). "
            "Select a shorter range with start= and end=, or export a separate .wav file."
        )


def _extract_recording(speech: Speech, time_range: TimeRange) -> bytes:
    """Return the part of the recording in `time_range`, padded with silence where it does not reach."""
    assert speech.audio is not None
    sample_rate = speech.audio.sample_rate
    start_index, end_index = (round(time * sample_rate) for time in time_range)
    samples = np.zeros(end_index - start_index, np.int16)
    recorded_samples = speech.audio.samples[max(0, start_index) : max(0, end_index)]
    samples[max(0, -start_index) :][: len(recorded_samples)] = recorded_samples
    return _encode_wav(samples, sample_rate)


def _synthesize_wav(speech: Speech, time_range: TimeRange, pitch: Pitch, speed: float) -> bytes:
    exporter = registry.load_format("wav", "sound")
    with tempfile.TemporaryDirectory() as temporary_directory:
        path = Path(temporary_directory, "sound.wav")
        exporter.write(speech, path, pitch=pitch, start=time_range[0], end=time_range[1], speed=speed)
        with wave.open(str(path)) as file:
            return _encode_wav(
                np.frombuffer(file.readframes(file.getnframes()), np.int16), file.getframerate()
            )


def _encode_wav(samples: NDArray[np.int16], sample_rate: int) -> bytes:
    buffer = io.BytesIO()
    with wave.open(buffer, "wb") as file:
        file.setparams((1, 2, sample_rate, len(samples), "NONE", ""))
        file.writeframes(samples.tobytes())
    return buffer.getvalue()
