import subprocess
import sys

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose

import vtshape
from vtshape import VtshapeError, functional
from vtshape.model.speaker import list_bundled_speakers

PHONES = [("a", 0.08), ("l", 0.1), ("i", 0.08), ("m", 0.08), ("o~", 0.08), ("S", 0.08), ("t", 0.08)]


@pytest.fixture(scope="module")
def speech():
    return vtshape.predict(phones=PHONES)


@pytest.fixture(scope="module")
def scaled_speaker():
    return vtshape.Speaker.load("french").scale_anatomy(oral_scale=1.1, pharynx_scale=1.25)


@pytest.fixture(scope="module")
def speech_by_origin(speech, scaled_speaker):
    rotation = 1.15 * np.array([[np.cos(0.3), np.sin(0.3)], [-np.sin(0.3), np.cos(0.3)]])
    tracings = {
        part: array @ rotation + (9, 4) for part, array in speech.contours.items() if part != "epiglottis"
    }
    return {
        "bundled": speech,
        "scaled": vtshape.predict(phones=PHONES, speaker=scaled_speaker),
        "measured": vtshape.from_contours(tracings | {"side_passage": speech.side_passage}),
        "edited": speech.edit_articulators(velum_opening=0.4),
    }


@pytest.mark.parametrize("origin", ["bundled", "scaled", "measured", "edited"])
def test_functions_match_speech_methods_with_finite_gradients(speech_by_origin, origin):
    speech = speech_by_origin[origin]
    tensors = [tensor.requires_grad_() for tensor in speech.to_tensors()]
    assert [tensor.shape for tensor in tensors] == [(29, 10, 50, 2), (29,)]
    variables, expected_variables = functional.compute_tract_variables(*tensors), speech.tract_variables()
    results = [
        (functional.compute_formants(*tensors), speech.formants(), 2),
        (functional.compute_area_function(*tensors, 25).areas, speech.area_function(25).areas, 1e-3),
        (
            functional.compute_area_function(*tensors, length=1).centres,
            speech.area_function(length=1).centres,
            1e-3,
        ),
        (functional.compute_nasal_port(*tensors).area, speech.nasal_port().area, 1e-4),
        (
            functional.compute_transfer_function(*tensors, [700, 4500], side_branches=True).abs().log(),
            np.log(abs(speech.transfer_function([700, 4500], side_branches=True))),
            1e-2,
        ),
        *((variables[name], expected, 1e-3) for name, expected in expected_variables.items()),
    ]
    for actual, expected, tolerance in results:
        assert_allclose(actual.detach(), expected, atol=tolerance)
    sum(actual.sum() for actual, _, _ in results).backward()
    assert all(tensor.grad.isfinite().all() and tensor.grad.any() for tensor in tensors)


def test_compute_formants_uses_side_passage_of_lateral(speech):
    contours, side_passage = speech.to_tensors()
    frame = side_passage.argmax()
    assert functional.compute_formants(contours, side_passage)[frame, 0] > 280
    assert functional.compute_formants(contours, 0 * side_passage)[frame, 0] < 250
    assert functional.compute_formants(contours, side_passage - 1).isfinite().all()


def test_compute_formants_accepts_every_form_of_speaker(speech_by_origin, scaled_speaker, tmp_path):
    speech, path = speech_by_origin["scaled"], tmp_path / "scaled.safetensors"
    scaled_speaker.save(path)
    contours, side_passage = speech.to_tensors()
    for speaker in (scaled_speaker, path, str(path), speech):
        actual = functional.compute_formants(contours.double(), side_passage.double(), speaker=speaker)
        assert_allclose(actual, speech.formants(), atol=2)
    assert_allclose(functional.compute_formants(contours + 0, side_passage), speech.formants(), atol=2)


@pytest.mark.parametrize("name", list_bundled_speakers())
def test_compute_formants_matches_speech_for_bundled_speaker_name(name):
    speech = vtshape.predict(phones=PHONES, speaker=name)
    copies = [tensor.clone() for tensor in speech.to_tensors()]
    assert_allclose(functional.compute_formants(*copies, speaker=name), speech.formants(), atol=2)


def test_compute_formants_defaults_to_bundled_speaker_for_copies(speech):
    copies = [tensor.clone() for tensor in speech.to_tensors()]
    for options in ({}, {"speaker": "french"}):
        assert_allclose(functional.compute_formants(*copies, **options), speech.formants(), atol=2)


@pytest.mark.parametrize("origin", ["scaled", "measured"])
def test_compute_formants_rejects_contours_of_another_anatomy(speech_by_origin, origin):
    tensors = speech_by_origin[origin].to_tensors()
    with pytest.raises(VtshapeError, match=r"outside its range .* speaker="):
        functional.compute_formants(*tensors, speaker="french")
    with pytest.raises(VtshapeError, match=r"outside its range .* speaker="):
        functional.compute_formants(*(tensor.clone() for tensor in tensors))


def test_compute_formants_rejects_copy_of_contours_with_scaled_pharynx():
    speaker = vtshape.Speaker.load("french").scale_anatomy(pharynx_scale=1.15)
    tensors = vtshape.predict(phones=PHONES, speaker=speaker).to_tensors()
    with pytest.raises(VtshapeError, match="speaker="):
        functional.compute_formants(*(tensor[:3] for tensor in tensors))


def test_gradient_descent_on_copied_tensors_reaches_target_formant(speech):
    tensors = [tensor[1:3].clone().requires_grad_() for tensor in speech.to_tensors()]
    optimizer = torch.optim.Adam(tensors, lr=0.03)
    errors = []
    for _ in range(20):
        error = (functional.compute_formants(*tensors)[:, 1] - 2300).abs().mean()
        optimizer.zero_grad()
        error.backward()
        optimizer.step()
        errors.append(error.item())
    assert np.isfinite(errors).all() and min(errors) < 0.2 * errors[0]


@pytest.mark.parametrize(
    ("modify_arguments", "message"),
    [
        (lambda contours, passage: (contours, None), "side_passage must be"),
        (lambda contours, passage: (contours.numpy(), passage), "contours must be"),
        (lambda contours, passage: (contours.long(), passage), "got torch.int64"),
        (lambda contours, passage: (contours[0], passage), r"shapes \(10, 50, 2\)"),
        (lambda contours, passage: (contours, passage[:1]), r"and \(1,\)"),
        (lambda contours, passage: (contours[:0], passage[:0]), "T >= 1"),
        (lambda contours, passage: (contours / 0, passage), "contours contains NaN"),
    ],
)
def test_compute_formants_rejects_invalid_tensors(speech, modify_arguments, message):
    with pytest.raises(VtshapeError, match=message):
        functional.compute_formants(*modify_arguments(*speech.to_tensors()))


def test_frames_from_network_output_match_prediction(speech_by_origin, scaled_speaker):
    speech, network = speech_by_origin["scaled"], scaled_speaker.network
    token_ids, token_weights = network.encode_timeline(
        speech.timeline, scaled_speaker.tokens, scaled_speaker.fps
    )
    coefficients, side_passage = network(token_ids[None], token_weights[None])
    arguments = network.decode_coefficients(coefficients), side_passage, scaled_speaker
    frames = functional.build_frames_from_network_output(*arguments)
    formants, _ = frames.compute_resonances()
    assert_allclose(formants.detach(), speech.formants(), atol=2)
    (gradient,) = torch.autograd.grad(formants.sum(), network.embedding.weight)
    assert gradient.isfinite().all() and gradient.any()
    unresolved = functional.build_frames_from_network_output(*arguments, resolve_collisions=False)
    assert unresolved.profile.gaps.min() < frames.profile.gaps.min() < 0


def test_submodules_are_imported_lazily():
    code = (
        "import sys, vtshape; vtshape.training; assert 'torch' not in sys.modules;"
        "assert not hasattr(vtshape.training, 'missing'); assert 'paper' in vtshape.training.recipe.PRESETS"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
