"""Correction of tags that contradict a constraint of French syntax which the tagger only approximates."""

import math

from vtshape.text.function_words import DETERMINERS, SINGULAR_DETERMINERS
from vtshape.text.lexicon import look_up_word
from vtshape.text.segmentation import Segment, get_segment, iterate_clause
from vtshape.text.word_lists import load_word_set

_MODAL_VERBS = load_word_set("function_words", "modal_verbs")
_ADJECTIVE_CONTEXT_WORDS = frozenset(["très", "si", "trop", "assez", "est", "sont", "était", "être", "été"])


def correct_tags(sentence: list[Segment]) -> None:
    """Correct the tags on which a homograph or a liaison depends.

    Args:
        sentence: Tagged segments, modified in place.
    """
    for index, segment in enumerate(sentence):
        if segment.tag == "VERB:3p":
            _correct_agreement(sentence, index)
        elif segment.tag == "NOUN:s" and segment.spelling.endswith("er"):
            _correct_infinitive(sentence, index)
        elif (
            index and segment.tag.startswith(("NOUN", "ADJ")) and sentence[index - 1].spelling[-1] in "stxdnr"
        ):
            _correct_adjective_order(sentence[index - 1], segment)


def _list_tags(segment: Segment) -> list[str]:
    """Return the tags that the lexicon allows for `segment`, most frequent first."""
    entry = look_up_word(segment.spelling)
    return [reading.tag for reading in entry.readings] if entry else []


def _correct_agreement(sentence: list[Segment], index: int) -> None:
    """A plural verb follows neither "très" nor a singular subject: "le choix des couleurs convient"."""
    other_tags = [tag for tag in _list_tags(sentence[index]) if tag != "VERB:3p"]
    if other_tags and get_segment(sentence, index - 1).spelling in _ADJECTIVE_CONTEXT_WORDS:
        sentence[index].tag = next((tag for tag in other_tags if tag.startswith("ADJ")), "VERB:3p")
        return
    subject = list(iterate_clause(sentence, index, -1)) if other_tags else []
    if len(subject) < 2 or subject[-1].spelling not in SINGULAR_DETERMINERS - {"au", "du"}:
        return
    if any(segment.tag in ("CCONJ", "PRON:subj") or segment.spelling == "plupart" for segment in subject):
        return
    # Without another verb, the subject may be inverted: "chaque été affluent les touristes".
    if "VERB:3s" in other_tags:
        sentence[index].tag = "VERB:3s"
    elif any(segment.tag == "VERB:3s" for segment in iterate_clause(sentence, index, 1)):
        sentence[index].tag = other_tags[0]


def _correct_infinitive(sentence: list[Segment], index: int) -> None:
    """A modal verb takes an infinitive ("je ne peux plus le supporter"), and so "le" is a pronoun."""
    if get_segment(sentence, index - 1).spelling == "le" and "VERB:inf" in _list_tags(sentence[index]):
        preceding = (segment for segment in iterate_clause(sentence, index - 1, -1) if segment.tag != "ADV")
        if (verb := next(preceding, None)) and verb.spelling in _MODAL_VERBS:
            sentence[index].tag = "VERB:inf"


def _correct_adjective_order(first: Segment, second: Segment) -> None:
    """If both words can be nouns and adjectives, follow their usual roles: "faux ami", "savant anglais"."""
    if first.tag.startswith("NOUN") and second.tag.startswith("ADJ"):
        if _compute_noun_preference(first, "PREADJ") < 0 < _compute_noun_preference(second, "ADJ"):
            first.tag, second.tag = "PREADJ" + first.tag[-2:], "NOUN" + second.tag[-2:]
    elif first.tag.startswith("PREADJ") and second.tag.startswith("NOUN"):
        is_noun = _compute_noun_preference(first, "ADJ") >= 0 and first.tag not in _list_tags(first)
        if is_noun and first.spelling not in DETERMINERS and _compute_noun_preference(second, "ADJ") <= 1:
            first.tag, second.tag = "NOUN" + first.tag[-2:], "ADJ" + second.tag[-2:]


def _compute_noun_preference(segment: Segment, category: str) -> float:
    """Return the log frequency of `segment` as a noun minus that in `category`, or NaN if it is neither."""
    entry = look_up_word(segment.spelling)
    log_frequencies = {
        r.tag.partition(":")[0]: r.log_frequency for r in reversed(entry.readings if entry else ())
    }
    return log_frequencies.get("NOUN", -math.inf) - log_frequencies.get(category, -math.inf)
