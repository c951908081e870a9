"""Compare a speaker's sustained vowels with Calliope's table, by three methods.

python -m benchmarks.vowels [--speaker NAME_OR_FILE] [--sex F|M]

The bundled adults were fitted to this table through `speech.formants()`, so that column is a fit. Praat's
spectrum of the exported tract and the sound from VocalTractLab are independent checks.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import parselmouth
from parselmouth.praat import call
from scipy.signal import find_peaks

import vtshape

# Formants in Hz from Tubach (Calliope) 1989: F1-F3 of women, and F1-F2 of men.
CALLIOPE = {
    "F": {
        "i": (306, 2456, 3389), "e": (417, 2351, 3128), "E": (660, 2080, 2954), "a": (788, 1503, 2737),
        "y": (305, 2046, 2535), "2": (469, 1605, 2581), "9": (647, 1690, 2753), "u": (311, 804, 2485),
        "o": (461, 855, 2756), "O": (634, 1180, 2690),
    },
    "M": {
        "i": (308, 2064), "e": (365, 1961), "E": (530, 1718), "a": (684, 1256), "y": (300, 1750),
        "2": (381, 1417), "9": (517, 1391), "u": (315, 764), "o": (383, 793), "O": (531, 998),
    },
}  # fmt: skip
VOWEL_SECONDS = 0.5


def predict_sustained_vowel(vowel, speaker="french"):
    return vtshape.predict(phones=[(vowel, VOWEL_SECONDS)], speaker=speaker)


def measure_with_vtshape(speech, output_directory):
    return speech.at(VOWEL_SECONDS / 2).formants()[0, :3]


def measure_with_praat(speech, output_directory):
    """Return the peaks of Praat's spectrum, which has rigid walls, radiation and internal losses."""
    path = output_directory / "vowel.VocalTractTier"
    speech.export(path)
    tract = call(parselmouth.read(str(path)), "To VocalTract", VOWEL_SECONDS / 2)
    spectrum = call(tract, "To Spectrum", 5001, 5000, 0.0, "yes", "yes")
    return spectrum.xs()[find_peaks(np.hypot(*spectrum.values))[0][:3]]


def measure_in_sound(speech, output_directory):
    """Apply Burg's method to VocalTractLab's sound, at an F0 low enough for the harmonics to show F1."""
    path = output_directory / "vowel.wav"
    speech.export(path, pitch=[(0, 100)])
    ceiling = 5500 * 15 / speech.tract_variables()["tract_length"].mean()
    tracks = parselmouth.Sound(str(path)).to_formant_burg(maximum_formant=ceiling)
    times = np.arange(0.15, 0.35, 0.02)
    return np.median([[tracks.get_value_at_time(n, time) for n in (1, 2, 3)] for time in times], axis=0)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--speaker", default="french")
    parser.add_argument("--sex", choices=CALLIOPE, default="F")
    arguments = parser.parse_args()
    norms = CALLIOPE[arguments.sex]
    speeches = [predict_sustained_vowel(vowel, arguments.speaker) for vowel in norms]
    expected = np.array(list(norms.values()))
    with tempfile.TemporaryDirectory() as directory:
        methods = (measure_with_vtshape, measure_with_praat, measure_in_sound)
        actual = np.array([[measure(speech, Path(directory)) for speech in speeches] for measure in methods])
    print("| Vowel | Calliope | `formants()` | Praat's spectrum | The sound |\n|---|---|---|---|---|")
    for index, vowel in enumerate(norms):
        print(
            f"| {vowel} |",
            *(" ".join(f"{hz:.0f}" for hz in row[index]) + " |" for row in (expected, *actual)),
        )
    errors = np.abs(actual[..., :2] / expected[:, :2] - 1)
    print("| F1 and F2, mean error | |", *(f"{values.mean():.1%} |" for values in errors))
    print("| F1 and F2, largest error | |", *(f"{values.max():.1%} |" for values in errors))


if __name__ == "__main__":
    main()
