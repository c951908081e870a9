"""Expansion of the abbreviations and symbols of data/abbreviations.toml."""

import re
from functools import cache

from vtshape.text.function_words import UNACCENTED_WORDS
from vtshape.text.word_lists import load_data_file

_WORD_START = r"(?<![\w'])"
_NON_FINAL_PERIOD = r"(?:\.(?=\s*[a-zà-ÿ\d,;:)?!]))?"
# Table name: pattern, in which KEY stands for any key of the table. Applied in this order.
_CONTEXT_PATTERNS = {
    "anywhere": rf"{_WORD_START}KEY(?![\w'-]){_NON_FINAL_PERIOD}",
    "non_final": rf"{_WORD_START}KEY(?:(?![\w'])|(?<=°))\.?",
    "titles": (
        rf"{_WORD_START}(?<![A-Z]\.)(?<!\.-)KEY\.?"
        r"(?=[ -][A-ZÀ-Ý]|(?<=\.) (?:l[ea]s? |l'|d[eu]s? |d'|et ))"
    ),
    "before_numbers": rf"{_WORD_START}(?<!\d )(?<!\b[Ll][ea] )(?<!\bdu )(?<!\ben )KEY(?= ?:? ?\d)",
    "after_numbers": r"(?<=\d )KEY",
}
_SYMBOL_PATTERN = r"(?:(?<!\w)|(?=\W))KEY(?:(?!\w)|(?<=\W))"
# After a single capital and a period, a function word starts a sentence ("le plan B. Il dit"), unless it is
# part of a name ("J. Le Goff").
_SENTENCE_OPENER = f"(?:{'|'.join(map(str.capitalize, sorted(UNACCENTED_WORDS)))})(?:(?<=')|[ ,])[a-zà-ÿ ]"
_DOTTED_INITIALS = re.compile(
    r"(?<![\w'°])(?<!\d )(?:(?:[A-Z]\.-?){1,8}[A-Z]\b(?:\.(?!\s*$))?"
    rf"|(?![IVX])[A-Z]\.(?= [A-ZÀ-Ý][a-zà-ÿ])(?! {_SENTENCE_OPENER}))"
    r"|(?<=')(?:[A-Z]\.){1,8}[A-Z]\b(?:\.(?!\s*$))?"
)


def expand_abbreviations(text: str) -> str:
    """Spell out abbreviations, and remove the periods of initials and acronyms.

    Args:
        text: Text with normalized characters and joined lines.

    Returns:
        The text with words in place of the abbreviations.
    """
    for table_name, context_pattern in _CONTEXT_PATTERNS.items():
        text = _expand_table(text, table_name, context_pattern, "")
    text = re.sub(r"M(?<![\w'.-]M)(?<!\d M)(?<!\ble M)(?= [A-ZÀ-Ý][a-zà-ÿ]{2})", "Monsieur", text)
    if "." not in text:
        return text
    text = re.sub(
        r" s(?<=[IVX]e s)\.(?=( [A-ZÀ-Ý]|$)?)", lambda match: " siècle" + "." * (match[1] is not None), text
    )
    text = re.sub(r"\.(?<=\w\.)(?=\w[\w.-]{0,60}@)", " point ", text)  # in an e-mail address
    text = re.sub(
        r"\.(?:(?<=[a-z\d]\.)(?=(?:fr|com|org|net|eu|be|ch|ca|gouv)\b)|(?<=\bwww\.))", " point ", text
    )
    return _DOTTED_INITIALS.sub(_join_initials, text)


def expand_symbols(text: str) -> str:
    """Spell out the symbols and units that `expand_numerals` has not consumed.

    Args:
        text: Text without digits.

    Returns:
        The text with words in place of the symbols.
    """
    return _expand_table(text, "symbols", _SYMBOL_PATTERN, " ")


def _join_initials(match: re.Match[str]) -> str:
    """Return "ONU" for "O.N.U.", which is an acronym, and "J-P" for "J.-P.", which is two letter names."""
    letters = re.findall("[A-Z]", match[0])
    return ("" if len(letters) > 2 and "-" not in match[0] else "-").join(letters)


def _expand_table(text: str, table_name: str, context_pattern: str, padding: str) -> str:
    pattern, expansions = _compile_table(table_name, context_pattern)

    def expand_match(match: re.Match[str]) -> str:
        # The period in a key of "after_numbers" is kept where it also ends the sentence.
        is_sentence_end = (
            table_name == "after_numbers"
            and match[0].endswith(".")
            and re.match(r"\s+[A-ZÀ-Ý]", text[match.end() : match.end() + 3])
        )
        return padding + expansions[match[1]] + ("." if is_sentence_end else padding)

    return pattern.sub(expand_match, text)


@cache
def _compile_table(table_name: str, context_pattern: str) -> tuple[re.Pattern[str], dict[str, str]]:
    table = load_data_file("abbreviations")[table_name]
    # "L. 642" is an article of law, and "V. 3" may be a version.
    capitalized = {key[0].upper() + key[1:]: words for key, words in table.items() if key not in ("l.", "v.")}
    expansions = capitalized | table
    longest_first = sorted(expansions, key=lambda key: (-len(key), key))
    return re.compile(
        context_pattern.replace("KEY", f"({'|'.join(map(re.escape, longest_first))})")
    ), expansions
