"""Part-of-speech tagging with a conditional random field (CRF), trained by `recipes/tagger.py`.

The tags are the Universal Dependencies categories, subdivided where the pronunciation depends on it:

- NOUN, ADJ, DET, and PREADJ (an adjective before its noun), each with ":s" or ":p" for the number;
- VERB with ":12s", ":3s", ":1p", ":2p", ":3p" (person and number), ":inf", ":past" or ":ger";
- PRON:subj and PRON:obj (clitics), PRON:rel, PRON;
- NUM:det (a number before its noun), NUM, PREDET ("tous les"), PROPN, ADP, ADV, CCONJ, SCONJ, INTJ, PUNCT.
"""

import gzip
import threading
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any, NamedTuple

from vtshape.text.function_words import (
    CLAUSE_BOUNDARIES,
    PLURAL_DETERMINERS,
    PREVERBAL_CLITICS,
    SINGULAR_DETERMINERS,
    SUBJECT_PRONOUNS,
)
from vtshape.text.lexicon import look_up_word
from vtshape.text.proper_nouns import look_up_name
from vtshape.text.word_lists import DATA_DIRECTORY

TAGGER_PATH = DATA_DIRECTORY / "tagger.crfsuite.gz"
FINITE_VERB_TAGS = ("VERB:12s", "VERB:3s", "VERB:1p", "VERB:2p", "VERB:3p")
COMMA = ","  # the item that stands for any punctuation inside a sentence

_MIN_LEXICALIZED_LOG_FREQUENCY = 8  # 100 per million; rarer words are described only by their classes
_SUBJECT_NUMBERS = (
    dict.fromkeys(SINGULAR_DETERMINERS | {"il", "elle", "on", "cela", "ça", "c'"}, "s")
    | dict.fromkeys(PLURAL_DETERMINERS | {"ils", "elles", "ceux", "beaucoup", "deux", "trois"}, "p")
    | {pronoun: pronoun for pronoun in ("je", "j'", "tu", "nous", "vous")}
)
_TAGGER_LOCK = threading.Lock()  # a CRFsuite tagger stores the current sequence


class _WordDescription(NamedTuple):
    """The context-independent properties of a word, as feature strings."""

    identity: str  # the word if it is frequent, else `likeliest_tag`
    likeliest_tag: str
    ambiguity_class: str
    gender: str
    is_finite_verb: bool  # whether the likeliest reading is one
    is_clause_boundary: bool
    own_features: list[bytes]  # encoded once, because CRFsuite would encode a str at each use
    features_as_previous: list[bytes]
    features_as_next: list[bytes]


def tag_sentence(items: Sequence[str]) -> list[str]:
    """Predict the part of speech of each word of a sentence. The function is thread-safe.

    Args:
        items: Words as written, split after apostrophes and before hyphens, and `COMMA` for punctuation.

    Returns:
        One tag per item.

    >>> tag_sentence(("Les", "poules", "couvent"))
    ['DET:p', 'NOUN:p', 'VERB:3p']
    """
    features = extract_features(items)
    with _TAGGER_LOCK:
        return _load_tagger()[0].tag(features)


def extract_features(items: Sequence[str]) -> list[list[str | bytes]]:
    """Compute the CRF attributes of a sentence.

    Args:
        items: As for `tag_sentence`.

    Returns:
        The attribute names of each item.
    """
    padding = [_describe_word("", False)] * 2
    words = [*padding, *(_describe_word(item, index == 0) for index, item in enumerate(items)), *padding]
    # A clause normally has one finite verb, which separates "les poules couvent" from "le couvent ferme".
    has_verb_after = [False] * len(words)
    for index in range(len(words) - 2, 0, -1):
        word = words[index + 1]
        has_verb_after[index] = not word.is_clause_boundary and (
            word.is_finite_verb or has_verb_after[index + 1]
        )

    features: list[list[str | bytes]] = []
    has_verb_before = has_plural_subject = False
    subject_number = ""  # of the first determiner or pronoun of the clause
    clitic_host = ""  # the nearest preceding word that is not a preverbal clitic
    for index in range(2, len(words) - 2):
        second_previous, previous, word, following, second_following = words[index - 2 : index + 3]
        ambiguity_class = word.ambiguity_class
        clause_state = f"{has_verb_before:d}{has_verb_after[index]:d}{has_plural_subject:d}"
        features.append(
            [
                *word.own_features,
                *previous.features_as_previous,
                *following.features_as_next,
                f"-2={second_previous.identity}",
                f"+2={second_following.identity}",
                f"vc={clause_state}{ambiguity_class}",
                f"n={subject_number}{has_verb_before:d}{ambiguity_class}",
                f"n={subject_number}{has_verb_before:d}",
                f"h={clitic_host}",
                f"-c={previous.identity} {ambiguity_class}",
                f"c+={ambiguity_class} {following.likeliest_tag}",
                f"w+={word.identity} {following.identity}",
                f"--={second_previous.likeliest_tag} {previous.identity}",
                f"++={following.identity} {second_following.likeliest_tag}",
                f"g={previous.gender} {word.gender} {following.gender}",
            ]
        )
        if word.is_clause_boundary:
            has_verb_before = False
            if word.identity != "qui":
                has_plural_subject, subject_number = False, ""
        elif word.identity == "et" and not has_verb_before:
            subject_number = "et"
        subject_number = subject_number or _SUBJECT_NUMBERS.get(word.identity, "")
        is_object = word.identity in ("nous", "vous") and clitic_host in SUBJECT_PRONOUNS
        if word.identity not in PREVERBAL_CLITICS and not is_object:
            clitic_host = word.identity if word.identity in SUBJECT_PRONOUNS else word.likeliest_tag
        has_verb_before |= word.is_finite_verb
        has_plural_subject |= not has_verb_before and word.likeliest_tag.endswith(":p")
    return features


@lru_cache(maxsize=2**16)
def _describe_word(item: str, is_sentence_initial: bool) -> _WordDescription:
    spelling = item.lstrip("-").lower()
    entry = look_up_word(spelling)
    readings = entry.readings if entry else ()
    is_capitalized = item.lstrip("-")[:1].isupper()
    is_listed_name = is_capitalized and look_up_name(spelling) is not None
    shape = ("I" if is_sentence_initial else "C") if is_capitalized else "-" if item[:1] == "-" else "l"
    if is_listed_name or (is_capitalized and not readings):
        likeliest_tag = "PROPN"
    else:
        likeliest_tag = readings[0].tag if readings else f"?{spelling[-2:]}"
    ambiguity_class = "|".join(sorted({reading.tag for reading in readings})) or likeliest_tag
    is_frequent = len(spelling) < 2 or spelling[-1] == "'"
    is_frequent |= bool(readings) and readings[0].log_frequency >= _MIN_LEXICALIZED_LOG_FREQUENCY
    identity = spelling if is_frequent else likeliest_tag

    # Each possible tag is a feature together with its frequency relative to the likeliest one.
    possible_tags = [reading.tag for reading in readings]
    ranks = [f"r={r.tag}{min(3, readings[0].log_frequency - r.log_frequency)}" for r in readings]
    shared_features = [f"w={identity}", f"t={likeliest_tag}", f"s={shape}", *possible_tags]
    own_features = [*shared_features, *ranks, f"c={ambiguity_class}", f"st={shape}{likeliest_tag}"]
    own_features += [f"e{length}={spelling[-length:]}" for length in ((1,) if readings else (1, 2, 3, 4))]
    return _WordDescription(
        identity,
        likeliest_tag,
        ambiguity_class,
        entry.gender if entry else "",
        likeliest_tag in FINITE_VERB_TAGS,
        spelling in CLAUSE_BOUNDARIES,
        [feature.encode() for feature in own_features],
        [f"-{feature}".encode() for feature in shared_features],
        [f"+{feature}".encode() for feature in shared_features],
    )


@cache
def _load_tagger() -> tuple[Any, bytes]:
    """Return the tagger and its model buffer, which CRFsuite reads in place and must stay referenced."""
    import pycrfsuite

    model = gzip.decompress(TAGGER_PATH.read_bytes())
    tagger = pycrfsuite.Tagger()
    tagger.open_inmemory(model)
    return tagger, model
