"""Time the command as a whole process, start-up included, with one thread per process.

python -m benchmarks.command [start] [corpus] [jobs] [hour] [--baseline PYTHON]

`--baseline` is the interpreter of an environment with another version of vtshape, which the stage `corpus`
compares with. Without it, the comparison is with `import torch`. The benchmark runs on Linux, and needs two
idle cores and 3 GB in the temporary directory.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from typing import NamedTuple

from praatio import textgrid

from benchmarks.sentences import SENTENCES
from vtshape.inputs.reader import read_timeline
from vtshape.phonetics.timeline import Timeline

SHORT_FILE_COUNT, SHORT_CORPUS_MINUTES = 432, 18
LONG_FILE_COUNTS, LONG_FILE_MINUTES = (6, 24, 72), 5


class Cost(NamedTuple):
    wall_seconds: float
    cpu_seconds: float
    peak_gib: float


def write_textgrid(path: Path, min_seconds: float, timelines: Iterable[Timeline] | None = None) -> Path:
    """Concatenate `timelines` (default: the report sentences) until they exceed `min_seconds`."""
    words, phones, end = [], [], 0.0
    for timeline in timelines or cycle_timelines():
        edges = (end + timeline.edges).tolist()
        phones += zip(edges, edges[1:], timeline.tokens, strict=False)
        words += [(end + word.start, end + word.end, word.label) for word in timeline.words]
        if (end := edges[-1]) >= min_seconds:
            break
    document = textgrid.Textgrid()
    document.addTier(textgrid.IntervalTier("words", words, 0, end))
    document.addTier(textgrid.IntervalTier("phones", phones, 0, end))
    document.save(str(path), "long_textgrid", includeBlankSpaces=True)
    return path


def cycle_timelines(rate: float = 1.0) -> Iterable[Timeline]:
    return cycle(read_timeline(text=sentence, rate=rate) for sentence in SENTENCES)


def time_python(*arguments: object, python: str = sys.executable) -> Cost:
    start_time = time.perf_counter()
    environment = os.environ | {"OMP_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}
    process = subprocess.Popen([python, *map(str, arguments)], env=environment)
    _, exit_status, usage = os.wait4(process.pid, 0)
    if exit_status:
        sys.exit(f"{python} {arguments} failed")
    return Cost(time.perf_counter() - start_time, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 2**20)


def time_predict(output_directory: Path, *arguments: object, python: str = sys.executable) -> Cost:
    shutil.rmtree(output_directory, ignore_errors=True)
    return time_python(
        "-m", "vtshape", "predict", "-q", "-o", f"{output_directory}/", *arguments, python=python
    )


def time_torch_import() -> Cost:
    return time_python("-c", "import torch")


def print_comparison(label: str, run_a: Callable[[], Cost], run_b: Callable[[], Cost], count: int) -> None:
    """Print medians of `count` alternating runs, so that a change of load affects both sides."""
    pairs = [(run_a(), run_b()) for _ in range(count)]
    columns = (
        median(a.wall_seconds for a, _ in pairs),
        median(b.wall_seconds for _, b in pairs),
        median(a.wall_seconds / b.wall_seconds for a, b in pairs),
        median(a.cpu_seconds / b.cpu_seconds for a, b in pairs),
        max(a.peak_gib for a, _ in pairs),
    )
    print("|", " | ".join([label, *(f"{value:.2f}" for value in columns)]), "|", flush=True)


def benchmark_start(directory: Path) -> None:
    path = write_textgrid(directory / "sentence.TextGrid", 0)
    for label, arguments in {"A TextGrid": [path], "--text": ["--text", SENTENCES[0]]}.items():
        run = partial(time_predict, directory / "output", *arguments)
        run()  # fills the disk cache
        print_comparison(f"{label} of one sentence to .npz / `import torch`", run, time_torch_import, 5)


def write_short_corpus(directory: Path) -> float:
    """Write one sentence per file, and return the total duration in minutes."""
    directory.mkdir()
    natural_seconds = sum(timeline.end for timeline in islice(cycle_timelines(), SHORT_FILE_COUNT))
    rate = natural_seconds / (60 * SHORT_CORPUS_MINUTES)
    timelines = list(islice(cycle_timelines(rate), SHORT_FILE_COUNT))
    for index, timeline in enumerate(timelines):
        write_textgrid(directory / f"{index}.TextGrid", 0, [timeline])
    return sum(timeline.end for timeline in timelines) / 60


def benchmark_corpus(directory: Path, baseline_python: str | None) -> None:
    minutes = write_short_corpus(directory / "corpus")
    for format_name in ("npz", "csv"):
        run = partial(time_predict, directory / "output", directory / "corpus", "-f", format_name)
        label = f"{SHORT_FILE_COUNT} files ({minutes:.0f} minutes) to .{format_name}"
        if baseline_python:
            print_comparison(f"{label} / baseline", run, partial(run, python=baseline_python), 3)
        else:
            print_comparison(f"{label} / `import torch`", run, time_torch_import, 3)


def benchmark_jobs(directory: Path) -> None:
    path = write_textgrid(directory / "long.TextGrid", 60 * LONG_FILE_MINUTES)
    for file_count in LONG_FILE_COUNTS:
        corpus_directory = directory / f"corpus_{file_count}"
        corpus_directory.mkdir()
        for index in range(file_count):
            shutil.copyfile(path, corpus_directory / f"{index}.TextGrid")
        run = partial(time_predict, directory / "output", corpus_directory, "-f", "VocalTractTier", "-j")
        label = f"{file_count} files of {LONG_FILE_MINUTES} minutes to .VocalTractTier: `-j 1` / `-j 2`"
        print_comparison(label, partial(run, 1), partial(run, 2), 3)


def benchmark_hour(directory: Path) -> None:
    paths = [write_textgrid(directory / f"{n}.TextGrid", 60 * n) for n in (60, 6)]
    for format_name in ("npz", "csv"):
        run_hour, run_tenth = (
            partial(time_predict, directory / "output", p, "-f", format_name) for p in paths
        )
        print_comparison(f"To .{format_name}: an hour / six minutes", run_hour, run_tenth, 1)


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("stages", nargs="*")
    parser.add_argument("--baseline")
    args = parser.parse_args()
    stages: dict[str, Callable[[Path], None]] = {
        "start": benchmark_start,
        "corpus": partial(benchmark_corpus, baseline_python=args.baseline),
        "jobs": benchmark_jobs,
        "hour": benchmark_hour,
    }
    if unknown_stages := set(args.stages) - set(stages):
        parser.error(f"unknown stages: {', '.join(sorted(unknown_stages))}")
    print("| A / B | A, s | B, s | A / B | A / B in CPU time | Peak memory of A, GiB |")
    print("|---|---|---|---|---|---|")
    for name in args.stages or stages:
        with tempfile.TemporaryDirectory() as directory:
            stages[name](Path(directory))


if __name__ == "__main__":
    main()
