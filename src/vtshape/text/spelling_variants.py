"""Recognition of known words that are written without accents ("Etat") or with repeated letters ("nooon")."""

import re
import unicodedata
from functools import cache, lru_cache

from vtshape.text.acronyms import is_listed_acronym
from vtshape.text.lexicon import has_word_with_prefix, look_up_word
from vtshape.text.proper_nouns import load_names, look_up_name

_ACCENTED_LETTERS = {"a": "aàâ", "c": "cç", "e": "eéèêë", "i": "iîï", "o": "oô", "u": "uùû"}
# A short string is often a nonsense syllable or an acronym, so it is replaced only by a frequent word.
_MIN_LOG_FREQUENCY_BY_LENGTH = {1: 99, 2: 10, 3: 7, 4: 5, 5: 3}
# For a string that could be a name ("Peres", unlike "Deja") or a rare verb form ("acidules", unlike "cafe").
_MIN_AMBIGUOUS_WORD_LOG_FREQUENCY = 7


@lru_cache(maxsize=2**16)
def standardize_spelling(text: str, is_upper_case_sentence: bool = False) -> str:
    """Find the standard spelling of a word that is neither in the lexicon nor a listed name.

    Args:
        text: A word or a hyphenated compound, as written.
        is_upper_case_sentence: Whether the whole sentence is in capitals.

    Returns:
        The most frequent word that differs from `text` only by accents or repeated letters, in the case of
        `text`. If there is none, `text`.

    >>> [standardize_spelling(word) for word in ("Etat", "FRERE", "nooon", "ENA")]
    ['État', 'FRÈRE', 'non', 'ENA']
    """
    spelling = text.lower()
    if look_up_word(spelling) or look_up_name(spelling):
        return text
    if text.isupper() and is_listed_acronym(text) and not (is_upper_case_sentence and len(text) == 2):
        return text
    if name := _index_names_without_accents().get(_remove_accents(spelling)):
        return _copy_case(name, text)

    is_long_name = text.istitle() and len(text) > 6 and spelling[0] not in _ACCENTED_LETTERS
    candidates = [] if is_long_name else _list_accented_spellings(spelling)
    if not text.isupper() and re.search(r"(.)\1\1", spelling):
        candidates = [re.sub(r"(.)\1{2,}", replacement, spelling) for replacement in (r"\1", r"\1\1")]
    log_frequencies = {
        word: entry.readings[0].log_frequency for word in candidates if (entry := look_up_word(word))
    }
    if not log_frequencies:
        return text
    word = max(log_frequencies, key=log_frequencies.__getitem__)
    min_log_frequency = _MIN_LOG_FREQUENCY_BY_LENGTH.get(
        len(text) + (is_upper_case_sentence and len(text) > 2), 0
    )
    could_be_name = text.istitle() and word[0] == spelling[0] and len(word) == len(spelling)
    if could_be_name or (not text.isupper() and re.search("és?$", word) and re.search("es?$", spelling)):
        min_log_frequency = max(min_log_frequency, _MIN_AMBIGUOUS_WORD_LOG_FREQUENCY)
    return _copy_case(word, text) if log_frequencies[word] >= min_log_frequency else text


def _list_accented_spellings(spelling: str) -> list[str]:
    """Return the accented variants of `spelling` that begin a word of the lexicon."""
    prefixes = [""]
    for letter in spelling:
        extended = (
            prefix + variant for prefix in prefixes for variant in _ACCENTED_LETTERS.get(letter, letter)
        )
        if not (prefixes := list(filter(has_word_with_prefix, extended))):
            break
    return prefixes


def _copy_case(spelling: str, text: str) -> str:
    return spelling.upper() if text.isupper() else spelling.capitalize() if text[0].isupper() else spelling


def _remove_accents(spelling: str) -> str:
    return unicodedata.normalize("NFD", spelling.replace("œ", "oe")).encode("ascii", "ignore").decode()


@cache
def _index_names_without_accents() -> dict[str, str]:
    return {_remove_accents(name): name for name in load_names()}
