"""Time the geometry and acoustics against VocalTractLab, on one thread and in one run.

pip install vocaltractlab-cython
python -m benchmarks.geometry [LONG.TextGrid SENTENCE.TextGrid] [--corpus DIRECTORY]

Inputs that are not given are generated from the benchmark sentences. The peer of the formants and of the
transfer function (512 frequencies) is VocalTractLab's transfer function. For the other rows, it is
VocalTractLab's fast area function.
"""

import argparse
import tempfile
import time
from collections.abc import Callable, Sequence
from functools import partial
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import torch
import vocaltractlab_cython as vtl
from praatio import textgrid

import vtshape
from benchmarks.sentences import SENTENCES
from vtshape import functional
from vtshape.acoustics.formants import formants
from vtshape.inputs.reader import read_timeline

MIN_MEASUREMENT_SECONDS = 0.3
LONG_INPUT_SENTENCE_COUNT = 120  # about 6 minutes
CORPUS_FILE_COUNT = 432
FREQUENCIES_HZ = np.linspace(0, 8000, 512)
PEER_STATES = [vtl.get_shape(vowel, "tract") for vowel in "aeiou"]

Workload = Callable[[], int]  # returns the number of frames that it processed


def measure_frame_rate(workload: Workload) -> float:
    """Return frames per second of processor time."""
    frame_count, start_time = 0, time.process_time()
    while (elapsed := time.process_time() - start_time) < MIN_MEASUREMENT_SECONDS:
        frame_count += workload()
    return frame_count / elapsed


def write_sentences(path: Path, sentences: Sequence[str]) -> Path:
    """Write a TextGrid with the words and phones of `sentences`."""
    timeline = read_timeline(text=" ".join(sentences))
    edges = timeline.edges.tolist()
    tiers = {
        "words": [(word.start, word.end, word.label) for word in timeline.words],
        "phones": list(zip(edges, edges[1:], timeline.tokens, strict=False)),
    }
    grid = textgrid.Textgrid()
    for name, intervals in tiers.items():
        grid.addTier(textgrid.IntervalTier(name, intervals, 0, edges[-1]))
    grid.save(str(path), "long_textgrid", includeBlankSpaces=True)
    return path


def derive_areas(speech: vtshape.Speech) -> int:
    """Compute the contours, the area function and the nasal port."""
    results = speech.contours["tongue"], speech.area_function().areas, speech.nasal_port().area
    return min(map(len, results))


def predict_areas(path: Path) -> int:
    return derive_areas(vtshape.predict(path))


def predict_formants(path: Path) -> int:
    speech = vtshape.predict(path)
    return min(derive_areas(speech), len(speech.formants()), len(speech.tract_variables()["tract_length"]))


def predict_corpus(paths: Sequence[Path]) -> int:
    return sum(map(derive_areas, vtshape.predict_batch(paths)))


def predict_outlines(path: Path) -> int:
    return len(vtshape.predict(path).outlines())


def predict_single_outlines(path: Path) -> int:
    speech = vtshape.predict(path)
    return len([speech.outline(frame) for frame in range(len(speech.times))])


def predict_transfer_function(path: Path, side_branches: bool | tuple[str, ...]) -> int:
    return len(vtshape.predict(path).transfer_function(FREQUENCIES_HZ, side_branches=side_branches))


@torch.inference_mode()
def convert_contours_to_areas(contours: torch.Tensor, side_passage: torch.Tensor) -> int:
    return len(functional.compute_area_function(contours, side_passage).areas)


@torch.inference_mode()
def convert_areas_to_formants(areas: torch.Tensor, lengths: torch.Tensor) -> int:
    return len(formants(areas, lengths)[0])


def compute_peer_areas() -> int:
    return len([vtl.tract_state_to_tube_state(state, fast_calculation=True) for state in PEER_STATES])


def compute_peer_spectra() -> int:
    # 1024 samples of a symmetric spectrum are 512 distinct frequencies.
    return len(
        [vtl.tract_state_to_transfer_function(state, n_spectrum_samples=1024) for state in PEER_STATES]
    )


def print_comparison(name: str, workload: Workload, peer: Workload, round_count: int) -> None:
    frame_count = workload()
    # The two alternate, so that a change in the machine's load affects both.
    rates = np.array([(measure_frame_rate(workload), measure_frame_rate(peer)) for _ in range(round_count)])
    ratios = rates[:, 0] / rates[:, 1]
    rate, peer_rate = np.median(rates, axis=0)
    print(
        f"| {name} | {frame_count:,} | {rate:,.0f} | {peer_rate:,.0f} | {np.median(ratios):.0f}x "
        f"| {ratios.min():.0f}-{ratios.max():.0f} |",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("long", type=Path, nargs="?", help="a TextGrid of several minutes")
    parser.add_argument("sentence", type=Path, nargs="?", help="a TextGrid of one sentence")
    parser.add_argument("--corpus", type=Path, help="a directory of short TextGrids")
    parser.add_argument("--rounds", type=int, default=7, help="measurements per workload")
    arguments = parser.parse_args()
    torch.set_num_threads(1)

    with tempfile.TemporaryDirectory() as directory:
        sentence_paths = [
            write_sentences(Path(directory, f"{index}.TextGrid"), [sentence])
            for index, sentence in enumerate(SENTENCES)
        ]
        long_sentences = list(islice(cycle(SENTENCES), LONG_INPUT_SENTENCE_COUNT))
        long_path = arguments.long or write_sentences(Path(directory, "long.TextGrid"), long_sentences)
        paragraph_path = write_sentences(Path(directory, "paragraph.TextGrid"), SENTENCES[:7])
        sentence_path = arguments.sentence or sentence_paths[0]
        corpus_paths = (
            sorted(arguments.corpus.glob("*.TextGrid")) if arguments.corpus else cycle(sentence_paths)
        )
        corpus_paths = list(islice(corpus_paths, CORPUS_FILE_COUNT))
        tensors = vtshape.predict(paragraph_path).to_tensors()
        area_function = functional.compute_area_function(*tensors)
        area_workloads = {
            "Minutes of speech, to areas and port": partial(predict_areas, long_path),
            "The same, with formants and tract variables": partial(predict_formants, long_path),
            f"{len(corpus_paths)} short TextGrids, `predict_batch`": partial(predict_corpus, corpus_paths),
            "One sentence": partial(predict_areas, sentence_path),
            "Contours to areas": partial(convert_contours_to_areas, *tensors),
            "`outlines()`": partial(predict_outlines, paragraph_path),
            "`outline(frame)` for every frame": partial(predict_single_outlines, paragraph_path),
        }
        spectrum_workloads = {
            "Areas to formants": partial(
                convert_areas_to_formants, area_function.areas, area_function.lengths
            ),
            "Transfer function, nasal branch": partial(predict_transfer_function, paragraph_path, ("nasal",)),
            "Transfer function, all branches": partial(predict_transfer_function, paragraph_path, True),
        }
        print("| Workload | Frames | vtshape, frames/s | VocalTractLab, frames/s | Median ratio | Range |")
        print("|---|---|---|---|---|---|")
        for workloads, peer in (
            (area_workloads, compute_peer_areas),
            (spectrum_workloads, compute_peer_spectra),
        ):
            for name, workload in workloads.items():
                print_comparison(name, workload, peer, arguments.rounds)


if __name__ == "__main__":
    main()
