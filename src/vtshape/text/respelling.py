"""Detection of French orthography in a value that should be a phonetic transcription.

Most lower-case letters are valid SAMPA or IPA symbols, so "bonjour" would be parsed as seven phones.
"""

import re

_LETTERS_ONLY_PATTERN = re.compile("[A-Z]?[a-zäëïöü]{2,}|[A-Z][a-z]|[A-Z]{4,}")
# Letter sequences that are frequent in French spelling, and rare or absent in French transcriptions.
_ORTHOGRAPHIC_PATTERN = re.compile(r"[chqxäëïöü]|(.)\1|[aeo]u|[aeo]i|oy|gn|[aeiouy][nm](?![aeiouyjw])")


def resembles_orthography(transcription: str, word: str | None = None) -> bool:
    """Test whether a transcription could be a French spelling with a different pronunciation.

    Args:
        transcription: A SAMPA or IPA transcription. It is never a spelling if it has spaces between all its
            phones, or is enclosed in slashes or brackets.
        word: The word that is transcribed, if known. It shows whether a "u" or a final "e" is plausible as
            the phone /u/ or /e/.

    Returns:
        True if a part of `transcription` consists only of letters and has an orthographic pattern.

    Example:
        >>> resembles_orthography("bonjour"), resembles_orthography("bo~ZuR"), resembles_orthography("papa")
        (True, False, False)
    """
    if transcription.lstrip().startswith(("/", "[")):
        return False
    parts = [part.lower() for part in transcription.split() if _LETTERS_ONLY_PATTERN.fullmatch(part)]
    if any(map(_ORTHOGRAPHIC_PATTERN.search, parts)):
        return True
    if word is None or not parts:
        return False
    spelling = word.lower()
    has_mute_e = re.search("..es?$", parts[-1]) and not re.search("(é|ée|e[rzdt]|a[iy]|ey)s?$", spelling)
    return bool(has_mute_e or ("u" in "".join(parts) and not re.search("o[uùûo]|w", spelling)))
