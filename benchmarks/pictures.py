"""Time the picture formats, ffmpeg included, with one thread per process.

python -m benchmarks.pictures [--seconds N] [--repeats N] [--baseline PYTHON]

`--baseline` is the interpreter of an environment with another version of vtshape. The two versions run
alternately, so that a change of load affects both. Imports are not timed. Elapsed times need two idle cores.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.command import write_textgrid

# Label -> suffix and options.
CASES = {
    ".mp4 without sound": ("mp4", {"sound": False}),
    ".mp4 without sound, fps=25": ("mp4", {"sound": False, "fps": 25}),
    ".mp4 with synthesised sound": ("mp4", {"sound": True}),
    ".gif": ("gif", {}),
    ".html without sound": ("html", {"sound": False}),
    ".png": ("png", {}),
}
# Prints the processor time, elapsed time and size of each case, per second of speech, in either version.
MEASUREMENT_SCRIPT = """
import json, os, sys
import vtshape

measurements = []
for suffix, options in json.loads(sys.argv[2]):
    path = f"output.{suffix}"
    vtshape.predict(phones=[("a", 0.04)]).export(path, **options)
    speech = vtshape.predict(sys.argv[1])
    start_times = os.times()
    speech.export(path, **options)
    times = [end - start for start, end in zip(start_times, os.times())]
    measurements.append([value / speech.end for value in (sum(times[:4]), times[4], os.path.getsize(path))])
print(json.dumps(measurements))
"""


def measure_cases(python: str, textgrid_path: Path) -> list[list[float]]:
    """Return the processor seconds, elapsed seconds and bytes of each of `CASES`, per second of speech."""
    command = [python, "-c", MEASUREMENT_SCRIPT, str(textgrid_path), json.dumps(list(CASES.values()))]
    with tempfile.TemporaryDirectory() as directory:
        output = subprocess.check_output(command, cwd=directory, env=os.environ | {"OMP_NUM_THREADS": "1"})
    return json.loads(output)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seconds", type=float, default=3, help="minimum duration of the speech")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--baseline", type=os.path.abspath, metavar="PYTHON")
    args = parser.parse_args()
    interpreters = [sys.executable, *filter(None, [args.baseline])]
    with tempfile.TemporaryDirectory() as directory:
        path = write_textgrid(Path(directory, "input.TextGrid"), args.seconds)
        runs = [[measure_cases(python, path) for python in interpreters] for _ in range(args.repeats)]
    medians = np.median(runs, axis=0)
    print("| Format | Processor time / duration | Elapsed time / duration | MB per minute | Speed-up |")
    print("|---|---|---|---|---|")
    for label, actual, baseline in zip(CASES, medians[0], medians[-1], strict=True):
        processor_speedup, elapsed_speedup, _ = baseline / actual
        speedups = (
            f"{processor_speedup:.1f} processor, {elapsed_speedup:.1f} elapsed" if args.baseline else ""
        )
        print(f"| {label} | {actual[0]:.2f} | {actual[1]:.2f} | {60 * actual[2] / 1e6:.1f} | {speedups} |")


if __name__ == "__main__":
    main()
