import numpy as np
import parselmouth
import pytest
import torch
from parselmouth.praat import call
from scipy.io import loadmat
from scipy.optimize import brentq
from scipy.signal import find_peaks

from vtshape.acoustics.formants import formants
from vtshape.acoustics.transmission_line import (
    PERIMETER_SHAPE_FACTOR,
    SOUND_SPEED_CM_PER_S,
    WALL_RESONANCE_HZ,
)

STORY_SECTION_LENGTH_CM = 0.3968


def compute_resonances(areas, tract_length, **options):
    """Return the frequencies and the bandwidths, each (T, 4), of tubes with equal section lengths."""
    areas = torch.tensor(np.atleast_2d(areas), dtype=torch.float32)
    lengths = torch.full_like(areas, tract_length / areas.shape[1])
    return [values.numpy() for values in formants(areas, lengths, **options)]


def compute_rigid_formants(areas, tract_length):
    return compute_resonances(areas, tract_length, yielding=False)[0][0]


def compute_praat_formants(areas, section_length, directory):
    """Return the first four spectral peaks of a Praat VocalTract, which has rigid walls."""
    step = section_length / 100  # Praat's unit is the metre
    values = [0, len(areas) * step, len(areas), step, step / 2, 1, 1, 1, 1, 1, *(areas * 1e-4)]
    path = directory / "tube.VocalTract"
    header = 'File type = "ooTextFile"\nObject class = "VocalTract 2"\n\n'
    path.write_text(header + "".join(f"{value}\n" for value in values))
    spectrum = call(parselmouth.read(str(path)), "To Spectrum", 4097, 5000, 0.0, True, True)
    return spectrum.xs()[find_peaks(np.hypot(*spectrum.values))[0][:4]]


def compute_tube_phase(frequency, area, length):
    """Return the phase in radians along a rigid tube, with Kirchhoff's boundary-layer correction."""
    omega = 2 * np.pi * frequency
    # 0.163 and 0.201 cm²/s are the kinematic viscosity and the thermal diffusivity of air.
    boundary_term = np.sqrt(0.163 * omega / 2) + 0.4 * np.sqrt(0.201 * omega / 2)
    correction = boundary_term * PERIMETER_SHAPE_FACTOR * np.sqrt(np.pi / area)
    return length * (omega + correction) / SOUND_SPEED_CM_PER_S


def compute_radiation_phase(frequency, area):
    """Return the phase in radians that a piston in a baffle adds (Flanagan 1972)."""
    reactance = 2 * np.pi * frequency / SOUND_SPEED_CM_PER_S * 8 * np.sqrt(area / np.pi) / (3 * np.pi)
    return np.arctan(reactance / (1 + (reactance * 9 * np.pi**2 / 128) ** 2))


def find_first_roots(function):
    frequencies = np.arange(50.0, 7000, 10)
    lower_bounds = frequencies[function(frequencies) * function(frequencies + 10) < 0]
    return [brentq(function, lower_bound, lower_bound + 10) for lower_bound in lower_bounds[:4]]


@pytest.mark.parametrize("length", [10.0, 15.0, 17.5, 22.0])
@pytest.mark.parametrize("section_count", [1, 7, 40])
def test_uniform_tube_has_quarter_wave_resonances(length, section_count):
    actual = compute_rigid_formants([3.0] * section_count, length)
    expected = find_first_roots(
        lambda hertz: np.cos(compute_tube_phase(hertz, 3, length) + compute_radiation_phase(hertz, 3))
    )
    np.testing.assert_allclose(actual, expected, rtol=0.001)
    lossless_formants = np.array([1, 3, 5, 7]) * SOUND_SPEED_CM_PER_S / (4 * (length + 0.83))
    np.testing.assert_allclose(actual, lossless_formants, rtol=0.025)


@pytest.mark.parametrize(("back_area", "front_area"), [(1.0, 4.0), (6.0, 1.0)])
def test_two_tube_resonances_match_closed_form(back_area, front_area):
    def compute_determinant(frequency):
        back = compute_tube_phase(frequency, back_area, 9)
        front = compute_tube_phase(frequency, front_area, 7) + compute_radiation_phase(frequency, front_area)
        return back_area * np.sin(back) * np.sin(front) - front_area * np.cos(back) * np.cos(front)

    actual = compute_rigid_formants([back_area] * 9 + [front_area] * 7, 16)
    np.testing.assert_allclose(actual, find_first_roots(compute_determinant), rtol=0.005)


def test_yielding_walls_add_wall_resonance_in_quadrature():
    expected = np.hypot(compute_rigid_formants([3.0] * 40, 17), WALL_RESONANCE_HZ)
    np.testing.assert_allclose(compute_resonances([3.0] * 40, 17)[0][0], expected, rtol=0.004)


def test_closed_tube_has_wall_and_half_wave_resonances():
    frequencies, bandwidths = compute_resonances([3.0] * 39 + [0.0], 16)
    assert frequencies[0, 0] == pytest.approx(WALL_RESONANCE_HZ, abs=20)
    half_wave_resonances = np.arange(1, 4) * SOUND_SPEED_CM_PER_S / (2 * 15.6)
    np.testing.assert_allclose(frequencies[0, 1:], half_wave_resonances, rtol=0.025)
    assert (bandwidths > 0).all()


def test_formants_separates_nearly_equal_resonances():
    # The half-wave resonance of the back cavity crosses the quarter-wave resonance of the front cavity.
    front_lengths = np.linspace(3.2, 4.2, 101)
    lengths = torch.tensor(np.c_[np.full((101, 17), 0.5), np.repeat(front_lengths[:, None] / 8, 8, 1)])
    areas = torch.tensor([4.0] * 16 + [0.005] + [1.0] * 8).expand(101, -1)
    frequencies = formants(areas, lengths.float())[0].numpy()
    assert 0 < (frequencies[:, 2] - frequencies[:, 1]).min() < 50
    assert abs(np.diff(frequencies[:, :3], axis=0)).max() < 10


def test_formants_are_sorted_with_positive_bandwidths_for_random_tubes():
    generator = np.random.default_rng(0)
    areas = np.exp(generator.normal(0, 0.4, (300, 40)).cumsum(axis=1)).clip(max=15)
    frequencies, bandwidths = compute_resonances(areas * (generator.random((300, 40)) > 0.02), 16)
    assert (np.diff(frequencies) >= 0).all() and (frequencies > 100).all()
    assert np.isfinite(bandwidths).all() and (bandwidths > 0).all()


@pytest.mark.parametrize("vowel", ["aa", "ii", "uu", "ae", "ih", "eh", "ah", "aw", "uh", "oo"])
def test_formants_match_praat_on_mri_vowels(reference_data_directory, tmp_path, vowel):
    areas = loadmat(reference_data_directory / "area-functions/bs_origvowels.mat")[vowel][0]
    actual = compute_rigid_formants(areas, STORY_SECTION_LENGTH_CM * len(areas))
    expected = compute_praat_formants(areas, STORY_SECTION_LENGTH_CM, tmp_path)
    np.testing.assert_allclose(actual, expected, rtol=0.01, atol=3)


@pytest.mark.parametrize("seed", range(3))
def test_formants_match_praat_on_smooth_random_tubes(tmp_path, seed):
    modes = np.cos(np.pi * np.outer(np.arange(1, 4), np.linspace(0, 1, 40)))
    areas = 2 * np.exp(np.random.default_rng(seed).uniform(-0.5, 0.5, 3) @ modes)
    expected = compute_praat_formants(areas, 17 / 40, tmp_path)
    np.testing.assert_allclose(compute_rigid_formants(areas, 17), expected, rtol=0.015)
