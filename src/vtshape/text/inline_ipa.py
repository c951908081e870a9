"""Phonetic transcriptions inside text: "le son /u/", "[bɔ̃ʒuʁ]"."""

import re
import unicodedata

from vtshape.errors import VtshapeError
from vtshape.phonetics.alphabets import IPA, SAMPA, VARIANTS, TokenSequence
from vtshape.text.lexicon import look_up_word
from vtshape.text.placeholders import PlaceholderTable

# A delimiter next to a letter or a digit is not one: "et/ou", "1/2", "[l]e", a URL.
_SLASHED_SPAN = re.compile(
    r"(?<![\w/:.~\u0303])/(?:([^\s/](?:[^/\n]{0,300}?[^\s/])?)| ([^\s/]{1,2}) )/(?![\w/])"
)
_BRACKETED_SPAN = re.compile(r"(?<![\w\]])\[ ?([^\[\]\n]{1,300}?) ?\](?![\w\[])")
# A word that an editor has inserted after a subject pronoun: "il [y] va".
_EDITORIAL_CLITIC = re.compile(
    r"(?i)\b(je|tu|ils?|elles?|on|nous|vous|ne) \[(y|a|en|le|la|les|me|te|se|ne)\]"
)
_IPA_ONLY_SYMBOL = re.compile("[\u0250-\u02bb\u02bd-\u02ffŋθðβχε‿]|œ\u0303")
_IPA_VOWEL = re.compile("[aeiouyøœ]")


def protect_ipa_spans(text: str, placeholders: PlaceholderTable, source_location: str) -> str:
    """Replace phonetic transcriptions by placeholders.

    Slashes enclose IPA or SAMPA. Brackets also enclose ordinary words, so they are read as IPA only if
    they hold an IPA-only symbol, one phone, or a syllable that is not a French word. One such span makes
    the other brackets of the text IPA too.

    Args:
        text: Text with its original characters.
        placeholders: The table that receives the spans.
        source_location: Prefix of the error message.

    Returns:
        The text with a placeholder for each transcription.

    Raises:
        VtshapeError: A transcription contains a symbol that is not a French phone.
    """

    def replace_span(match: re.Match[str], tokens: TokenSequence | None) -> str:
        if not tokens and (_IPA_ONLY_SYMBOL.search(match[0]) or re.fullmatch("/[chqxç]/", match[0])):
            raise VtshapeError(
                f"{source_location}: the transcription {match[0]!r:.60} contains a symbol that is not a "
                "French phone. Write the nearest French phone."
            )
        return placeholders.add_span(match[0], tokens) if tokens else match[0]

    if "/" in text:
        text = _SLASHED_SPAN.sub(
            lambda match: replace_span(match, _parse_slashed(match[1] or match[2])), text
        )
    text = _EDITORIAL_CLITIC.sub(r"\1 \2", text)
    if "[" in text and any(map(_is_unambiguous_ipa, _BRACKETED_SPAN.findall(text))):
        text = _BRACKETED_SPAN.sub(lambda match: replace_span(match, _parse_bracketed(match[1])), text)
    return text


def _parse_slashed(content: str) -> TokenSequence | None:
    # Slashes also mark emphasis and list items: "/bonjour/", "/4/".
    is_word = len(content) > 3 and re.search("ou|au|oi|eu", content) and look_up_word(content.lower())
    if is_word or (content.isdigit() and content not in ("2", "9")):
        return None
    tokens = IPA.split_transcription(content) or SAMPA.split_transcription(content) or ()
    return tuple(VARIANTS.get(token, token) for token in tokens) or None


def _parse_bracketed(content: str) -> TokenSequence | None:
    # "c" and "r" occur in IPA, but with them or with a French digraph an ASCII span is a word: "[rire]".
    is_spelling = (
        content.isascii() and len(content) > 1 and re.search("c|ou|au|oi|eu|.[^j]e$|^[A-Z]", content)
    )
    return None if is_spelling else IPA.split_transcription(content)


def _is_unambiguous_ipa(content: str) -> bool:
    content = unicodedata.normalize("NFC", content)
    if _IPA_ONLY_SYMBOL.search(content):
        return True
    tokens = _parse_bracketed(content)
    if not tokens or len(tokens) == 1:
        return bool(tokens)
    return (
        len(tokens) <= 4 and bool(_IPA_VOWEL.search(content)) and not any(map(look_up_word, content.split()))
    )
