"""Results on a GPU equal those on the CPU. `pytest -k gpu` selects these tests."""

import numpy as np
import pytest
import shapely
import torch
from numpy.testing import assert_allclose
from praatio.textgrid import IntervalTier, Textgrid

import vtshape
from vtshape import functional
from vtshape.phonetics.phone_set import FRENCH_TOKENS

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")

GPU_DEVICE = "cuda"
# Name -> the function that computes the quantity with frames first, and the tolerance in its own unit.
QUANTITIES = {
    "contours": (lambda speech: np.stack(list(speech.contours.values()), axis=1), 1e-3),
    "areas": (lambda speech: speech.area_function().areas, 0.02),
    "lengths": (lambda speech: speech.area_function().lengths, 1e-3),
    "perimeters": (lambda speech: speech.area_function(pharynx_sections=16).perimeters, 0.05),
    "port": (lambda speech: speech.nasal_port().area, 1e-3),
    "formants": (lambda speech: speech.formants(), 5.0),
    "tract_variables": (lambda speech: np.stack(list(speech.tract_variables().values()), axis=1), 0.01),
    "articulators": (
        lambda speech: np.stack(list(speech.get_articulator_parameters().values()), axis=1),
        0.01,
    ),
    "side_branches": (lambda speech: np.hstack([b.areas for b in speech.get_side_branches().values()]), 0.02),
    "gain": (lambda speech: np.log1p(abs(speech.transfer_function([500, 4500], side_branches=True))), 0.05),
    "outline": (lambda speech: speech.outline(4).area, 0.01),
    "outlines": (lambda speech: shapely.area(speech.at(speech.times[:20]).outlines()), 0.01),
    "resampled_tongue": (lambda speech: speech.resample(77).contours["tongue"], 1e-3),
}
# Areas are discontinuous in the contours, for example where a constriction moves to the next section.
# Rounding differences cross such a point in about one frame of 10,000.
MAX_DISCONTINUOUS_FRAME_FRACTION = 0.002
CONTINUOUS_QUANTITIES = ("contours", "port", "articulators", "resampled_tongue")


def assert_quantity_matches(name, actual_speech, expected_speech):
    compute_quantity, tolerance = QUANTITIES[name]
    errors = np.atleast_1d(abs(compute_quantity(actual_speech) - compute_quantity(expected_speech)))
    assert np.isfinite(errors).all(), name
    frame_errors = errors.reshape(len(errors), -1).max(axis=1)
    max_fraction = 0 if name in CONTINUOUS_QUANTITIES else MAX_DISCONTINUOUS_FRAME_FRACTION
    assert (frame_errors > tolerance).mean() <= max_fraction, f"{name}: {np.sort(frame_errors)[-5:]}"


def create_textgrid(phone_count):
    generator = np.random.default_rng(phone_count)
    edges = np.append(0, generator.uniform(0.03, 0.13, phone_count).cumsum()).tolist()
    labels = generator.choice(FRENCH_TOKENS, phone_count).tolist()
    grid = Textgrid()
    grid.addTier(IntervalTier("phones", list(zip(edges, edges[1:], labels, strict=False)), 0, edges[-1]))
    return grid


def create_speech(variant, device):
    """Return about 45 s of random phones, which is more than one block of frames."""
    options = {"alphabet": "sampa", "device": device}
    if variant == "batch":
        return list(vtshape.predict_batch(map(create_textgrid, (9, 550, 60)), **options))[1]
    if variant == "scaled":
        options["speaker"] = vtshape.Speaker.load("french").scale_anatomy(oral_scale=1.1, pharynx_scale=1.2)
    speech = vtshape.predict(create_textgrid(550), **options)
    if variant == "edited":
        speech = speech.edit_articulators(velum_opening=0.5, jaw_opening=lambda values: 0.8 * values)
        return speech.replace_contours({"tongue": speech.contours["tongue"] - (0, 0.1)})
    return speech


@pytest.fixture(scope="module", params=["default", "scaled", "edited", "batch"])
def speech_pair(request):
    return create_speech(request.param, GPU_DEVICE), create_speech(request.param, "cpu")


@pytest.mark.parametrize("name", QUANTITIES)
def test_gpu_quantity_matches_cpu(speech_pair, name):
    assert_quantity_matches(name, *speech_pair)


def test_gpu_result_loads_on_cpu(speech_pair, tmp_path):
    gpu_speech, cpu_speech = speech_pair
    gpu_speech.export(tmp_path / "speech.npz")
    loaded = vtshape.load(tmp_path / "speech.npz")
    assert loaded.provenance == cpu_speech.provenance
    for name in QUANTITIES:
        assert_quantity_matches(name, loaded, cpu_speech)


def test_gpu_functional_matches_speech_with_finite_gradients(speech_pair):
    gpu_speech, _ = speech_pair
    tensors = [tensor.requires_grad_() for tensor in gpu_speech.to_tensors()]
    formants = functional.compute_formants(*tensors)
    assert formants.device.type == GPU_DEVICE
    assert_allclose(formants.detach().cpu(), gpu_speech.formants(), atol=2)
    spectrum = functional.compute_transfer_function(*tensors, [500], side_branches=True)
    (formants.sum() + spectrum.abs().sum()).backward()
    assert all(tensor.grad.isfinite().all() for tensor in tensors)


@pytest.mark.parametrize("suffix", ["csv", "json", "mat", "ema.csv", "TextGrid", "Polygon", "png"])
def test_gpu_result_exports(suffix, tmp_path):
    vtshape.predict(phones=[("a", 0.1), ("l", 0.1)], device=GPU_DEVICE).export(tmp_path / f"a.{suffix}")
    assert (tmp_path / f"a.{suffix}").stat().st_size > 100


def test_gpu_prediction_leaves_speaker_on_cpu(speaker, create_random_timeline):
    timeline = create_random_timeline(20)
    gpu_coefficients = speaker.predict_motion(timeline, device=GPU_DEVICE).coefficients
    assert (gpu_coefficients.device.type, speaker.network.mean.device.type) == (GPU_DEVICE, "cpu")
    assert_allclose(gpu_coefficients.cpu(), speaker.predict_motion(timeline).coefficients, atol=1e-3)
