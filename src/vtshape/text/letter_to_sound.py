"""Pronunciation of words that are not in the lexicon: espeak's output, corrected to standard French.

Within this module a pronunciation is a string with one character per token, so that rules can be regular
expressions.
"""

import re
from functools import cache, lru_cache

from vtshape.phonetics.alphabets import IPA, TokenSequence
from vtshape.text.espeak import transcribe_with_espeak
from vtshape.text.loanwords import apply_grapheme_rules
from vtshape.text.word_lists import VOWEL_LETTERS

_NASAL_CHARACTERS = {"e~": "ẽ", "a~": "ã", "o~": "õ", "9~": "ũ"}
_NASAL_TOKENS = {character: token for token, character in _NASAL_CHARACTERS.items()}
_VOWELS = "ieEaAOouy29@ẽãõũ"
_CONSONANTS = "pbtdkgfvszSZmnJNlR"
_CLUSTER = "[pbtdkgfv][lR]"  # obstruent + liquid: no glide follows, except in /Hi/ ("bruit") and /wa/

# (spelling that espeak misreads, equivalent spelling that it reads correctly)
_PREFIXES = "anti|auto|pré|hétéro|ortho|homo|micro|mono|poly|ultra"
_RESPELLINGS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        (r"æ|œ(?![uiï])", "é"),
        (r"(?<=psy)ch(?=[oa])|(?<=bra)ch(?=y)|(?<=^tri)ch(?=o)|^ch(?=iro|alc|ol[éei])", "k"),  # Greek
        (rf"^({_PREFIXES})s(?=[{VOWEL_LETTERS}]...)(?!en[tc]|erv|id|om|um|ag)", r"\1ss"),
        (r"^a(?=s(?:y[mn]|ept|ex|oci))", "as"),
        (r"^benz", "binz"),
        (r"(?<=.....)(?=villes?$)|(?<=contre)(?=coups?$)", " "),
        (r"^solenn", "solann"),
    ]
]
# (pattern that the spelling must contain, phone pattern, replacement)
_CORRECTIONS = [
    (re.compile(spelling), re.compile(phones), replacement)
    for spelling, phones, replacement in [
        ("gn", r"nj", "J"),
        ("gni[eo]", r"J(?=[eõ]$)", "Jj"),
        ("", rf"(?<![{_VOWELS}])w(?![{_VOWELS}])", "u"),  # "jouent"
        ("", rf"(?<=[{_CONSONANTS}])j(?![{_VOWELS}])", "i"),
        ("ou[eéa]", rf"(?<={_CLUSTER})w(?=[eE])", "u"),  # "clouer"
        ("", rf"(?<!{_CLUSTER})y(?=[{_VOWELS}])|y(?=i)", "H"),
        ("", rf"(?<={_CLUSTER})[ij](?=[{_VOWELS}])", "ij"),  # "oublier"
        ("[^zc]oo", r"OO(?!$)", "u"),  # "googliser"
        ("", r"b(?=[st])", "p"),  # "absent"
        ("", r"([jkstlmnpfbdgz])\1", r"\1"),
        ("^(?!.*eû|eur)", r"2(?=[vfn]$|[pbv][lR]|[Rlj])", "9"),  # "peuple", "seulement"
        ("..ings?$", r"(?:ing|ẽg)$", "iN"),
        ("tième", r"s(?=jEm)", "t"),
        ("(?:ents|ûment|escent|potent)$", rf"(?<=[{_CONSONANTS}])$", "ã"),  # misread as verbs
        ("spects?$", r"kt$", ""),
        ("[aeo]gni(?:es?|s)?$", r"n(?=i$)", "J"),
        ("ien", rf"(?<=[{_VOWELS}][{_CONSONANTS}])i(?=ẽ)|(?<=^[{_CONSONANTS}])i(?=ẽ)", "j"),  # "rien"
        ("au", r"o(?=R)", "O"),  # "aurai"
    ]
]

_O_GRAPHEME = re.compile(rf"e?au|ô|u(?=ms?$)|o(?![uiîùûy])(?![nm](?![nmh{VOWEL_LETTERS}]))")
_ONSET = rf"(ch|ph|gn|[qg]u|[^{VOWEL_LETTERS}h ])"
_MUTE_E = re.compile(rf"(?={_ONSET}e(?!x){_ONSET}(?:(?<=[pbtdcgfv])[lr])?[{VOWEL_LETTERS}])")
_ONSET_PHONES = {"ch": "S", "ph": "f", "gn": "J", "qu": "k", "gu": "g", "q": "k", "c": "sk", "ç": "s"}
_ONSET_PHONES |= {"g": "Zg", "j": "Z", "r": "R", "s": "sz", "x": "s"}


@lru_cache(maxsize=2**16)
def predict_pronunciation(word: str) -> TokenSequence:
    """Predict the pronunciation of a word from its spelling.

    Args:
        word: The spelling in lower case, without hyphens.

    Returns:
        French tokens.
    """
    for pattern, replacement in _RESPELLINGS:
        word = pattern.sub(replacement, word)
    phones = _correct_o_aperture(word, _restore_schwa(word, _transcribe_uncorrected(word)))
    for spelling_pattern, phone_pattern, replacement in _CORRECTIONS:
        if spelling_pattern.search(word):
            phones = phone_pattern.sub(replacement, phones)
    if len(re.findall(f"[{_VOWELS}]", phones)) > 1:
        phones = phones.removesuffix("@")
    return tuple(_NASAL_TOKENS.get(phone, phone) for phone in phones)


def _transcribe_uncorrected(word: str) -> str:
    """Return espeak's phones, or those of the grapheme rules if espeak switches to English."""
    for spelling in dict.fromkeys([word, word.replace("th", "t")]):
        phones = transcribe_with_espeak(spelling)
        if "(en)" not in phones:
            phones = ["ɑ" if phone == "aː" and "â" in word else phone for phone in phones]
            tokens = tuple(token for phone in phones for token in _convert_espeak_phone(phone))
            break
    else:
        tokens = apply_grapheme_rules(word)
    return "".join(_NASAL_CHARACTERS.get(token, token) for token in tokens)


@cache
def _convert_espeak_phone(phone: str) -> TokenSequence:
    return IPA.split_transcription(phone) or ()


def _correct_o_aperture(spelling: str, phones: str) -> str:
    """Make the letter o /O/, except word-finally, before /z/ and in -otion. espeak mostly gives /o/."""
    graphemes = _O_GRAPHEME.findall(spelling)
    phone_indices = [match.start() for match in re.finditer("[oO]", phones)]
    if len(graphemes) != len(phone_indices):
        if "au" in spelling or "ô" in spelling:
            return phones
        graphemes = ["o"] * len(phone_indices)
    corrected_phones = list(phones)
    for grapheme, index in zip(graphemes, phone_indices, strict=True):
        following_phones = phones[index + 1 :]
        if not following_phones or following_phones.startswith(("z", "sjõ")) or grapheme == "ô":
            corrected_phones[index] = "o"
        # espeak is correct before a final m, n or s: "atome", "zone", "grosse".
        elif grapheme == "o" and following_phones not in ("m", "n", "s"):
            corrected_phones[index] = "O"
    return "".join(corrected_phones)


def _restore_schwa(spelling: str, phones: str) -> str:
    """Restore the schwa in a first syllable, after two consonants and between identical consonants."""
    for match in _MUTE_E.finditer(spelling):
        left_phones, right_phones = (_ONSET_PHONES.get(onset, onset) for onset in match.groups())
        # If the two consonants are also adjacent elsewhere in the spelling, the position is ambiguous.
        left_letters = "cqk" if match[1] == "qu" else [match[1]]
        if left_phones == right_phones or all(left + match[2] not in spelling for left in left_letters):
            insertion_context = (
                rf"(?<![{_VOWELS}])[{left_phones}](?=[{right_phones}])|([{left_phones}])(?=\1)"
                rf"|[{left_phones}](?=[{right_phones}])(?=[lR]j|{_CLUSTER})"  # "atelier", "vendredi"
            )
            phones = re.sub(insertion_context, r"\g<0>@", phones, count=1)
    return phones
