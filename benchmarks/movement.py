"""Properties of the movement that a phonetician checks by eye: pauses, transitions and the velum.

python -m benchmarks.movement [--speaker NAME_OR_FILE]
"""

import argparse

import numpy as np

import vtshape
from vtshape.phonetics.phone_set import SILENCE

PAUSE_WORDS = ("papa", "cap", "ami", "tas", "patte", "car", "sac", "art", "gage", "bal", "chat", "hein")


def measure_pause_aperture(text, speaker="french"):
    """Return the largest lip aperture in cm during the pauses before and after `text`."""
    speech = vtshape.predict(text=text, speaker=speaker)
    return float(speech.tract_variables()["lip_aperture"][speech.phones == SILENCE].max())


def measure_transition_seconds(phone_seconds, speaker="french"):
    """Return the time that F2 takes from 10 % to 90 % of its rise from /a/ to /i/."""
    speech = vtshape.predict(phones=[("a", phone_seconds), ("i", phone_seconds)], speaker=speaker, fps=2000)
    f2 = speech.formants()[:, 1]
    progress = (f2 - f2.min()) / np.ptp(f2)
    return float(speech.times[np.argmax(progress > 0.9)] - speech.times[np.argmax(progress > 0.1)])


def measure_vowel_port_areas(logatome, speaker="french"):
    """Return the port area in cm² at 25, 50 and 75 % of the third phone of a logatome of 0.1 s phones."""
    speech = vtshape.predict(phones=[(token, 0.1) for token in logatome.split()], speaker=speaker)
    return speech.at([0.225, 0.25, 0.275]).nasal_port().area


def print_movement(speaker):
    apertures = {word: measure_pause_aperture(word, speaker) for word in PAUSE_WORDS}
    print("Largest lip aperture in a pause, cm:", *(f"{word} {cm:.2f}," for word, cm in apertures.items()))
    fast, slow = (measure_transition_seconds(seconds, speaker) for seconds in (0.1, 0.4))
    print(f"/a/ to /i/: {1000 * fast:.0f} ms with phones of 100 ms, {1000 * slow:.0f} ms with 400 ms")
    for logatome in ("a b a b a", "a m a b a", "a m a l a", "a b a m a", "a m a m a", "a b a~ b a"):
        areas = measure_vowel_port_areas(logatome, speaker)
        print(f"Port area through the middle vowel of /{logatome}/, cm²:", *(f"{area:.2f}" for area in areas))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--speaker", default="french")
    print_movement(vtshape.Speaker.load(parser.parse_args().speaker))


if __name__ == "__main__":
    main()
