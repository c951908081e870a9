"""Run the geometry on every frame of real MRI tracings, and on a speaker trained briefly on them.

python benchmarks/measured_contours.py DATA
"""

import argparse
import json
from collections.abc import Iterable
from pathlib import Path

import numpy as np

import vtshape
from vtshape.speech import Speech

EPOCH_COUNT = 3


def print_result_row(label: str, speeches: Iterable[Speech]) -> None:
    tract_lengths, max_area, finite_count, valid_count = [], 0.0, 0, 0
    for speech in speeches:
        area_function = speech.area_function()
        tract_lengths += area_function.lengths.sum(axis=1).tolist()
        max_area = max(max_area, area_function.areas.max())
        values = np.c_[
            area_function.areas, area_function.lengths, speech.formants(), speech.nasal_port().area
        ]
        finite_count += np.isfinite(values).all(axis=1).sum()
        outlines = map(speech.outline, range(len(values)))
        valid_count += sum(outline.is_valid and not outline.is_empty for outline in outlines)
    print(
        f"| {label} | {len(tract_lengths):,} | {valid_count:,} | {finite_count:,} "
        f"| {min(tract_lengths):.1f}-{max(tract_lengths):.1f} | {max_area:.1f} |",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument(
        "data", type=Path, help="the directory that contains mri-french-frames and mri-english"
    )
    data_directory = parser.parse_args().data
    english_directory = data_directory / "mri-english"

    print("| Contours | Frames | Valid outlines | Finite | Length, cm | Largest area, cm² |")
    print("|---|---|---|---|---|---|")
    tracings = (json.loads(path.read_text()) for path in data_directory.glob("mri-french-frames/*.json"))
    print_result_row("French tracings", map(vtshape.from_contours, tracings))
    recordings = map(np.load, english_directory.rglob("*.npz"))
    print_result_row("English MRI recordings", map(vtshape.from_contours, recordings))
    speaker = vtshape.train(english_directory / "train", epochs=EPOCH_COUNT, device="cpu", progress=False)
    textgrid_paths = english_directory.glob("test/*.TextGrid")
    print_result_row("Trained speaker", (vtshape.predict(path, speaker=speaker) for path in textgrid_paths))


if __name__ == "__main__":
    main()
