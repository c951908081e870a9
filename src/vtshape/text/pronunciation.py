"""Pronunciation of one segment, given its tag, before liaison."""

import re
from functools import lru_cache

from vtshape.phonetics.alphabets import TokenSequence
from vtshape.phonetics.phone_set import VOWELS
from vtshape.text.acronyms import pronounce_acronym, spell_letters
from vtshape.text.letter_to_sound import predict_pronunciation
from vtshape.text.lexicon import LexiconEntry, look_up_word
from vtshape.text.proper_nouns import look_up_name, predict_name_pronunciation
from vtshape.text.word_lists import load_readings, split_sampa

_ELIDED_WORD_TOKENS = {"c'": "s", "ç'": "s", "j'": "Z", "qu'": "k"} | {f"{c}'": c for c in "dlmnst"}
# A capitalized word tagged as a proper noun is read from the lexicon only if it is this frequent there.
_MIN_CAPITALIZED_WORD_LOG_FREQUENCY = 4
_PREFIX_TOKENS = load_readings("function_words", "prefixes")
_MIN_STEM_LENGTH = 5
_CAMEL_CASE_BOUNDARY = re.compile("(?<=[a-zà-ÿ])(?=[A-Z])")


@lru_cache(maxsize=2**16)
def pronounce_unambiguous_word(text: str, is_upper_case_sentence: bool) -> TokenSequence | None:
    """Pronounce a word if its part of speech does not matter.

    Args:
        text: A segment as written.
        is_upper_case_sentence: Whether the whole sentence is in capitals.

    Returns:
        The result of `pronounce_word` for any tag, or None if it may depend on the tag.
    """
    spelling = text.lower()
    entry, name = look_up_word(spelling), look_up_name(spelling)
    if entry:
        pronunciations = {reading.tokens for reading in entry.readings} | ({name} if name else set())
        is_unambiguous = len(pronunciations) == 1 and (text.islower() or _is_common_word(entry))
    else:
        is_unambiguous = bool(name) or (text.islower() and not text.endswith(("ent", "er", "tions")))
        is_unambiguous |= len(text) == 1 or text.endswith("'")
    return pronounce_word(text, "", is_upper_case_sentence) if is_unambiguous else None


@lru_cache(maxsize=2**16)
def pronounce_word(text: str, tag: str = "", is_upper_case_sentence: bool = False) -> TokenSequence:
    """Pronounce a word from the first source that covers it: acronyms, names, the lexicon, espeak.

    Args:
        text: A segment as written.
        tag: Its part of speech, or "" for a word without context.
        is_upper_case_sentence: Whether the whole sentence is in capitals.

    Returns:
        French tokens.
    """
    spelling = text.lower()
    if spelling in _ELIDED_WORD_TOKENS:
        return (_ELIDED_WORD_TOKENS[spelling],)
    if spelling.endswith("'"):
        tokens = pronounce_word(spelling[:-1] + "e")
        return tokens[:-1] if tokens[-1:] == ("@",) else tokens
    if len(text) == 1:
        return spell_letters(text)
    if acronym_tokens := pronounce_acronym(text, is_upper_case_sentence):
        return acronym_tokens

    entry = look_up_word(spelling)
    is_capitalized = text[0].isupper() and not is_upper_case_sentence
    is_verb = tag.startswith("VERB")
    if (not entry or (is_capitalized and not is_verb) or tag == "PROPN") and (name := look_up_name(spelling)):
        return name
    is_proper_noun = is_capitalized and tag == "PROPN"
    if entry and (not is_proper_noun or not spelling.isalpha() or _is_common_word(entry)):
        return entry.select_tokens(tag)
    if len(parts := _CAMEL_CASE_BOUNDARY.split(text)) > 1:  # "McCartney", "MaPrimeRénov"
        return sum((split_sampa("mak") if part == "Mc" else pronounce_word(part) for part in parts), ())
    if is_proper_noun or (is_capitalized and not tag):
        return predict_name_pronunciation(spelling)
    return _pronounce_unlisted_word(spelling, tag)


def _is_common_word(entry: LexiconEntry) -> bool:
    """Return whether a proper noun with this spelling is pronounced like the word: "Petit", "Anglais"."""
    return any(
        reading.log_frequency >= _MIN_CAPITALIZED_WORD_LOG_FREQUENCY or reading.tag.startswith("ADJ")
        for reading in entry.readings
    )


def _pronounce_unlisted_word(spelling: str, tag: str) -> TokenSequence:
    """Pronounce a word that is not in the lexicon, reading its inflection according to `tag`."""
    singular = look_up_word(spelling[:-1]) if spelling.endswith("s") and len(spelling) > 4 else None
    if singular and singular.readings[0].tag in ("NOUN:s", "ADJ:s"):
        return singular.readings[0].tokens
    for prefix, prefix_tokens in _PREFIX_TOKENS.items():
        stem = spelling.removeprefix(prefix)
        if _MIN_STEM_LENGTH <= len(stem) < len(spelling) and (entry := look_up_word(stem)):
            return prefix_tokens + entry.select_tokens(tag)
    tokens = predict_pronunciation(spelling)
    if tag == "NOUN:s" and re.search("(?<!i)(?<!ill)(?<!ch)(?<!g)er$", spelling) and tokens[-1:] == ("e",):
        return (*tokens[:-1], "9", "R")  # an English agent noun
    if tag and tokens and spelling.endswith("ent") and not spelling.endswith("aient"):
        if tag == "VERB:3p" and tokens[-1] in ("a~", "e~"):
            return predict_pronunciation(spelling.removesuffix("nt"))
        if not tag.startswith("VERB") and tokens[-1] not in VOWELS:
            return (*tokens, "a~")
    if tag == "VERB:1p" and spelling.endswith("tions") and tokens[-3:] == ("s", "j", "o~"):
        return (*tokens[:-3], "t", "j", "o~")
    return tokens
