"""The errors that the page displays."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


class PageError(Exception):
    """An error that has a message in each language of the page.

    Args:
        key: The key of the message in `data/page_text.json`.
        fields: The values of the message's fields. `detail` is displayed after it, untranslated.

    Attributes:
        input_index: The index of the utterance that caused the error, or None.
    """

    def __init__(self, key: str, fields: dict[str, Any] | None = None) -> None:
        super().__init__(key, fields)
        self.key = key
        self.fields = fields or {}
        self.input_index: int | None = None


@contextmanager
def attribute_errors_to(input_index: int) -> Iterator[None]:
    """Set `input_index` on a `PageError` that the block raises, so that the page can mark that input.

    Args:
        input_index: 0 or 1.
    """
    try:
        yield
    except PageError as error:
        error.input_index = input_index
        raise
