"""Measure the CPU time that a .wav export spends outside VocalTractLab, on one thread.

python -m benchmarks.sound
"""

import tempfile
import time
from pathlib import Path
from unittest.mock import patch

import torch
import vocaltractlab_cython as vtl

import vtshape
from benchmarks.sentences import SENTENCES


def time_wav_export(text, path):
    """Return the speech duration, the CPU time from text to file, and its part in VocalTractLab, in s."""
    simulation_seconds, add_tube = 0.0, vtl.synthesis_add_tube

    def add_tube_timed(*state):
        nonlocal simulation_seconds
        call_start_time = time.process_time()
        samples = add_tube(*state)
        simulation_seconds += time.process_time() - call_start_time
        return samples

    with patch.object(vtl, "synthesis_add_tube", add_tube_timed):
        start_time = time.process_time()
        speech = vtshape.predict(text=text)
        speech.export(path)
        return speech.end, time.process_time() - start_time, simulation_seconds


def main():
    torch.set_num_threads(1)
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "speech.wav")
        time_wav_export("Bonjour", path)  # warm-up
        for sentence_count in (1, len(SENTENCES)):
            text = " ".join(SENTENCES[:sentence_count])
            duration, total_seconds, simulation_seconds = time_wav_export(text, path)
            overhead = total_seconds / simulation_seconds - 1
            print(f"{duration:.1f} s of speech in {total_seconds:.1f} s: {overhead:.1%} above VocalTractLab")


if __name__ == "__main__":
    main()
