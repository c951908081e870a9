"""Measure the speed of each table and Praat format relative to real time, on one thread.

python -m benchmarks.exports [MINUTES]

Each file is written from a new result, so its time includes the geometry and the acoustics that it needs.
"""

import argparse
import tempfile
import time
from pathlib import Path
from typing import Any

import torch

import vtshape
from benchmarks.command import write_textgrid

SINGLE_FILE_FORMATS = (
    *("npz", "csv", "json", "mat", "ema"),
    *("Table", "TextGrid", "VocalTractTier", "FormantGrid", "Formant", "PitchTier", "RealTier"),
)
SERIES_FORMATS = ("VocalTract", "Polygon", "elie")
MAX_SERIES_SECONDS = 10
# Row label -> format name and options.
EXPORTS: dict[str, tuple[str, dict[str, Any]]] = {
    **{name: (name, {}) for name in SINGLE_FILE_FORMATS},
    "csv with rows=phones": ("csv", {"rows": "phones"}),
    **{
        f"{name}, one file per frame for up to {MAX_SERIES_SECONDS} s": (name, {"end": MAX_SERIES_SECONDS})
        for name in SERIES_FORMATS
    },
}


def measure_speed(textgrid_path: Path, format_name: str, options: dict[str, Any]) -> float:
    """Return the seconds of speech written per second of CPU time."""
    speech = vtshape.predict(textgrid_path)
    with tempfile.TemporaryDirectory() as directory:
        start_time = time.process_time()
        speech.export(Path(directory, "out"), format_name, **options)
        return min(speech.end, options.get("end", speech.end)) / (time.process_time() - start_time)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("minutes", type=float, nargs="?", default=6, help="the duration of the long input")
    minutes = parser.parse_args().minutes
    torch.set_num_threads(1)
    print(f"| Format | One sentence, times real time | {minutes:g} minutes, times real time |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as directory:
        short_path = write_textgrid(Path(directory, "short.TextGrid"), 0)
        long_path = write_textgrid(Path(directory, "long.TextGrid"), 60 * minutes)
        for label, export in EXPORTS.items():
            measure_speed(short_path, *export)  # Excludes the import time from the measurements.
            short_speed, long_speed = measure_speed(short_path, *export), measure_speed(long_path, *export)
            print(f"| {label} | {short_speed:.1f} | {long_speed:.1f} |", flush=True)


if __name__ == "__main__":
    main()
