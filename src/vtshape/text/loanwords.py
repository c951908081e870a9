"""Grapheme-to-phoneme rules for words that espeak would transcribe with its English voice.

espeak switches voice for loanwords and for French words that resemble English ones, such as "rythme". The
rules are those of French, plus the English digraphs that French readers know.
"""

import re

from vtshape.phonetics.alphabets import TokenSequence
from vtshape.text.word_lists import VOWEL_LETTERS, split_sampa

_VOWEL = f"[{VOWEL_LETTERS}]"
_NASAL_CODA = f"[nm](?![nmh]|{_VOWEL})"
_ONSET = "(?:[bcdfgpv][lr]|[td]r|[cpst]h|gn|qu|[bcçdfghjklmnpqrstvwz])"

# (letter pattern, SAMPA). At each position in the word, the first pattern that matches is applied.
_GRAPHEME_RULES = [
    # endings
    (r"(?<=..)ings?$", "iN"),
    (r"(?:aient|ai[st]|ets?|ays?|eys?)$", "E"),
    (r"(?<=..)(?:ez|ers?|eds?|ai)$", "e"),
    (r"(?<=...)(?:es?|ent)$|(?<=[^aeiouy][aeiouy].)es?$", ""),
    (r"iens?$", "je~"),
    (r"(?<=[aeiouy][^aeiouy])ons?$|(?<=i)ons?$", "o~"),
    (r"(?<=.[^aeiouy])s$|(?<=[éiou])s$|(?<=u)x$|(?<=[ao]n)t$", ""),
    # English
    (r"igh|i(?=ke)|(?<=^fl)y", "aj"),
    (r"ee|ea(?!u)", "i"),
    (r"oo|o[uùû]", "u"),
    (r"ew", "ju"),
    (rf"oa|ow(?!a)|aw(?!{_VOWEL})|e?au|ô|o(?=s?$|s{_VOWEL})", "o"),
    (rf"a(?=ke|teb)|ay(?!{_VOWEL})", "E"),
    (r"u(?=ck|ff|g+(?:$|e)|n[kd]|ns?$|mp|sh|zz)", "9"),
    # vowels
    (f"oi{_NASAL_CODA}", "we~"),
    (f"[ae]i{_NASAL_CODA}|[iy]{_NASAL_CODA}(?=[^k])", "e~"),
    (f"[ae]{_NASAL_CODA}(?=.)", "a~"),
    (f"o{_NASAL_CODA}(?=.)", "o~"),
    (r"o[iî]", "wa"),
    (r"ail(?:l|$)", "aj"),
    (r"eil(?:l|$)", "Ej"),
    (r"[ae][iî]|[èêë]", "E"),
    (r"eu(?=[rlfv])", "9"),
    (r"e[uû]", "2"),
    (rf"é|^e(?={_ONSET}{_VOWEL})", "e"),
    (rf"e(?={_ONSET}{_VOWEL})|e$", "@"),
    (r"e", "E"),
    (rf"(?<![bcdfgpt][lr])[iy](?={_VOWEL})(?!es?$)|(?<={_VOWEL})[yï](?={_VOWEL}|s?$)", "j"),
    (r"[iyîïÿ]", "i"),
    (r"[aàâä]", "a"),
    (r"[oö]", "O"),
    (r"[uùûü]", "y"),
    # consonants
    (r"ch(?=[lrnt])|ck|c?qu?|kh", "k"),
    (r"s?ch|sh", "S"),
    (r"ph", "f"),
    (r"gn(?=.)", "J"),
    (r"gu(?=[eiéè])|gg|gh", "g"),
    (r"g(?=[eiyéè])|j", "Z"),
    (r"s?c(?=[eiyéè])|ç|ss", "s"),
    (rf"(?<={_VOWEL})s(?={_VOWEL})", "z"),
    (r"t(?=ion)", "s"),
    (r"c", "k"),
    (r"x", "ks"),
    (r"r+", "R"),
    (r"h", ""),
    *((f"{letter}+", letter) for letter in "bdfgklmnpstvwz"),
]
_GRAPHEME = "|".join(f"({pattern})" for pattern, _ in _GRAPHEME_RULES)


def apply_grapheme_rules(word: str, letter_count: int | None = None) -> TokenSequence:
    """Transcribe a word by rule.

    Args:
        word: The spelling in lower case.
        letter_count: If set, only the graphemes that start within this many letters are transcribed.

    Returns:
        French tokens.
    """
    return split_sampa(
        "".join(
            _GRAPHEME_RULES[(match.lastindex or 0) - 1][1]
            for match in re.finditer(_GRAPHEME, word)
            if letter_count is None or match.start() < letter_count
        )
    )
