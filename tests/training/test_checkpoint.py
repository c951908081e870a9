"""Checkpoints and score tables, including those that release 0.1.0 (commit ae711c8) wrote."""

import csv
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

from vtshape import Speaker, VtshapeError, evaluate, train
from vtshape.phonetics.timeline import Timeline
from vtshape.training.checkpoint import TrainingState, compute_fingerprint
from vtshape.training.corpus import load_corpus
from vtshape.training.recipe import PRESETS
from vtshape.training.recording import Recording

FIXTURE_DIRECTORY = Path(__file__).parents[1] / "released_files"
RELEASED_FINGERPRINTS = {
    "default": "77210e587102c273fc19189b11b433b4d825895f4e96d959d370bd38c09af2d1",
    "paper": "579afbf9f30d918bd97e38a6d8808ff391522a10997ff109d46fd4131c5cda41",
}


def create_released_corpus():
    """Return the recordings of the fixtures. Their values are the same on every platform."""
    recordings = []
    for index in range(3):
        heights = (np.arange(40) * (index + 2) % 16)[:, None, None] / 32
        tongue = np.array([[6.0, -3.0], [4.0, -1.0], [1.0, -1.0]]) + heights * np.array([0.25, 1.0])
        timeline = Timeline(("#", "a", "i", "#"), np.array([0, 0.25, 0.75 + index / 8, 1.25, 1.6]))
        recordings.append(
            Recording(timeline, (np.arange(40) + 0.5) / 25, {"tongue": tongue}, heights[:, 0, 0])
        )
    return load_corpus(recordings)


@pytest.fixture
def saved_epoch_counts(monkeypatch):
    """The number of completed epochs at each checkpoint write."""
    save_checkpoint, counts = TrainingState.save_checkpoint, []

    def save_and_record(state, path):
        save_checkpoint(state, path)
        counts.append(len(state.epoch_losses))

    monkeypatch.setattr(TrainingState, "save_checkpoint", save_and_record)
    return counts


def test_train_resumes_released_checkpoint(tmp_path, saved_epoch_counts):
    checkpoint_path = shutil.copy(FIXTURE_DIRECTORY / "checkpoint.safetensors", tmp_path)
    *training, validation = create_released_corpus()
    recipe = replace(PRESETS["default"], hidden=4, embedding=3, epochs=3)
    actual = train(
        training, validation=[validation], preset=recipe, checkpoint=checkpoint_path, progress=False
    )
    assert saved_epoch_counts == [3]
    expected = Speaker.load(FIXTURE_DIRECTORY / "checkpoint_result.safetensors")
    torch.testing.assert_close(actual.network.state_dict(), expected.network.state_dict(), atol=1e-4, rtol=0)


@pytest.mark.parametrize("preset", RELEASED_FINGERPRINTS)
def test_compute_fingerprint_matches_release(preset):
    *training, validation = create_released_corpus()
    actual = compute_fingerprint([training, [validation]], PRESETS[preset], 0, ("#", "a", "i"), None)
    assert actual == RELEASED_FINGERPRINTS[preset]


def test_evaluation_save_reproduces_released_table(tmp_path):
    speaker_path = FIXTURE_DIRECTORY / "checkpoint_result.safetensors"
    evaluate(speaker_path, create_released_corpus()[2:]).save(tmp_path / "evaluation.csv")
    actual, expected = (
        np.array(list(csv.reader((directory / "evaluation.csv").read_text("utf-8").splitlines())))
        for directory in (tmp_path, FIXTURE_DIRECTORY)
    )
    assert (actual[0].tolist(), actual[:, :2].tolist()) == (expected[0].tolist(), expected[:, :2].tolist())
    np.testing.assert_allclose(actual[1:, 2:].astype(float), expected[1:, 2:].astype(float), atol=1e-4)


def test_train_resumes_to_weights_of_uninterrupted_run(
    create_corpus, small_recipe, tmp_path, saved_epoch_counts
):
    def interrupt_third_epoch(contours, *_):
        if saved_epoch_counts == [0, 1, 2] and not interruptions:
            interruptions.append(True)
            raise KeyboardInterrupt
        return 0.0

    interruptions = []
    recipe = replace(small_recipe, epochs=4, extra_loss=interrupt_third_epoch)
    options = {"validation": create_corpus(2, seed=1), "preset": recipe, "progress": False}
    with pytest.raises(KeyboardInterrupt):
        train(create_corpus(), checkpoint=tmp_path / "run", **options)
    resumed = train(create_corpus(), checkpoint=tmp_path / "run", **options)
    assert saved_epoch_counts == [0, 1, 2, 3, 4]
    assert resumed.weights_hash == train(create_corpus(), **options).weights_hash


@pytest.mark.parametrize(("corpus_seed", "options"), [(1, {}), (0, {"seed": 1}), (0, {"parts": ["tongue"]})])
def test_train_rejects_checkpoint_of_other_run(create_corpus, small_recipe, tmp_path, corpus_seed, options):
    common_options = {"preset": small_recipe, "checkpoint": tmp_path / "run", "progress": False}
    train(create_corpus(2), **common_options)
    with pytest.raises(VtshapeError, match="another corpus, recipe or seed"):
        train(create_corpus(2, seed=corpus_seed), **common_options, **options)


def test_train_keeps_user_file_at_checkpoint_path(create_corpus, small_recipe, tmp_path):
    (tmp_path / "notes").write_text("user data")
    with pytest.raises(VtshapeError, match="not a vtshape checkpoint"):
        train(create_corpus(2), preset=small_recipe, checkpoint=tmp_path / "notes")
    assert (tmp_path / "notes").read_text() == "user data"
