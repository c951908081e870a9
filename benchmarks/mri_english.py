"""Train speakers on real-time MRI with one thread, and score them on the test sentences.

    python benchmarks/mri_english.py DATA/mri-english [--runs default no-closure half paper]

The run `raised-palate` simulates a tracker with a larger offset: both palates are moved away from the tongue.
"""

import argparse
import math
import time
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import torch

from vtshape import evaluate, train
from vtshape.training.corpus import load_corpus
from vtshape.training.evaluation.report import format_text_table
from vtshape.training.recipe import PRESETS, Recipe


class Run(NamedTuple):
    recipe: Recipe
    sentence_stride: int = 1
    palate_shift_cm: float = 0.0


RUNS = {
    "default": Run(PRESETS["default"]),
    "no-closure": Run(replace(PRESETS["default"], closure_steps=0)),
    "half": Run(PRESETS["default"], sentence_stride=2),
    "raised-palate": Run(PRESETS["default"], palate_shift_cm=0.4),
    "paper": Run(PRESETS["paper"]),
}


def raise_palates(recordings, shift_cm):
    def shift_contours(contours):
        shift = (0, shift_cm)
        return {
            part: points + shift if part.endswith("_palate") else points for part, points in contours.items()
        }

    return [
        replace(item, contours=shift_contours(item.contours)) if shift_cm else item for item in recordings
    ]


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("corpus", type=Path, help="a directory that contains train, valid and test")
    parser.add_argument("--parts", nargs="+")
    parser.add_argument("--runs", nargs="+", choices=RUNS, default=list(RUNS))
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument(
        "--keep", type=Path, help="a directory for the speakers, and checkpoints to resume from"
    )
    args = parser.parse_args()
    torch.set_num_threads(1)
    corpora = [load_corpus(args.corpus / split, parts=args.parts) for split in ("train", "valid", "test")]

    scores, cpu_minutes = {}, {}
    for name in args.runs:
        run = RUNS[name]
        training, validation, test = (raise_palates(corpus, run.palate_shift_cm) for corpus in corpora)
        checkpoint_path = args.keep and args.keep / f"{name}.checkpoint"
        is_resumed = checkpoint_path and checkpoint_path.exists()  # the total time is then unknown
        options = {"preset": run.recipe, "seed": args.seed, "checkpoint": checkpoint_path}
        start_time = time.process_time()
        speaker = train(training[:: run.sentence_stride], validation=validation, **options)
        cpu_minutes[name] = math.nan if is_resumed else (time.process_time() - start_time) / 60
        if args.keep:
            speaker.save(args.keep / f"{name}.safetensors")
        evaluation = evaluate(speaker, test)
        scores[name] = evaluation.speaker
        print(f"\n{name}: {speaker.description}\n{evaluation}\n", flush=True)

    parts = corpora[0][0].contours
    rows = {part: [f"{run.distance_mm[part]:.3f}" for run in scores.values()] for part in parts}
    rows["stops closed"] = [
        f"{run.critical_rate.get('stops_close', math.nan):.1%}" for run in scores.values()
    ]
    rows["CPU minutes"] = [f"{minutes:.2f}" for minutes in cpu_minutes.values()]
    print(format_text_table(["distance, mm", *scores], rows))


if __name__ == "__main__":
    main()
