"""The .wav exporter."""

import struct
import threading
import wave
from pathlib import Path

import numpy as np
import vocaltractlab_cython as vtl
from numpy.typing import NDArray

from vtshape import Speech, VtshapeError
from vtshape.plugin_api import Pitch, TableOption, format_provenance
from vtshape_vtl.states import SAMPLE_RATE_HZ, SAMPLES_PER_STATE, StateSequence

_MAX_PEAK_AMPLITUDE = 0.9  # of full scale
# Limits the normalisation gain, so that numerical noise in silence is not amplified.
_MIN_NORMALIZED_PEAK = 0.02
# The gain of files with an explicit `pressure`. It leaves headroom for a pressed /a/ at 2000 Pa.
_CALIBRATED_GAIN = 0.6
_SIMULATION_LOCK = threading.Lock()  # VocalTractLab has one simulation state per process


def synthesize_samples(states: StateSequence) -> NDArray[np.float32]:
    """Run VocalTractLab's time-domain simulation.

    Args:
        states: The tube and glottis states.

    Returns:
        Samples at 44100 Hz and at VocalTractLab's own level, shape (N,). The lead-in is dropped.

    Raises:
        VtshapeError: The simulation diverges.
    """
    sample_blocks = np.empty((len(states.times) - 1, SAMPLES_PER_STATE), np.float32)
    state_rows = (row for block in states.iterate_blocks() for row in zip(*block, strict=True))
    initial_state = next(state_rows)
    with _SIMULATION_LOCK:
        # The piriform fossa would shift the formants away from `Speech.formants`, which describes the
        # main airway and is the quantity that speakers are fitted to.
        vtl.tds_set_options(piriform_fossa=False)
        try:
            vtl.synthesis_reset()
            vtl.synthesis_add_tube(0, *initial_state)
            for sample_block, state in zip(sample_blocks, state_rows, strict=True):
                sample_block[:] = vtl.synthesis_add_tube(SAMPLES_PER_STATE, *state)
        finally:
            vtl.tds_set_options()
    if not (is_finite := np.isfinite(sample_blocks.sum(axis=1))).all():
        time = states.times[is_finite.argmin()]
        raise VtshapeError(
            f"VocalTractLab's simulation diverged at {time:.3f} s. Check the area function at that time."
        )
    return sample_blocks[states.lead_in_count :].ravel()[: round(states.duration * SAMPLE_RATE_HZ)]


def write_wav(
    speech: Speech,
    path: Path,
    *,
    pitch: Pitch = None,
    pressure: float | None = None,
    phonation: str = "modal",
    phone_features: TableOption = None,
    start: float | None = None,
    end: float | None = None,
    speed: float = 1.0,
) -> None:
    """Sound from VocalTractLab's simulation of the area functions: mono, 16 bits, 44100 Hz.

    Args:
        speech: The utterance.
        path: The output file.
        pitch: A mean F0 in Hz, the path of a Praat PitchTier, or (seconds, Hz) pairs.
        pressure: Subglottal pressure in Pa. If it is given, the gain is fixed, so that the levels of
            files can be compared. Otherwise the peak is normalised to 0.9.
        phonation: "modal", "breathy", "pressed" or "whispered".
        phone_features: Token -> French phone, for a speaker whose alphabet is not recognised.
        start: Start of an excerpt in seconds. It keeps the intonation of the whole utterance.
        end: End of an excerpt in seconds.
        speed: Speed of the movement relative to real time. F0 does not depend on it.

    Raises:
        VtshapeError: The speech has no phones, an option is invalid, or the simulation diverges.
    """
    states = StateSequence(
        speech,
        start,
        end,
        speed,
        pitch=pitch,
        pressure=pressure,
        phonation=phonation,
        phone_features=phone_features,
    )
    samples = synthesize_samples(states)
    peak = max(_MIN_NORMALIZED_PEAK, samples.max(initial=0), -samples.min(initial=0))
    max_gain = _MAX_PEAK_AMPLITUDE / float(peak)
    samples *= np.iinfo(np.int16).max * (max_gain if pressure is None else min(_CALIBRATED_GAIN, max_gain))
    with path.open("wb") as file:
        with wave.open(file, "wb") as writer:
            writer.setparams((1, 2, SAMPLE_RATE_HZ, len(samples), "NONE", ""))
            for first_index in range(0, len(samples), SAMPLE_RATE_HZ):
                block = samples[first_index : first_index + SAMPLE_RATE_HZ]
                writer.writeframesraw(block.round().astype(np.int16).tobytes())
        # After the samples, the metadata leaves the 44-byte header that simple readers assume.
        file.write(_encode_info_chunk({b"ISFT": "vtshape", b"ICMT": format_provenance(speech.provenance)}))
        riff_size = file.tell() - 8
        file.seek(4)
        file.write(struct.pack("<I", riff_size))


def _encode_info_chunk(texts_by_id: dict[bytes, str]) -> bytes:
    entries = (_encode_chunk(chunk_id, f"{text}\0".encode()) for chunk_id, text in texts_by_id.items())
    return _encode_chunk(b"LIST", b"INFO" + b"".join(entries))


def _encode_chunk(chunk_id: bytes, payload: bytes) -> bytes:
    """Encode a RIFF chunk, padded to an even length."""
    return chunk_id + struct.pack("<I", len(payload)) + payload + bytes(len(payload) % 2)
