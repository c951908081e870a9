"""The French tokens in SAMPA notation, their phonetic classes, and their IPA symbols."""

SILENCE = "#"

ORAL_VOWELS = ("i", "e", "E", "a", "A", "O", "o", "u", "y", "2", "9", "@")
NASAL_VOWELS = ("e~", "a~", "o~", "9~")
VOWELS = ORAL_VOWELS + NASAL_VOWELS
GLIDES = ("j", "w", "H")
STOPS = ("p", "b", "t", "d", "k", "g")
FRICATIVES = ("f", "v", "s", "z", "S", "Z")
NASALS = ("m", "n", "J", "N")
LIQUIDS = ("l", "R")
VOICELESS = ("p", "t", "k", "f", "s", "S")

FRENCH_TOKENS = VOWELS + GLIDES + STOPS + FRICATIVES + NASALS + LIQUIDS + (SILENCE,)

# Tokens that are absent from this mapping have the same symbol in SAMPA and IPA.
_IPA_SYMBOLS = {
    **{"E": "ɛ", "A": "ɑ", "O": "ɔ", "2": "ø", "9": "œ", "@": "ə"},
    **{"e~": "ɛ̃", "a~": "ɑ̃", "o~": "ɔ̃", "9~": "œ̃"},
    **{"H": "ɥ", "g": "ɡ", "S": "ʃ", "Z": "ʒ", "J": "ɲ", "N": "ŋ", "R": "ʁ"},
}


def to_ipa(token: str) -> str:
    """Return the IPA symbol of a French token.

    Args:
        token: A token in SAMPA notation.

    Returns:
        The IPA symbol. `SILENCE` and tokens outside `FRENCH_TOKENS` are returned unchanged.

    Example:
        >>> "".join(map(to_ipa, ["b", "o~", "Z", "u", "R"]))
        'bɔ̃ʒuʁ'
    """
    return _IPA_SYMBOLS.get(token, token)
