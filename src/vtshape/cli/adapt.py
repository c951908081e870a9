"""`vtshape adapt`: fit a speaker to recordings."""

import argparse
from pathlib import Path

from vtshape.errors import VtshapeError


def add_commands(subparsers: argparse._SubParsersAction) -> None:
    """Add the `adapt` command.

    Args:
        subparsers: The top-level subparsers.
    """
    parser = subparsers.add_parser(
        "adapt",
        help="fit a speaker to audio recordings",
        description="Fit the anatomy, vowels, coarticulation and F0 of a speaker to one person's recordings.",
    )
    parser.add_argument(
        "corpus", nargs="+", type=Path, help="a directory of NAME.wav or NAME.flac beside NAME.TextGrid"
    )
    parser.add_argument("-o", "--output", type=Path, required=True, help="the speaker: NAME.safetensors")
    parser.add_argument(
        "--plot", type=Path, help="the vowel plot (default: NAME.vowels.png beside the speaker)"
    )
    parser.add_argument("--start", default="french", help="the speaker to adapt (default: french)")
    parser.add_argument("--tier", help="the name or number of the phone tier")
    parser.add_argument("--alphabet", help="the alphabet of the phone labels")
    parser.add_argument("--steps", type=int, help="optimiser steps (default: by the amount of speech)")
    parser.add_argument("--seed", type=int, default=0, help="the seed of the training (default: 0)")
    parser.add_argument("--device", default="cpu", help="the torch device (default: cpu)")
    parser.add_argument("--overwrite", action="store_true", help="replace files that vtshape did not write")
    parser.add_argument("-q", "--quiet", action="store_true", help="print no progress bar and no table")
    parser.set_defaults(run=_run_adaptation)


def _run_adaptation(arguments: argparse.Namespace) -> int:
    from vtshape.adaptation.speaker_fitting import adapt_speaker
    from vtshape.fileio.atomic_write import check_replaceable
    from vtshape.model.speaker import check_speaker_path

    output_path = arguments.output
    check_speaker_path(output_path)
    check_replaceable(output_path, overwrite=arguments.overwrite)
    if not output_path.parent.is_dir():
        raise VtshapeError(f"{output_path}: the directory {output_path.parent} does not exist. Create it.")
    plot_path = arguments.plot or output_path.with_suffix(".vowels.png")
    speaker = adapt_speaker(
        arguments.corpus,
        start=arguments.start,
        tier=arguments.tier,
        alphabet=arguments.alphabet,
        plot=plot_path,
        overwrite=arguments.overwrite,
        steps=arguments.steps,
        seed=arguments.seed,
        device=arguments.device,
        progress=not arguments.quiet,
    )
    speaker.save(output_path, overwrite=arguments.overwrite)
    if not arguments.quiet:
        print(f"Wrote {output_path} and {plot_path}")
    return 0
