"""Fine-tuning of a bundled speaker on recorded French and on published vowel formants."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from recipes.vowel_norms import (
    build_sustained_targets,
    normalize_tracks,
    read_connected_norms,
    read_sustained_norms,
)
from vtshape import Speaker
from vtshape.adaptation.acoustic_losses import NO_TARGETS, build_formant_targets
from vtshape.adaptation.audio_corpus import read_audio_corpus
from vtshape.adaptation.formant_tracking import FormantTracks, track_formants
from vtshape.adaptation.frame_sampler import FrameSampler
from vtshape.adaptation.synthetic_timelines import build_timeline, generate_sustained_phones
from vtshape.phonetics.timeline import Timeline

# The other sets of speech-french are kept for evaluation.
TRAINING_SETS = {"zohra": ("zohra-sentences", "zohra-words"), "jacques": ("jacques-phrases",)}

# Crops in a batch: from each recorded person, from sustained phones, and from timelines without targets
_RECORDED_CROP_COUNT, _SUSTAINED_CROP_COUNT, _SYNTHETIC_CROP_COUNT = 8, 3, 5
_SUSTAINED_TIMELINE_COUNT = 600
# The variation of F3 with context differs between people, so two of them must not determine it.
_RECORDED_FORMANT_WEIGHTS = (1.0, 1.15, 0.5)
_SUSTAINED_FORMANT_WEIGHTS = (3.0, 1.5, 0.4)
# The rule-based shapes of sustained vowels already have about the right formants, and must stay recognisable.
_SUSTAINED_STIFFNESS = 14.0


class Talker(NamedTuple):
    """The recordings of one person."""

    timelines: list[Timeline]
    tracks: FormantTracks


def read_talker(data_directory: Path, set_names: Sequence[str]) -> Talker:
    """Track the formants of one person.

    Args:
        data_directory: The directory that holds speech-french/.
        set_names: The person's directories in speech-french/.

    Returns:
        The timelines and the measured frames.
    """
    recordings = read_audio_corpus([data_directory / "speech-french" / name for name in set_names])
    return Talker([recording.timeline for recording in recordings], track_formants(recordings))


def build_samplers(
    speaker: Speaker,
    talkers: Sequence[Talker],
    synthetic_timelines: Sequence[Timeline],
    data_directory: Path,
    sex: str,
) -> list[FrameSampler]:
    """Prepare the examples for `fine_tune_speaker`.

    Args:
        speaker: The speaker to fine-tune.
        talkers: The recorded people. Their formants are normalised to the norms of `sex`.
        synthetic_timelines: Timelines without formant targets, which keep closures in all contexts.
        data_directory: The directory that holds formants/.
        sex: "F" or "M".

    Returns:
        One sampler per person, one for sustained phones and one for `synthetic_timelines`.
    """
    sustained_norms = read_sustained_norms(data_directory, sex)
    connected_norms = read_connected_norms(data_directory, sex)
    samplers = []
    for timelines, tracks in talkers:
        tracks = normalize_tracks(tracks, timelines, connected_norms, sustained_norms)
        examples = [
            (timeline, targets._replace(weights=targets.weights * _RECORDED_FORMANT_WEIGHTS))
            for timeline, targets in zip(
                timelines, build_formant_targets(tracks, len(timelines)), strict=True
            )
        ]
        samplers.append(FrameSampler(speaker, examples, _RECORDED_CROP_COUNT))

    rng = np.random.default_rng(0)
    timelines = [
        build_timeline(generate_sustained_phones(rng), speaker.fps) for _ in range(_SUSTAINED_TIMELINE_COUNT)
    ]
    sustained = [
        (t, build_sustained_targets(t, sustained_norms, _SUSTAINED_FORMANT_WEIGHTS)) for t in timelines
    ]
    return [
        *samplers,
        # The targets of a sustained vowel hold up to the edges of a crop.
        FrameSampler(
            speaker, sustained, _SUSTAINED_CROP_COUNT, margin_frame_count=0, stiffness=_SUSTAINED_STIFFNESS
        ),
        FrameSampler(
            speaker, [(timeline, NO_TARGETS) for timeline in synthetic_timelines], _SYNTHETIC_CROP_COUNT
        ),
    ]
