"""Measure the CPU time to read TextGrids, as a ratio to praatio in the same run.

Usage: python -m benchmarks.textgrid_reading DIRECTORY

`read_timeline` also selects the tier, checks the alphabet and converts the labels. praatio only parses.
"""

import sys
import time
from functools import partial
from pathlib import Path

from praatio.textgrid import openTextgrid

from vtshape.inputs.reader import read_timeline

REPEAT_COUNT = 5


def measure_milliseconds_per_file(read_file, paths):
    start_time = time.process_time()
    for path in paths:
        read_file(path)
    return 1000 * (time.process_time() - start_time) / len(paths)


def run_benchmark(directory):
    paths = sorted(map(str, Path(directory).rglob("*.TextGrid")))
    readers = (read_timeline, partial(openTextgrid, includeEmptyIntervals=True))
    timings = [
        [measure_milliseconds_per_file(reader, paths) for reader in readers] for _ in range(REPEAT_COUNT)
    ]
    vtshape_ms, praatio_ms = map(min, zip(*timings, strict=True))
    print(f"{len(paths)} files: vtshape {vtshape_ms:.2f} ms per file, praatio {praatio_ms:.2f} ms per file")
    print(f"CPU time ratio of vtshape to praatio: {vtshape_ms / praatio_ms:.1f}")


if __name__ == "__main__":
    run_benchmark(sys.argv[1])
