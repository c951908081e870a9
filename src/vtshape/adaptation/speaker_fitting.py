"""Adaptation of a speaker to the recordings of one person."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import torch
from numpy.typing import NDArray
from tqdm.auto import tqdm

from vtshape.adaptation.acoustic_losses import NO_TARGETS, build_formant_targets
from vtshape.adaptation.adaptation_report import AdaptationReport, check_plot_path
from vtshape.adaptation.anatomy_fitting import fit_scaling
from vtshape.adaptation.audio_corpus import AudioCorpus, describe_corpus, read_audio_corpus
from vtshape.adaptation.audio_recording import AudioRecording
from vtshape.adaptation.fine_tuning import FineTuningSettings, fine_tune_speaker
from vtshape.adaptation.formant_scoring import predict_formants, predict_vowel_means
from vtshape.adaptation.formant_tracking import FormantTracks, track_formants
from vtshape.adaptation.frame_sampler import FrameSampler
from vtshape.adaptation.synthetic_timelines import (
    build_timeline,
    generate_logatomes,
    generate_sustained_phones,
)
from vtshape.errors import VtshapeError
from vtshape.fileio.atomic_write import StrPath
from vtshape.fileio.tables import TableOption
from vtshape.model.devices import resolve_device
from vtshape.model.speaker import Speaker
from vtshape.phonetics.phone_set import FRENCH_TOKENS
from vtshape.prosody.intonation import MEAN_F0_RANGE_HZ
from vtshape.validation import check_integer_in_range

MIN_SPEECH_SECONDS = 20.0

_MIN_FRAME_COUNT = 400
# Every eighth group of ten consecutive vowels is held out of the fit.
_HELD_OUT_GROUP_SIZE, _HELD_OUT_PERIOD = 10, 8
_SETTINGS = FineTuningSettings(step_count=500, position_weight=2e-4, velocity_weight=1e-3)
# The step count grows with the square root of the frame count, from this reference, within these factors.
_REFERENCE_FRAME_COUNT = 5000
_STEP_COUNT_FACTOR_RANGE = (0.5, 3.0)
_RECORDED_CROP_COUNT, _SYNTHETIC_CROP_COUNT = 9, 4
_LOGATOME_COUNT, _SUSTAINED_COUNT = 300, 100


def adapt_speaker(
    corpus: AudioCorpus,
    *,
    start: StrPath | Speaker = "french",
    tier: str | int | None = None,
    alphabet: TableOption = None,
    plot: StrPath | None = None,
    overwrite: bool = False,
    steps: int | None = None,
    seed: int = 0,
    device: str | torch.device = "cpu",
    progress: bool = True,
) -> Speaker:
    """Fit the anatomy, the vowel targets, the coarticulation and the mean F0 of a speaker to audio.

    The articulation of the result is inferred from formants. It is not a measurement.

    Args:
        corpus: A directory with each NAME.wav or NAME.flac beside its NAME.TextGrid, or a list of such
            directories or files. All must be of one person, with at least 20 s of speech. 3 minutes is good.
        start: The speaker to adapt: a bundled name, a path or a `Speaker`. It is not modified.
        tier: The phone tier, as for `predict`.
        alphabet: The alphabet of its labels, as for `predict`.
        plot: A .png, .svg or .pdf file for a plot of measured against predicted vowels.
        overwrite: Let the plot replace a file that vtshape did not write.
        steps: The number of optimiser steps. By default 250 to 1500, by the amount of speech.
        seed: The seed of the training.
        device: The torch device of the training.
        progress: Show a progress bar, and print the errors on held-out frames.

    Returns:
        The adapted speaker.

    Raises:
        VtshapeError: If there is too little speech, if a recording is silent, clipped or does not match its
            TextGrid, or if an option is invalid.
    """
    if plot is not None:
        check_plot_path(plot, overwrite=overwrite)
    if steps is not None:
        check_integer_in_range("steps", steps, 1, 100_000)
    check_integer_in_range("seed", seed, 0, 2**32 - 1)
    base_speaker, target_device = Speaker.load(start), resolve_device(device)
    _check_base_speaker(base_speaker)
    recordings = read_audio_corpus(corpus, tier=tier, alphabet=alphabet)
    tracks = track_formants(recordings)
    speech_seconds = sum(recording.speech_seconds for recording in recordings)
    if speech_seconds < MIN_SPEECH_SECONDS or len(tracks.times) < _MIN_FRAME_COUNT:
        raise VtshapeError(
            f"{describe_corpus(corpus)}: too little speech: {speech_seconds:.1f} s (minimum "
            f"{MIN_SPEECH_SECONDS:g} s) with {len(tracks.times)} voiced frames of oral vowels (minimum "
            f"{_MIN_FRAME_COUNT}). Add recordings; 3 minutes give a good fit."
        )

    is_held_out = _select_held_out_frames(tracks)
    training_tracks, held_out_tracks = tracks.select_frames(~is_held_out), tracks.select_frames(is_held_out)
    step_factor = np.clip(math.sqrt(len(tracks.times) / _REFERENCE_FRAME_COUNT), *_STEP_COUNT_FACTOR_RANGE)
    settings = replace(_SETTINGS, step_count=steps or round(_SETTINGS.step_count * step_factor))
    timelines = [recording.timeline for recording in recordings]
    with _use_one_thread(), tqdm(total=settings.step_count, desc="Adapting", disable=not progress) as bar:
        speaker = replace(
            base_speaker,
            scaling=fit_scaling(base_speaker, timelines, training_tracks),
            mean_f0=float(np.clip(np.median(tracks.f0), *MEAN_F0_RANGE_HZ)),
            phone_means=None,
            description=(
                f"Speaker {base_speaker.name!r} adapted to the formants of {speech_seconds / 60:.1f} minutes "
                f"of speech in {len(recordings)} recordings. Its articulation is inferred, not measured."
            ),
        )
        samplers = _build_samplers(speaker, recordings, training_tracks, np.random.default_rng(seed))
        speaker = fine_tune_speaker(
            speaker, samplers, settings, seed=seed, device=target_device, on_step=bar.update
        )

    report = AdaptationReport(
        held_out_tracks,
        before=predict_formants(base_speaker, timelines, held_out_tracks),
        after=predict_formants(speaker, timelines, held_out_tracks),
        vowel_means=predict_vowel_means(training_tracks, held_out_tracks),
    )
    if progress:
        print(report)
    if plot is not None:
        report.save_vowel_plot(plot, overwrite=overwrite)
    return speaker


def _check_base_speaker(speaker: Speaker) -> None:
    if (
        not speaker.soft_contact
        or not set(FRENCH_TOKENS) <= set(speaker.tokens)
        or speaker.anatomy.fitted_parts
    ):
        raise VtshapeError(
            f"start={speaker.name!r} cannot be adapted to audio, which needs the tokens and the anatomy of a "
            "bundled speaker. Pass a bundled speaker, or one that was adapted from it."
        )


def _select_held_out_frames(tracks: FormantTracks) -> NDArray[np.bool_]:
    starts_vowel = (np.diff(tracks.recording_indices) != 0) | (np.diff(tracks.token_indices) != 0)
    vowel_indices = np.r_[0, starts_vowel.cumsum()]
    group_size = min(_HELD_OUT_GROUP_SIZE, 1 + vowel_indices[-1] // (4 * _HELD_OUT_PERIOD))
    if vowel_indices[-1] < _HELD_OUT_PERIOD:  # a few sustained vowels
        return np.arange(len(vowel_indices)) // _HELD_OUT_GROUP_SIZE % _HELD_OUT_PERIOD == 1
    return vowel_indices // group_size % _HELD_OUT_PERIOD == _HELD_OUT_PERIOD // 2


def _build_samplers(
    speaker: Speaker, recordings: Sequence[AudioRecording], tracks: FormantTracks, rng: np.random.Generator
) -> list[FrameSampler]:
    """Return the recorded examples, and synthetic ones that keep closures in the contexts that those lack."""
    targets = build_formant_targets(tracks, len(recordings))
    recorded = [(recording.timeline, t) for recording, t in zip(recordings, targets, strict=True)]
    phone_lists = [generate_logatomes(rng) for _ in range(_LOGATOME_COUNT)]
    phone_lists += [generate_sustained_phones(rng) for _ in range(_SUSTAINED_COUNT)]
    synthetic = [(build_timeline(phones, speaker.fps), NO_TARGETS) for phones in phone_lists]
    return [
        FrameSampler(speaker, recorded, _RECORDED_CROP_COUNT),
        FrameSampler(speaker, synthetic, _SYNTHETIC_CROP_COUNT),
    ]


@contextmanager
def _use_one_thread() -> Iterator[None]:
    """The operations of a step are too small to divide, so further threads would mostly busy-wait."""
    thread_count = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(thread_count)
