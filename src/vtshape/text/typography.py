"""Normalization of characters, line breaks and inclusive endings."""

import re
import unicodedata
from itertools import pairwise

from vtshape.errors import VtshapeError
from vtshape.text.function_words import UNACCENTED_WORDS
from vtshape.text.lexicon import look_up_word
from vtshape.text.proper_nouns import look_up_name

FRENCH_LETTERS = "a-zA-ZàâäçéèêëîïôöùûüÿœæÀÂÄÇÉÈÊËÎÏÔÖÙÛÜŸŒÆ"

_CHARACTER_REPLACEMENTS = str.maketrans(
    dict.fromkeys("’‘ʼ´`′", "'")
    | dict.fromkeys("‐‑", "-")
    | dict.fromkeys("⋅∙‧・", "·")
    | dict.fromkeys("\u00ad\u200b\u200c\u200d\u2060\ufeff\ufe0e\ufe0f™®©℠", "")
    | dict.fromkeys("\r\u2028\x85\v", "\n")
    | dict.fromkeys("\u2029\f", "\n\n")
    | dict.fromkeys("º˚", "°")
    | {fraction: " " + fraction for fraction in "½¼¾⅓⅔"}
)
# Latin letters whose sound is not that of their base letter, or that have no base letter.
_FOREIGN_LETTER_RESPELLINGS = {"ñ": "gn", "ß": "ss", "ø": "eu", "š": "ch", "ş": "ch", "č": "tch", "ž": "j"}
_FOREIGN_LETTER_RESPELLINGS |= {"ł": "l", "ı": "i", "đ": "d", "ð": "d", "þ": "t"}

_MAX_LIST_ITEM_LENGTH = 30  # characters; prose is wrapped at a greater width
_SENTENCE_START = re.compile(
    r"(?:Je|Tu|Ils?|Elles?|On|Nous|Vous|Les?|La|Une?|Des|Ce|Ces|Cette|Et|Mais|Dans|En) [a-zà-ÿ]|[JC]'"
)
# An elision that is typed with a space: "l' été", "qu il", "aujourd hui".
_SEPARATED_ELISION = re.compile(
    r"(?:(?<=[^\W\d])' (?<![^\W\dqQ][^uU\W]' )|(?<=[qQ]u) |(?<=ujourd)'? )(?=[aeiouyhàâéèêîôœAEIOUYHÉ])"
)
# Each match of `_ENCODING_ERROR` contains one of these characters, which are faster to search for.
_SUSPECT_CHARACTER = re.compile(r"[\x00-\x08\x0e-\x1f\x7f\ufffd\ud800-\udfffÃ™ÈËÍÁÙÓÚ˘‡ŽˆÕÏ‰ƒ”•‘]")
_ENCODING_ERROR = re.compile(
    r"[\x00-\x08\x0e-\x1f\x7f\ufffd\ud800-\udfff]"
    r"|Ã[©¨ª§´®»¢‰]|â€™|Ã\xa0"  # UTF-8 decoded as Windows-1252
    r"|(?<=[a-z])[ÈËÍÁÙÓÚ˘]|(?<=[a-z][ '])‡(?= \w)"  # Windows-1252 decoded as MacRoman
    r"|(?<=[a-z])[ŽˆÕÏ]|(?<=[a-z])[‰™](?=[a-z])|(?<!\S)ˆ(?= )"  # MacRoman decoded as Windows-1252
    r"|ƒ(?=[a-z]{2})|(?<!\S)”(?=l[eo])|(?<=[a-z])”(?=[a-z])|(?<=[aeou])•(?=[a-z])(?!e\b|e[•s]|se|[st]e?s?\b|[er]ice)|(?<=o)‘(?=[lt])"
)

# (end of the masculine form, feminine endings that may be attached to it)
_FEMININE_ENDINGS = {
    "": "e|es|s|x",
    "e": "nt",
    "n": "nes?",
    "l": "les?",
    "[tu]|ous": "tes?",
    "eurs?": "t?r?ices?|(?:eu)?ses?|esses?",
    "eux": "(?:eu)?ses?|(?:c?el)?les",
    "[eè]rs?": "i?ères?",
    "fs?": "i?ves?|fes?",
    "aux?": "ales?|elles?",
    "ils?": "elles?",
    "s": "ses?",
    "c": "ques?|hes?",
}
_INCLUSIVE_WORD = re.compile(
    r"(?<![\w·])([^\W\d]{2,})((?:[·•./-][a-zè]{1,6}\b|[·•.-](?:E|S|ES|NE)\b|\([a-zè]{1,6}\)s?|(?<=[a-zé]{3})E[sS]?){1,3})(?![\w'])"
)


def check_encoding(text: str, source_location: str) -> None:
    """Reject text that contains control characters or was decoded with the wrong encoding.

    Args:
        text: The text.
        source_location: Prefix of the error message.

    Raises:
        VtshapeError: `text` contains a character sequence that results from a decoding error.
    """
    if _SUSPECT_CHARACTER.search(text) and (match := _ENCODING_ERROR.search(text)):
        line_number = text.count("\n", 0, match.start()) + 1
        raise VtshapeError(
            f"{source_location}, line {line_number}: {match[0]!r} indicates a wrong encoding or a binary "
            "file. Save the text as UTF-8."
        )


def normalize_characters(text: str) -> str:
    """Use one code point for each kind of letter, digit, space, apostrophe, hyphen and line break.

    Args:
        text: Any text.

    Returns:
        The text with French letters in place of other Latin letters, and exponents spelled out.
    """
    if re.search("[²³¹⁰⁴-⁹\u00ad]", text):
        text = re.sub(r"(?<=\d)[²³]", lambda match: " au carré" if match[0] == "²" else " au cube", text)
        text = re.sub(r"(?<=\d)[⁻⁰¹⁴-⁹][⁰¹²³⁴-⁹]*", r" puissance \g<0>", text)
        text = re.sub(r"(?:(?<=[^\W\d]{3})|(?<=[.,;»)]))[¹²³⁰⁴-⁹]+", "", text)  # a footnote reference
        text = re.sub(r"\u00ad[ \t]*\r?\n[ \t]*", "", text)
    text = unicodedata.normalize("NFKC", text.replace("\r\n", "\n").translate(_CHARACTER_REPLACEMENTS))
    return re.sub(rf"[^\x00-\x7f{FRENCH_LETTERS}]", _convert_foreign_character, text)


def _convert_foreign_character(match: re.Match[str]) -> str:
    character = match[0]
    if unicodedata.combining(character):
        return ""
    if character.isdecimal():
        return str(unicodedata.decimal(character))
    base = _FOREIGN_LETTER_RESPELLINGS.get(character.lower()) or unicodedata.normalize("NFD", character)[0]
    if not (base.isascii() and base.isalpha()):
        return character
    return base.capitalize() if character.isupper() else base


def join_lines(text: str) -> str:
    """Undo line wrapping, and turn deliberate line breaks into phrase boundaries.

    Args:
        text: Text with normalized characters.

    Returns:
        Text whose only whitespace is single spaces, and blank lines between paragraphs.
    """
    text = re.sub(r"(?<=\d)(?:\t[ \t]*| [ \t]+)(?=\d)", " , ", text)  # table columns, not digit groups
    if "\n" in text:
        text = re.sub(r"(?<!\w)([^\W\d]++)[-¬][ \t]*+\n[ \t]*+(?=([^\W\d]+))", _join_hyphenated_word, text)
    lines = [" ".join(line.split()) for line in text.split("\n")]
    wrap_width = max(map(len, lines))
    content_lines = [line for line in lines if line]
    # Short lines without punctuation are a list of items. Lines that all start with a capital are verse.
    is_list = all(" " not in line for line in lines) or (
        len(content_lines) > 2
        and (
            (wrap_width <= _MAX_LIST_ITEM_LENGTH and all(lines[:-1]) and not re.search("[.!?,]", text))
            or not any(line[0].islower() for line in content_lines)
        )
    )
    parts = [lines[0]]
    for line, next_line in pairwise(lines):
        if not line or not next_line:
            parts.append("\n\n" if line else "")
        elif line[-1].isdigit() and next_line[0].isdigit():
            parts.append(" " if re.match(r"0\d\d(?!\d)", next_line) else " , ")  # "12/000" is one number
        else:
            # A wrapped line ends because the next word does not fit. A heading or a verse ends earlier.
            is_short = len(line) + 1 + len(next_line.partition(" ")[0]) <= wrap_width
            is_deliberate = is_list or (is_short and not next_line[0].islower())
            is_deliberate |= _SENTENCE_START.match(next_line) is not None
            is_proclitic = line.rpartition(" ")[2].lower() in UNACCENTED_WORDS or line.endswith(("'", "-"))
            parts.append(" , " if is_deliberate and line[-1].isalnum() and not is_proclitic else " ")
        parts.append(next_line)
    return _SEPARATED_ELISION.sub("'", "".join(parts))


def _join_hyphenated_word(match: re.Match[str]) -> str:
    """Keep the hyphen of "peut-/être" and "dit-/il", and remove that of "gouver-/nement"."""
    left, right = match[1].lower(), match[2].lower()
    if look_up_word(f"{left}-{right}") or (match[2][0].isupper() and not match[1].isupper()):
        return match[1] + "-"
    if look_up_word(left + right) or look_up_name(left + right):
        return match[1]
    if right.startswith(left) or right in ("et", "ou"):  # a false start, or "pré- et post-"
        return match[1] + "- "
    return match[1] + ("-" if look_up_word(left) and look_up_word(right) else "")


def remove_inclusive_endings(text: str) -> str:
    """Reduce gender-inclusive spellings to the masculine form: "ami·e·s" becomes "amis".

    Args:
        text: Text with normalized characters.

    Returns:
        The text without the feminine endings. A plural -s is kept, because it affects liaison.
    """
    return _INCLUSIVE_WORD.sub(_reduce_inclusive_word, text)


def _reduce_inclusive_word(match: re.Match[str]) -> str:
    stem, endings = match[1], re.findall(r"\w+", match[2].lower())
    is_feminine_ending = any(
        re.fullmatch(feminine_endings, endings[0]) and re.search(f"(?:{stem_ending})$", stem.lower())
        for stem_ending, feminine_endings in _FEMININE_ENDINGS.items()
    )
    separator = match[2][0]
    # These are separate words: "il/elle", and the unit in "tours/s".
    is_word = separator in "-/" and len(endings) == 1 and endings[0] in ("elle", "elles", "s", "es")
    is_inclusive = is_feminine_ending and not is_word and set(endings[1:]) <= {"s", "x"}
    if not is_inclusive and separator != "·":
        return match[0]
    is_plural = endings[-1].endswith("s") and not stem.endswith(("s", "x"))
    return stem + "s" * is_plural
