"""`evaluate`: the scores of a speaker on a corpus of measured contours."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import torch

from vtshape.errors import VtshapeError
from vtshape.fileio.atomic_write import StrPath
from vtshape.fileio.tables import TableOption
from vtshape.functional import get_area_law
from vtshape.geometry.parts import stack_planar_contours, to_shapes
from vtshape.measurement import from_contours
from vtshape.model.frame_times import DEFAULT_FPS
from vtshape.model.speaker import Speaker
from vtshape.model.trajectory import PredictedTrajectory
from vtshape.phonetics.timeline import Timeline
from vtshape.speech import Speech
from vtshape.training.baseline import compute_frame_token_ids, compute_phone_means
from vtshape.training.constrictions import classify_tokens
from vtshape.training.corpus import Corpus, convert_labels, filter_recordings_by_inventory, load_corpus
from vtshape.training.evaluation.gesture_scores import (
    compute_goal_rates,
    detect_closures,
    list_measurable_variables,
)
from vtshape.training.evaluation.metrics import (
    Contours,
    compute_closest_point_distance,
    compute_correlation,
    compute_point_distance,
)
from vtshape.training.evaluation.report import Evaluation, Scores
from vtshape.training.recording import Recording

_MAX_MEAN_CONTOUR_DISTANCE_CM = 1.0  # the recording sessions of one speaker differ by a few mm


def evaluate(
    speaker: StrPath | Speaker,
    corpus: Corpus,
    *,
    parts: Sequence[str] | None = None,
    tier: str | int | None = None,
    alphabet: TableOption = None,
    device: str = "cpu",
) -> Evaluation:
    """Score a speaker against measured contours, beside a baseline: the mean contours of each phone.

    Closures are counted in the area function that `predict` gives with its defaults: 50 frames per second
    and 40 sections. A closure is a section of area 0.

    Args:
        speaker: A bundled name, a path or a `Speaker`.
        corpus: A directory, or a sequence of `Recording`, in the coordinates of the speaker's predictions.
        parts: The parts to score. By default, all that both the speaker and the corpus have.
        tier: The name or number of the phone tier. By default it is detected.
        alphabet: The alphabet of French labels that differ from the speaker's tokens, as for `predict`.
        device: The torch device of the network.

    Returns:
        The scores, which print as a table.

    Raises:
        VtshapeError: If the speaker or the corpus is invalid, or most recordings have unknown tokens.

    Example:
        >>> import vtshape
        >>> from vtshape.training.recording import Recording
        >>> speech = vtshape.predict(phones=[("a", 0.2), ("p", 0.1), ("i", 0.2)])
        >>> scores = evaluate("french", [Recording(speech.timeline, speech.times, speech.contours)])
        >>> round(scores.speaker.distance_mm["tongue"], 2)
        0.0
    """
    speaker = Speaker.load(speaker)
    all_recordings = load_corpus(corpus, parts=parts, tier=tier, speaker_parts=speaker.parts)
    recordings = convert_labels(all_recordings, alphabet, speaker.tokens)
    recordings = filter_recordings_by_inventory(recordings, speaker.tokens)
    parts = list(recordings[0].contours)
    timelines = [recording.crop_timeline() for recording in recordings]
    predictions = [_predict_timeline(speaker, timeline, device) for timeline in timelines]
    phone_means = _get_phone_means(speaker, recordings)

    measured = [recording.stack_contours(parts) for recording in recordings]
    baseline = [phone_means[compute_frame_token_ids(recording, speaker.tokens)] for recording in recordings]
    predicted = [
        _stack_predicted_contours(speech, recording)
        for speech, recording in zip(predictions, recordings, strict=True)
    ]

    notes = []
    if excluded_count := len(all_recordings) - len(recordings):
        notes.append(f"{excluded_count} recordings are excluded, because they have unknown tokens.")
    if speaker.phone_means is None:
        notes.append("The speaker stores no phone means, so the baseline is fitted to this corpus.")
    offsets = compute_point_distance(*(np.concatenate(item).mean(axis=0) for item in (predicted, measured)))
    if offsets.max() > _MAX_MEAN_CONTOUR_DISTANCE_CM:
        notes.append(
            f"The mean {parts[offsets.argmax()]} of the speaker is {10 * offsets.max():.0f} mm from that "
            "of the corpus. The errors mostly measure a difference in person, coordinates or point order."
        )

    french_tokens = classify_tokens(speaker.tokens)
    speaker_scores = _score_contours(predicted, measured, parts)
    baseline_scores, measured_scores = _score_contours(baseline, measured, parts), Scores()
    if speaker.anatomy.error_message:
        notes.append(f"There is no area function. {speaker.anatomy.error_message}")
    else:
        speaker_scores.critical_rate.update(_score_exported_closures(predictions, timelines, french_tokens))
        try:
            _add_geometry_scores(
                {"speaker": speaker_scores, "baseline": baseline_scores, "measured": measured_scores},
                {"speaker": predicted, "baseline": baseline, "measured": measured},
                recordings,
                french_tokens,
            )
        except VtshapeError as error:
            notes.append(f"The measured contours have no tract variables. {error}")
    frame_count = sum(map(len, measured))
    return Evaluation(
        speaker_scores, baseline_scores, measured_scores, len(recordings), frame_count, tuple(notes)
    )


def _predict_timeline(speaker: Speaker, timeline: Timeline, device: str) -> Speech:
    trajectory = PredictedTrajectory(speaker.predict_motion(timeline, device=device), speaker.soft_contact)
    times = timeline.compute_frame_times(DEFAULT_FPS)
    return Speech(times, timeline, trajectory, speaker.anatomy, get_area_law(speaker))


def _stack_predicted_contours(speech: Speech, recording: Recording) -> Contours:
    """Return the prediction for the parts and at the frame times of a recording."""
    contours = replace(speech, times=recording.times.copy()).contours
    return np.stack([contours[part] for part in recording.contours], axis=1)


def _get_phone_means(speaker: Speaker, recordings: Sequence[Recording]) -> Contours:
    """Return the baseline for the parts of `recordings`, in scaled coordinates, (tokens, parts, 50, 2)."""
    if speaker.phone_means is None:
        return compute_phone_means(recordings, speaker.tokens)
    means = speaker.anatomy.scale_contours(to_shapes(speaker.parts, torch.tensor(speaker.phone_means)))
    return stack_planar_contours(means, list(recordings[0].contours)).numpy()


def _score_contours(predicted: list[Contours], measured: list[Contours], parts: Sequence[str]) -> Scores:
    """Average the distances over all frames, and the correlations of each recording over the recordings."""
    pairs = list(zip(predicted, measured, strict=True))
    distances, closest_point_distances = (
        10 * np.concatenate([compute_distance(*pair) for pair in pairs]).mean(axis=0, dtype=np.float64)
        for compute_distance in (compute_point_distance, compute_closest_point_distance)
    )
    correlations = np.ma.masked_invalid([compute_correlation(*pair) for pair in pairs])
    x_correlations, y_correlations = correlations.mean(axis=(0, 2)).filled(np.nan).T
    columns = (distances, closest_point_distances, x_correlations, y_correlations)
    return Scores(*(dict(zip(parts, values.tolist(), strict=True)) for values in columns))


def _score_exported_closures(
    predictions: list[Speech], timelines: Sequence[Timeline], french_tokens: Mapping[str, str]
) -> dict[str, float]:
    # Each copy releases its cached frames, so memory does not grow with the corpus.
    results = [replace(speech).evaluator.map_frames(detect_closures) for speech in predictions]
    closures = {location: np.concatenate([result[location] for result in results]) for location in results[0]}
    return compute_goal_rates(closures, timelines, [speech.times for speech in predictions], french_tokens)


def _add_geometry_scores(
    scores: Mapping[str, Scores],
    contours: Mapping[str, list[Contours]],
    recordings: Sequence[Recording],
    french_tokens: Mapping[str, str],
) -> None:
    """Add the tract variable errors, and the goal rates of the baseline and the measurements, to `scores`.

    The three sets of contours are measured as one sequence, so that they share one fitted anatomy.
    """
    parts = list(recordings[0].contours)
    frames = np.concatenate([sequence for sequences in contours.values() for sequence in sequences])
    part_contours = dict(zip(parts, frames.swapaxes(0, 1), strict=True))
    speech = from_contours(part_contours, side_passage=0, impute_lips=True)
    frame_ranges = dict(zip(contours, np.split(np.arange(len(frames)), len(contours)), strict=True))

    variables = speech.tract_variables()
    for predictor in ("speaker", "baseline"):
        for name in list_measurable_variables(parts):
            errors = variables[name][frame_ranges[predictor]] - variables[name][frame_ranges["measured"]]
            scores[predictor].tract_variable_mm[name] = 10 * float(np.abs(errors).mean())

    closures = speech.evaluator.map_frames(detect_closures)
    timelines = [recording.crop_timeline() for recording in recordings]
    frame_times = [recording.times for recording in recordings]
    for predictor in ("baseline", "measured"):
        selected_closures = {
            location: values[frame_ranges[predictor]] for location, values in closures.items()
        }
        rates = compute_goal_rates(selected_closures, timelines, frame_times, french_tokens)
        scores[predictor].critical_rate.update(rates)
