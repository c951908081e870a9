import json
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from safetensors import safe_open
from safetensors.torch import load_file, save_file

from vtshape import VtshapeError, predict
from vtshape.model.devices import resolve_device
from vtshape.model.speaker import Speaker, list_bundled_speakers
from vtshape.phonetics.timeline import Timeline

PHONES = [("a", 0.1), ("l", 0.1), ("o~", 0.1)]


def predict_contours(speaker, timeline):
    return speaker.predict_motion(timeline).at(timeline.compute_frame_times(speaker.fps))[0]


def read_header(path):
    with safe_open(path, "pt") as file:
        return json.loads(file.metadata()["vtshape-speaker"])


def test_motion_of_long_input_matches_forward(speaker, create_random_timeline):
    phones = create_random_timeline(20)
    timeline = Timeline(("#", *phones.tokens, "a"), np.concatenate([[-8], phones.edges, [phones.end + 8]]))
    token_ids, token_weights = speaker.network.encode_timeline(timeline, speaker.tokens, speaker.fps)
    with torch.no_grad():
        expected = speaker.network.decode_coefficients(
            speaker.network(token_ids[None], token_weights[None])[0][0]
        )
    assert expected.std(dim=0).mean() > 0.1
    assert (predict_contours(speaker, timeline) - expected).norm(dim=-1).max() < 0.01


def test_motion_depends_on_phone_shorter_than_frame(speaker):
    vowel = Timeline(("a",), np.array([0, 0.2]))
    interrupted = Timeline(("a", "p", "a"), np.array([0, 0.101, 0.108, 0.2]))
    assert "p" not in interrupted.get_tokens_at(interrupted.compute_frame_times(50))
    assert (predict_contours(speaker, vowel) - predict_contours(speaker, interrupted)).abs().max() > 0.01


def test_motion_does_not_depend_on_start_time(speaker, create_random_timeline):
    actual, expected = (
        predict_contours(speaker, create_random_timeline(1, start)) for start in (3600.013, 0)
    )
    torch.testing.assert_close(actual, expected)


def test_motion_is_thread_safe(speaker, create_random_timeline):
    timelines = [create_random_timeline(duration) for duration in (1, 5, 2, 6)] * 2
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda timeline: predict_contours(speaker, timeline), timelines))
    for timeline, actual in zip(timelines, results, strict=True):
        torch.testing.assert_close(actual, predict_contours(speaker, timeline))


def test_motion_rejects_unknown_token(speaker):
    with pytest.raises(VtshapeError, match=r"'Z' at 0\.100 s"):
        speaker.predict_motion(Timeline(("a", "Z"), np.array([0, 0.1, 0.2])))


@pytest.mark.parametrize("device", ["gpu", "cuda:99", "meta", "mtia", "", 3.5])
def test_motion_rejects_invalid_device(speaker, create_random_timeline, device):
    with pytest.raises(VtshapeError, match="Use 'cpu'"):
        speaker.predict_motion(create_random_timeline(1), device=device)


def test_resolve_device_defaults_to_cpu_when_cuda_is_available(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    assert resolve_device(None) == torch.device("cpu")


def test_load_restores_saved_speaker(speaker, create_random_timeline, tmp_path):
    speaker.area_law, speaker.soft_contact, speaker.description = np.array([[0.1, 1.5]]), True, "Hélène"
    speaker.phone_means = np.random.default_rng(0).random((4, 2, 50, 2), dtype=np.float32)
    speaker.save(tmp_path / "a.safetensors")
    generator_state = torch.get_rng_state()
    loaded = Speaker.load(tmp_path / "a.safetensors")
    assert torch.equal(generator_state, torch.get_rng_state())
    assert (repr(loaded), loaded.weights_hash) == (repr(speaker), speaker.weights_hash)
    assert (speaker.name, loaded.name) == ("custom", "a")
    assert_array_equal(loaded.area_law, speaker.area_law)
    assert_array_equal(loaded.phone_means, speaker.phone_means)
    timeline = create_random_timeline(1)
    assert torch.equal(predict_contours(loaded, timeline), predict_contours(speaker, timeline))
    loaded.save(tmp_path / "b.safetensors")
    assert (tmp_path / "a.safetensors").read_bytes() == (tmp_path / "b.safetensors").read_bytes()


def test_weights_hash_changes_with_weights_and_settings(speaker):
    hashes = [speaker.weights_hash]
    assert re.fullmatch("[0-9a-f]{64}", hashes[0])
    assert replace(speaker, description="Hélène").weights_hash == hashes[0]
    with torch.no_grad():
        speaker.network.rnn.bias_hh_l1[0] += 1
    hashes.append(speaker.weights_hash)
    for name, value in {"area_law": np.ones((1, 3)), "soft_contact": True, "mean_f0": 100, "fps": 25}.items():
        setattr(speaker, name, value)
        hashes.append(speaker.weights_hash)
    assert len(set(hashes)) == len(hashes)


def test_bundled_speakers_load_under_their_names():
    assert "french" in list_bundled_speakers()
    assert tuple(Speaker.load(name).name for name in list_bundled_speakers()) == list_bundled_speakers()


def test_scale_anatomy_with_equal_factors_is_similarity_transform():
    original = Speaker.load("french").scale_anatomy()
    scaled = original.scale_anatomy(oral_scale=1.2, pharynx_scale=1.2)
    expected, actual = (predict(phones=PHONES, speaker=speaker) for speaker in (original, scaled))
    assert_allclose(scaled.mean_shape["tongue"], 1.2 * original.mean_shape["tongue"], atol=1e-4)
    assert_allclose(actual.contours["tongue"], 1.2 * expected.contours["tongue"], atol=1e-4)
    assert_allclose(actual.area_function().lengths, 1.2 * expected.area_function().lengths, atol=1e-3)
    assert_allclose(actual.area_function().areas, 1.44 * expected.area_function().areas, rtol=0.02, atol=0.02)
    assert_allclose(actual.nasal_port().area, 1.44 * expected.nasal_port().area, atol=1e-3)
    assert_allclose(actual.formants()[:, 2], expected.formants()[:, 2] / 1.2, rtol=0.01)


def test_scale_anatomy_composes_and_survives_saving(tmp_path):
    original = Speaker.load("french")
    original_hash = original.weights_hash
    once = original.scale_anatomy(oral_scale=1.1 * 0.8, pharynx_scale=1.2 * 0.7, mean_f0=250)
    twice = original.scale_anatomy(oral_scale=1.1, pharynx_scale=1.2, mean_f0=250).scale_anatomy(
        oral_scale=0.8, pharynx_scale=0.7
    )
    twice.save(tmp_path / "child.safetensors")
    assert read_header(tmp_path / "child.safetensors")["version"] == 2
    assert (twice.name, original.weights_hash) == ("custom", original_hash)
    assert twice.weights_hash != original_hash
    expected, actual = (
        predict(phones=PHONES, speaker=item) for item in (once, tmp_path / "child.safetensors")
    )
    assert_allclose(actual.formants(), expected.formants(), atol=0.5)
    assert_allclose(actual.glottis().f0, expected.glottis(250).f0)
    assert actual.provenance == {"speaker": "child", "speaker_hash": twice.weights_hash}


@pytest.mark.parametrize(
    "options", [{"oral_scale": 0}, {"pharynx_scale": "1"}, {"mean_f0": 5}, {"mean_f0": np.nan}]
)
def test_scale_anatomy_rejects_invalid_values(options):
    with pytest.raises(VtshapeError, match=f"{next(iter(options))}="):
        Speaker.load("french").scale_anatomy(**options)


def test_scale_anatomy_rejects_speaker_without_geometry(speaker):
    with pytest.raises(VtshapeError, match="cannot be scaled"):
        speaker.scale_anatomy(oral_scale=1.1)


@pytest.mark.parametrize(
    ("header_changes", "message"),
    [
        ({"version": 3}, "format 3.*Upgrade"),
        ({"tokens": ["a"]}, "do not match"),
        ({"parts": ["a"] * 1000}, "do not match"),
        ({"network": "other"}, "do not match"),
        ({"fps": 0}, "do not match"),
        ({"fps": 1e9}, "do not match"),
        ({"mean_f0": -1}, "mean_f0=-1"),
        ({"scaling": {"oral": 1.0}}, "do not match"),
        ({"sizes": {"embedding": 8, "hidden": 10**6, "components": 5, "lateral": True}}, "do not match"),
    ],
)
def test_load_rejects_modified_header(speaker, tmp_path, header_changes, message):
    path = tmp_path / "a.safetensors"
    speaker.save(path)
    metadata = {"vtshape-speaker": json.dumps(read_header(path) | header_changes)}
    save_file(load_file(path), tmp_path / "b.safetensors", metadata)
    with pytest.raises(VtshapeError, match=message):
        Speaker.load(tmp_path / "b.safetensors")


def test_load_rejects_invalid_files(speaker, tmp_path):
    speaker.save(tmp_path / "valid.safetensors")
    (tmp_path / "truncated.safetensors").write_bytes((tmp_path / "valid.safetensors").read_bytes()[:-9])
    save_file({"x": torch.zeros(1)}, tmp_path / "foreign.safetensors")
    speaker.network.mean[0] = torch.nan
    speaker.save(tmp_path / "nan.safetensors")
    messages = {"truncated": "damaged", "foreign": "not a vtshape", "nan": "finite", "missing": "no such"}
    for name, message in messages.items():
        with pytest.raises(VtshapeError, match=f"{name}.safetensors: .*{message}"):
            Speaker.load(tmp_path / f"{name}.safetensors")


def test_save_rejects_wrong_suffix(speaker, tmp_path):
    with pytest.raises(VtshapeError, match="End the name"):
        speaker.save(tmp_path / "anne.pt")
    assert not list(tmp_path.iterdir())


def test_save_replaces_foreign_file_only_with_overwrite(speaker, tmp_path):
    path = tmp_path / "a.safetensors"
    path.write_bytes(b"the user's weights")
    with pytest.raises(VtshapeError, match="overwrite=True"):
        speaker.save(path)
    assert path.read_bytes() == b"the user's weights"
    speaker.save(path, overwrite=True)
    replace(speaker, description="second version").save(path)
    assert Speaker.load(path).description == "second version"
