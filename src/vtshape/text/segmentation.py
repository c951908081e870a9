"""Division of written words into segments, the units that are tagged and pronounced."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from vtshape.phonetics.alphabets import TokenSequence
from vtshape.text.function_words import CLAUSE_BOUNDARIES, NUMBER_WORDS
from vtshape.text.lexicon import look_up_word
from vtshape.text.normalization import WrittenWord
from vtshape.text.proper_nouns import look_up_name
from vtshape.text.spelling_variants import standardize_spelling
from vtshape.text.user_pronunciations import NO_USER_PRONUNCIATIONS, UserPronunciations

_PART = re.compile(r"[^'-]+'?")
_MAX_COMPOUND_PART_COUNT = 8
_MAX_CLAUSE_SEGMENT_COUNT = 12


@dataclass(slots=True)
class Segment:
    """A word, a listed compound, or the part of a word between hyphens and apostrophes."""

    text: str  # as written; an elided word keeps its apostrophe
    spelling: str  # `text` in lower case
    tokens: TokenSequence = ()
    is_user_defined: bool = False  # whether `tokens` were given by the user
    follows_hyphen: bool = False
    precedes_hyphen: bool = False
    # Tagging takes most of the time, and many sentences need none. This function sets the tags of the whole
    # sentence, and is called when one is first read.
    assign_tags: Callable[[], None] | None = None
    assigned_tag: str = ""

    @property
    def tag(self) -> str:
        """The part of speech, as in `vtshape.text.tagger`, or "" for an isolated word."""
        if not self.assigned_tag and self.assign_tags:
            self.assign_tags()
        return self.assigned_tag

    @tag.setter
    def tag(self, tag: str) -> None:
        self.assigned_tag = tag

    @property
    def item(self) -> str:
        """The input of the tagger for this segment."""
        return "-" + self.text if self.follows_hyphen else self.text


BOUNDARY = Segment("", "", assigned_tag="PUNCT")  # the neighbour of the first and last segments of a sentence


def get_segment(sentence: list[Segment], index: int) -> Segment:
    """Index a sentence without bounds errors.

    Args:
        sentence: The segments.
        index: Any integer.

    Returns:
        `sentence[index]`, or `BOUNDARY` if `index` is negative or past the end.
    """
    return sentence[index] if 0 <= index < len(sentence) else BOUNDARY


def iterate_clause(sentence: list[Segment], index: int, step: int) -> Iterator[Segment]:
    """Iterate over the neighbours of a segment, up to punctuation or a word that starts a clause.

    Args:
        sentence: Tagged segments.
        index: The index of the segment.
        step: -1 for the preceding segments, or 1 for the following ones.

    Yields:
        At most 12 segments, nearest first.
    """
    for distance in range(1, _MAX_CLAUSE_SEGMENT_COUNT + 1):
        segment = get_segment(sentence, index + step * distance)
        if segment.tag == "PUNCT" or segment.spelling in CLAUSE_BOUNDARIES:
            return
        yield segment


def split_word(
    word: WrittenWord, user_pronunciations: UserPronunciations = NO_USER_PRONUNCIATIONS
) -> list[Segment]:
    """Split a word at its hyphens and apostrophes, except inside a compound that is listed whole.

    Args:
        word: The word.
        user_pronunciations: The user's lexicon, which takes precedence over the bundled lists.

    Returns:
        The segments. Only those that the user defined have tokens.
    """
    spelling = word.spelling
    if word.tokens or spelling.isalpha():
        tokens = word.tokens or user_pronunciations.get_tokens(spelling) or ()
        return [Segment(spelling, spelling.lower(), tokens, bool(tokens))]
    spans = [match.span() for match in _PART.finditer(spelling)]
    segments = []
    first_index = 0
    while first_index < len(spans):
        start = spans[first_index][0]
        for last_index in reversed(
            range(first_index, min(len(spans), first_index + _MAX_COMPOUND_PART_COUNT))
        ):
            stop = spans[last_index][1]
            text = spelling[start:stop]
            tokens = user_pronunciations.get_tokens(text) or ()
            if tokens or last_index == first_index or _is_listed_compound(text, user_pronunciations):
                break
        follows_hyphen, precedes_hyphen = spelling.endswith("-", 0, start), spelling.startswith("-", stop)
        segments.append(Segment(text, text.lower(), tokens, bool(tokens), follows_hyphen, precedes_hyphen))
        first_index = last_index + 1
    return segments


def _is_listed_compound(text: str, user_pronunciations: UserPronunciations) -> bool:
    parts = _PART.findall(text)
    first_part = parts[0].lower()
    # Numbers, elided clitics and "est-ce" are handled by rules that need their parts.
    if first_part in NUMBER_WORDS or re.fullmatch(r"(?:.|qu)'|est", first_part):
        return False
    if any(map(user_pronunciations.get_tokens, parts)):
        return False
    spelling = standardize_spelling(text).lower()
    return bool(look_up_word(spelling) or look_up_name(spelling))
