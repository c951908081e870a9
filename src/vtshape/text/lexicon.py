"""The bundled lexicon: pronunciation by part of speech, derived from Lexique 3.83 by `recipes/lexicon.py`.

The file has one line per word, sorted by UTF-8 bytes, with tab-separated fields: the spelling, the gender of
the noun or adjective ("m", "f" or empty), and the readings. A reading is "TAG LOG_FREQUENCY SAMPA", without
the SAMPA if it equals that of the previous reading. Lines are parsed on demand, so loading is fast.
"""

import gzip
from bisect import bisect_left
from functools import cache, lru_cache
from typing import NamedTuple

from vtshape.phonetics.alphabets import TokenSequence
from vtshape.text.word_lists import DATA_DIRECTORY, split_sampa

LEXICON_PATH = DATA_DIRECTORY / "lexicon.tsv.gz"


class Reading(NamedTuple):
    """One part of speech of a word, with its pronunciation."""

    tag: str  # as in `vtshape.text.tagger`
    log_frequency: int  # 2 * log10 of the occurrences per 100 million words, rounded
    tokens: TokenSequence


class LexiconEntry(NamedTuple):
    """What the lexicon holds for one spelling."""

    gender: str
    readings: tuple[Reading, ...]  # most frequent first

    def select_tokens(self, tag: str) -> TokenSequence:
        """Return the pronunciation of the reading that best matches a tag.

        Args:
            tag: A part-of-speech tag, or "" for the most frequent reading.

        Returns:
            The tokens of the reading with that tag; otherwise of the most frequent reading that is a verb
            exactly if `tag` is one; otherwise of the most frequent reading.
        """
        if not tag:
            return self.readings[0].tokens
        is_verb = tag.startswith("VERB")
        return max(
            self.readings, key=lambda reading: (reading.tag == tag, reading.tag.startswith("VERB") == is_verb)
        ).tokens


@lru_cache(maxsize=2**16)
def look_up_word(word: str) -> LexiconEntry | None:
    """Find a word in the bundled lexicon.

    Args:
        word: The spelling in lower case. "œ" and "oe" are equivalent.

    Returns:
        The entry, or None if the word is absent.

    >>> entry = look_up_word("couvent")
    >>> entry.select_tokens("NOUN:s"), entry.select_tokens("VERB:3p")
    (('k', 'u', 'v', 'a~'), ('k', 'u', 'v'))
    """
    if not (line := _find_line(word + "\t")):
        return None
    _, gender, *fields = line.decode().split("\t")
    readings: list[Reading] = []
    for field in fields:
        tag, log_frequency, *sampa = field.split()
        readings.append(
            Reading(tag, int(log_frequency), split_sampa(*sampa) if sampa else readings[-1].tokens)
        )
    return LexiconEntry(gender, tuple(readings))


@lru_cache(maxsize=2**14)
def has_only_tags(word: str, tag_prefixes: tuple[str, ...]) -> bool:
    """Test whether the lexicon alone determines the category of a word.

    Args:
        word: The spelling in lower case.
        tag_prefixes: Tags or their beginnings, such as "NOUN".

    Returns:
        True if the word is listed and each of its tags starts with one of `tag_prefixes`.
    """
    entry = look_up_word(word)
    return entry is not None and all(reading.tag.startswith(tag_prefixes) for reading in entry.readings)


def has_word_with_prefix(prefix: str) -> bool:
    """Test whether a word of the bundled lexicon starts with a prefix.

    Args:
        prefix: Letters in lower case.

    Returns:
        True if there is such a word, including `prefix` itself.
    """
    return bool(_find_line(prefix))


def _find_line(prefix: str) -> bytes:
    """Return the first line that starts with `prefix`, or an empty string."""
    key = prefix.replace("œ", "oe").replace("æ", "ae").encode()
    lines = _load_lines()
    index = bisect_left(lines, key)
    return lines[index] if index < len(lines) and lines[index].startswith(key) else b""


@cache
def _load_lines() -> list[bytes]:
    return gzip.decompress(LEXICON_PATH.read_bytes()).splitlines()
