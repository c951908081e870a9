"""Synthetic recordings with known formants, from a source-filter model that shares no code with vtshape."""

import numpy as np
from scipy.io import wavfile
from scipy.signal import lfilter

import vtshape

VOWEL_FORMANTS_HZ = {
    "i": (300, 2000, 2800),
    "e": (380, 1850, 2500),
    "a": (640, 1280, 2400),
    "o": (400, 850, 2400),
}
UPPER_FORMANTS_HZ = (3400, 4400)


def synthesize_phone(token, seconds, sample_rate, f0, rng):
    sample_count = round(seconds * sample_rate)
    if token not in VOWEL_FORMANTS_HZ:
        return np.diff(rng.normal(0, 0.01 if token == "s" else 1e-4, sample_count + 1))
    pulses = np.diff(np.arange(sample_count + 1) * f0 // sample_rate)
    signal = lfilter([1], [1, -np.exp(-2 * np.pi * 100 / sample_rate)], pulses - pulses.mean())
    for frequency in (*VOWEL_FORMANTS_HZ[token], *UPPER_FORMANTS_HZ):
        pole = np.exp((-np.pi * 90 + 2j * np.pi * frequency) / sample_rate)
        signal = lfilter([1], np.poly([pole, pole.conjugate()]).real, signal)
    return 0.4 * signal / abs(signal).max()


def write_recording(
    path, *, seed=0, syllable_count=12, sample_rate=16000, f0=110, transform=lambda samples: samples
):
    """Write NAME.wav and NAME.TextGrid for a man's random syllables."""
    rng = np.random.default_rng(seed)
    phones = [("#", 0.1)]
    for _ in range(syllable_count):
        phones.append((str(rng.choice(list("ptks"))), round(rng.uniform(0.06, 0.13), 2)))
        phones.append((str(rng.choice(list(VOWEL_FORMANTS_HZ))), round(rng.uniform(0.08, 0.2), 2)))
    phones.append(("#", 0.1))
    samples = np.concatenate([synthesize_phone(*phone, sample_rate, f0, rng) for phone in phones])
    wavfile.write(path, sample_rate, (32767 * transform(samples).clip(-1, 1)).astype(np.int16))
    vtshape.predict(phones=phones).export(path.with_suffix(".TextGrid"))
    return path
