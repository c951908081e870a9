"""The English and French text of figures, animations and the player, from `translations.json`."""

import json
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from vtshape.errors import VtshapeError

LANGUAGES = ("en", "fr")
NOTATIONS = ("ipa", "sampa")


@cache
def load_translations() -> dict[str, dict[str, str]]:
    """Return all translated text.

    Returns:
        Key -> language code -> template. A template has fields in braces, as in `str.format`.
    """
    return json.loads(files(__package__).joinpath("translations.json").read_text("utf-8"))


@dataclass(frozen=True)
class Locale:
    """The language of labels and the notation of phones.

    Raises:
        VtshapeError: `language` is not in `LANGUAGES`, or `notation` is not in `NOTATIONS`.

    >>> Locale("fr").translate("time_caption", time=0.5)
    '0,5 s'
    """

    language: str = "en"
    notation: str = "ipa"

    def __post_init__(self) -> None:
        for name, value, allowed in (
            ("language", self.language, LANGUAGES),
            ("notation", self.notation, NOTATIONS),
        ):
            if value not in allowed:
                raise VtshapeError(f"{name} must be {' or '.join(map(repr, allowed))}, got {name}={value!r}.")

    def translate(self, key: str, **fields: str | float) -> str:
        """Return the text for a key.

        Args:
            key: A key of `translations.json`.
            **fields: Values of the template's fields. Numbers are formatted with `format_number`.

        Returns:
            The text in `language`.
        """
        texts = {
            name: value if isinstance(value, str) else self.format_number(value)
            for name, value in fields.items()
        }
        return load_translations()[key][self.language].format_map(texts)

    def format_number(self, value: float, decimal_count: int | None = None) -> str:
        """Format a number with the decimal separator of `language`.

        Args:
            value: The number.
            decimal_count: Number of decimals, or None for up to three, without trailing zeros.

        Returns:
            The formatted number.
        """
        text = f"{round(value, 3):.10g}" if decimal_count is None else f"{value:.{decimal_count}f}"
        return text.replace(".", ",") if self.language == "fr" else text


DEFAULT_LOCALE = Locale()
