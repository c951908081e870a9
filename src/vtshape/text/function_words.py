"""The closed word classes of French, and the accentuation of words."""

from functools import lru_cache

from vtshape.text.word_lists import load_word_set

PLURAL_DETERMINERS = load_word_set("function_words", "plural_determiners")
SINGULAR_DETERMINERS = load_word_set("function_words", "singular_determiners")
DETERMINERS = PLURAL_DETERMINERS | SINGULAR_DETERMINERS
SUBJECT_PRONOUNS = load_word_set("function_words", "subject_pronouns")
PREVERBAL_CLITICS = load_word_set("function_words", "preverbal_clitics")
PREPOSITIONS = load_word_set("function_words", "prepositions")
CONJUNCTIONS = load_word_set("function_words", "conjunctions")
AUXILIARIES = load_word_set("function_words", "auxiliaries")
ELIDED_STEMS = load_word_set("function_words", "elided_stems")
CLAUSE_BOUNDARIES = load_word_set("function_words", "clause_boundaries")
NUMBER_WORDS = load_word_set("function_words", "numbers")
UNACCENTED_WORDS = (DETERMINERS - load_word_set("function_words", "accented_determiners")).union(
    SUBJECT_PRONOUNS, PREVERBAL_CLITICS, PREPOSITIONS, CONJUNCTIONS, AUXILIARIES
)


@lru_cache(maxsize=2**16)
def is_accented(word: str) -> bool:
    """Return whether a word can carry a pitch accent, as opposed to being proclitic.

    Args:
        word: A spelling in any case. "c'est" and "qu'il" are classified as "est" and "il".

    Returns:
        False for a function word or an elided word.
    """
    word = word.lower().replace("’", "'")
    if word.endswith("'") or word in ELIDED_STEMS:
        return False
    return word.rpartition("'")[2] not in UNACCENTED_WORDS or word == "quelqu'un"
