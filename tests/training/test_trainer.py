from dataclasses import replace

import numpy as np
import pytest
import torch

from vtshape import VtshapeError, evaluate, predict, train
from vtshape.phonetics.timeline import Timeline
from vtshape.training.batches import FrameDataset
from vtshape.training.recipe import PRESETS


def train_quietly(corpus, recipe, **options):
    return train(corpus, preset=recipe, progress=False, **options)


def has_equal_weights(first_speaker, second_speaker):
    return all(map(torch.equal, first_speaker.network.parameters(), second_speaker.network.parameters()))


@pytest.mark.parametrize("fps", [17.3, 55.0])
def test_train_outperforms_phone_means(create_corpus, small_recipe, fps):
    speaker = train_quietly(create_corpus(12, fps=fps), small_recipe, epochs=25 if fps < 50 else 15)
    assert (speaker.fps, speaker.tokens) == (pytest.approx(fps), ("#", "AA", "IY", "P"))
    scores = evaluate(speaker, create_corpus(3, seed=1, fps=fps))
    assert scores.speaker.distance_mm["tongue"] < 0.6 * scores.phone_means.distance_mm["tongue"]
    assert not speaker.predict_motion(create_corpus(1)[0].timeline).side_passage.any()


def test_train_depends_only_on_seed(create_corpus, small_recipe):
    state = torch.get_rng_state()
    first_speaker = train_quietly(create_corpus(), small_recipe, seed=3)
    assert torch.equal(state, torch.get_rng_state())
    torch.rand(1)
    assert has_equal_weights(first_speaker, train_quietly(create_corpus(), small_recipe, seed=3))
    assert not has_equal_weights(first_speaker, train_quietly(create_corpus(), small_recipe, seed=4))


def test_train_keeps_best_validation_epoch(create_corpus, small_recipe):
    # The error on this mirrored corpus rises as the training loss falls.
    mirrored = [
        replace(
            recording,
            contours={part: 2 * points.mean(axis=0) - points for part, points in recording.contours.items()},
        )
        for recording in create_corpus(2)
    ]
    best, last = (
        train_quietly(create_corpus(), small_recipe, epochs=10, validation=validation)
        for validation in (mirrored, None)
    )
    errors = [evaluate(speaker, mirrored).speaker.distance_mm["tongue"] for speaker in (best, last)]
    assert errors[0] < 0.8 * errors[1]


def test_get_batch_subtracts_offsets_of_long_recordings(create_corpus, small_recipe):
    (original,) = create_corpus(1)
    for duration_factor, expected_offset_ratio in [
        (3.0, 0.0),
        (0.5, 1.0),
    ]:  # 0.5 s is too short to estimate an offset
        timeline = Timeline(original.timeline.tokens, duration_factor * original.timeline.edges)
        recording = replace(original, timeline=timeline, times=duration_factor * original.times)
        shifted = replace(
            recording, contours={part: points + 0.3 for part, points in recording.contours.items()}
        )
        dataset = FrameDataset(
            [recording, shifted],
            train_quietly([recording, shifted], small_recipe, epochs=1),
            torch.device("cpu"),
        )
        frames = np.arange(2 * len(recording.times)).reshape(2, -1)
        uncorrected, corrected = (
            dataset.get_batch(frames, subtract_offsets=flag).coefficients.diff(dim=0)
            for flag in (False, True)
        )
        assert (corrected.norm() / uncorrected.norm()).item() == pytest.approx(
            expected_offset_ratio, abs=1e-3
        )


@pytest.mark.parametrize(("gate_bias", "is_pruned"), [(9.0, True), (4.0, False)])
def test_prune_slow_units_removes_only_unused_unit(create_corpus, small_recipe, gate_bias, is_pruned):
    start = train_quietly(create_corpus(), small_recipe)
    with torch.no_grad():
        start.network.rnn.bias_ih_l1[12] = gate_bias + 1  # the update gate_bias of unit 0
        start.network.rnn.bias_ih_l1[24] = 3.0  # its candidate
        start.network.linear[0].weight[:, 0] = 0.5
    sustained_vowel = Timeline(("AA",), np.array([0, 200.0]))
    drifts = []
    for forgetful in (False, True):
        speaker = train_quietly(
            create_corpus(), replace(small_recipe, rate=0.0, epochs=1, forgetful=forgetful), start=start
        )
        early, late = speaker.predict_motion(sustained_vowel).at(np.array([2.0, 190.0]))[0]
        drifts.append((late - early).abs().max())
    assert drifts[0] > 0.01
    assert (drifts[1] < 0.001) == is_pruned


def test_train_learns_side_passage(create_corpus, small_recipe):
    corpus = [
        replace(recording, side_passage=0.5 * (recording.timeline.get_tokens_at(recording.times) == "P"))
        for recording in create_corpus()
    ]
    side_passage = (
        train_quietly(corpus, replace(small_recipe, side_weight=1.0), epochs=20)
        .predict_motion(corpus[0].timeline)
        .side_passage
    )
    assert np.abs(side_passage.numpy() - corpus[0].side_passage).mean() < 0.4 * corpus[0].side_passage.mean()


def test_extra_loss_changes_copy_of_start_speaker(create_corpus, small_recipe):
    first_speaker, timeline = train_quietly(create_corpus(), small_recipe), create_corpus(1)[0].timeline

    def compute_tongue_height(speaker):
        return speaker.predict_motion(timeline).at(timeline.compute_frame_times(25))[0][:, 1, :, 1].mean()

    def compute_elevation_loss(contours, side_passage, token_ids, token_weights):
        assert contours.shape[:2] == side_passage.shape == token_ids.shape[:2] == token_weights.shape[:2]
        return -5 * contours[:, :, 1, :, 1].mean()

    initial_height = compute_tongue_height(first_speaker)
    assert (
        compute_tongue_height(
            train_quietly(
                create_corpus(), replace(small_recipe, extra_loss=compute_elevation_loss), start=first_speaker
            )
        )
        > initial_height + 0.2
    )
    assert compute_tongue_height(first_speaker) == initial_height


def shift_recordings(recordings, shift):
    return [
        replace(recording, contours={part: points + shift for part, points in recording.contours.items()})
        for recording in recordings
    ]


def test_train_rejects_corpus_outside_range_of_start_speaker(create_corpus, small_recipe):
    compact, paper = (train_quietly(create_corpus(2), recipe, epochs=1) for recipe in (small_recipe, "paper"))
    for start, shift in [(compact, (0.5, 0)), (paper, (15, 0))]:
        with pytest.raises(VtshapeError, match="cannot represent the mean"):
            train_quietly(shift_recordings(create_corpus(2), shift), small_recipe, start=start)
    with pytest.raises(VtshapeError, match=r"50\.00 frames/s"):
        train_quietly(create_corpus(2, fps=50), small_recipe, start=compact)
    continued_speaker = train_quietly(
        shift_recordings(create_corpus(2), 1.0), small_recipe, start=paper, epochs=1
    )
    np.testing.assert_allclose(
        continued_speaker.mean_shape["tongue"], paper.mean_shape["tongue"] + 1, atol=0.2
    )


def test_train_converts_labels_only_with_alphabet(create_corpus, small_recipe):
    ipa = {"#": "#", "AA": "ɑ̃", "IY": "i", "P": "ʃ"}
    corpus = [
        replace(
            recording,
            timeline=Timeline(tuple(map(ipa.get, recording.timeline.tokens)), recording.timeline.edges),
        )
        for recording in create_corpus(2)
    ]
    assert set(train_quietly(corpus, small_recipe).tokens) == set(ipa.values())
    speaker = train_quietly(corpus, small_recipe, alphabet="ipa", validation=corpus)
    assert set(predict(text="chant", speaker=speaker).phones) == {"#", "S", "a~"}
    assert evaluate(speaker, corpus, alphabet="ipa").recording_count == 2
    with pytest.raises(VtshapeError, match="set alphabet="):
        evaluate(speaker, corpus)


def test_train_excludes_validation_recording_with_unknown_token(create_corpus, small_recipe):
    unknown_token_recording = replace(
        create_corpus(1)[0],
        timeline=Timeline(("ZH",), np.array([0, create_corpus(1)[0].timeline.end])),
        name="other",
    )
    with pytest.warns(UserWarning, match="other: the speaker has no token 'ZH'"):
        train_quietly(create_corpus(2), small_recipe, validation=[*create_corpus(1), unknown_token_recording])
    with pytest.raises(VtshapeError, match="1 of 1 recordings"):
        train_quietly(create_corpus(2), small_recipe, validation=[unknown_token_recording])


@pytest.mark.parametrize(
    "options", [{"preset": "best"}, {"epochs": 0}, {"seed": -1}, {"device": "tpu"}, {"parts": ["nose"]}]
)
def test_train_rejects_invalid_option(create_corpus, options):
    (value,) = options.values()
    with pytest.raises(VtshapeError, match=str(value).strip("[]")):
        train(create_corpus(1), **options)


def test_train_raises_on_non_finite_loss(create_corpus, small_recipe):
    with pytest.raises(VtshapeError, match="not finite in epoch 1"):
        train_quietly(
            create_corpus(2),
            replace(small_recipe, extra_loss=lambda contours, *_: contours.sum() * torch.nan),
        )


def test_plateau_schedule_matches_paper():
    paper = PRESETS["paper"]
    plateau_losses = [[3.0, 2.0, *[2.5] * count] for count in range(21)]
    assert [
        paper.compute_learning_rate(0.5, plateau_losses[count]) for count in (0, 9, 10, 19)
    ] == pytest.approx([1e-4] * 2 + [1e-5] * 2)
    assert paper.compute_learning_rate(0.5, [*plateau_losses[12], 1.0]) == pytest.approx(1e-5)
    assert [paper.is_finished(plateau_losses[count]) for count in (19, 20)] == [False, True]
    assert [paper.is_finished(-np.arange(count)) for count in (299, 300)] == [False, True]


def test_paper_preset_learns_and_holds_out_validation_split(create_corpus):
    errors = []
    for epochs in (1, 5):
        speaker = train_quietly(create_corpus(5), "paper", epochs=epochs, parts=["tongue"])
        errors.append(evaluate(speaker, create_corpus(1)).speaker.distance_mm["tongue"])
    assert "in 4 recordings" in speaker.description
    assert errors[1] < 0.6 * errors[0]
    assert PRESETS["paper"].closure_steps == 0


def test_train_defaults_to_cpu_when_cuda_is_available(create_corpus, small_recipe, monkeypatch):
    def record_device(contours, *_):
        device_types.add(contours.device.type)
        return 0.0

    device_types = set()
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "is_current_stream_capturing", lambda: False)
    train_quietly(create_corpus(2), replace(small_recipe, extra_loss=record_device), epochs=1)
    assert device_types == {"cpu"}
