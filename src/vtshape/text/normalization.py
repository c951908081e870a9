"""Conversion of written text to a sequence of plain French words with their punctuation."""

import re
import warnings
from functools import lru_cache
from typing import NamedTuple

from vtshape.errors import VtshapeError
from vtshape.phonetics.alphabets import TokenSequence
from vtshape.text.abbreviations import expand_abbreviations, expand_symbols
from vtshape.text.inline_ipa import protect_ipa_spans
from vtshape.text.numerals import expand_numerals
from vtshape.text.placeholders import PLACEHOLDER_RANGE, PlaceholderTable
from vtshape.text.transcription_marks import (
    has_speaker_tags,
    protect_false_starts,
    remove_transcription_marks,
)
from vtshape.text.typography import (
    FRENCH_LETTERS,
    check_encoding,
    join_lines,
    normalize_characters,
    remove_inclusive_endings,
)
from vtshape.text.user_pronunciations import NO_USER_PRONUNCIATIONS, UserPronunciations
from vtshape.validation import MAX_CHARACTER_COUNT, check_size

_MAX_WORD_LENGTH = 80  # letters; espeak truncates words that are slightly longer
_LETTERS_PER_DIGIT = 6  # "1950" is "mille neuf cent cinquante"

_PUNCTUATION_MARKS = dict.fromkeys(",;:()[]—–", ",") | {"- ": ",", ".": ".", "\n\n": ".", "?": "?", "!": "!"}
_MARKS_BY_PRECEDENCE = ("", ",", ".", "!", "?")
_WORD = rf"[{FRENCH_LETTERS}]+(?:['-][{FRENCH_LETTERS}]+)*(?:(?<![^\W\d_]{{2}})'|(?<=[qQ][uU])')?"
_LEXEME = re.compile(
    rf"(?P<word>{_WORD})"
    rf"|(?P<mark>[,;:()\[\]—–.?!]|\n\n|(?<=\s)- )"
    rf"|(?P<placeholder>[{PLACEHOLDER_RANGE}])"
    rf"|(?P<unreadable>[^{FRENCH_LETTERS}{PLACEHOLDER_RANGE}\s,;:()\[\]—–.?!\"'«»“”„‹›*_/\\|•·{{}}-]+)"
)


class WrittenWord(NamedTuple):
    """A word after normalization."""

    spelling: str  # French letters with inner hyphens and apostrophes, unless `tokens` is set
    mark: str  # the punctuation that follows, as in `Word`
    tokens: TokenSequence = ()  # set for IPA, a false start, or a lexicon entry that is not a plain word


def check_text(text: str, source_location: str) -> None:
    """Validate text before any processing.

    Args:
        text: The value that the user gave.
        source_location: Prefix of error messages.

    Raises:
        VtshapeError: `text` is not a string, exceeds `MAX_CHARACTER_COUNT` or was wrongly decoded.
    """
    if not isinstance(text, str):
        raise VtshapeError(f"{source_location}: expected a string, got {type(text).__name__}. Pass a str.")
    check_size(len(text), MAX_CHARACTER_COUNT, "characters", source_location)
    expanded_length = len(text) + _LETTERS_PER_DIGIT * sum(map(str.isnumeric, text))
    check_size(
        expanded_length, MAX_CHARACTER_COUNT, "characters with its numbers spelled out", source_location
    )
    check_encoding(text, source_location)


def normalize_text(
    text: str,
    source_location: str,
    user_pronunciations: UserPronunciations = NO_USER_PRONUNCIATIONS,
    is_transcript: bool = False,
) -> list[WrittenWord]:
    """Convert text to the words that a French speaker would say.

    Characters that cannot be read, such as emoji, are skipped with a warning.

    Args:
        text: Text that has passed `check_text`.
        source_location: Prefix of error and warning messages.
        user_pronunciations: The user's lexicon. Its entries are not expanded.
        is_transcript: Whether the text is known to be a transcript, such as the label of an interval.

    Returns:
        The words, possibly none.

    Raises:
        VtshapeError: A word is longer than 80 letters, or IPA contains a symbol that is not French.

    >>> [word.spelling for word in normalize_text("M. Roy a 2 chats", "text")]
    ['Monsieur', 'Roy', 'a', 'deux', 'chats']
    """
    placeholders = PlaceholderTable()
    text = re.sub(f"[{PLACEHOLDER_RANGE}]", "\ue000", text)  # another private-use character, also unreadable
    text = normalize_characters(protect_ipa_spans(text, placeholders, source_location))
    is_transcript = is_transcript or has_speaker_tags(text)
    text = _protect_user_entries(text, user_pronunciations, placeholders)
    text = join_lines(remove_transcription_marks(text, is_transcript))
    text = _protect_user_entries(text, user_pronunciations, placeholders)  # entries that a line break split
    text = _expand_text(protect_false_starts(text, placeholders, is_transcript))

    words: list[WrittenWord] = []
    unreadable_spans = []
    for match in _LEXEME.finditer(text):
        lexeme, kind = match[0], match.lastgroup
        if kind == "word":
            if len(lexeme) > _MAX_WORD_LENGTH and max(map(len, lexeme.split("-"))) > _MAX_WORD_LENGTH:
                raise VtshapeError(
                    f"{source_location}: the word {lexeme[:30]!r}... has {len(lexeme)} letters (maximum "
                    f"{_MAX_WORD_LENGTH}). Insert spaces."
                )
            words.append(WrittenWord(lexeme, ""))
        elif kind == "placeholder":
            spelling, tokens = placeholders.get_span(lexeme)
            words.append(WrittenWord(spelling, "", tokens))
        elif kind == "unreadable":
            unreadable_spans.append(lexeme)
        elif words:
            spelling, mark, tokens = words[-1]
            mark = max(mark, _PUNCTUATION_MARKS[lexeme], key=_MARKS_BY_PRECEDENCE.index)
            words[-1] = WrittenWord(spelling, mark, tokens)
    if unreadable_spans and words:
        examples = ", ".join(repr(span[:20]) for span in list(dict.fromkeys(unreadable_spans))[:8])
        warnings.warn(
            f"{source_location}: not read aloud: {examples}. Write them as French words.", stacklevel=2
        )
    return words


def _expand_text(text: str) -> str:
    return expand_symbols(expand_numerals(expand_abbreviations(remove_inclusive_endings(text))))


def _protect_user_entries(
    text: str, user_pronunciations: UserPronunciations, placeholders: PlaceholderTable
) -> str:
    """Replace by placeholders the lexicon entries that expansion would alter or split: "km", "La Baule"."""
    keys = [key for key in user_pronunciations.list_candidate_keys(text) if not _is_plain_word(key)]
    if not keys:
        return text

    def replace_entry(match: re.Match[str]) -> str:
        tokens = user_pronunciations.get_tokens(match[0])
        return placeholders.add_span(match[0], tokens) if tokens else match[0]

    # A key may follow a digit ("5km") or an apostrophe, but it is not part of a longer word or number.
    patterns = [
        (r"(?<![^\W\d])" if key[0].isalpha() else r"(?<!\w)(?<!\d[,.])" if key[0].isdigit() else "")
        + re.escape(key)
        + (r"(?![\w']|(?<=\d)[,.]\d|(?<=-.)-)" if key[-1].isalnum() else "")
        for key in sorted(keys, key=len, reverse=True)
    ]
    return re.sub("|".join(patterns), replace_entry, text, flags=re.IGNORECASE)


@lru_cache(maxsize=2**14)
def _is_plain_word(key: str) -> bool:
    """Return whether `key` is one word that normalization leaves unchanged, in any context."""
    if not re.fullmatch(_WORD, key):
        return False
    contexts = ("2 {}", "{} Durand", "{} 2", "{}. 2", "Louis {}")
    return all(
        spelling
        in re.findall(_WORD, _expand_text(remove_transcription_marks(context.format(spelling), False)))
        for spelling in {key, key.upper(), key.title()}
        for context in contexts
    )
