"""Pronunciation of letters and acronyms, which are either spelled ("SNCF") or read as words ("FNAC")."""

import re

from vtshape.phonetics.alphabets import TokenSequence
from vtshape.text.letter_to_sound import predict_pronunciation
from vtshape.text.lexicon import look_up_word
from vtshape.text.proper_nouns import look_up_name
from vtshape.text.word_lists import VOWEL_LETTERS, load_readings, load_word_set

_LETTER_NAMES = load_readings("acronyms", "letter_names")
_WORD_ACRONYMS = load_readings("acronyms", "words")
_SPELLED_ACRONYMS = load_word_set("acronyms", "spelled")
_INTERJECTIONS = load_readings("acronyms", "interjections")

_MAX_ACRONYM_LENGTH = 6  # a longer word in capitals is an ordinary word
_MIN_SHORT_WORD_LOG_FREQUENCY = 6  # "EAU" and "OUI" are words, "RAI" and "FI" are acronyms
_ONSET = "(?:[PBCGFK][LR]|[TDV]R|S[PTCKMNL]R?|[CPTS]H|[FCPG]N|PS|[^AEIOUY])"
_CODA = "(?:[RL][^AEIOUYHJQW]|[NM][CTDSKG]|[SC]T|SS|LL|CK|[CS]H|[PC]S|[^AEIOUYHJQW])"
# A sequence of French syllables with at most two vowel letters in a row.
_PRONOUNCEABLE = re.compile(
    rf"(?!.*[AEIOU]{{3}}){_ONSET}?[AEIOUY]+(?:(?:[RLSNMX]|[CPF](?=[TS][AIOU])|([^AEIOUY])(?=\1))?{_ONSET}[AEIOUY]+)*{_CODA}?"
)


def spell_letters(letters: str) -> TokenSequence:
    """Pronounce each letter by its name.

    Args:
        letters: French letters in any case.

    Returns:
        French tokens.
    """
    return tuple(token for letter in letters.lower() for token in _LETTER_NAMES[letter])


def is_listed_acronym(text: str) -> bool:
    """Test whether data/acronyms.toml lists a word.

    Args:
        text: A word in capitals.

    Returns:
        True if it is listed, whether it is spelled or read as a word.
    """
    return text in _WORD_ACRONYMS or text in _SPELLED_ACRONYMS


def pronounce_acronym(text: str, is_upper_case_sentence: bool) -> TokenSequence | None:
    """Pronounce a word if it is an acronym.

    Args:
        text: A word of two or more letters, as written.
        is_upper_case_sentence: Whether the whole sentence is in capitals, which then mark nothing.

    Returns:
        French tokens, or None if `text` is an ordinary word or a name.
    """
    spelling, capitals = text.lower(), text.upper()
    entry = look_up_word(spelling)
    if not text.isalpha() or (entry and (is_upper_case_sentence or not text.isupper())):
        return None
    if not text.isupper() and (interjection := _INTERJECTIONS.get(re.sub(r"(.)\1+", r"\1", spelling))):
        return interjection
    if capitals in _WORD_ACRONYMS:
        return _WORD_ACRONYMS[capitals]
    if re.fullmatch("[A-Z]{2,}s", text):  # a plural: "ONGs"
        return pronounce_acronym(text[:-1], False)
    is_name = look_up_name(spelling) is not None
    if not is_name and not re.search(f"[{VOWEL_LETTERS}]", spelling):
        return spell_letters(text)
    if capitals in _SPELLED_ACRONYMS and (text.isupper() or (len(text) > 2 and not is_name)):
        return spell_letters(text)
    if not (text.isupper() and text.isascii()) or len(text) > _MAX_ACRONYM_LENGTH or is_name:
        return None
    if entry and (len(text) > 3 or entry.readings[0].log_frequency >= _MIN_SHORT_WORD_LOG_FREQUENCY):
        return None
    pattern = "[^AEIOU][AEIOUY][^AEIOUHJQW]" if len(text) <= 3 else _PRONOUNCEABLE
    if not re.fullmatch(pattern, text):
        return None if is_upper_case_sentence and len(text) > 4 else spell_letters(text)
    if is_upper_case_sentence and len(text) > 4:
        return None
    # The final consonant of an acronym is sounded, which French spelling shows by a mute e.
    respelling = re.sub(r"e(?=[dmprstz]$)", "è", spelling)
    return predict_pronunciation(re.sub(r"(?<=s)$", "s", respelling) + "e" * (spelling[-1] in "dmprstxz"))
