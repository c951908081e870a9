"""Predicted and measured results for the exporter tests."""

import numpy as np
import pytest
from praatio import textgrid

import vtshape
from vtshape.geometry.parts import reference

PHONE_LABELS = ["", "p", "a", "m", "i", "spn", "t", "@", "k", "u", "l", "a~", ""]


@pytest.fixture(scope="session")
def word_labels():
    """Labels with quotes, accents, formula signs and format specifiers."""
    return ['l\'"é"té,', "=1+1", "a;@SUM(1)", "cœur!\\%s{0}", "-t-il"]


@pytest.fixture(scope="session")
def speech(word_labels):
    """1.3 s with words and an unknown span, on a time axis that starts at 2 s."""
    edges = (2 + np.arange(len(PHONE_LABELS) + 1) / 10).round(9).tolist()
    edge_indices = [(1, 3), (3, 5), (6, 8), (8, 10), (10, 12)]
    words = [
        (edges[start], edges[end], label)
        for (start, end), label in zip(edge_indices, word_labels, strict=True)
    ]
    phones = list(zip(edges, edges[1:], PHONE_LABELS, strict=False))
    grid = textgrid.Textgrid()
    for name, intervals in (("words", words), ("phones", phones)):
        grid.addTier(textgrid.IntervalTier(name, intervals, edges[0], edges[-1]))
    return vtshape.predict(grid)


@pytest.fixture(scope="session")
def closure_contours():
    """Six frames of the reference anatomy: open, lips closed, open, tip closed, dorsum closed, open."""
    contours = {part: np.repeat(contour[None], 6, axis=0) for part, contour in reference().items()}
    point_indices = np.arange(50)
    contours["lower_lip"][1, :, 1] += 1.5
    contours["tongue"][3, :, 1] += 2.0 * np.exp(-(((point_indices - 41) / 3) ** 2))
    contours["tongue"][4, :, 1] += 2.0 * np.exp(-(((point_indices - 22) / 4) ** 2))
    return contours


@pytest.fixture(scope="session")
def measured_speech(closure_contours):
    """Rotated, scaled and translated, at uneven times, with two parts missing and one custom part."""
    matrix = 1.1 * np.array([[np.cos(0.2), np.sin(0.2)], [-np.sin(0.2), np.cos(0.2)]])
    contours = {part: contour @ matrix + (30, -5) for part, contour in closure_contours.items()}
    contours["os hyoïde"] = contours.pop("epiglottis")
    del contours["arytenoid"]
    return vtshape.from_contours(contours, [0.5, 0.52, 0.55, 0.57, 0.6, 0.62])


@pytest.fixture(params=["speech", "measured_speech"])
def any_speech(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def export_file(tmp_path):
    """A function that exports under a name with quotes, a space and an accent, and returns the path."""

    def export_with_suffix(speech, suffix, **options):
        path = tmp_path / f'l\'été "1".{suffix}'
        speech.export(path, **options)
        return path

    return export_with_suffix
