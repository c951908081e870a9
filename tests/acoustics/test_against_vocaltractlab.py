"""The transfer function of VocalTractLab's own tubes, compared with the one that VocalTractLab computes.

The two programs have different wall and loss models, so poles and zeros agree more closely than levels.
"""

import numpy as np
import pytest
import torch
from scipy.signal import find_peaks

from vtshape.acoustics.transfer import compute_transfer_function
from vtshape.geometry import profile
from vtshape.geometry.parts import PARTS, reference, to_shapes
from vtshape.geometry.side_branches import SideBranch, compute_side_branches, list_paranasal_sinuses

vtl = pytest.importorskip("vocaltractlab_cython")

SPECTRUM_SAMPLE_COUNT = 8192
BINS = np.arange(20, 1100)
FREQUENCIES_HZ = BINS * 44100 / SPECTRUM_SAMPLE_COUNT
VELUM_OPENING_INDEX = 7
# Section ranges of `tract_state_to_full_tube`, and the main sections below each junction (Tube.h).
MAIN_SECTIONS, NASAL_SECTIONS, PIRIFORM_SECTIONS = slice(25, 65), slice(65, 84), slice(84, 89)
PHARYNX_SECTION_COUNT, LARYNX_SECTION_COUNT = 16, 4


def create_tract_state(shape_name, velum_opening):
    state = vtl.get_shape(shape_name, "tract").copy()
    state[VELUM_OPENING_INDEX] = velum_opening
    return state


def compute_both_levels_db(state):
    """Return the levels that vtshape and VocalTractLab compute at `FREQUENCIES_HZ`."""
    tube = vtl.tract_state_to_full_tube(state)
    areas, lengths = (torch.tensor(tube[key])[None] for key in ("tube_area", "tube_length"))
    areas[0, NASAL_SECTIONS.start] = tube["velum_opening"]  # a closed port is reported as 0.0001 cm²
    main_lengths = lengths[:, MAIN_SECTIONS]
    branches = {
        name: SideBranch(
            areas[:, indices], lengths[:, indices], main_lengths[:, :count].sum(dim=1), areas.new_zeros(1)
        )
        for name, indices, count in [
            ("nasal", NASAL_SECTIONS, PHARYNX_SECTION_COUNT),
            ("piriform", PIRIFORM_SECTIONS, LARYNX_SECTION_COUNT),
        ]
    }
    actual = compute_transfer_function(
        areas[:, MAIN_SECTIONS],
        main_lengths,
        torch.tensor(FREQUENCIES_HZ),
        side_branches=branches,
        sinuses=list_paranasal_sinuses(),
    )
    expected = vtl.tract_state_to_transfer_function(state, n_spectrum_samples=SPECTRUM_SAMPLE_COUNT)
    return 20 * np.log10(actual[0].abs().numpy()), 20 * np.log10(expected["magnitude_spectrum"][BINS])


def find_peak_frequencies(levels, prominence_db):
    return FREQUENCIES_HZ[find_peaks(levels, prominence=prominence_db)[0]]


@pytest.mark.parametrize("vowel", ["a", "e", "i", "o", "u"])
def test_oral_vowel_poles_and_piriform_zero_match_vocaltractlab(vowel):
    actual, expected = compute_both_levels_db(create_tract_state(vowel, -0.1))
    actual_poles, expected_poles = (find_peak_frequencies(levels, 3)[:4] for levels in (actual, expected))
    np.testing.assert_allclose(actual_poles[1:], expected_poles[1:], rtol=0.02)
    assert actual_poles[0] == pytest.approx(expected_poles[0], abs=60)  # the walls of vtshape are lighter
    is_high = FREQUENCIES_HZ > 4000
    actual_zero, expected_zero = (
        FREQUENCIES_HZ[is_high][levels[is_high].argmin()] for levels in (actual, expected)
    )
    assert actual_zero == pytest.approx(expected_zero, rel=0.02)


@pytest.mark.parametrize(
    "shape_name", ["ll-labial-closure(a)", "ll-labial-closure(i)", "tt-alveolar-closure(a)", "a", "E", "O"]
)
def test_nasal_poles_and_zeros_match_vocaltractlab(shape_name):
    actual, expected = compute_both_levels_db(create_tract_state(shape_name, 0.5))
    for sign in (1, -1):
        expected_extrema = find_peak_frequencies(sign * expected, 10)
        expected_extrema = expected_extrema[expected_extrema < 4000]
        assert len(expected_extrema) >= 4
        actual_extrema = find_peak_frequencies(sign * actual, 0.5)
        nearest_extrema = actual_extrema[abs(actual_extrema - expected_extrema[:, None]).argmin(axis=1)]
        np.testing.assert_allclose(nearest_extrema, expected_extrema, atol=30)
    assert np.median(abs(actual - expected)) < 2.5


def test_stylised_branches_have_dimensions_of_vocaltractlab():
    contours = to_shapes(PARTS, torch.tensor(np.stack([reference()[part] for part in PARTS]))[None])
    branches = compute_side_branches(contours, profile.measure(contours))
    tube = vtl.tract_state_to_full_tube(create_tract_state("a", 0.5))
    np.testing.assert_allclose(branches["nasal"].areas[0, 4:], tube["tube_area"][NASAL_SECTIONS][4:])
    np.testing.assert_allclose(branches["nasal"].lengths[0], tube["tube_length"][NASAL_SECTIONS])
    fossae = branches["piriform"]  # scaled by 0.96
    assert float(fossae.lengths.sum()) == pytest.approx(0.96 * tube["piriform_fossa_length"])
    assert float((fossae.areas * fossae.lengths).sum()) == pytest.approx(
        0.96**3 * tube["piriform_fossa_volume"]
    )
    expected_sinuses = [tube[key][-4:] for key in ("tube_volume", "tube_length", "tube_area")]
    np.testing.assert_allclose(np.transpose(list_paranasal_sinuses())[1:], expected_sinuses)
