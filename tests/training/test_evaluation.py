from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.stats import pearsonr

from vtshape import VtshapeError, evaluate, train
from vtshape.geometry.parts import PARTS, reference
from vtshape.phonetics.timeline import Timeline
from vtshape.training.constrictions import STOPS_BY_PLACE, classify_tokens
from vtshape.training.evaluation import metrics
from vtshape.training.evaluation.gesture_scores import compute_goal_rates
from vtshape.training.smoothing import smooth_contours


@pytest.fixture(scope="module")
def speaker(create_corpus, small_recipe):
    return train(create_corpus(), preset=small_recipe, progress=False)


def create_shifted_prediction(speaker, recording, shift):
    contours = speaker.predict_motion(recording.crop_timeline()).at(recording.times)[0].numpy() + shift
    return replace(recording, contours=dict(zip(speaker.parts, contours.swapaxes(0, 1), strict=True)))


def test_metrics_match_scipy():
    predicted, measured = np.random.default_rng(0).random((2, 70, 2, 50, 2), dtype=np.float32)
    distances = cdist(predicted[66, 1], measured[66, 1])
    closest = (distances.min(0).mean() + distances.min(1).mean()) / 2
    assert metrics.compute_point_distance(predicted, measured)[66, 1] == pytest.approx(
        distances.diagonal().mean()
    )
    assert metrics.compute_closest_point_distance(predicted, measured)[66, 1] == pytest.approx(closest)
    pearson = pearsonr(predicted[:, 1, 9, 0], measured[:, 1, 9, 0])[0]
    assert metrics.compute_correlation(predicted + 5, measured)[1, 9, 0] == pytest.approx(pearson, abs=1e-4)


def test_compute_correlation_handles_static_points():
    moving = np.random.default_rng(0).random((9, 1, 50, 2), dtype=np.float32)
    static = np.full_like(moving, 7.3)
    assert np.isnan(metrics.compute_correlation(moving, static)).all()
    assert not metrics.compute_correlation(static, moving).any()


def test_evaluate_reports_known_shift_in_mm(speaker, create_corpus):
    scores = evaluate(
        speaker, [create_shifted_prediction(speaker, recording, (0.3, 0.4)) for recording in create_corpus(2)]
    )
    assert scores.speaker.distance_mm == pytest.approx({"lower_lip": 5, "tongue": 5}, abs=1e-3)
    assert scores.speaker.correlation_y["tongue"] == pytest.approx(1)
    assert "5.00 (" in str(scores)
    assert [note.split(".")[0] for note in scores.notes] == ["There is no area function"]


def test_evaluate_uses_phone_means_of_training_corpus(speaker, create_corpus):
    (recording,), training = create_corpus(1, seed=5), create_corpus()
    phones = np.concatenate([recording.timeline.get_tokens_at(recording.times) for recording in training])
    tongues = np.concatenate([recording.contours["tongue"] for recording in training])
    means = np.array(
        [tongues[phones == phone].mean(0) for phone in recording.timeline.get_tokens_at(recording.times)]
    )
    expected = 10 * np.linalg.norm(means - recording.contours["tongue"], axis=-1).mean()
    scores = evaluate(speaker, [recording], parts=["tongue"])
    assert scores.phone_means.distance_mm == pytest.approx({"tongue": expected}, rel=1e-4)
    assert "baseline is fitted" in str(evaluate(replace(speaker, phone_means=None), [recording]))


def test_evaluate_notes_different_coordinates(speaker, create_corpus):
    assert "is 30 mm from" in str(
        evaluate(speaker, [create_shifted_prediction(speaker, create_corpus(1)[0], (3, 0))])
    )


def test_evaluate_scores_only_shared_parts(speaker, create_corpus):
    (recording,) = create_corpus(1)
    jaw = {"jaw": recording.contours["tongue"]}
    scores = evaluate(speaker, [replace(recording, contours={"tongue": jaw["jaw"], **jaw})])
    assert list(scores.speaker.distance_mm) == ["tongue"]
    with pytest.raises(VtshapeError, match="no part 'jaw'"):
        evaluate(speaker, [replace(recording, contours=jaw)])


@pytest.mark.parametrize(
    ("tokens", "expected"),
    [
        (("p", "a~", "b", "N"), {"stops_close": 0.5, "velum_opens": 0.5, "tongue_body_touches": 0}),
        (("P", "AA", "M", "N"), {"stops_close": 1, "velum_opens": 1, "tongue_tip_touches": 0}),
    ],
)
def test_compute_goal_rates_requires_one_frame_per_phone(tokens, expected):
    timeline, times = Timeline(tokens, np.arange(5.0)), np.arange(8) / 2 + 0.25
    is_closed = np.array([0, 1, 1, 1, 0, 0, 0, 0] * 2, bool)
    closures = dict.fromkeys(("tract", "port", *STOPS_BY_PLACE), is_closed)
    rates = compute_goal_rates(closures, [timeline] * 2, [times] * 2, classify_tokens(tokens))
    assert rates == {"lips_close": 0.5, "vowels_open": 0, "velum_closes": expected["stops_close"], **expected}


def test_evaluation_save_escapes_formula_in_part_name(create_corpus, small_recipe, tmp_path):
    corpus = [
        replace(recording, contours={"=1+1": recording.contours["tongue"]}) for recording in create_corpus(2)
    ]
    evaluate(train(corpus, preset=small_recipe, progress=False), corpus).save(tmp_path / "scores.csv")
    assert (tmp_path / "scores.csv").read_text().splitlines()[1].startswith(""""distance_mm","'=1+1",""")


def test_evaluate_scores_tract_variables_of_measured_parts(create_corpus, small_recipe):
    static_contours = {part: reference()[part] for part in PARTS if part != "arytenoid"}

    def displace_lower_lip(recording, displacement):
        parts = {
            part: np.repeat(curve[None], len(recording.times), 0) for part, curve in static_contours.items()
        }
        parts["lower_lip"][..., 1] -= displacement
        return replace(recording, contours=parts)

    corpus = [
        displace_lower_lip(
            recording, 0.4 + 0.2 * (recording.timeline.get_tokens_at(recording.times) == "AA")[:, None]
        )
        for recording in create_corpus(2)
    ]
    speaker = train(corpus, preset=small_recipe, progress=False)
    speaker.network.basis.mul_(1e-6)  # the output is now the mean shape
    mean_displacement = np.mean(reference()["lower_lip"] - speaker.mean_shape["lower_lip"], axis=0)[1]
    errors = evaluate(
        speaker, [displace_lower_lip(create_corpus(1)[0], mean_displacement + 0.3)]
    ).speaker.tract_variable_mm
    assert errors["lip_aperture"] == pytest.approx(3, abs=0.2)
    assert errors["velum_opening"] == pytest.approx(0, abs=0.01)
    assert "tract_length" not in errors


def test_smooth_contours_removes_noise_and_keeps_curve():
    angles = np.linspace(0, np.pi, 50)
    arc = 3 * np.column_stack([np.cos(angles), np.sin(angles)])
    noise = np.random.default_rng(0).normal(0, 0.1, (20, 50, 2))
    assert np.abs(smooth_contours(arc) - arc).max() < 1e-3
    assert (smooth_contours(arc + noise) - arc).std() < 0.06
    with pytest.raises(VtshapeError, match="control_points=3"):
        smooth_contours(arc, control_points=3)
