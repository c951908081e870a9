"""Parsing of the `alphabet` option."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

from vtshape.errors import VtshapeError
from vtshape.fileio.tables import TableOption, TableRow, read_table_rows
from vtshape.inputs.praat_conversion import decode_trigraphs
from vtshape.phonetics.alphabets import (
    ALPHABETS_BY_NAME,
    NOISE_LABELS,
    PAUSE_LABELS,
    Alphabet,
    TokenSequence,
    parse_transcription,
)
from vtshape.phonetics.phone_set import FRENCH_TOKENS, SILENCE


def read_alphabet(option: TableOption, inventory: Sequence[str]) -> Alphabet | dict[str, TokenSequence]:
    """Parse the `alphabet` option.

    Args:
        option: An alphabet name, pairs such as "A=a~,M=o~", a mapping, the path of a table, or None.
        inventory: The token list of the speaker.

    Returns:
        The named alphabet, or the tokens of each mapped label. None gives an empty mapping.

    Raises:
        VtshapeError: The name is unknown, the table is invalid, or a label has invalid or conflicting values.

    Example:
        >>> read_alphabet("A=a~,X=t S", FRENCH_TOKENS)
        {'A': ('a~',), 'X': ('t', 'S')}
    """
    if option is None:
        return {}
    if isinstance(option, str):
        if alphabet := ALPHABETS_BY_NAME.get(option.strip().lower().replace("-", "")):
            return alphabet
        if "=" in option and not option.lower().endswith((".txt", ".tsv", ".csv")):
            pairs = [pair.strip().rpartition("=") for pair in re.split("[,;]", option) if pair.strip()]
            rows = [TableRow(f"alphabet {''.join(pair)!r}", pair[0], pair[2]) for pair in pairs]
            return _build_label_mapping(rows, inventory)
        if not re.search(r"[./\\]", option):
            raise VtshapeError(
                f"alphabet {option!r} is not known. Give one of {', '.join(ALPHABETS_BY_NAME)}, "
                "pairs such as A=a~,M=o~, or the path of a table."
            )
    return _build_label_mapping(read_table_rows(option, "alphabet"), inventory)


def _build_label_mapping(rows: Iterable[TableRow], inventory: Sequence[str]) -> dict[str, TokenSequence]:
    tokens_by_label: dict[str, TokenSequence] = {}
    for source_location, key, value in rows:
        label, transcription = unicodedata.normalize("NFC", decode_trigraphs(key).strip()), value.strip()
        tokens: TokenSequence | None
        if transcription in inventory or transcription in NOISE_LABELS:
            tokens = (transcription,)
        elif transcription and transcription in PAUSE_LABELS:
            tokens = (SILENCE,)
        else:
            tokens = parse_transcription(decode_trigraphs(transcription))
        if not label or not tokens:
            raise VtshapeError(
                f"{source_location}: cannot map the label {label!r} to {transcription!r}. "
                f"Map each label to tokens from {' '.join(FRENCH_TOKENS)}."
            )
        if tokens_by_label.setdefault(label, tokens) != tokens:
            raise VtshapeError(
                f"{source_location}: the label {label!r} is mapped to both "
                f"{' '.join(tokens_by_label[label])!r} and {' '.join(tokens)!r}. Remove one entry."
            )
    return tokens_by_label
