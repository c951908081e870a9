"""Check the closures, constrictions and contrasts of a speaker, on speech that it was not trained on.

python -m benchmarks.speaker DATA [--speaker NAME_OR_FILE]

DATA holds the directories textgrids/real and pronunciation.
"""

import argparse
import warnings
from collections import defaultdict
from pathlib import Path

import numpy as np

import vtshape
from benchmarks.contrasts import measure_contrasts
from benchmarks.phone_checks import measure_max_overlaps, run_phone_checks
from benchmarks.pronunciation import read_halves
from benchmarks.sentences import SENTENCES


def print_row(*cells):
    print("|", " | ".join(cells), "|")


def print_header(*cells):
    print()
    print_row(*cells)
    print("|---" * len(cells) + "|")


def print_phone_checks(speech_sets):
    results_by_set = [defaultdict(list) for _ in speech_sets]
    for results, speeches in zip(results_by_set, speech_sets.values(), strict=True):
        for speech in speeches:
            run_phone_checks(speech, results)
    print_header("Check", *speech_sets)
    for check in sorted({check for results in results_by_set for check in results}):
        verdicts = ([passed for passed, _ in results[check]] for results in results_by_set)
        print_row(
            check, *(f"{np.mean(passed):.1%} of {len(passed):,}" if passed else "" for passed in verdicts)
        )
    overlaps = (
        max(max(measure_max_overlaps(s).values()) for s in speeches) for speeches in speech_sets.values()
    )
    print_row("Largest overlap of tissues, mm", *(f"{10 * overlap:.2f}" for overlap in overlaps))
    lengths = (
        np.concatenate([s.tract_variables()["tract_length"] for s in speeches])
        for speeches in speech_sets.values()
    )
    print_row("Tract length, cm", *(f"{cm.mean():.1f} ({cm.min():.1f}-{cm.max():.1f})" for cm in lengths))


def generate_random_text(data_directory):
    """Return 3,000 dictionary words in sentences of six: enough tokens to tell 99 % from 100 %."""
    words = sorted(word for half in read_halves(data_directory).values() for word in half)
    return ". ".join(map(" ".join, np.random.default_rng(0).choice(words, (500, 6))))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data_directory", type=Path)
    parser.add_argument("--speaker", default="french")
    arguments = parser.parse_args()
    speaker = vtshape.Speaker.load(arguments.speaker)
    warnings.simplefilter("ignore")

    aligner_names = ("maus", "globalphone", "prosodylab", "rhapsodie", "sppas")
    paths = sorted((arguments.data_directory / "textgrids/real").glob("*.TextGrid"))
    print_phone_checks(
        {
            "Text at rate 1.5": [vtshape.predict(text=" ".join(SENTENCES), rate=1.5, speaker=speaker)],
            "Random words": [
                vtshape.predict(text=generate_random_text(arguments.data_directory), speaker=speaker)
            ],
            "Real alignments": [
                vtshape.predict(p, speaker=speaker) for p in paths if p.name.startswith(aligner_names)
            ],
        }
    )
    print_header("Contrast", "Quantity", "Smaller", "Larger")
    for claim, quantity, smaller_value, larger_value, _ in measure_contrasts(speaker):
        print_row(claim, quantity, f"{smaller_value:.2f}", f"{larger_value:.2f}")


if __name__ == "__main__":
    main()
