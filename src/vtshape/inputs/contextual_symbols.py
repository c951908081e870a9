"""Resolution of the aligner symbols whose value depends on the next phone or on the spelling of the word."""

import re
from collections import defaultdict
from collections.abc import Sequence

from vtshape.inputs.alphabet_detection import find_word_index
from vtshape.phonetics.alphabets import TokenSequence
from vtshape.phonetics.phone_set import VOWELS
from vtshape.phonetics.timeline import Intervals, Word

# Symbols that the Montreal Forced Aligner writes and that plain French IPA transcriptions lack.
MONTREAL_LABELS = frozenset(["ʎ", "c", "ɟ", "mʲ", "spn"])
_PALATALIZED_PATTERN = re.compile("(?:ʎ|ɲ|[lmn]ʲ)ː?")
# Group 1 matches a spelling of /J/. The other alternative matches an /n/ before /i/ or /j/.
_PALATAL_NASAL_SPELLING_PATTERN = re.compile("(gn|ñ|nh)|n['’]?[iîïy]")
_GLIDE_SPELLING_PATTERN = re.compile("[iîïy]|ll")


def resolve_palatals(
    interval_tokens: list[TokenSequence],
    intervals: Intervals,
    words: Sequence[Word],
    phone_labels: set[str],
    is_montreal: bool,
) -> None:
    """Convert the palatal symbols mʲ, ʎ and ɲ of an IPA tier to French phones.

    The Montreal Forced Aligner writes one palatal symbol for a consonant before /i/ ("ami"), and also for
    the consonant and /j/ before another vowel ("mieux", "lieu", "panier"). Its ɲ is /J/ only where the
    word has "gn".

    Args:
        interval_tokens: The tokens of each interval. Modified in place.
        intervals: The phone tier.
        words: The words of the tier, or an empty sequence.
        phone_labels: The distinct labels that were parsed as IPA.
        is_montreal: Whether that aligner wrote the tier. This decides ɲ before /i/ outside any word.
    """
    palatal_labels = set(filter(_PALATALIZED_PATTERN.fullmatch, phone_labels))
    word_indices = {
        index: find_word_index(words, intervals, index)
        for index, label in enumerate(intervals.labels)
        if label in palatal_labels
    }
    nasal_indices_by_word = defaultdict(list)
    for index, word_index in word_indices.items():
        if interval_tokens[index] == ("J",):
            nasal_indices_by_word[word_index].append(index)

    for index, word_index in word_indices.items():
        if index + 1 == len(interval_tokens):
            continue
        consonant, next_token = interval_tokens[index][0], interval_tokens[index + 1][0]
        spelling = "" if word_index is None else words[word_index].label.lower()
        if consonant == "J":
            if not spelling:
                is_alveolar = is_montreal and next_token in ("i", "y", "j", "H")
                interval_tokens[index] = ("n",) if is_alveolar else ("J",)
                continue
            if next_token not in (*VOWELS, "j", "H") or _is_spelled_as_palatal_nasal(
                spelling, index, nasal_indices_by_word[word_index]
            ):
                continue
            consonant = "n"
        has_glide = next_token in VOWELS and next_token != "i"
        if has_glide and spelling:
            is_same_word = find_word_index(words, intervals, index + 1) == word_index
            has_glide = is_same_word and bool(_GLIDE_SPELLING_PATTERN.search(spelling))
        interval_tokens[index] = (consonant, "j") if has_glide else (consonant,)


def resolve_prosodylab_n(
    interval_tokens: list[TokenSequence], intervals: Intervals, words: Sequence[Word]
) -> None:
    """Change Prosodylab's N from /o~/ to /J/ where it denotes the palatal nasal.

    One Prosodylab dictionary writes N for both phones. The other writes `to` for /o~/.

    Args:
        interval_tokens: The tokens of each interval. Modified in place.
        intervals: The phone tier.
        words: The words of the tier, or an empty sequence.
    """
    is_always_palatal = "to" in intervals.labels
    resolved_word_index = None
    for index, label in enumerate(intervals.labels):
        if label != "N":
            continue
        word_index = find_word_index(words, intervals, index)
        if is_always_palatal or (
            word_index is not None
            and word_index != resolved_word_index
            and "gn" in words[word_index].label.lower()
            and index > 0
            and interval_tokens[index - 1][-1] in (*VOWELS, "R")
        ):
            interval_tokens[index], resolved_word_index = ("J",), word_index


def _is_spelled_as_palatal_nasal(spelling: str, index: int, nasal_indices: list[int]) -> bool:
    """Test whether the ɲ at `index`, one of the `nasal_indices` of its word, corresponds to "gn"."""
    matches = _PALATAL_NASAL_SPELLING_PATTERN.findall(spelling)
    if len(matches) == len(nasal_indices):  # "magnanime" has one of each kind.
        return bool(matches[nasal_indices.index(index)])
    return any(matches)
