"""Processor time of `phonemize` on its first call and on a long text, each in a new process.

python -m benchmarks.text_speed DATA [--peer PYTHON]

PYTHON is the interpreter of an environment with another version of vtshape, which is timed in the same run.
"""

import argparse
import subprocess
import sys
from pathlib import Path

from recipes.treebanks import read_treebanks

REPEAT_COUNT = 3
_TIMING_PROGRAM = """
import sys, time, warnings
warnings.simplefilter("ignore")
text = sys.stdin.buffer.read().decode()
start = time.process_time()
import vtshape
vtshape.phonemize(text)
print(time.process_time() - start)
"""


def measure_seconds(python: str, text: str) -> float:
    """Time the import of vtshape and one call of `phonemize` in a new process.

    Args:
        python: The path of an interpreter that can import vtshape.
        text: French text.

    Returns:
        The least processor time in seconds of `REPEAT_COUNT` runs.
    """
    return min(
        float(subprocess.check_output([python, "-I", "-c", _TIMING_PROGRAM], input=text.encode()))
        for _ in range(REPEAT_COUNT)
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_directory", type=Path)
    parser.add_argument("--peer")
    arguments = parser.parse_args()
    sentences = read_treebanks(arguments.data_directory, "dev")
    long_text = " ".join(sentence.text for sentence in sentences if sentence.treebank == "gsd")
    texts = {
        "first call": "Les 2 voitures roulent vite.",
        "first call, with espeak": "Les 2 voitures roulent vers Plougonvelin.",
        f"{len(long_text)} characters": long_text,
        "one sentence 2000 times": " ".join([sentences[0].text] * 2000),
    }
    for name, text in texts.items():
        seconds = measure_seconds(sys.executable, text)
        comparison = ""
        if arguments.peer:
            peer_seconds = measure_seconds(arguments.peer, text)
            comparison = f"  peer {peer_seconds:.2f} s  ratio {seconds / peer_seconds:.2f}"
        print(f"{name:26} {seconds:.2f} s{comparison}")


if __name__ == "__main__":
    main()
