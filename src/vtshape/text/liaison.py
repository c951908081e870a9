"""Liaison, decided from the parts of speech of two adjacent words.

The style is careful standard French: every obligatory liaison, and the commonest optional ones.
"""

import re
from collections import defaultdict
from functools import lru_cache

from vtshape.phonetics.phone_set import GLIDES, VOWELS
from vtshape.text.function_words import (
    DETERMINERS,
    NUMBER_WORDS,
    PREPOSITIONS,
    SINGULAR_DETERMINERS,
    SUBJECT_PRONOUNS,
    UNACCENTED_WORDS,
)
from vtshape.text.lexicon import has_only_tags, look_up_word
from vtshape.text.segmentation import Segment, get_segment
from vtshape.text.tagger import FINITE_VERB_TAGS
from vtshape.text.word_lists import load_word_set

_MUTE_H = re.compile(
    rf"y(?![aeiouéèêô])|(?!{'|'.join(sorted(load_word_set('liaison', 'aspirate_h_stems')))})"
    rf"(?:{'|'.join(sorted(load_word_set('liaison', 'mute_h_stems')))})"
)
_DISJUNCTIVE_WORDS = load_word_set("liaison", "disjunctive_words")
_LINKING_PREPOSITIONS = load_word_set("liaison", "prepositions")
_DEGREE_ADVERBS = load_word_set("liaison", "degree_adverbs")
_LINKING_AUXILIARIES = load_word_set("liaison", "auxiliaries")
_COMPOUND_PREFIXES = load_word_set("liaison", "compound_prefixes")
_NUMBERED_NOUNS = load_word_set("numerals", "numbered_nouns") - {"an", "partie", "livre"} | {"numéro", "page"}
_EXPRESSION_CONTINUATIONS: dict[str, list[list[str]]] = defaultdict(list)
for _first_word, *_continuation in map(str.split, load_word_set("liaison", "fixed_expressions")):
    _EXPRESSION_CONTINUATIONS[_first_word].append(_continuation)

_LINKING_CLITICS = frozenset(["on", "nous", "vous", "ils", "elles", "les", "en"])
_ENCLITICS = frozenset(["il", "ils", "elle", "elles", "on", "en", "y"])
_NOMINAL_TAGS = ("NOUN", "PREADJ", "ADJ", "PROPN")


@lru_cache(maxsize=2**14)
def has_aspirate_onset(spelling: str) -> bool:
    """Return whether a word blocks liaison and elision by its first letter: "héros", "yaourt", "whisky".

    espeak is not reliable here: it links "les hameaux" and not "les hormones".

    Args:
        spelling: The word in lower case.

    Returns:
        True for an aspirate h, and for a y or w that acts as a consonant.
    """
    return spelling[0] in "hwy" and not _MUTE_H.match(spelling)


def accepts_liaison(segment: Segment) -> bool:
    """Return whether a liaison consonant can attach to the start of a segment.

    Args:
        segment: A segment with at least one token.

    Returns:
        True if it starts with a vowel or a glide and has no aspirate onset.
    """
    first_token = segment.tokens[0]
    return (first_token in VOWELS or first_token in GLIDES) and not has_aspirate_onset(segment.spelling)


def is_number_label(sentence: list[Segment], index: int) -> bool:
    """Test whether a number identifies what precedes it, as in "la page huit" and "H2O".

    Args:
        sentence: Tagged segments.
        index: The index of a number word.

    Returns:
        True if the number does not count the next word, so that it is pronounced as in isolation.
    """
    previous, following = get_segment(sentence, index - 1), get_segment(sentence, index + 1)
    if previous.spelling in _NUMBERED_NOUNS and previous.tag.startswith("NOUN"):
        return following.tag != "NOUN:p" and (
            previous.spelling == "numéro" or sentence[index].spelling != "un"
        )
    return previous.text.isupper() and following.text.isupper() and len(following.text) == 1


def requires_liaison(sentence: list[Segment], index: int) -> bool:
    """Decide whether the final consonant of a segment is sounded before the next segment.

    Args:
        sentence: Tagged segments.
        index: The index of a segment whose successor satisfies `accepts_liaison`.

    Returns:
        True if the liaison is made.
    """
    previous, segment, following = get_segment(sentence, index - 1), sentence[index], sentence[index + 1]
    word, next_word = segment.spelling, following.spelling
    for continuation in _EXPRESSION_CONTINUATIONS.get(word, ()):
        if [later.spelling for later in sentence[index + 1 : index + 1 + len(continuation)]] == continuation:
            return word not in ("tout", "pas", "rien") or previous.spelling not in SINGULAR_DETERMINERS
    if word == "et" or next_word in _DISJUNCTIVE_WORDS or not next_word[0].isalnum():
        return False
    if word in NUMBER_WORDS and is_number_label(sentence, index):
        return False
    if next_word in ("autre", "autres"):  # tagged as a pronoun in "les deux autres" and "nous autres"
        return word in NUMBER_WORDS | DETERMINERS | _LINKING_PREPOSITIONS | {
            "nous",
            "vous",
            "eux",
            "tout",
            "très",
        } or (segment.tag.startswith(("DET", "PRE")) or word in _LINKING_AUXILIARIES)
    if word == "saint" and following.tag == "PROPN":
        return True
    if segment.precedes_hyphen:
        # "dit-il" and "allez-vous-en" link. The plural inside "arcs-en-ciel" does not.
        is_enclitic = next_word in _ENCLITICS and (not following.precedes_hyphen or word in SUBJECT_PRONOUNS)
        if is_enclitic or word in _COMPOUND_PREFIXES or (word, next_word) == ("est", "à"):
            return True
    elif segment.follows_hyphen and word in _LINKING_CLITICS:  # "sont-ils arrivés", "prends-en un"
        return False

    if word in _LINKING_CLITICS - {"les", "en"}:
        return _is_proclitic(previous, segment, following)
    if word in _LINKING_PREPOSITIONS or word in ("les", "dont", "très"):
        return previous.spelling not in DETERMINERS or word != "sous"
    if word == "quand":  # the conjunction links, the interrogative adverb does not
        return not following.tag.startswith("VERB") and previous.spelling not in PREPOSITIONS
    if word in _LINKING_AUXILIARIES:
        return word not in ("est", "sommes") or segment.tag.startswith("VERB")
    if word in _DEGREE_ADVERBS or word == "rien":
        return _is_linking_adverb(previous, segment, following)
    if word == "un" and next_word == "aussi":
        return get_segment(sentence, index + 2).tag.startswith(("PREADJ", "ADJ"))
    if word in NUMBER_WORDS or word in DETERMINERS:
        return _is_linking_determiner(previous, segment, following)
    if not _can_modify_noun(word) or not _can_be_nominal(next_word):
        return False
    is_before_noun = following.tag.startswith(("NOUN", "PREADJ"))
    if segment.tag.startswith(("DET", "PREDET", "PREADJ")):
        return following.tag.startswith(_NOMINAL_TAGS)
    return segment.tag.startswith("ADJ") and is_before_noun and not previous.tag.startswith("NOUN")


def _can_modify_noun(spelling: str) -> bool:
    """Return whether a word is unknown, or has a reading as an adjective or a determiner."""
    entry = look_up_word(spelling)
    return entry is None or any(reading.tag.startswith(("ADJ", "DET", "NUM")) for reading in entry.readings)


def _can_be_nominal(spelling: str) -> bool:
    """Return whether a word can be a noun or an adjective, and is not mainly invariable, as "avant" is."""
    entry = look_up_word(spelling)
    if entry is None:
        return True
    tags = [reading.tag for reading in entry.readings]
    is_function_word = tags[0] in ("ADV", "ADP") or spelling in UNACCENTED_WORDS
    return not is_function_word and any(tag.startswith(_NOMINAL_TAGS) for tag in tags)


def _is_proclitic(previous: Segment, pronoun: Segment, following: Segment) -> bool:
    """Return whether a personal pronoun attaches to the verb that follows."""
    if pronoun.spelling in ("on", "ils"):
        return True
    if previous.spelling in PREPOSITIONS:  # "pour vous aider", but not "l'un de nous ira"
        return following.tag in ("VERB:inf", "VERB:ger") or following.tag == "PRON:obj"
    return following.spelling in ("en", "y") or following.tag.startswith(("VERB", "NOUN", "ADJ"))


def _is_linking_adverb(previous: Segment, adverb: Segment, following: Segment) -> bool:
    """Return whether a degree adverb, "tout" or "rien" forms a unit with the next word."""
    is_noun = previous.spelling in DETERMINERS and adverb.spelling in ("bien", "tout", "rien")
    if is_noun:  # "un bien immobilier", but "un tout autre sujet"
        return following.tag.startswith("PREADJ") or (
            adverb.spelling == "tout" and following.spelling == "autre"
        )
    if adverb.spelling == "tout":
        return following.tag not in ("ADP", "SCONJ", "CCONJ", "PRON:subj")
    if adverb.tag.startswith("NOUN") or following.spelling in (
        "ici",
        "hier",
        "aujourd'hui",
        "aussi",
        "alors",
        "encore",
    ):
        return False
    return (
        following.tag.startswith(("ADJ", "PREADJ", "ADV", "VERB")) and following.tag not in FINITE_VERB_TAGS
    )


def _is_linking_determiner(previous: Segment, determiner: Segment, following: Segment) -> bool:
    """Return whether a determiner or a number precedes its noun, as opposed to being a pronoun or a noun."""
    word = determiner.spelling
    if word in ("son", "ton") and (
        previous.spelling in DETERMINERS
        or previous.spelling in ("bon", "mauvais", "même")
        or previous.tag.startswith("PREADJ")
    ):
        return False
    if word == "un" and previous.spelling == "l'":
        return False
    if (
        word in ("un", "aucun", "certains", "certaines", "plusieurs", "quels", "quelles")
        or word in NUMBER_WORDS
    ):
        if has_only_tags(following.spelling, _NOMINAL_TAGS):
            return True
        is_nominal = following.tag.startswith(_NOMINAL_TAGS) and following.spelling != "ici"
        return is_nominal or following.spelling == "assez"  # "un assez grand jardin"
    return True
