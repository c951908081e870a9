import numpy as np
import pytest

from vtshape.phonetics.timeline import Timeline
from vtshape.prosody.glottis import compute_glottal_controls


@pytest.fixture
def compute_controls():
    """A function that computes the controls of space-separated tokens, each 0.1 s long."""

    def compute_token_controls(transcription, times, pitch=None, **options):
        tokens = tuple(transcription.split())
        timeline = Timeline(tokens, 0.1 * np.arange(len(tokens) + 1))
        return compute_glottal_controls(timeline, np.array(times, dtype=float), pitch, **options)

    return compute_token_controls
