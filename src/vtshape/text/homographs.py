"""Homographs that a part of speech alone does not resolve, such as "est", "plus", "tous" and "fils".

Most homographs ("couvent", "portions", "sens") are resolved by looking up their tag in the lexicon.
"""

from collections.abc import Callable
from itertools import takewhile

from vtshape.text.function_words import (
    NUMBER_WORDS,
    PLURAL_DETERMINERS,
    PREPOSITIONS,
    SINGULAR_DETERMINERS,
)
from vtshape.text.lexicon import has_only_tags, look_up_word
from vtshape.text.segmentation import Segment, get_segment, iterate_clause
from vtshape.text.tagger import COMMA, FINITE_VERB_TAGS
from vtshape.text.word_lists import load_word_set, split_sampa

_MAX_CONTEXT_SEGMENT_COUNT = 12
_ORIENTED_NOUNS = load_word_set("homographs", "oriented_nouns")
_NON_GRADABLE_VERBS = load_word_set("homographs", "non_gradable_verbs")
_NEGATION_WORDS = load_word_set("homographs", "negation_words")
_MODIFIER_TAGS = ("ADJ", "PREADJ", "ADV", "VERB:past")
_MIN_PREFIX_LENGTH = 4  # shorter stems in data/homographs.toml match whole words only


def resolve_homograph(sentence: list[Segment], index: int) -> None:
    """Set the tokens of a segment, and correct its tag, if it is one of the homographs of this module.

    Args:
        sentence: Tagged segments.
        index: The index of the segment to modify in place.
    """
    segment = sentence[index]
    if (resolve := _RESOLVERS.get(segment.spelling)) and (sampa := resolve(sentence, index)):
        segment.tokens = split_sampa(sampa)


def _resolve_est(sentence: list[Segment], index: int) -> str:
    is_compass_point = _is_compass_point(sentence, index)
    sentence[index].tag = "NOUN:s" if is_compass_point else "VERB:3s"
    return "Est" if is_compass_point else "E"


def _is_compass_point(sentence: list[Segment], index: int) -> bool:
    segment = sentence[index]
    second_previous, previous, following = (get_segment(sentence, index + offset) for offset in (-2, -1, 1))
    if segment.precedes_hyphen or (segment.follows_hyphen and previous.spelling[-1] != "'"):
        return segment.follows_hyphen or following.spelling not in ("ce", "il", "elle", "on", "à")
    if previous.spelling == "l'":  # the article, unless a subject precedes: "il l'est"
        if second_previous.tag.startswith(("NOUN", "PROPN", "ADJ")):
            return segment.text == "Est" or following.spelling in ("est", "du", "de", "des", "et")
        return not second_previous.tag.startswith("PRON") and second_previous.spelling not in ("ne", "ce")
    if previous.spelling.endswith("'"):
        return previous.spelling == "d'"
    if following.spelling in ("est", "ouest") and not previous.tag.startswith("PRON"):
        return True
    if segment.text == "Est" and index > 0 and previous.tag != "PUNCT":
        return True
    if previous.spelling in ("plein", "nord", "sud") or previous.spelling in _ORIENTED_NOUNS:
        if following.tag == "PUNCT" or following.spelling in ("et", "ou"):
            return (
                index + 1 == len(sentence) or following.tag != "PUNCT" or previous.spelling in ("nord", "sud")
            )
        if previous.spelling in ("nord", "sud") and second_previous.spelling == "de":
            return get_segment(sentence, index - 3).spelling in ("vent", "vents")
        return _has_other_finite_verb(sentence, index)
    return False


def _has_other_finite_verb(sentence: list[Segment], index: int) -> bool:
    """Return whether the clause of "est" at `index` has a finite verb besides it."""
    entry = look_up_word(sentence[index + 1].spelling)
    next_tags = {reading.tag for reading in entry.readings} if entry else set()
    if "VERB:3s" in next_tags and next_tags.isdisjoint(("ADJ:s", "VERB:past", "ADP", "ADV")):
        return True  # "la côte est reste froide": a verb of this form cannot follow the verb "est"
    preceding = list(iterate_clause(sentence, index, -1))
    # The verb of a relative clause does not count: "l'homme qui garde la porte est armé".
    is_in_relative_clause = get_segment(sentence, index - len(preceding) - 1).tag == "PRON:rel"
    for neighbours in (iterate_clause(sentence, index, 1), [] if is_in_relative_clause else preceding):
        for neighbour in takewhile(lambda segment: segment.tag != "CCONJ", neighbours):
            if _is_certain_finite_verb(neighbour):
                return True
    return False


def _is_certain_finite_verb(segment: Segment) -> bool:
    entry = look_up_word(segment.spelling)
    if entry is None:
        return False
    return has_only_tags(segment.spelling, FINITE_VERB_TAGS) or (
        segment.tag in FINITE_VERB_TAGS and any(reading.tag == segment.tag for reading in entry.readings)
    )


def _resolve_plus(sentence: list[Segment], index: int) -> str:
    return "plys" if _is_s_of_plus_sounded(sentence, index) else "ply"


def _is_s_of_plus_sounded(sentence: list[Segment], index: int) -> bool:
    """The s is sounded in the meaning "more", except before what it modifies, and never in a negation."""
    previous, following = get_segment(sentence, index - 1), get_segment(sentence, index + 1)
    next_words = (following.spelling, get_segment(sentence, index + 2).spelling)
    is_final = following.spelling in ("", COMMA)
    if previous.spelling == "non" or next_words in (("en", "plus"), ("ou", "moins"), ("du", "tout")):
        return False
    if previous.spelling in ("je", "tu", "me", "te", "lui") and not previous.follows_hyphen:
        return previous.tag == "PRON" and previous.spelling == "lui"  # otherwise a form of "plaire"
    if previous.spelling == "le" and has_only_tags(following.spelling, FINITE_VERB_TAGS):
        return True  # "celui qui travaille le plus gagnera"
    if previous.spelling in NUMBER_WORDS - {"un"} and following.spelling in NUMBER_WORDS:
        return True
    is_modifier = has_only_tags(following.spelling, _MODIFIER_TAGS) or following.tag.startswith(
        _MODIFIER_TAGS
    )
    if is_modifier and following.spelling not in ("que", "qu'", "ici", "hier"):
        return False
    if previous.spelling in ("de", "en", "au", "un", "des", "ce", "signe", "gros", "vrai", "petit", "sans"):
        return following.tag != "VERB:inf" or previous.spelling not in ("sans", "de")

    preceding_words = [segment.spelling for segment in iterate_clause(sentence, index, -1)]
    if "ne" in preceding_words or "n'" in preceding_words:
        # A second negative word carries the negation: "je ne veux pas en savoir plus".
        is_negation = {"pas", "point", "guère"}.isdisjoint(preceding_words)
        if is_negation or following.spelling in _NEGATION_WORDS:
            return False
    elif (
        following.spelling in _NEGATION_WORDS
        or previous.spelling in ("jamais", "rien")
        or (following.spelling not in ("que", "qu'") and _is_negation_without_ne(previous, preceding_words))
    ):
        return False
    if is_final or following.spelling in ("que", "qu'") or following.spelling in NUMBER_WORDS - {"un"}:
        return True
    if following.spelling in ("de", "d'") or previous.tag in ("PUNCT", "CCONJ"):
        return False  # "plus de dix", "plus il mange"
    if previous.tag.startswith("VERB") and following.tag.startswith(("NOUN", "VERB", "DET", "PRON:obj")):
        # A negation without "ne" ("j'ai plus faim"), unless a comparison follows.
        later_words = (segment.spelling for segment in sentence[index : index + _MAX_CONTEXT_SEGMENT_COUNT])
        return not {"que", "qu'"}.isdisjoint(later_words) and following.tag.startswith("DET")
    return not following.tag.startswith("NOUN") or len(following.spelling) == 1


def _is_negation_without_ne(verb: Segment, preceding_words: list[str]) -> bool:
    """Return whether "plus" after `verb` is the negation of informal speech: "je sais plus"."""
    if "en" in preceding_words[1:2]:  # "j'en veux plus" is a quantity, "j'en peux plus" is not
        return verb.spelling.startswith(("peu", "pouv", "rev", "parl"))
    if verb.spelling in _NON_GRADABLE_VERBS:
        return True
    has_informal_subject = not {"je", "j'", "tu", "t'", "il", "elle", "on", "ça"}.isdisjoint(
        preceding_words[1:4]
    )
    return (
        verb.tag in FINITE_VERB_TAGS
        and has_informal_subject
        and not _matches_stem(verb.spelling, "gradable_stems")
    )


def _resolve_tous(sentence: list[Segment], index: int) -> str:
    """The determiner is /tu/ and the pronoun is /tus/."""
    segment, previous, following = sentence[index], *(get_segment(sentence, index + step) for step in (-1, 1))
    if following.spelling in ("ceux", "deux", "trois", "quatre"):
        is_determiner = following.spelling == "ceux" or get_segment(sentence, index + 2).tag != "NOUN:p"
    elif following.spelling in PLURAL_DETERMINERS - {"des", "aux", "plusieurs", "quelques", "certains"}:
        # "Ils ont tous leurs défauts": after a plural "avoir", the pronoun is likelier than the determiner.
        is_after_avoir = previous.spelling in ("avons", "avez", "ont", "avions", "aviez", "avaient")
        noun = get_segment(sentence, index + 2)
        is_determiner = not noun.tag.startswith("VERB") and (
            not is_after_avoir or _matches_stem(noun.spelling, "exhaustive_nouns")
        )
    else:
        entry = look_up_word(following.spelling)
        can_be_noun = entry is not None and any(reading.tag == "NOUN:p" for reading in entry.readings)
        starts_noun_phrase = previous.tag in ("PUNCT", "CCONJ") or previous.spelling in PREPOSITIONS
        is_determiner = (can_be_noun or following.spelling == "autres") and (
            following.tag.startswith(("NOUN", "PREADJ")) if starts_noun_phrase else previous.tag[:4] == "NOUN"
        )
    segment.tag = "DET:p" if is_determiner else "PRON"
    return "tu" if is_determiner else "tus"


def _is_plural_noun(sentence: list[Segment], index: int) -> bool:
    """Decide the number of an invariable noun from its determiner, or else from its adjectives."""
    preceding = list(iterate_clause(sentence, index, -1))[:3]
    for segment in preceding:
        if segment.spelling in SINGULAR_DETERMINERS:
            return False
        if segment.spelling in PLURAL_DETERMINERS or segment.spelling in NUMBER_WORDS:
            return True
        if not segment.tag.startswith(("PREADJ", "ADJ", "NOUN")):
            break
    if preceding and preceding[0].tag.startswith(("PREADJ", "ADJ")):
        return preceding[0].spelling.endswith(("s", "x"))
    following = get_segment(sentence, index + 1)
    return following.tag.startswith(("ADJ", "VERB:past")) and following.spelling.endswith("s")


def _resolve_os(sentence: list[Segment], index: int) -> str:
    return "o" if _is_plural_noun(sentence, index) else "Os"


def _resolve_fils(sentence: list[Segment], index: int) -> str:
    """The plural of "fil" is chosen if the nearest word that indicates either meaning indicates it."""
    previous = get_segment(sentence, index - 1)
    if previous.spelling not in ("de", "sans", "en") and not _is_plural_noun(sentence, index):
        return "fis"
    for distance in range(1, _MAX_CONTEXT_SEGMENT_COUNT // 2 + 1):
        for neighbour in (get_segment(sentence, index + distance), get_segment(sentence, index - distance)):
            if _matches_stem(neighbour.spelling, "son_stems") or neighbour.tag == "PROPN":
                return "fis"
            # "Ses fils tirent la corde": a verb whose subject is a possessed "fils" indicates nothing.
            is_possessed = previous.spelling in ("mes", "tes", "ses", "nos", "vos", "leurs")
            if _matches_stem(neighbour.spelling, "thread_stems") and not (
                is_possessed and neighbour.tag == "VERB:3p"
            ):
                return "fil"
    return "fis"


def _matches_stem(spelling: str, key: str) -> bool:
    stems = load_word_set("homographs", key)
    return spelling.removesuffix("s") in stems or any(
        spelling[:length] in stems for length in range(_MIN_PREFIX_LENGTH, len(spelling) + 1)
    )


def _resolve_ce(sentence: list[Segment], index: int) -> str:
    """The inverted pronoun has no schwa: "est-ce que"."""
    previous, following = get_segment(sentence, index - 1), get_segment(sentence, index + 1)
    lacks_hyphen = previous.spelling in ("est", "était", "serait") and following.spelling in (
        "que",
        "qu'",
        "qui",
        "pas",
    )
    return "s" if sentence[index].follows_hyphen or lacks_hyphen else ""


def _resolve_je(sentence: list[Segment], index: int) -> str:
    """The inverted pronoun has no schwa: "puis-je"."""
    return "Z" if sentence[index].follows_hyphen else ""


def _resolve_y(sentence: list[Segment], index: int) -> str:
    """The pronoun is /i/. It precedes a verb or "en", or is attached to an imperative."""
    segment, previous, following = sentence[index], *(get_segment(sentence, index + step) for step in (-1, 1))
    is_letter = previous.spelling in (
        *SINGULAR_DETERMINERS - {"l'", "le", "la", "leur"},
        "des",
        "lettre",
        "axe",
    )
    is_letter |= following.spelling in ("", COMMA, "et", "ou", "plus", "égale")
    is_letter |= segment.text == "Y" and previous.tag != "PUNCT" and not previous.text.isupper()
    is_enclitic = segment.follows_hyphen and len(previous.spelling) > 1
    return "i" if is_enclitic or not is_letter or (segment.text == "y" and len(sentence) == 1) else ""


def _resolve_jet(sentence: list[Segment], index: int) -> str:
    """The aircraft has the English pronunciation."""
    previous, following = get_segment(sentence, index - 1), get_segment(sentence, index + 1)
    is_aircraft = following.spelling.startswith(("priv", "set", "lag", "ski", "stream", "atterri", "décoll"))
    return "dZEt" if is_aircraft or previous.spelling in ("en", "jumbo") else "ZE"


def _resolve_soit(sentence: list[Segment], index: int) -> str:
    """The t is sounded in the interjection of consent."""
    is_isolated = all(get_segment(sentence, index + step).tag == "PUNCT" for step in (-1, 1))
    return "swat" if is_isolated and (index == 0 < len(sentence) - 1) else ""


def _resolve_ben(sentence: list[Segment], index: int) -> str:
    """The name is /bEn/, and the interjection is the lexicon's reading."""
    segment, previous, following = sentence[index], *(get_segment(sentence, index + step) for step in (-1, 1))
    is_name = following.text.istitle() or previous.tag != "PUNCT" or following.tag == "VERB:3s"
    return "bEn" if segment.text == "Ben" and is_name else ""


def _resolve_given_name(sentence: list[Segment], index: int) -> str:
    """Aligners write names in lower case, so "jean" and "marc" are common nouns only after a determiner."""
    segment, previous = sentence[index], get_segment(sentence, index - 1)
    is_common_noun = previous.tag.startswith(("DET", "PREADJ")) or previous.spelling == "en"
    if segment.text.islower() and (is_common_noun or len(sentence) == 1):
        segment.tag = "NOUN:s"
    else:
        segment.tag = "PROPN"
    return ""


def _resolve_christ(sentence: list[Segment], index: int) -> str:
    return "kRi" if get_segment(sentence, index - 1).spelling == "jésus" else "kRist"


def _resolve_t(sentence: list[Segment], index: int) -> str:
    """The epenthetic t of "a-t-il" is not a letter name, unlike that of "P-T-T"."""
    segment = sentence[index]
    is_epenthetic = segment.follows_hyphen and len(get_segment(sentence, index + 1).spelling) > 1
    return "t" if is_epenthetic and (segment.precedes_hyphen or segment.text == "t") else ""


def _resolve_e(sentence: list[Segment], index: int) -> str:
    """The prefix of "e-commerce" has its English name."""
    segment = sentence[index]
    is_prefix = segment.precedes_hyphen and len(get_segment(sentence, index + 1).spelling) > 1
    return "i" if is_prefix and not segment.follows_hyphen else ""


_RESOLVERS: dict[str, Callable[[list[Segment], int], str]] = {
    "est": _resolve_est,
    "plus": _resolve_plus,
    "tous": _resolve_tous,
    "os": _resolve_os,
    "fils": _resolve_fils,
    "ce": _resolve_ce,
    "je": _resolve_je,
    "y": _resolve_y,
    "jet": _resolve_jet,
    "jets": _resolve_jet,
    "soit": _resolve_soit,
    "ben": _resolve_ben,
    "jean": _resolve_given_name,
    "marc": _resolve_given_name,
    "christ": _resolve_christ,
    "t": _resolve_t,
    "e": _resolve_e,
}
