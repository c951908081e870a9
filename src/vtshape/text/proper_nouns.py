"""Pronunciation of proper nouns: a list of common names, and spelling rules for the others."""

import re
from functools import cache

from vtshape.phonetics.alphabets import TokenSequence
from vtshape.text.letter_to_sound import predict_pronunciation
from vtshape.text.word_lists import load_data_file, load_readings

_CONSONANT = "[bcdfgjklmnpqrstvz]"
# (archaic or foreign spelling, spelling that espeak reads as French speakers read the first)
_RESPELLINGS = [
    (r"^([dl])es(?=[bdfgjlmnrv]|[cp].*[sx]$)|^(m)es(?=[nml])", r"\1\2é"),  # Desmoulins, Mesnil
    (r"^([mp])ont(?=[bcdfgjlmnpsv])", r"\1on "),  # Montmartre, Pontchartrain
    (r"(?<=[aeo]u)l[dtx]s?$", "t"),  # Foucault, Arnauld
    (r"(?<=.)es(?=[nlm]es?$|n[aeoiy])", "ê"),  # Duchesne, Besnard
    (r"(?<=[aiou])s(?=nes?$|les?$|ny$)", ""),  # Cosne, Isle, Rosny
    (
        r"^(gro|boi|peti|lon|cham|gran|hau)(?:s|t|g|ps?|d)(?=[bcdfgjlmnpv][aeiouhlr])",
        r"\1 ",
    ),  # Grosjean, Longchamp
    (r"(?<=..)(?<![aeiou])e(?=(?:[bcdflmnrstvz]|qu|ss|tt|ll|[bv]r)es?$)", "è"),  # Gonesse, Leveque
    (r"(?<=..[ao]r)[dt]s?$", ""),  # Froissart
    (r"(?<=..)ayes?$", "ais"),  # Delahaye
    (r"(?<=[^aeiouv]i)ll(?=y$|[eo]t$)", " y"),  # Romilly, Gillot
    (r"(?<=lou)p$", ""),  # Leloup
    (r"(?<=cha)mps?$", "n"),  # Beauchamp
    (r"(?<=..)gent$", "jant"),  # Prigent
    (r"^esn", "én"),  # Esnault
    (r"ebv", "èv"),  # Lefebvre
    (r"(?<=..)(?=villiers$|court$|bourg$)", " "),
    (r"villiers$", "vilié"),
    (r"bourg$", "bour"),
    (r"thi(?=[aeo])|ti(?=a|eu)", "ty"),  # not /sj/: Mathias, Katia
    (r"oo", "ou"),
    (r"(?<=..)ez$", "èze"),  # Gomez
    (rf"^e(?={_CONSONANT}[aeiouy])", "é"),  # a capital without its accent
    # A name that ends in a sounded a, i or o is not French, and has no mute e: Nevada, Meloni.
    (rf"(?<={_CONSONANT})e(?={_CONSONANT}[aeiouy])(?=\w*[^aeo][aio]$)", "é"),
    (r"ay(?=[aou]\w*(?<=[aio])$|[aou]$)", "aï"),  # Soraya
    (r"oy$", "oi"),
    (r"th$", "te"),
    (r"ès$", "esse"),  # Jaurès
    (r"(?<=..)ai$", "ais"),  # Cambrai
    (r"(?<=..)ent$", "ant"),  # not a verb ending: Nogent
    (r"(?<=..)(?<!gr)(?<!cl)[ou]s$", r"\g<0>se"),  # Carlos, Fréjus
    (rf"(?<={_CONSONANT})[eia]d$", r"\g<0>de"),  # Alfred, Astrid
    (r"(?<=[bdklmnprtvwz])(?<!ill)er$", "ère"),  # Hitler, Quimper; French names end in -ier, -ger or -cher
    (r"mann?$", "mane"),
    (r"(?<=..)berg$", "bergue"),
    (r"heim$", "ème"),
    (r"stein$", "stène"),
    (r"(?<=..)(?:[oa]z|ov)$", r"\g<0>e"),
]


def look_up_name(name: str) -> TokenSequence | None:
    """Find a name in data/names.toml.

    Args:
        name: The spelling in lower case, with any hyphens.

    Returns:
        Its tokens, or None if the name is not listed.
    """
    return load_names().get(name)


def is_given_name(name: str) -> bool:
    """Test whether data/names.toml lists a word as a given name.

    Args:
        name: The spelling in lower case.

    Returns:
        True if it is listed.
    """
    return name.capitalize() in _load_given_names()


def predict_name_pronunciation(name: str) -> TokenSequence:
    """Predict the pronunciation of a name that is not listed.

    Args:
        name: The spelling in lower case, without hyphens.

    Returns:
        French tokens.
    """
    for pattern, replacement in _compile_respellings():
        name = pattern.sub(replacement, name)
    return predict_pronunciation(name)


@cache
def _compile_respellings() -> list[tuple[re.Pattern[str], str]]:
    return [(re.compile(pattern), replacement) for pattern, replacement in _RESPELLINGS]


@cache
def _load_given_names() -> frozenset[str]:
    return frozenset(load_readings("names", "given_names"))


@cache
def load_names() -> dict[str, TokenSequence]:
    """Read data/names.toml.

    Returns:
        The tokens of each name, keyed by its spelling in lower case. The result is cached.
    """
    return {
        name.lower(): tokens
        for key in load_data_file("names")
        for name, tokens in load_readings("names", key).items()
    }
