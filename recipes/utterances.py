"""Reader of the duration corpus: read French texts with automatically aligned phones."""

from pathlib import Path
from typing import NamedTuple

import yaml

from vtshape.errors import VtshapeError
from vtshape.phonetics.phone_set import SILENCE

_CORPUS_LABEL_TOKENS = {"_": SILENCE, "0": "O"}
# The base loader keeps every scalar a string, so the labels 9 and y are not converted to 9 and True.
_YAML_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


class Utterance(NamedTuple):
    """One speaker's reading of one text."""

    speaker: str  # "camille", "jessica" or "pierre"
    text: str
    phones: list[tuple[str, float]]  # (French token, duration in seconds)
    prompt: str  # identifier of the text, shared by all speakers


def read_utterances(data_directory: Path) -> list[Utterance]:
    """Read every utterance that has phones.

    Args:
        data_directory: The directory that contains durations/*-data.yaml.

    Returns:
        The utterances, grouped by speaker and in file order.

    Raises:
        VtshapeError: No file matches the pattern.
    """
    paths = sorted(Path(data_directory, "durations").glob("*-data.yaml"))
    if not paths:
        raise VtshapeError(
            f"{data_directory}: no file matches durations/*-data.yaml. Pass the data directory."
        )
    return [
        Utterance(
            speaker=path.name.split("-")[1],
            text=entry["text"],
            phones=[
                (_CORPUS_LABEL_TOKENS.get(segment["lab"], segment["lab"]), float(segment["dur"]))
                for segment in entry["segments"]
            ],
            prompt=entry["prompt"],
        )
        for path in paths
        for entry in yaml.load(path.read_bytes(), _YAML_LOADER)
        if entry.get("segments")
    ]
