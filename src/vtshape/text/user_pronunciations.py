"""Matching of a user's lexicon against text."""

import re
from collections import defaultdict
from collections.abc import Mapping

from vtshape.phonetics.alphabets import TokenSequence
from vtshape.text.typography import normalize_characters

_FIRST_RUN = re.compile(r"[^\W\d_]+|\d+|\S")


class UserPronunciations:
    """A user's lexicon, indexed for lookup.

    An entry in lower case matches its word in any case. An entry with a capital letter matches the word as
    written, in upper case and in title case: "Marc" matches "MARC" but not "marc".
    "œ" and "oe" are equivalent.
    """

    def __init__(self, lexicon: Mapping[str, TokenSequence]) -> None:
        """Index a lexicon.

        Args:
            lexicon: The tokens of each entry, keyed by its spelling as the user wrote it.
        """
        entries = {normalize_characters(key).strip(): tokens for key, tokens in lexicon.items()}
        entries = {
            key.replace(old, new): tokens
            for key, tokens in entries.items()
            for old, new in (("œ", "oe"), ("oe", "œ"))
        } | entries
        case_variants = {
            convert_case(key): tokens
            for key, tokens in entries.items()
            if not key.islower()
            for convert_case in (str.upper, str.title)
        }
        self._entries = case_variants | entries
        self._keys_by_first_run: dict[str, list[str]] = defaultdict(list)
        for key in entries:
            if first_run := _FIRST_RUN.search(key.lower()):
                self._keys_by_first_run[first_run[0]].append(key)

    def __bool__(self) -> bool:
        return bool(self._entries)

    def get_tokens(self, spelling: str) -> TokenSequence | None:
        """Look up a spelling.

        Args:
            spelling: A word or an expression as it is written in the text.

        Returns:
            The user's tokens, or None if no entry matches.
        """
        return self._entries.get(spelling) or self._entries.get(spelling.lower())

    def list_candidate_keys(self, text: str) -> list[str]:
        """Find the entries that may occur in a text, in time independent of the size of the lexicon.

        Args:
            text: The text, with normalized characters.

        Returns:
            The keys whose first run of letters or digits occurs in `text`.
        """
        runs = set(_FIRST_RUN.findall(text.lower())) if self else set()
        return [key for run in sorted(runs) for key in self._keys_by_first_run.get(run, ())]


NO_USER_PRONUNCIATIONS = UserPronunciations({})
