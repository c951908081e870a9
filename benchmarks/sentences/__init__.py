"""The everyday sentences that figures are reported on. The speaker was tuned on tuning.txt only."""

from pathlib import Path

SENTENCES = (Path(__file__).parent / "everyday.txt").read_text("utf-8").splitlines()
