import numpy as np
import pytest
import torch

import vtshape
from vtshape.geometry import profile, sections
from vtshape.geometry.parts import PARTS, reference, to_shapes


@pytest.fixture(scope="session")
def build_contours():
    """A function from frames, each part -> (50, 2), to planar contours. Missing parts are the reference's."""

    def convert_frames(*frames):
        contours = np.array([[frame.get(part, reference()[part]) for part in PARTS] for frame in frames])
        return to_shapes(PARTS, torch.tensor(contours, dtype=torch.float64))

    return convert_frames


@pytest.fixture(scope="session")
def compute_sections(build_contours):
    """A function from frames to their area function. Other keywords are passed to `profile.measure`."""

    def compute_area_function(*frames, section_count=40, **options):
        return sections.area_function(profile.measure(build_contours(*frames), **options), section_count)

    return compute_area_function


@pytest.fixture(scope="session")
def displace_part():
    """A function that adds `offset` to a reference part, with `weights` at the point `indices`."""

    def apply_displacement(part, offset, indices=(0,), weights=(1,)):
        return {part: reference()[part] + np.interp(np.arange(50), indices, weights)[:, None] * offset}

    return apply_displacement


@pytest.fixture(scope="session")
def predicted_speech():
    """Vowels, stops, fricatives and nasals. No test depends on the exact predicted contours."""
    tokens = ["#", "p", "a", "t", "i", "k", "u", "s", "a~", "S", "y", "m", "O", "R", "e", "l", "o~"]
    return vtshape.predict(phones=[(token, 0.1) for token in tokens])


@pytest.fixture(scope="session")
def predicted_frames(predicted_speech):
    contours = predicted_speech.contours
    return [{part: contours[part][index] for part in PARTS} for index in range(len(predicted_speech.times))]
