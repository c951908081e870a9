"""The paper's two experiments: cross-validation, and accuracy against the amount of training data."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import numpy as np
from joblib import Parallel, delayed
from matplotlib.figure import Figure
from tqdm.auto import tqdm

from vtshape.errors import VtshapeError
from vtshape.fileio.atomic_write import StrPath, write_atomically
from vtshape.training.corpus import Corpus, collect_tokens, compute_duration_minutes, load_corpus
from vtshape.training.evaluation.report import (
    PART_MEASURE_TITLES,
    Evaluation,
    check_table_path,
    format_text_table,
    write_score_table,
)
from vtshape.training.evaluation.scoring import evaluate
from vtshape.training.experiment_figures import plot_fold_scores, plot_learning_curve
from vtshape.training.recording import Recording
from vtshape.training.splits import select_nested_subsets, split_folds, split_held_out
from vtshape.training.trainer import train

# The paper trains on these numbers of its 14 acquisitions.
DEFAULT_FRACTIONS = tuple(acquisition_count / 14 for acquisition_count in (2, 4, 6, 8, 11, 14))


class Trial(NamedTuple):
    """One training run of an experiment.

    Attributes:
        recording_count: The number of training recordings.
        training_minutes: Their duration in minutes.
        evaluation: The scores on the test recordings.
    """

    recording_count: int
    training_minutes: float
    evaluation: Evaluation


@dataclass(frozen=True, repr=False)
class Experiment(ABC):
    """The results of several training runs.

    Attributes:
        trials: The runs, in order.
        trial_name: The CSV column of the trial number, and the prefix of the checkpoint files.
    """

    trials: tuple[Trial, ...]
    trial_name: ClassVar[str]

    def get_scores(self, measure: str, predictor: str = "speaker") -> dict[str, np.ndarray]:
        """Collect one measure over the trials.

        Args:
            measure: A field of `Scores`, such as "distance_mm".
            predictor: "speaker" or "phone_means".

        Returns:
            Part name -> values, shape (trials,).
        """
        scores = [getattr(getattr(trial.evaluation, predictor), measure) for trial in self.trials]
        return {part: np.array([values[part] for values in scores]) for part in scores[0]}

    @abstractmethod
    def plot_scores(self) -> Figure:
        """Plot the distances and the correlations of all trials.

        Returns:
            A new figure.
        """

    def save(self, path: StrPath, *, overwrite: bool = False) -> None:
        """Write the scores of all trials to NAME.csv, and the figure to NAME.png.

        Args:
            path: The destination, NAME.csv.
            overwrite: Also replace files that vtshape did not write.

        Raises:
            VtshapeError: If the suffix is wrong, or a file cannot be written or may not be replaced.
        """
        check_table_path(path)
        with write_atomically(path, overwrite=overwrite) as temporary_path:
            write_score_table(temporary_path, self._iterate_rows())
            self.plot_scores().savefig(temporary_path.with_suffix(".png"), dpi=120)

    def _iterate_rows(self) -> Iterator[dict[str, object]]:
        for trial_number, trial in enumerate(self.trials, 1):
            columns = {"recordings": trial.recording_count, "minutes": trial.training_minutes}
            for row in trial.evaluation.iterate_rows():
                yield {self.trial_name: trial_number, **columns, **row}


class CrossValidation(Experiment):
    """The result of `cross_validate`. It prints as the mean and the standard deviation over the folds."""

    trial_name = "fold"

    def plot_scores(self) -> Figure:
        return plot_fold_scores(self.get_scores)

    def __repr__(self) -> str:
        columns = [self.get_scores(measure) for measure in PART_MEASURE_TITLES]
        columns.append(self.get_scores("distance_mm", "phone_means"))
        rows = {
            part: [f"{column[part].mean():.2f} ± {column[part].std(ddof=1):.2f}" for column in columns]
            for part in columns[0]
        }
        return format_text_table(["part", *PART_MEASURE_TITLES.values(), "phone means, mm"], rows)


class DataEfficiency(Experiment):
    """The result of `data_efficiency`. It prints as the distance at each amount of training data."""

    trial_name = "step"

    def plot_scores(self) -> Figure:
        return plot_learning_curve([trial.training_minutes for trial in self.trials], self.get_scores)

    def __repr__(self) -> str:
        distances = self.get_scores("distance_mm")
        return format_text_table(
            ["distance, mm", *(f"{trial.training_minutes:.1f} min" for trial in self.trials)],
            {part: [f"{value:.2f}" for value in values] for part, values in distances.items()},
        )


def cross_validate(
    corpus: Corpus,
    *,
    folds: int = 5,
    test: Corpus | None = None,
    parts: Sequence[str] | None = None,
    tier: str | int | None = None,
    seed: int = 0,
    **options: Any,
) -> CrossValidation:
    """Train and evaluate one speaker per fold. The files of a subdirectory are always in the same fold.

    Args:
        corpus: A directory, or a sequence of `Recording`.
        folds: The number of folds.
        test: If set, each fold is the validation corpus of its speaker, and all speakers are evaluated on
            `test`, as in the paper. Otherwise each speaker is evaluated on its held-out fold.
        parts: As for `train`.
        tier: As for `train`.
        seed: The seed of the partition and of each run.
        **options: `jobs` (the number of parallel runs), `checkpoints` (a directory to save each run in and
            resume it from), and the `progress`, `preset`, `epochs` and `device` of `train`.

    Returns:
        The scores of each fold.

    Raises:
        VtshapeError: If there are fewer recordings than folds, or as `train` does.
    """
    recordings, test_recordings = _load_corpora([corpus, test], parts, tier)
    splits = [
        _TrialSplit(training, fold, test_recordings) if test_recordings else _TrialSplit(training, [], fold)
        for training, fold in split_folds(recordings, folds, seed)
    ]
    return CrossValidation(_run_trials(splits, CrossValidation.trial_name, seed=seed, **options))


def data_efficiency(
    corpus: Corpus,
    *,
    shares: Sequence[float] = DEFAULT_FRACTIONS,
    validation: Corpus | None = None,
    test: Corpus | None = None,
    parts: Sequence[str] | None = None,
    tier: str | int | None = None,
    seed: int = 0,
    **options: Any,
) -> DataEfficiency:
    """Train speakers on nested subsets of a corpus, and evaluate them on one test corpus.

    Args:
        corpus: A directory, or a sequence of `Recording`.
        shares: The size of each subset, as a fraction of the corpus above 0 and at most 1.
        validation: As for `train`.
        test: The test corpus. By default, 15 % of `corpus` is held out.
        parts: As for `train`.
        tier: As for `train`.
        seed: The seed of the subsets and of each run.
        **options: As for `cross_validate`.

    Returns:
        The scores of each subset.

    Raises:
        VtshapeError: If `shares` is invalid, or as `train` does.
    """
    recordings, validation_recordings, test_recordings = _load_corpora(
        [corpus, validation, test], parts, tier
    )
    if not test_recordings:
        recordings, test_recordings = split_held_out(recordings, seed)
    splits = [
        _TrialSplit(subset, validation_recordings, test_recordings)
        for subset in select_nested_subsets(recordings, shares, seed)
    ]
    return DataEfficiency(_run_trials(splits, DataEfficiency.trial_name, seed=seed, **options))


class _TrialSplit(NamedTuple):
    training: list[Recording]
    validation: list[Recording]
    test: list[Recording]


def _load_corpora(
    corpora: list[Corpus | None], parts: Sequence[str] | None, tier: str | int | None
) -> list[list[Recording]]:
    """Load each corpus with the parts of the first. None gives an empty list."""
    loaded_corpora: list[list[Recording]] = []
    for corpus in corpora:
        loaded_corpora.append([] if corpus is None else load_corpus(corpus, parts=parts, tier=tier))
        parts = list(loaded_corpora[0][0].contours)
    return loaded_corpora


def _run_trials(
    splits: list[_TrialSplit],
    trial_name: str,
    *,
    jobs: int = 1,
    checkpoints: StrPath | None = None,
    progress: bool = True,
    **options: Any,
) -> tuple[Trial, ...]:
    if jobs < 1:
        raise VtshapeError(f"jobs={jobs} is invalid. Pass an integer of at least 1.")
    if checkpoints is not None and not Path(checkpoints).is_dir():
        raise VtshapeError(f"{checkpoints}: no such directory. Create it, or omit checkpoints.")
    # As in the paper, all runs share one inventory, so a phone that a subset lacks adds to its error.
    tokens = collect_tokens(recording for corpus in splits[-1] for recording in corpus)
    trials = Parallel(jobs, return_as="generator")(
        delayed(_run_trial)(
            split,
            tokens=tokens,
            checkpoint=checkpoints and Path(checkpoints, f"{trial_name}-{trial_number}.safetensors"),
            progress=progress and jobs == 1,
            **options,
        )
        for trial_number, split in enumerate(splits, 1)
    )
    return tuple(tqdm(trials, total=len(splits), unit=trial_name, disable=not progress))


def _run_trial(split: _TrialSplit, **options: Any) -> Trial:
    speaker = train(split.training, validation=split.validation or None, **options)
    return Trial(len(split.training), compute_duration_minutes(split.training), evaluate(speaker, split.test))
