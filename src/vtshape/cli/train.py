"""The commands `train`, `evaluate`, `cross-validate` and `data-efficiency`."""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from vtshape.cli.overwrite_protection import OverwriteGuard
from vtshape.errors import VtshapeError
from vtshape.fileio.atomic_write import write_atomically
from vtshape.training.recipe import PRESETS

if TYPE_CHECKING:
    from vtshape.training.corpus import Corpus
    from vtshape.training.experiments import Experiment

_ALPHABET_HELP = "the alphabet of French labels, as for predict"
_DEVICE_HELP = "cpu (the default) or cuda"
_INPUT_FILE_ARGUMENTS = ("speaker", "start", "alphabet")


def add_commands(subparsers: argparse._SubParsersAction) -> None:
    """Add the four commands.

    Args:
        subparsers: The subparsers of the `vtshape` command.
    """

    def add_command(
        name: str, run: Callable[[argparse.Namespace], int], summary: str
    ) -> argparse.ArgumentParser:
        parser = subparsers.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
        parser.set_defaults(run=run)
        parser.add_argument(
            "--overwrite", action="store_true", help="also replace files that vtshape did not write"
        )
        return parser

    parser = add_command("train", _run_train, "train a speaker on your own contours")
    _add_corpus_arguments(parser)
    parser.add_argument("-o", "--output", required=True, metavar="SPEAKER", help="a .safetensors file")
    parser.add_argument(
        "--validation", metavar="CORPUS", help="keep the epoch with the lowest loss on this corpus"
    )
    parser.add_argument(
        "--checkpoint",
        metavar="FILE",
        help="written after each epoch, and resumed from (default: SPEAKER.checkpoint, deleted at the end)",
    )
    parser.add_argument("--start", metavar="SPEAKER", help="initialize the training from this speaker")
    parser.add_argument("--alphabet", help=f"{_ALPHABET_HELP}, so that the speaker can predict from text")
    _add_training_arguments(parser)

    parser = add_command("evaluate", _run_evaluate, "score a speaker against measured contours")
    parser.add_argument("speaker", metavar="SPEAKER", help="a .safetensors or .pt file, or a bundled name")
    _add_corpus_arguments(parser)
    parser.add_argument("-o", "--output", metavar="TABLE", help="also write the scores to this .csv file")
    parser.add_argument("--alphabet", help=f"{_ALPHABET_HELP}, if they differ from the speaker's tokens")
    parser.add_argument("--device", default="cpu", help=_DEVICE_HELP)

    parser = add_command(
        "cross-validate", _run_cross_validation, "train and score once for each fold of a corpus"
    )
    parser.add_argument("--folds", type=int, default=5, help="default: 5")
    parser.add_argument("--test", metavar="CORPUS", help="score on this corpus, and validate on each fold")
    _add_experiment_arguments(parser)

    parser = add_command(
        "data-efficiency", _run_data_efficiency, "train and score on nested subsets of a corpus"
    )
    parser.add_argument(
        "--shares", type=float, nargs="+", help="fractions up to 1 (default: the paper's six)"
    )
    parser.add_argument(
        "--validation", metavar="CORPUS", help="keep the epochs with the lowest loss on this corpus"
    )
    parser.add_argument(
        "--test", metavar="CORPUS", help="score on this corpus (default: 15 %% of the recordings)"
    )
    _add_experiment_arguments(parser)


def _add_corpus_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "corpus",
        metavar="CORPUS",
        help="a directory of NAME.TextGrid beside NAME.npz, its parent, or the layout of the paper's authors",
    )
    parser.add_argument("--parts", nargs="+", metavar="PART", help="use only these parts")
    parser.add_argument("--tier", help="the name or number of the phone tier")
    group = parser.add_argument_group("the authors' layout (default: inferred from the name of the TextGrid)")
    group.add_argument("--pixel-spacing", type=float, metavar="MM", help="the size of a pixel")
    group.add_argument("--fps", type=float, help="frames per second")
    group.add_argument("--frame-shift", type=int, metavar="N", help="audio frame k is at image k + N")


def _add_training_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--preset", choices=PRESETS, default="default", help="the network and its hyperparameters"
    )
    parser.add_argument("--epochs", type=int, help="replaces the epoch count of the preset")
    parser.add_argument("--seed", type=int, default=0, help="default: 0")
    parser.add_argument("--device", help=_DEVICE_HELP)
    parser.add_argument("-q", "--quiet", action="store_true", help="show no progress bar")


def _add_experiment_arguments(parser: argparse.ArgumentParser) -> None:
    _add_corpus_arguments(parser)
    parser.add_argument(
        "-o", "--output", required=True, metavar="TABLE", help="NAME.csv; NAME.png is also written"
    )
    parser.add_argument("--jobs", type=int, default=1, help="the number of parallel runs (default: 1)")
    parser.add_argument("--checkpoints", metavar="DIRECTORY", help="save each run here, and resume from it")
    _add_training_arguments(parser)


def _run_train(args: argparse.Namespace) -> int:
    from vtshape.model.speaker import check_speaker_path
    from vtshape.training.trainer import train

    check_speaker_path(args.output)
    _check_output_path(args, Path(args.output))
    checkpoint_path = Path(args.checkpoint or f"{args.output}.checkpoint")
    if checkpoint_path.resolve() == Path(args.output).resolve():
        raise VtshapeError(f"{checkpoint_path}: is both --checkpoint and --output. Use two paths.")
    speaker = train(
        _read_corpus(args, args.corpus),
        validation=args.validation and _read_corpus(args, args.validation),
        checkpoint=checkpoint_path,
        start=args.start,
        alphabet=args.alphabet,
        **_get_training_options(args),
    )
    speaker.save(args.output, overwrite=args.overwrite)
    if not args.checkpoint:
        checkpoint_path.unlink()
    print(f"{args.output}: {speaker.description}")
    return 0


def _run_evaluate(args: argparse.Namespace) -> int:
    from vtshape.training.evaluation.report import check_table_path
    from vtshape.training.evaluation.scoring import evaluate

    if args.output:
        check_table_path(args.output)
        _check_output_path(args, Path(args.output))
    options = {name: getattr(args, name) for name in ("parts", "tier", "alphabet", "device")}
    evaluation = evaluate(args.speaker, _read_corpus(args, args.corpus), **options)
    print(evaluation)
    if args.output:
        evaluation.save(args.output, overwrite=args.overwrite)
    return 0


def _run_cross_validation(args: argparse.Namespace) -> int:
    from vtshape.training.experiments import cross_validate

    _check_experiment_paths(args)
    return _run_experiment(args, cross_validate, folds=args.folds)


def _run_data_efficiency(args: argparse.Namespace) -> int:
    from vtshape.training.experiments import DEFAULT_FRACTIONS, data_efficiency

    _check_experiment_paths(args)
    validation = args.validation and _read_corpus(args, args.validation)
    return _run_experiment(
        args, data_efficiency, shares=args.shares or DEFAULT_FRACTIONS, validation=validation
    )


def _run_experiment(args: argparse.Namespace, function: "Callable[..., Experiment]", **options: Any) -> int:
    experiment = function(
        _read_corpus(args, args.corpus),
        test=args.test and _read_corpus(args, args.test),
        jobs=args.jobs,
        checkpoints=args.checkpoints,
        **options,
        **_get_training_options(args),
    )
    print(experiment)
    experiment.save(args.output, overwrite=args.overwrite)
    return 0


def _get_training_options(args: argparse.Namespace) -> dict[str, Any]:
    names = ("preset", "epochs", "seed", "device", "parts", "tier")
    return {name: getattr(args, name) for name in names} | {"progress": not args.quiet}


def _read_corpus(args: argparse.Namespace, directory: str) -> "Corpus":
    """Read the authors' layout if one of its flags is set. Otherwise return `directory` unread."""
    from vtshape.training.authors import read_authors_corpus

    layout_options = {name: getattr(args, name) for name in ("pixel_spacing", "fps", "frame_shift")}
    if all(value is None for value in layout_options.values()):
        return directory
    return read_authors_corpus(directory, tier=args.tier, **layout_options)


def _check_experiment_paths(args: argparse.Namespace) -> None:
    from vtshape.training.evaluation.report import check_table_path

    check_table_path(args.output)
    for path in (Path(args.output), Path(args.output).with_suffix(".png")):
        _check_output_path(args, path)


def _check_output_path(args: argparse.Namespace, output_path: Path) -> None:
    """Raise before the training starts if `output_path` cannot be written or may not be replaced."""
    input_paths = [Path(value) for name in _INPUT_FILE_ARGUMENTS if (value := getattr(args, name, None))]
    OverwriteGuard(input_paths, overwrite=args.overwrite).check_path(output_path)
    with write_atomically(output_path, overwrite=args.overwrite):
        pass
