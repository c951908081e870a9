"""Contrasts that a French speaker must show: between vowels, and for one phone between contexts.

Each is one quantity in two conditions, of which the second must exceed the first by a margin.
tests/speakers checks them on the bundled weights.
"""

from typing import NamedTuple

import numpy as np

import vtshape
from vtshape.phonetics.phone_set import VOWELS

CONSONANT_SECONDS, VOWEL_SECONDS, SUSTAINED_SECONDS = 0.09, 0.11, 0.5


class Contrast(NamedTuple):
    claim: str
    quantity: str
    smaller_value: float
    larger_value: float
    margin: float


def measure_frame(phones, time, speaker):
    """Return the tract variables and six other quantities at one time of an utterance."""
    speech = vtshape.predict(phones=phones, speaker=speaker).at(time)
    tongue, (f1, f2) = speech.contours["tongue"][0], speech.formants()[0, :2]
    return {name: float(values[0]) for name, values in speech.tract_variables().items()} | {
        "tongue_back": float(tongue[:, 0].max()),
        "tongue_height": float(tongue[:, 1].max()),
        "lip_area": float(speech.area_function().areas[0, -2:].min()),
        "port_area": float(speech.nasal_port().area[0]),
        "F1": float(f1),
        "F2": float(f2),
    }


def measure_sustained_vowel(vowel, speaker="french"):
    return measure_frame([(vowel, SUSTAINED_SECONDS)], SUSTAINED_SECONDS / 2, speaker)


def measure_within_phone(logatome, index, speaker="french", *, fraction=0.5, rate=1.0):
    """Return the quantities at a fraction of the duration of one phone of a logatome such as "a k i"."""
    tokens = logatome.split()
    durations = np.where(np.isin(tokens, VOWELS), VOWEL_SECONDS, CONSONANT_SECONDS) / rate
    time = durations[:index].sum() + fraction * durations[index]
    return measure_frame(list(zip(tokens, durations, strict=True)), time, speaker)


def measure_contrasts(speaker="french"):
    a, open_e, nasal_a, nasal_e = (
        measure_sustained_vowel(vowel, speaker) for vowel in ("a", "E", "a~", "e~")
    )
    ki, ku, si, sy = (
        measure_within_phone(logatome, 1, speaker) for logatome in ("a k i", "a k u", "a s i", "a s y")
    )
    before_d, before_n = (
        measure_within_phone(logatome, 1, speaker, fraction=0.85) for logatome in ("d a d a", "d a n a")
    )
    fast_a, slow_a = (measure_within_phone("i t a t i", 2, speaker, rate=rate) for rate in (2.2, 0.6))
    fast_i, slow_i = (measure_within_phone("a p i p a", 2, speaker, rate=rate) for rate in (2.2, 0.6))
    rows = [
        ("/a~/ is further back than /a/", "tongue_back", a, nasal_a, 0.15),
        ("/a~/ is more protruded than /a/", "lip_protrusion", a, nasal_a, 0.1),
        ("/a~/ has narrower lips than /a/", "lip_area", nasal_a, a, 1.0),
        ("/e~/ is lower than /E/", "tongue_height", nasal_e, open_e, 0.1),
        ("/e~/ is further back than /E/", "tongue_back", open_e, nasal_e, 0.15),
        ("/k/ is further back before /u/ than before /i/", "tongue_body_constriction_place", ki, ku, 0.5),
        ("The lips round during the /s/ of /sy/, not of /si/", "lip_protrusion", si, sy, 0.2),
        ("The velum opens before /n/, not before /d/", "port_area", before_d, before_n, 0.2),
        ("/a/ undershoots when fast", "F1", fast_a, slow_a, 50),
        ("/i/ undershoots when fast", "F2", fast_i, slow_i, 100),
    ]
    return [
        Contrast(claim, name, smaller[name], larger[name], margin)
        for claim, name, smaller, larger, margin in rows
    ]
