"""Expansion of numbers, dates, times, amounts and measurements into words."""

import re
from collections.abc import Callable
from functools import cache, lru_cache

from vtshape.text.lexicon import look_up_word
from vtshape.text.roman_numerals import convert_roman_numerals
from vtshape.text.word_lists import load_data_file

_Replacement = str | Callable[[re.Match[str]], str]

_CONTEXT_LENGTH = 24  # characters on each side of a digit that a rule may inspect
_MAX_DIGIT_COUNT = 15  # a longer digit string is an identifier and is read digit by digit
_MONTH_NAMES = load_data_file("numerals")["months"].split()

# In a unit name, "*" follows each word that takes the plural.
_SI_PREFIXES = {"k": "kilo", "": "", "d": "déci", "c": "centi", "m": "milli", "μ": "micro", "n": "nano"}
_CURRENCY_NAMES = load_data_file("numerals")["currencies"]
_PHYSICAL_UNIT_NAMES = (
    {f"{symbol}m": f"{prefix}mètre*" for symbol, prefix in _SI_PREFIXES.items()}
    | {f"{symbol}m2": f"{prefix}mètre* carré*" for symbol, prefix in _SI_PREFIXES.items()}
    | {f"{symbol}m3": f"{prefix}mètre* cube*" for symbol, prefix in _SI_PREFIXES.items()}
    | {f"{symbol}g": f"{_SI_PREFIXES[symbol]}gramme*" for symbol in ("k", "", "m", "μ")}
    | {symbol + litre: f"{_SI_PREFIXES[symbol]}litre*" for symbol in ("", "d", "c", "m") for litre in "lL"}
    | {
        symbol + unit: prefix + name
        for symbol, prefix in {"": "", "k": "kilo", "M": "méga", "G": "giga"}.items()
        for unit, name in {"Hz": "hertz", "W": "watt*", "Wh": "watt*-heure", "V": "volt*"}.items()
    }
    | load_data_file("numerals")["units"]
)
_UNIT_NAMES = _PHYSICAL_UNIT_NAMES | _CURRENCY_NAMES

_INTEGER = r"[1-9]\d{0,2}(?:[ ']\d{3}(?!\d)){1,4}|[1-9]\d{0,2}(?:\.\d{3}(?!\d)){1,4}|\d++"
_NUMBER = rf"(?<!\d)(?P<integer>{_INTEGER})(?:(?P<point>[,.])(?P<decimals>\d++))?"
_ORDINAL_SUFFIX = r"(?P<suffix>i?[èe]me|e|è|i?[èe]?re|er|nde?|de?)(?P<plural>s?)"


def expand_numerals(text: str) -> str:
    """Spell out everything that is written with digits or Roman numerals.

    Args:
        text: Text with normalized characters and joined lines.

    Returns:
        The text without digits.

    >>> expand_numerals("21 pages à 14h30").split()
    ['vingt', 'et', 'une', 'pages', 'à', 'quatorze', 'heures', 'trente']
    """
    text = convert_roman_numerals(text)
    # For speed, the rules skip the middle of each long run without digits.
    parts, position = [], 0
    for match in re.finditer(rf"\d(?:\D{{0,{2 * _CONTEXT_LENGTH}}}+\d)*+", text):
        start, stop = max(0, match.start() - _CONTEXT_LENGTH), match.end() + _CONTEXT_LENGTH
        excerpt = text[start:stop]
        for pattern, replacement in _compile_rules():
            excerpt = pattern.sub(replacement, excerpt)
        parts += [text[position:start], excerpt]
        position = stop
    return "".join(parts) + text[position:]


@cache
def _compile_rules() -> list[tuple[re.Pattern[str], _Replacement]]:
    return [(re.compile(pattern), replacement) for pattern, replacement in _EXPANSION_RULES]


@lru_cache(maxsize=2**12)
def _spell_cardinal(digits: str, noun: str = "") -> str:
    """Spell an integer. A final "un" agrees in gender with `noun`."""
    from num2words import num2words

    digits = re.sub(r"\D", "", digits)
    if len(digits) > _MAX_DIGIT_COUNT:
        return " ".join(num2words(int(digit), lang="fr") for digit in digits)
    significant_digits = digits.lstrip("0")
    words = "zéro " * (len(digits) - len(significant_digits))
    words += num2words(int(significant_digits), lang="fr") if significant_digits else ""
    if words.endswith("un") and _is_feminine(noun):
        words += "e"
    return words.strip()


def _is_feminine(noun: str) -> bool:
    if noun.removesuffix("s") in ("page", "seconde"):  # Lexique gives no gender, because both exist
        return True
    entry = look_up_word(noun) if noun else None
    return entry is not None and entry.gender == "f"


def _spell_ordinal(digits: str, suffix: str = "e", plural: str = "") -> str:
    from num2words import num2words

    number = int(re.sub(r"\D", "", digits))
    if number == 1:
        return ("première" if suffix.endswith("re") else "premier") + plural
    if number == 2 and "d" in suffix:
        return ("seconde" if suffix.endswith("e") else "second") + plural
    # num2words keeps the plural of "quatre-vingts" before the suffix, and the article of "un million".
    words = num2words(number, lang="fr", to="ordinal")
    return re.sub(r"(?<=vingt)s|(?<=cent)s(?=ième)|^un (?=milli\w+ième$)", "", words) + plural


def _spell_number(match: re.Match[str], noun: str = "", point_name: str = "point") -> str:
    if not (decimals := match["decimals"]):
        return _spell_cardinal(match["integer"], noun)
    separator = "virgule" if match["point"] == "," else point_name
    # More than three decimals are read in pairs: 3,1416 is "trois virgule quatorze seize".
    digit_groups = [decimals] if len(decimals.lstrip("0")) <= 3 else re.findall(r"\d\d?", decimals)
    return " ".join([_spell_cardinal(match["integer"]), separator, *map(_spell_cardinal, digit_groups)])


def _spell_count(digits: str, unit_name: str) -> str:
    number = _spell_cardinal(digits.lstrip("0") or "0", unit_name.split("*")[0])
    return f"{number} {_inflect_unit(unit_name, digits)}"


def _inflect_unit(unit_name: str, digits: str) -> str:
    return unit_name.replace("*", "" if digits.lstrip("0") in ("", "1") else "s")


def _spell_quantity(match: re.Match[str]) -> str:
    symbol, integer = match["unit"].replace("° ", "°"), match["integer"]
    unit_name = _UNIT_NAMES[symbol]
    cents = match["decimals"] or match.groupdict().get("cents") or ""
    scale = match.groupdict().get("scale") or ""
    if symbol in _CURRENCY_NAMES and len(cents) == 2 and not scale:
        if not int(cents):
            return f" {_spell_count(integer, unit_name)} "
        if not integer.strip("0"):
            return f" {_spell_count(cents, 'centime*')} "
        return f" {_spell_count(integer, unit_name)} {_spell_cardinal(cents.lstrip('0'))} "
    amount = _spell_number(match, "" if scale else unit_name.split("*")[0], point_name="virgule") + scale
    if re.search(r"illi(on|ard)s?$", amount) and "*" in unit_name:
        preposition = "d'" if unit_name[0] in "eh" else "de "  # "deux millions d'euros"
        return f" {amount} {preposition}{unit_name.replace('*', 's')} "
    return f" {amount} {_inflect_unit(unit_name, integer)} "


def _spell_rate(match: re.Match[str]) -> str:
    """Spell a quantity and its optional divisor unit, as in "15 €/h"."""
    divisor = f"par {_inflect_unit(_DIVISOR_NAMES[match['divisor']], '1')} " if match["divisor"] else ""
    return _spell_quantity(match) + divisor


def _spell_date(match: re.Match[str]) -> str:
    day, year = match["day"].lstrip("0"), match.groupdict().get("year")
    month = _MONTH_NAMES[int(match["month"]) - 1] if match["month"].isdigit() else match["month"]
    return f"{'premier' if day == '1' else _spell_cardinal(day)} {month} {_spell_cardinal(year or '')}"


def _spell_time(match: re.Match[str]) -> str:
    hours = _spell_count(match["hours"], "heure*")
    minutes, seconds = match["minutes"], match["seconds"]
    if seconds and int(seconds):
        return f"{hours} {_spell_count(minutes, 'minute*')} {_spell_count(seconds, 'seconde*')} "
    return f"{hours} {_spell_cardinal(minutes.lstrip('0'), 'minute')} "


def _spell_fraction(match: re.Match[str]) -> str:
    numerator, denominator = int(match["numerator"]), int(match["denominator"])
    if not 0 < numerator < denominator or (denominator > 10 and numerator > 1):
        return f"{match['numerator']} sur {match['denominator']}"
    name = {2: "demi*", 3: "tiers", 4: "quart*"}.get(denominator) or _spell_ordinal(
        match["denominator"]
    ) + "*"
    return _spell_count(match["numerator"], name)


_DAY = r"(?P<day>0?[1-9]|[12]\d|3[01])"
_MONTH = r"(?P<month>0?[1-9]|1[0-2])"
_UNIT_SYMBOL = "|".join(
    re.escape(symbol).replace("°", "° ?") for symbol in sorted(_UNIT_NAMES, key=len, reverse=True)
)
_DIVISOR_NAMES = _PHYSICAL_UNIT_NAMES | {word: word for word in ["heure", "jour", "semaine", "mois", "an"]}
_DIVISOR = (
    "(?:/(?P<divisor>" + "|".join(map(re.escape, sorted(_DIVISOR_NAMES, key=len, reverse=True))) + "))?"
)
_SCALE = r"(?P<scale> milli(?:on|ard)s?\b)?"

# (pattern, replacement), applied in order. Each replaces digits by words, which later rules do not match.
_EXPANSION_RULES: list[tuple[str, _Replacement]] = [
    (rf"(?<![\d.]){_DAY}([/.-]){_MONTH}\2(?P<year>\d{{4}}|\d\d)(?![./-]?\d)", _spell_date),
    (rf"(?<!\d)(?P<year>\d{{4}})-{_MONTH}-{_DAY}(?!\d)", _spell_date),
    (rf"(?<=\b[LlDdAa][eu] )(?=\d\d?/\d\d\b){_DAY}/{_MONTH}(?![\d/])", _spell_date),  # "le 3/04"
    (rf"(?<![\d,.]){_DAY} (?P<month>{'|'.join(_MONTH_NAMES)})\b", _spell_date),
    (
        r"(?<!\d)0\d([ .-]?)\d\d(?:\1\d\d){3}(?!\d)",  # a telephone number
        lambda match: " ".join(map(_spell_cardinal, re.findall(r"\d\d", match[0]))),
    ),
    (
        r"(?<![\d:])(?P<hours>\d\d?)(?: ?[hH] ?|:)(?P<minutes>[0-5]\d)(?!\d)"
        r"(?:(?::| ?(?:min|mn) ?)(?P<seconds>[0-5]\d)(?!\d)(?: ?s\b)?| ?(?:min|mn|minutes)\b)?",
        _spell_time,
    ),
    (r"(?<=\b24) ?h ?/ ?(?=24\b)", " heures sur "),
    (r"(?<=\b[1-7]) ?j ?/ ?(?=7\b)", " jours sur "),
    (r"(?<![\w)%°-])[-–](?=[€$£]?\d)", " moins "),
    (r"\b[A-Z]{2}(?=\d)", lambda match: "-".join(match[0])),  # "CO2"
    (
        r"(?<!\d)(\d\d?)° ?(?=\))",
        lambda match: re.sub("e?$", "", _spell_ordinal(match[1], "re")) + "ement",
    ),  # "1°)"
    (r"(?<=\d) ?\^ ?(?=-?\d)", " puissance "),
    (r"(?<![\d°])(\d\d?)' ?([0-5]\d)(?:\"|'')", r"\1 min \2 s"),
    (r"(?<=\d-)1(?= )", " , un"),  # the end of a score does not agree with the next word: "3-1 face à"
    (r"(?<=\d) ?[x*] ?(?=\d)", " fois "),
    (r"(?<=\d) - (?=[\d,]+ ?=)", " moins "),
    (r"(?<!\d)\d++(?:,\d+){2,}", lambda match: match[0].replace(",", ", ")),  # a list
    (r"(?<![\d.])\d++(?:\.\d\d?){2,}(?!\d)", lambda match: match[0].replace(".", " point ")),  # a version
    (
        rf"(?<![\d,])(?P<integer>[1-9]\d{{0,2}}(?: \d{{3}}){{1,3}}|\d{{1,12}}){_ORDINAL_SUFFIX}\b",
        lambda match: " " + _spell_ordinal(match["integer"], match["suffix"], match["plural"]),
    ),
    (r"(?<=\d) ?1⁄2", " et demi"),
    (r"(?<![\d,/])(?P<numerator>\d{1,6}) ?[/⁄] ?(?P<denominator>\d{1,6})(?![\d/]|,\d)", _spell_fraction),
    (r"(?<![\d,.])(\d ?m)(\d\d)\b", r"\1 \2"),  # "1m80"
    (rf"{_NUMBER}{_SCALE} ?(?P<unit>[€$£]) ?(?P<cents>\d\d)(?![,.]?\d| ?[€$£%])", _spell_quantity),  # "12€50"
    (rf"(?<!\d)(?<!\d )(?P<unit>[€$£¥]) ?{_NUMBER}{_SCALE}", _spell_quantity),
    (
        rf"{_NUMBER}{_SCALE} ?(?P<unit>{_UNIT_SYMBOL}){_DIVISOR}(?![\w']|-[^\W\d])(?:\.(?= [a-zà-ÿ]|,))?",
        _spell_rate,
    ),
    (rf"{_NUMBER}(?= ?(?P<noun>[^\W\d]*))", lambda match: f" {_spell_number(match, match['noun'].lower())} "),
]
