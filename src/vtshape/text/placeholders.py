"""Protection of spans whose pronunciation is known from the rules that expand the rest of the text."""

from vtshape.phonetics.alphabets import TokenSequence

# The supplementary private use planes: 131,072 code points, more than the longest text has distinct spans.
PLACEHOLDER_RANGE = "\U000f0000-\U0010ffff"
_FIRST_CODE_POINT = 0xF0000


class PlaceholderTable:
    """Assigns a private-use character to each (spelling, tokens) pair."""

    def __init__(self) -> None:
        self._characters: dict[tuple[str, TokenSequence], str] = {}
        self._spans: dict[str, tuple[str, TokenSequence]] = {}

    def add_span(self, spelling: str, tokens: TokenSequence) -> str:
        """Register a span.

        Args:
            spelling: The span as written.
            tokens: Its pronunciation.

        Returns:
            The character to put in the text in its place.
        """
        character = self._characters.setdefault((spelling, tokens), chr(_FIRST_CODE_POINT + len(self._spans)))
        self._spans[character] = (spelling, tokens)
        return character

    def get_span(self, character: str) -> tuple[str, TokenSequence]:
        """Look up a placeholder.

        Args:
            character: A result of `add_span`.

        Returns:
            The spelling and the tokens that it stands for.
        """
        return self._spans[character]
