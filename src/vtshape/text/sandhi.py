"""Changes at word boundaries: liaison consonants, the final consonant of numbers, and the final schwa."""

from vtshape.phonetics.alphabets import TokenSequence
from vtshape.phonetics.phone_set import LIQUIDS, NASALS, VOWELS
from vtshape.text.liaison import accepts_liaison, is_number_label, requires_liaison
from vtshape.text.segmentation import Segment, get_segment

_LIAISON_CONSONANTS = {
    "s": "z",
    "x": "z",
    "z": "z",
    "t": "t",
    "d": "t",
    "n": "n",
    "p": "p",
    "r": "R",
    "g": "g",
    "c": "k",
    "l": "j",
}
# The oral vowel that replaces the final vowel of an adjective in liaison, by the ending of its spelling.
_LIAISON_VOWELS = {"bon": "O", "divin": "i", "ain": "E", "ein": "E", "ien": "E", "yen": "E", "er": "E"}
_UNIT_STEMS = ("et", "deux", "trois", "quatr", "cinq", "six", "sept", "huit", "neu")  # cardinals and ordinals
_MULTIPLIERS = frozenset(["cent", "cents", "mille", "million", "millions", "milliard", "milliards"])


def apply_sandhi(sentence: list[Segment]) -> None:
    """Adapt the end of each segment to the segment that follows it.

    Args:
        sentence: Tagged and pronounced segments, modified in place. Punctuation has no tokens.
    """
    for index in range(len(sentence) - 1):
        segment, following = sentence[index], sentence[index + 1]
        if not segment.tokens or not following.tokens or not segment.spelling[-1].isalpha():
            continue
        if number_tokens := _pronounce_number(sentence, index):
            segment.tokens = number_tokens
        elif not accepts_liaison(following):
            segment.tokens += ("@",) * _needs_final_schwa(segment, following)
        elif segment.spelling[-1] in _LIAISON_CONSONANTS and requires_liaison(sentence, index):
            segment.tokens = _add_liaison_consonant(segment)


def _add_liaison_consonant(segment: Segment) -> TokenSequence:
    word, tokens = segment.spelling, segment.tokens
    consonant = _LIAISON_CONSONANTS[word[-1]]
    if tokens[-1] == consonant:
        return tokens
    if tokens[-1] == "s" and word in ("six", "dix", "plus"):
        return (*tokens[:-1], "z")
    if tokens[-1] not in VOWELS:
        if word.endswith(("es", "ent")):
            return (*tokens, *("@",) * (_ends_in_cluster(segment) and consonant == "z"), consonant)
        # "n" and "r" are already sounded if a consonant ends the word, and "s" if it is /s/.
        return tokens if word[-1] in "nrlc" or tokens[-1] == "s" else (*tokens, consonant)
    if word not in ("bien", "rien") and not segment.is_user_defined:
        for ending, vowel in _LIAISON_VOWELS.items():
            if word.endswith(ending):
                return (*tokens[:-1], vowel, consonant)
    return (*tokens, consonant)


def _needs_final_schwa(segment: Segment, following: Segment) -> bool:
    """A final mute e is sounded before an aspirate h, and between a cluster and a consonant."""
    if (
        segment.is_user_defined
        or segment.tokens[-1] in VOWELS
        or not segment.spelling.endswith(("e", "es", "ent"))
    ):
        return False
    return following.spelling[0] == "h" if following.tokens[0] in VOWELS else _ends_in_cluster(segment)


def _ends_in_cluster(segment: Segment) -> bool:
    """Return whether a third consonant needs a schwa before it: "quatre fois", "presque tout"."""
    if len(segment.tokens) < 3 or segment.tokens[-1] in VOWELS or segment.tokens[-2] in VOWELS:
        return False
    first, last = segment.tokens[-2:]
    return first not in LIQUIDS or last in LIQUIDS or last in NASALS or segment.precedes_hyphen or last == "k"


def _pronounce_number(sentence: list[Segment], index: int) -> TokenSequence | None:
    """Return the tokens of a number word where it is an exception to the general rules."""
    segment, following = sentence[index], sentence[index + 1]
    word, tokens, next_word = segment.spelling, segment.tokens, following.spelling
    if word not in ("six", "huit", "neuf", "dix", "vingt") or segment.is_user_defined:
        return None
    if word == "vingt":
        if not next_word.startswith(_UNIT_STEMS) or not (
            segment.precedes_hyphen or following.tag[:3] == "NUM"
        ):
            return None
        return tokens if get_segment(sentence, index - 1).spelling == "quatre" else (*tokens, "t")
    if word == "neuf":
        return (*tokens[:-1], "v") if next_word in ("ans", "heures") else None
    if word == "dix" and next_word in ("huit", "huitième", "neuf", "neuvième"):
        return (*tokens[:-1], "z")
    is_percentage = (next_word, get_segment(sentence, index + 2).spelling) == ("pour", "cent")
    is_multiplier = next_word in _MULTIPLIERS or (word == "dix" and next_word in ("sept", "septième"))
    if accepts_liaison(following):
        return None
    if is_percentage or is_multiplier:
        return tokens[:-1]
    precedes_noun = following.tag.startswith(("NOUN", "PREADJ", "ADJ"))
    return tokens[:-1] if precedes_noun and not is_number_label(sentence, index) else None
