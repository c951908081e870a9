import numpy as np
import pytest
import torch
from scipy.signal import find_peaks, peak_widths

import vtshape
from vtshape.acoustics.formants import formants
from vtshape.acoustics.transfer import compute_transfer_function
from vtshape.acoustics.transmission_line import PERIMETER_SHAPE_FACTOR, SOUND_SPEED_CM_PER_S
from vtshape.geometry.side_branches import SideBranch, Sinus

FREQUENCIES_HZ = torch.arange(50.0, 4500, dtype=torch.float64)
WIDEBAND_FREQUENCIES_HZ = np.linspace(20, 8000, 400)
CHARACTERISTIC_IMPEDANCE = 1.14e-3 * SOUND_SPEED_CM_PER_S  # of air, in dyn s/cm³


def create_tube(*areas, length=17.0):
    areas = torch.tensor(areas, dtype=torch.float64)[None]
    return areas, torch.full_like(areas, length / areas.shape[1])


def create_branch(*areas, length, junction_position, overlap_volume=0.0):
    scalars = torch.tensor([[junction_position], [overlap_volume]], dtype=torch.float64)
    return SideBranch(*create_tube(*areas, length=length), *scalars)


def compute_level_db(areas, lengths, **options):
    return 20 * compute_transfer_function(areas, lengths, FREQUENCIES_HZ, **options)[0].abs().log10().numpy()


def compute_wideband_response(areas, lengths, **options):
    frequencies = torch.tensor(WIDEBAND_FREQUENCIES_HZ)
    return compute_transfer_function(areas, lengths, frequencies, yielding=False, **options)[0].numpy()


def propagate_exactly(pressure, flow, area, length):
    """Return the pressure and the flow at the input of a rigid uniform tube, from those at its output."""
    s = 2j * np.pi * WIDEBAND_FREQUENCIES_HZ
    surface_ratio = PERIMETER_SHAPE_FACTOR * 2 * np.sqrt(np.pi / area)
    # 0.163 and 0.201 cm²/s are the kinematic viscosity and the thermal diffusivity of air.
    series, shunt = s + surface_ratio * np.sqrt(0.163 * s), s + 0.4 * surface_ratio * np.sqrt(0.201 * s)
    exponent = np.sqrt(series) * np.sqrt(shunt) * length / SOUND_SPEED_CM_PER_S
    impedance = CHARACTERISTIC_IMPEDANCE / area * np.sqrt(series / shunt)
    return (
        pressure * np.cosh(exponent) + flow * impedance * np.sinh(exponent),
        flow * np.cosh(exponent) + pressure / impedance * np.sinh(exponent),
    )


def propagate_from_opening(area, length):
    """Return the input pressure and flow for a unit flow into Flanagan's (1972) radiation load."""
    wavenumbers = 2 * np.pi * WIDEBAND_FREQUENCIES_HZ / SOUND_SPEED_CM_PER_S
    admittance = 9 * np.pi**2 / 128 + 3 * np.pi / (8j * wavenumbers * np.sqrt(area / np.pi))
    return propagate_exactly(CHARACTERISTIC_IMPEDANCE / area / admittance, 1, area, length)


@pytest.mark.parametrize("section_count", [1, 10, 40])
def test_uniform_tube_matches_closed_form(section_count):
    actual = compute_wideband_response(*create_tube(*[3.0] * section_count))
    np.testing.assert_allclose(actual, 1 / propagate_from_opening(3.0, 17.0)[1], rtol=0.005)


@pytest.mark.parametrize("junction_position", [0.0, 1.7, 6.123, 17.0])
def test_closed_branch_matches_closed_form(junction_position):
    pressure, flow = propagate_from_opening(3.0, 17 - junction_position)
    branch_pressure, branch_flow = propagate_exactly(1, 0, 0.8, 2.0)
    flow = flow + pressure * branch_flow / branch_pressure
    expected = 1 / propagate_exactly(pressure, flow, 3.0, junction_position)[1]
    branch = create_branch(0.8, length=2.0, junction_position=junction_position)
    actual = compute_wideband_response(*create_tube(*[3.0] * 40), side_branches={"piriform": branch})
    np.testing.assert_allclose(actual, expected, rtol=0.005)


@pytest.mark.parametrize("junction_position", [7.3, 8.5])
def test_nasal_branch_matches_closed_form(junction_position):
    pressure, oral_flow = propagate_from_opening(3.0, 17 - junction_position)
    nasal_pressure, nasal_flow = propagate_from_opening(1.5, 11.0)
    nostril_flow = pressure / nasal_pressure
    _, glottal_flow = propagate_exactly(
        pressure, oral_flow + nostril_flow * nasal_flow, 3.0, junction_position
    )
    branch = create_branch(*[1.5] * 22, length=11.0, junction_position=junction_position)
    actual = compute_wideband_response(*create_tube(*[3.0] * 40), side_branches={"nasal": branch})
    np.testing.assert_allclose(actual, (1 + nostril_flow) / glottal_flow, rtol=0.005, atol=0.002)


def test_sinus_adds_zero_at_helmholtz_frequency():
    closed_tract = create_tube(*[3.0] * 16, *[0.0] * 24)
    options = {"side_branches": {"nasal": create_branch(2.0, length=11.0, junction_position=6.0)}}
    sinus = Sinus(position=5.0, volume=20.0, neck_length=0.5, neck_area=0.2)
    levels = compute_level_db(*closed_tract, **options, sinuses=[sinus])
    expected = SOUND_SPEED_CM_PER_S / (2 * np.pi) * np.sqrt(0.2 / (0.5 * 20.0))
    is_near = abs(FREQUENCIES_HZ.numpy() - expected) < 150
    assert float(FREQUENCIES_HZ[is_near][levels[is_near].argmin()]) == pytest.approx(expected, rel=0.03)
    assert (levels - compute_level_db(*closed_tract, **options))[is_near].min() < -10


def test_overlap_volume_cancels_compliance_of_short_branch():
    tract = create_tube(*[3.0] * 40)
    changes = [
        compute_level_db(*tract, side_branches={"sublingual": branch}) - compute_level_db(*tract)
        for overlap_volume in (0.0, 1.0)
        for branch in [create_branch(5.0, length=0.2, junction_position=14.0, overlap_volume=overlap_volume)]
    ]
    assert abs(changes[0]).max() > 3
    assert abs(changes[1]).max() < 0.2


def test_transfer_function_is_one_at_zero_frequency():
    actual = compute_transfer_function(*create_tube(1.0, 5.0, 0.5, 3.0), torch.zeros(1), yielding=False)
    assert complex(actual) == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize("areas", [(3.0,), (1.0, 1.0, 4.0, 3.0), (5.0, 5.0, 0.6, 1.0)])
def test_peaks_match_formants_and_bandwidths(areas):
    power = 10 ** (compute_level_db(*create_tube(*areas)) / 10)
    peak_indices = find_peaks(power)[0][:3]
    frequencies, bandwidths = (values[0, :3] for values in formants(*create_tube(*areas)))
    np.testing.assert_allclose(FREQUENCIES_HZ[peak_indices], frequencies, rtol=0.01)
    np.testing.assert_allclose(peak_widths(power, peak_indices)[0], bandwidths, rtol=0.15)


@pytest.mark.parametrize(("port_area", "tolerance_db"), [(0.0, 1e-6), (1e-4, 0.5)])
def test_nasal_branch_has_no_effect_as_port_closes(port_area, tolerance_db):
    vowel = create_tube(*[1.0] * 20, *[4.0] * 20)
    branch = create_branch(port_area, *[2.0] * 18, length=11.4, junction_position=6.8)
    actual = compute_level_db(*vowel, side_branches={"nasal": branch})
    np.testing.assert_allclose(actual, compute_level_db(*vowel), atol=tolerance_db)


def test_labial_closure_radiates_through_nose_with_oral_quarter_wave_zero():
    closed_tract = create_tube(*[3.0] * 39, 0.0, length=16.0)
    assert compute_level_db(*closed_tract)[450:].max() < -40
    branch = create_branch(2.0, length=11.0, junction_position=8.0)
    levels = compute_level_db(*closed_tract, side_branches={"nasal": branch})
    assert levels[:400].max() > 5
    expected_zero = SOUND_SPEED_CM_PER_S / (4 * 7.6)
    assert float(FREQUENCIES_HZ[levels[:1500].argmin()]) == pytest.approx(expected_zero, rel=0.03)


def test_transfer_function_gradient_matches_finite_difference():
    def compute_response(areas, lengths, *branch_fields):
        branches = {"nasal": SideBranch(*branch_fields)}
        return compute_transfer_function(areas, lengths, FREQUENCIES_HZ[::1500], side_branches=branches)

    branch = create_branch(0.5, 2.0, length=1.0, junction_position=0.8)
    inputs = [*create_tube(1.0, 2.0, 4.0, 3.0, length=2.0), *vars(branch).values()]
    assert torch.autograd.gradcheck(compute_response, [tensor.clone().requires_grad_() for tensor in inputs])


def test_transfer_function_of_each_frame_is_independent_of_batch():
    speech = vtshape.predict(phones=[(token, 0.06) for token in ("m", "a", "S", "o~", "t", "i")])
    batched = speech.transfer_function(WIDEBAND_FREQUENCIES_HZ, side_branches=True)
    for index in range(0, len(speech.times), 3):
        single = speech.at(speech.times[index]).transfer_function(WIDEBAND_FREQUENCIES_HZ, side_branches=True)
        np.testing.assert_allclose(batched[index], single[0], rtol=0.02, atol=0.005)


@pytest.mark.parametrize("vowel", ["a", "i", "u"])
@pytest.mark.parametrize("pharynx_scale", [1.0, 1.2], ids=["woman", "man"])
def test_piriform_zero_of_predicted_vowel_is_between_4_and_5_khz(vowel, pharynx_scale):
    speaker = vtshape.Speaker.load("french").scale_anatomy(pharynx_scale=pharynx_scale)
    speech = vtshape.predict(phones=[(vowel, 0.2)], speaker=speaker).at(0.1)
    frequencies = np.arange(3000.0, 6000, 10)
    # The phase decreases at a pole, and increases only at a zero.
    steps_with_fossae, steps_without_fossae = (
        np.diff(np.unwrap(np.angle(speech.transfer_function(frequencies, side_branches=names)[0])))
        for names in ("piriform", False)
    )
    assert steps_without_fossae.max() < 0 < steps_with_fossae.max()
    assert 4000 < frequencies[steps_with_fossae.argmax()] < 5000


@pytest.mark.parametrize("phone", ["m", "a~", "o~", "e~"])
def test_predicted_nasal_has_additional_poles_and_zeros(phone):
    speech = vtshape.predict(phones=[("a", 0.1), (phone, 0.2), ("a", 0.1)]).at(0.2)
    frequencies = np.arange(100.0, 3000, 5)
    nasal_levels, oral_levels = (
        20 * np.log10(abs(speech.transfer_function(frequencies, side_branches=names)[0]))
        for names in ("nasal", False)
    )
    pole_counts = [len(find_peaks(levels, prominence=2)[0]) for levels in (nasal_levels, oral_levels)]
    assert pole_counts[0] >= pole_counts[1] + 2
    # A zero is a narrow minimum: at least 2 dB below the levels within 100 Hz on both sides.
    notch_counts = [
        len(find_peaks(-levels, prominence=2, wlen=41)[0]) for levels in (nasal_levels, oral_levels)
    ]
    assert notch_counts[0] > notch_counts[1]
