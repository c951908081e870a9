"""Mapping of a speaker's tokens to the French tokens that have the same voicing and manner.

The glottal rules are written for French SAMPA tokens. A trained speaker keeps the labels of its corpus,
which may belong to another alphabet or language.
"""

import re
import unicodedata
from collections.abc import Callable, Collection, Sequence
from functools import lru_cache, partial

from vtshape.errors import VtshapeError
from vtshape.fileio.tables import TableOption, read_table_rows
from vtshape.phonetics.alphabets import (
    ALPHABETS,
    IPA,
    NOISE_LABELS,
    PAUSE_LABELS,
    VARIANTS,
    Alphabet,
    parse_transcription,
)
from vtshape.phonetics.phone_set import FRENCH_TOKENS, SILENCE

# An alphabet is accepted only if it contains this fraction of the speaker's tokens. Below it, a match
# such as "b" may be a coincidence between a private alphabet and a known one.
_MIN_INVENTORY_COVERAGE = 0.8

# These diacritics override the voicing of the base symbol, and `Alphabet` ignores them.
_VOICING_DIACRITIC_PATTERN = re.compile("[\u0325\u030a\u032c]|_[0v]")


def _invert_label_groups(labels_by_token: dict[str, str]) -> dict[str, str]:
    return {label: token for token, labels in labels_by_token.items() for label in labels.split()}


_TOKEN_BY_ARPABET_LABEL = _invert_label_groups(
    {
        "a": "AA AE AH AO AW AY EH ER EY IH IY OW OY UH UW UX AX AXR IX",
        "j": "Y",
        "w": "W R",
        "l": "L EL DX",
        "m": "M EM",
        "n": "N EN NX",
        "N": "NG",
        "f": "F TH HH",
        "v": "V DH",
        "S": "SH CH",
        "Z": "ZH JH",
    }
) | {token.upper(): token for token in "pbtdkgsz"}

# IPA symbols that French does not use.
_TOKEN_BY_FOREIGN_IPA_LABEL = _invert_label_groups(
    {
        "a": "ɒ ʌ ɜ ɝ ɚ ɞ ɘ ɵ ɤ ɯ ɨ ʉ ɶ aɪ aʊ eɪ oʊ əʊ ɔɪ ɔʏ ɪə eə ɛə ʊə aj aw ej ow ɔj",
        "w": "ʋ ɰ ɻ",
        "l": "ɭ ɽ",
        "n": "ɳ",
        "N": "ɴ",
        "t": "ʈ",
        "d": "ɖ",
        "k": "q",
        "g": "ɢ",
        "f": "ɸ θ ç x ħ h ʍ ɬ pf",
        "v": "β ð ʝ ɣ ʕ ɦ ɮ",
        "S": "ʂ ɕ tɕ",
        "Z": "ʐ ʑ dʑ",
    }
)


class MissingPhoneFeaturesError(VtshapeError):
    """The voicing and manner of a token are unknown, so no glottal control can be computed for it."""


def map_to_french_tokens(
    tokens: Sequence[str], phone_features: TableOption = None, inventory: Collection[str] | None = None
) -> tuple[str, ...]:
    """Replace each token by a French SAMPA token that has the same voicing and manner.

    The alphabet is detected from `inventory`. It may be a French alphabet, IPA or English ARPAbet.

    Args:
        tokens: The tokens to map.
        phone_features: Token -> French phone, for tokens of any other alphabet. A mapping, a string such
            as "P1=p,V1=a", or the path of a two-column table.
        inventory: All tokens of the speaker. Defaults to `tokens`.

    Returns:
        One element of `FRENCH_TOKENS` for each element of `tokens`.

    Raises:
        MissingPhoneFeaturesError: A token is neither in the detected alphabet nor in `phone_features`.
        VtshapeError: `phone_features` is malformed.

    Example:
        >>> map_to_french_tokens(["SH", "IY1", "Z"])
        ('S', 'a', 'z')
    """
    explicit_mapping = {} if phone_features is None else _read_phone_features(phone_features)
    labels = frozenset(tokens).union(inventory or ()).difference(explicit_mapping)
    mapping = _detect_token_mapping(labels) | explicit_mapping
    if unmapped_tokens := sorted(set(tokens).difference(mapping)):
        raise MissingPhoneFeaturesError(
            f"The voicing of the speaker's tokens {' '.join(unmapped_tokens[:40])} is unknown, because "
            "they are not recognised as a French alphabet, IPA or ARPAbet. Pair each token with a French "
            f"SAMPA phone of the same voicing and manner, as in phone_features='{unmapped_tokens[0]}=p,...' "
            "or a two-column table, or train the speaker with alphabet=."
        )
    return tuple(mapping[token] for token in tokens)


@lru_cache(maxsize=64)
def _detect_token_mapping(labels: frozenset[str]) -> dict[str, str]:
    """Return the mapping of the alphabet that contains the most of `labels`. Ties prefer SAMPA."""
    if labels.issubset(FRENCH_TOKENS):
        return {label: label for label in labels}
    silence_mapping = dict.fromkeys(labels & (PAUSE_LABELS | NOISE_LABELS), SILENCE)
    phone_labels = labels.difference(silence_mapping)
    lookups: list[Callable[[str], str | None]] = [partial(_look_up_label, alphabet) for alphabet in ALPHABETS]
    candidate_mappings = (
        {label: token for label in phone_labels if (token := look_up(label))}
        for look_up in (*lookups, _look_up_arpabet_label)
    )
    best_mapping = max(candidate_mappings, key=len)
    is_accepted = len(best_mapping) >= _MIN_INVENTORY_COVERAGE * len(phone_labels)
    return silence_mapping | (best_mapping if is_accepted else {})


def _look_up_label(alphabet: Alphabet, label: str) -> str | None:
    if _VOICING_DIACRITIC_PATTERN.search(unicodedata.normalize("NFD", label)):
        return None
    if alphabet is IPA and (token := _TOKEN_BY_FOREIGN_IPA_LABEL.get(label.rstrip("ːʰ"))):
        return token
    # An affricate has two tokens and takes the features of its fricative release.
    phone_tokens = alphabet.parse_phone(label)
    return VARIANTS.get(phone_tokens[-1], phone_tokens[-1]) if phone_tokens else None


def _look_up_arpabet_label(label: str) -> str | None:
    return _TOKEN_BY_ARPABET_LABEL.get(label.upper().rstrip("012"))


def _read_phone_features(phone_features: TableOption) -> dict[str, str]:
    if isinstance(phone_features, str) and "=" in phone_features:
        pairs = (pair.rpartition("=") for pair in phone_features.split(",") if pair.strip())
        phone_features = {label: phone for label, _, phone in pairs}
    mapping = {}
    for source_location, label, phone in read_table_rows(phone_features or {}, "phone_features"):
        phone_tokens = (SILENCE,) if phone.strip() == SILENCE else parse_transcription(phone)
        if not label or not phone_tokens or len(phone_tokens) != 1:
            raise VtshapeError(
                f"{source_location}: cannot map token {label!r} to {phone!r}. "
                f"Pair each token with one of {' '.join(FRENCH_TOKENS)}."
            )
        mapping[label] = VARIANTS.get(phone_tokens[0], phone_tokens[0])
    return mapping
