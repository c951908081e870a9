import numpy as np
import pytest
from praatio.textgrid import IntervalTier, Textgrid

import vtshape
from vtshape.geometry.parts import reference
from vtshape.speech import Audio

PHONES = ("p", "a~", "t", "i", "k", "u")


def predict_textgrid(words, phones=PHONES):
    """Predict equal phones and words from 10.2 to 10.8 s, on a time axis from 10 to 11 s."""
    textgrid = Textgrid()
    for name, labels in (("words", words), ("phones", phones)):
        edges = np.linspace(10.2, 10.8, len(labels) + 1).round(3).tolist()
        textgrid.addTier(IntervalTier(name, list(zip(edges, edges[1:], labels, strict=False)), 10, 11))
    return vtshape.predict(textgrid, tier="phones", alphabet="sampa")


@pytest.fixture(scope="session")
def speech():
    return predict_textgrid(["pan", "ti", "cou"])


@pytest.fixture(scope="session")
def markup_speech():
    """Words that matplotlib, XML or HTML would parse as markup."""
    return predict_textgrid(["$x^{$", "<b>a</b>&amp;--\x01", '</script><i id="x">"'])


@pytest.fixture(scope="session")
def noisy_speech():
    """An unknown interval from 10.4 to 10.5 s."""
    return predict_textgrid(["pan", "toux", "cou"], ["p", "a~", "noise", "i", "k", "u"])


@pytest.fixture(scope="session")
def long_speech():
    """66 s of phones that last 0.11 s each."""
    return vtshape.predict(phones=[(phone, 0.11) for phone in PHONES * 100])


@pytest.fixture(scope="session")
def recorded_speech(speech):
    """`speech` with a recording at 8000 Hz, whose sample value is the sample index modulo 30000."""
    samples = (np.arange(round(10.9 * 8000)) % 30000).astype(np.int16)
    return speech.replace_trajectory(speech.trajectory, audio=Audio(samples, 8000))


@pytest.fixture(scope="session")
def measured_speech():
    """A larger head that is rotated, faces right and has no larynx. Its tongue descends over ten frames."""
    parts = {name: reference()[name] for name in ("hard_palate", "soft_palate", "pharynx", "upper_lip")}
    parts["lower_lip"] = reference()["lower_lip"]
    parts["tongue"] = reference()["tongue"] - np.linspace(0, 0.5, 10)[:, None, None] * (0, 1)
    matrix = 1.15 * np.array([[-np.cos(0.4), np.sin(0.4)], [np.sin(0.4), np.cos(0.4)]])
    return vtshape.from_contours({name: points @ matrix + (30, -12) for name, points in parts.items()})


@pytest.fixture(scope="session")
def scaled_speakers():
    speaker = vtshape.Speaker.load("french")
    return {
        "man": speaker.scale_anatomy(oral_scale=1.1, pharynx_scale=1.3, mean_f0=120),
        "child": speaker.scale_anatomy(oral_scale=0.88, pharynx_scale=0.72, mean_f0=260),
    }
