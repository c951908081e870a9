"""Build the bundled speakers.

    python -m recipes.speaker DATA

DATA holds the directories maeda, formants, durations and speech-french. docs/model-card.md names their
sources. An interrupted run resumes from the checkpoints in --work.
"""

import argparse
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from tqdm.auto import tqdm

import vtshape
from recipes.acoustic_fit import TRAINING_SETS, build_samplers, read_talker
from recipes.gestures import GestureModel
from recipes.phone_targets import fit_phone_targets
from recipes.rule_corpus import articulate_timeline, generate_timelines
from recipes.shape_space import build_shape_space
from recipes.vowel_norms import read_sustained_norms
from vtshape import Speaker
from vtshape.adaptation.fine_tuning import FineTuningSettings, fine_tune_speaker
from vtshape.geometry.area_law import DEFAULT_AREA_LAW
from vtshape.geometry.parts import PARTS
from vtshape.model.speaker import BUNDLED_SPEAKER_DIRECTORY
from vtshape.phonetics.phone_set import FRENCH_TOKENS
from vtshape.phonetics.timeline import Timeline
from vtshape.training.recipe import Recipe

_SENTENCE_COUNT = 1000
# The rule-based corpus has no noise to overfit, so there is no dropout.
_IMITATION_RECIPE = Recipe(
    embedding=32, hidden=80, components=20, dropout=0.0, weight_decay=0.01, rate=6e-3, epochs=14,
    batch=16, crop=1.4, margin=0.16, side_weight=0.02, forgetful=True,
)  # fmt: skip
_WOMAN_SETTINGS = FineTuningSettings(step_count=1600)
_MAN_SETTINGS = FineTuningSettings(step_count=600, learning_rate=1.5e-3)

# Sizes relative to a woman of 20, from the growth curves of Goldstein (1980): a man of 20, and the mean of
# a girl and a boy of 8.
_MAN_ANATOMY = {"oral_scale": 1.08, "pharynx_scale": 1.29, "mean_f0": 115}
_CHILD_ANATOMY = {"oral_scale": 0.88, "pharynx_scale": 0.76, "mean_f0": 250}

_DESCRIPTIONS = {
    "french": (
        "A woman. Her movement is fitted to the formants of two French speakers and to Calliope's vowels, "
        "on a mean MRI anatomy. The articulation is inferred from sound, not measured."
    ),
    "french-male": (
        "A man: `french` on an anatomy scaled by Goldstein's growth curves, fitted again with Calliope's "
        "male vowels. The articulation is inferred from sound, not measured."
    ),
    "french-child": (
        "A child of about eight: `french` on an anatomy scaled by Goldstein's growth curves. It is an "
        "extrapolation, fitted to no child's speech."
    ),
}


def train_rule_speaker(
    data_directory: Path, timelines: Sequence[Timeline], checkpoint: Path, seed: int
) -> Speaker:
    """Train a network to imitate movement by rule. It is the prior of the fit to recordings.

    Args:
        data_directory: The directory that holds maeda/ and formants/.
        timelines: The timelines to articulate.
        checkpoint: The file that is written after each epoch.
        seed: The seed of the training.

    Returns:
        A speaker on the reference anatomy.
    """
    space = build_shape_space(data_directory)
    gesture_model = GestureModel(space, fit_phone_targets(space, read_sustained_norms(data_directory)))
    recordings = [articulate_timeline(gesture_model, timeline) for timeline in timelines]
    speaker = vtshape.train(
        recordings,
        preset=_IMITATION_RECIPE,
        tokens=FRENCH_TOKENS,
        parts=PARTS,
        seed=seed,
        checkpoint=checkpoint,
    )
    return replace(speaker, area_law=DEFAULT_AREA_LAW, soft_contact=True)


def build_speakers(data_directory: Path, work_directory: Path, seed: int) -> dict[str, Speaker]:
    """Build the three bundled speakers.

    Args:
        data_directory: The directory that holds the public data.
        work_directory: The directory of the checkpoints.
        seed: The seed of the synthetic corpus and of the training.

    Returns:
        Bundled name -> speaker.
    """

    def run_stage(name: str, build_speaker: Callable[[], Speaker]) -> Speaker:
        path = work_directory / f"{name}-seed{seed}.safetensors"
        if not path.exists():
            build_speaker().save(path)
        return Speaker.load(path)

    def fit_to_recordings(speaker: Speaker, sex: str, settings: FineTuningSettings) -> Speaker:
        samplers = build_samplers(speaker, talkers, timelines, data_directory, sex)
        with tqdm(total=settings.step_count, unit="step") as bar:
            return fine_tune_speaker(speaker, samplers, settings, seed=seed, on_step=bar.update)

    timelines = generate_timelines(data_directory, np.random.default_rng(seed), _SENTENCE_COUNT)
    checkpoint = work_directory / f"rules-seed{seed}.checkpoint"
    prior = run_stage("rules", lambda: train_rule_speaker(data_directory, timelines, checkpoint, seed))
    talkers = [read_talker(data_directory, set_names) for set_names in TRAINING_SETS.values()]
    woman = run_stage("woman", lambda: fit_to_recordings(prior, "F", _WOMAN_SETTINGS))
    man = run_stage("man", lambda: fit_to_recordings(woman.scale_anatomy(**_MAN_ANATOMY), "M", _MAN_SETTINGS))
    speakers = {"french": woman, "french-male": man, "french-child": woman.scale_anatomy(**_CHILD_ANATOMY)}
    return {name: replace(speaker, description=_DESCRIPTIONS[name]) for name, speaker in speakers.items()}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data_directory", type=Path)
    parser.add_argument(
        "-o", "--output", type=Path, default=BUNDLED_SPEAKER_DIRECTORY / "french.safetensors",
        help="the file of the woman; NAME-male and NAME-child are written beside it",
    )  # fmt: skip
    parser.add_argument("--work", type=Path, default=Path("build/speaker"), help="the checkpoint directory")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    torch.set_num_threads(1)  # the operations are too small to divide, and the order of sums is then fixed
    start_time = time.monotonic()
    arguments.work.mkdir(parents=True, exist_ok=True)
    for name, speaker in build_speakers(arguments.data_directory, arguments.work, arguments.seed).items():
        path = arguments.output.with_stem(arguments.output.stem + name.removeprefix("french"))
        speaker.save(path, overwrite=path.parent == BUNDLED_SPEAKER_DIRECTORY)
        print(f"Wrote {path}")
    print(f"Finished in {(time.monotonic() - start_time) / 60:.1f} minutes")


if __name__ == "__main__":
    main()
