"""The published weights are not distributed, so these tests build a state dict of their layout."""

import json

import numpy as np
import pytest
import torch
from torch import nn

from vtshape import VtshapeError, load, predict
from vtshape.anatomy.correspondence import resample_by_arc_length
from vtshape.geometry.parts import reference
from vtshape.model import published
from vtshape.model.network import PaperNetwork
from vtshape.model.speaker import Speaker
from vtshape.phonetics.phone_set import FRENCH_TOKENS
from vtshape.phonetics.timeline import Timeline


def create_published_network():
    torch.manual_seed(0)

    def create_head():
        layers = [nn.LayerNorm(128), nn.Linear(128, 256), nn.ReLU()]
        layers += [nn.LayerNorm(256), nn.Linear(256, 256), nn.ReLU(), nn.LayerNorm(256)]
        outputs = {"x_coords": nn.Linear(256, 50), "y_coords": nn.Linear(256, 50)}
        return nn.ModuleDict({"linear": nn.Sequential(*layers), **outputs})

    layers = {
        "embedding": nn.Embedding(44, 64),
        "rnn": nn.GRU(64, 128, 2, bidirectional=True, batch_first=True),
        "linear": nn.Sequential(nn.Linear(256, 128), nn.ReLU()),
        "predictors": nn.ModuleList(create_head() for _ in range(11)),
    }
    return nn.ModuleDict(layers).requires_grad_(False)


@pytest.mark.parametrize(("part_count", "expected_count"), [(5, 1_110_132), (11, 1_864_908)])
def test_paper_network_has_published_parameter_count(part_count, expected_count):
    assert sum(weight.numel() for weight in PaperNetwork(44, part_count).parameters()) == expected_count


def test_published_weights_keep_token_order_head_order_fps_and_scale(tmp_path):
    published_network = create_published_network()
    torch.save(published_network.state_dict(), tmp_path / "weights.pt")
    Speaker.load(tmp_path / "weights.pt").save(tmp_path / "weights.safetensors")
    speaker = Speaker.load(tmp_path / "weights.safetensors")

    # At 55 frames per second, the centres of 11 frames fall in these tokens, whose rows are 0, 16 and 43.
    timeline = Timeline(("#", "a", "z"), np.array([0, 0.04, 0.14, 0.2]))
    token_ids = torch.tensor([0] * 2 + [16] * 6 + [43] * 3)
    features = published_network.linear(published_network.rnn(published_network.embedding(token_ids))[0])
    actual = speaker.predict_motion(timeline).at(timeline.compute_frame_times(55))[0]
    for part, index in {
        "arytenoid": 0,
        "soft_palate": 5,
        "tongue": 7,
        "hard_palate": 8,
        "upper_lip": 9,
    }.items():
        head = published_network.predictors[index]
        x, y = (coords(head.linear(features)).sigmoid() for coords in (head.x_coords, head.y_coords))
        expected = torch.stack([x, 1 - y], dim=-1) * 136 * 0.14117647
        torch.testing.assert_close(actual[:, speaker.parts.index(part)], expected, atol=1e-3, rtol=0)
        assert np.abs(speaker.mean_shape[part] - expected.mean(0).numpy()).mean() < 2


def assert_pipeline_runs(anatomy, directory):
    """Check weights of the published layout whose contours stay about 1 mm from `anatomy`, given in cm."""
    published_network = create_published_network()
    centre = np.concatenate(list(anatomy.values())).mean(axis=0)
    for head, part in zip(published_network.predictors, published.PARTS, strict=True):
        fractions = 0.5 + torch.tensor(anatomy[part] - centre) * torch.tensor([1, -1]) / 19.2
        for coords, bias in zip((head.x_coords, head.y_coords), fractions.logit().T, strict=True):
            coords.weight.copy_(0.03 * coords.weight[0].expand(50, -1))
            coords.bias.copy_(bias)
    path = directory / "artspeech_pretrained_weights.pt"
    torch.save(published_network.state_dict(), path)

    speech = predict(phones=[(token, 0.06) for token in FRENCH_TOKENS], speaker=str(path))
    assert (set(speech.contours), speech.fitted_parts) == (set(published.PARTS), ())
    assert np.ptp(speech.contours["tongue"], axis=0).max() > 0.05
    assert np.abs(speech.area_function().lengths.sum(axis=1) - 16).max() < 4
    assert (np.diff(speech.formants()) > 0).all()
    assert speech.outline(9).is_valid
    assert np.isfinite([speech.nasal_port().area, *speech.tract_variables().values()]).all()
    text_speech = predict(text="Un bon vin", speaker=path)
    assert "U~/" in text_speech.phones
    text_speech.export(directory / "speech.npz")
    np.testing.assert_allclose(load(directory / "speech.npz").formants(), text_speech.formants(), atol=1)


def test_published_weights_run_pipeline_on_reference_anatomy(tmp_path):
    assert_pipeline_runs({**reference(), "thyroid_cartilage": reference()["epiglottis"] - (1, 1)}, tmp_path)


def test_published_weights_run_pipeline_on_mri_contours(reference_data_directory, tmp_path):
    tracing = json.loads((reference_data_directory / "mri-french-frames" / "P1.json").read_text())
    tracing["thyroid_cartilage"] = tracing["thyroid"]
    assert_pipeline_runs(
        {part: resample_by_arc_length(np.array(tracing[part])) for part in published.PARTS}, tmp_path
    )


class FileCreator:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.touch, ()


def test_load_does_not_run_pickled_code(tmp_path):
    torch.save({"embedding.weight": FileCreator(tmp_path / "marker")}, tmp_path / "weights.pt")
    with pytest.raises(VtshapeError, match="never loaded"):
        Speaker.load(tmp_path / "weights.pt")
    assert not (tmp_path / "marker").exists()


@pytest.mark.parametrize("key", ["embedding.weight", "predictors.11.x_coords.bias"])
def test_load_names_key_that_differs_from_published_layout(tmp_path, key):
    torch.save({**create_published_network().state_dict(), key: torch.zeros(40, 64)}, tmp_path / "weights.pt")
    with pytest.raises(VtshapeError, match=f"weights.pt: '{key}' does not match"):
        Speaker.load(tmp_path / "weights.pt")
