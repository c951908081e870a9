"""Conversion of Roman numerals to digits, where they cannot be a word, an initial or an acronym."""

import re

from vtshape.text.function_words import DETERMINERS, UNACCENTED_WORDS
from vtshape.text.word_lists import load_word_set

_LETTER_VALUES = {"I": 1, "V": 5, "X": 10, "L": 50, "C": 100, "D": 500, "M": 1000}
_ROMAN_NUMERAL = re.compile(
    r"\b(?P<numeral>(?=[MDCLXVI])M{0,3}(?:CM|CD|D?C{0,3})(?:XC|XL|L?X{0,3})(?:IX|IV|V?I{0,3})(?<=[MDCLXVI])"
    r"|[ivx]{1,6}(?=(?:e|ème) siècle))(?P<suffix>(?:i?[èe]me|e|è|er|[èe]?re)s?)?\b"
)
_NUMBERED_NOUNS = load_word_set("numerals", "numbered_nouns")
_NON_REGNAL_WORDS = UNACCENTED_WORDS | DETERMINERS | load_word_set("numerals", "nouns_before_letters")
_NON_NUMERALS = frozenset(["DIX", "MIX", "XXX"])
_MAX_WORD_LENGTH = 30


def convert_roman_numerals(text: str) -> str:
    """Write Roman numerals with digits.

    Args:
        text: Text with normalized characters.

    Returns:
        The text with "19e" for "XIXe", "Louis 14" for "Louis XIV" and "François 1er" for "François I".
    """
    return _ROMAN_NUMERAL.sub(_convert_match, text)


def _convert_match(match: re.Match[str]) -> str:
    numeral, suffix = match["numeral"].upper(), match["suffix"] or ""
    is_small = set(numeral) <= set("IVX")
    if suffix:  # excludes "Le", "Des", "Mer" and "Ver"
        is_numeral = (is_small or "X" in numeral) and (numeral == "I") == ("r" in suffix)
    elif (previous_word := _get_previous_word(match)).lower() in _NUMBERED_NOUNS:
        is_numeral = is_small or len(numeral) > 1
    elif len(numeral) == 1:
        is_initial = re.match(r"\.-|\. [A-Z]\.|['-]", match.string[match.end() : match.end() + 4])
        follows_name = previous_word.istitle() and previous_word.lower() not in _NON_REGNAL_WORDS
        is_numeral = is_small and follows_name and not is_initial
        suffix = "er" if numeral == "I" else ""
    else:  # excludes "CD", "XL" and "MDI"
        is_numeral = (is_small or len(numeral) + ("X" in numeral) > 3) and numeral not in _NON_NUMERALS
    if not is_numeral:
        return match[0]
    values = [_LETTER_VALUES[letter] for letter in numeral]
    total = sum(-value if value < max(values[index:]) else value for index, value in enumerate(values))
    return f"{total}{suffix}"


def _get_previous_word(match: re.Match[str]) -> str:
    preceding_text = match.string[max(0, match.start() - _MAX_WORD_LENGTH) : match.start()]
    return re.split(r"\W", preceding_text.removesuffix(" "))[-1]
