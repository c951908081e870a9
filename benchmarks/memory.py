"""Measure the peak memory of an hour of speech through the Python interface, on Linux.

python benchmarks/memory.py
"""

import multiprocessing
import resource
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
from praatio.textgrid import IntervalTier, Textgrid

import vtshape
from vtshape.phonetics.phone_set import FRENCH_TOKENS

TOTAL_SECONDS = 3600
FILE_SECONDS = 2.4
PHONE_SECONDS = 0.08


def create_textgrid(duration: float, seed: int = 0) -> Textgrid:
    labels = np.random.default_rng(seed).choice(FRENCH_TOKENS, round(duration / PHONE_SECONDS)).tolist()
    edges = (PHONE_SECONDS * np.arange(len(labels) + 1)).tolist()
    grid = Textgrid()
    grid.addTier(IntervalTier("phones", list(zip(edges, edges[1:], labels, strict=False)), 0, edges[-1]))
    return grid


def compute_quantities(speech: "vtshape.Speech") -> tuple[object, ...]:
    return speech.area_function(), speech.nasal_port(), speech.formants(), speech.tract_variables()


def run_batch() -> None:
    grids = (create_textgrid(FILE_SECONDS, seed) for seed in range(round(TOTAL_SECONDS / FILE_SECONDS)))
    for speech in vtshape.predict_batch(grids, alphabet="sampa"):
        compute_quantities(speech)


def run_export() -> None:
    speech = vtshape.predict(create_textgrid(TOTAL_SECONDS), alphabet="sampa")
    compute_quantities(speech)
    with tempfile.TemporaryDirectory() as directory:
        speech.export(Path(directory, "hour.npz"))


def run_edit() -> None:
    speech = vtshape.predict(create_textgrid(TOTAL_SECONDS), alphabet="sampa")
    compute_quantities(speech.edit_articulators(velum_opening=0.4, jaw_opening=lambda values: values + 0.2))


def measure_peak_gib(workload: Callable[[], None]) -> float:
    workload()
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20


def main() -> None:
    print("| An hour, to areas, port, formants and tract variables | Peak memory, GiB |")
    print("|---|---|")
    for label, workload in {
        f"`predict_batch` on files of {FILE_SECONDS} s": run_batch,
        "`predict` on one file, then export to `.npz`": run_export,
        "`predict` on one file, with the jaw and the velum edited": run_edit,
    }.items():
        with multiprocessing.get_context("spawn").Pool(1) as pool:  # the peak is recorded per process
            print(f"| {label} | {pool.apply(measure_peak_gib, [workload]):.2f} |", flush=True)


if __name__ == "__main__":
    main()
