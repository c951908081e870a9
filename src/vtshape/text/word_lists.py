"""Readers of the word lists in data/. Lists are whitespace-separated strings in TOML files."""

import re
import tomllib
from functools import cache
from pathlib import Path
from typing import Any

from vtshape.phonetics.alphabets import TokenSequence

DATA_DIRECTORY = Path(__file__).with_name("data")
VOWEL_LETTERS = "aeiouyàâäéèêëîïôöùûüÿœæ"
_SAMPA_TOKEN = re.compile(r"\S~?")


def split_sampa(transcription: str) -> TokenSequence:
    """Split a bundled SAMPA string, which is trusted and not validated.

    Args:
        transcription: French tokens, with or without spaces.

    Returns:
        The tokens.
    """
    return tuple(_SAMPA_TOKEN.findall(transcription))


@cache
def load_data_file(name: str) -> dict[str, Any]:
    """Parse a bundled TOML file.

    Args:
        name: The file name in data/, without its suffix.

    Returns:
        The parsed document, which is cached and must not be modified.
    """
    return tomllib.loads((DATA_DIRECTORY / f"{name}.toml").read_text("utf-8"))


@cache
def load_word_set(name: str, key: str) -> frozenset[str]:
    """Read one word list.

    Args:
        name: The file name in data/, without its suffix.
        key: The key of the list in that file.

    Returns:
        The words. An underscore in an entry stands for a space.
    """
    return frozenset(word.replace("_", " ") for word in load_data_file(name)[key].split())


def load_readings(name: str, key: str) -> dict[str, TokenSequence]:
    """Read one list of entries such as `porc=pOR` and `euh,heu=2`.

    Args:
        name: The file name in data/, without its suffix.
        key: The key of the list in that file.

    Returns:
        The tokens of each spelling.
    """
    entries = (entry.split("=") for entry in load_data_file(name)[key].split())
    return {word: split_sampa(sampa) for words, sampa in entries for word in words.split(",")}
