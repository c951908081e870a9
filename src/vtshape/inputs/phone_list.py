"""Conversion of the `phones` argument to a timeline."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from numbers import Real

import numpy as np

from vtshape import validation
from vtshape.errors import VtshapeError
from vtshape.inputs.phone_labels import parse_phone_labels
from vtshape.inputs.praat_conversion import decode_trigraphs
from vtshape.phonetics.alphabets import (
    ALPHABETS,
    IPA,
    NOISE_LABELS,
    PAUSE_LABELS,
    SAMPA,
    Alphabet,
    TokenSequence,
)
from vtshape.phonetics.phone_set import SILENCE
from vtshape.phonetics.timeline import Intervals, Timeline
from vtshape.text.respelling import resembles_orthography

PhonesOption = str | Iterable[str] | Iterable[tuple[str, float]]

_FORMAT_HINT = (
    "Give a string such as 'b o~ Z u R', a list of labels, or pairs such as [('b', 0.08), ('o~', 0.12)]."
)
_DELIMITED_PATTERN = re.compile(r"(?<!\S)(?:/([^/]+)/|\[([^\[\]]+)\])(?![^\s,.])")
_PAUSE_MARK_PATTERN = re.compile(r"[,;|‖#]+|\.(?!\S)")
_MAX_CHARACTERS_PER_PHONE = 4


def build_timeline_from_phones(
    phones: PhonesOption,
    alphabet: Alphabet | Mapping[str, TokenSequence],
    rate: float,
    inventory: Sequence[str],
) -> Timeline:
    """Convert phones, with or without durations, to a timeline that starts at time 0.

    Args:
        phones: A transcription, labels, or (label, seconds) pairs.
        alphabet: The result of `read_alphabet`.
        rate: The speech rate factor for default durations. It must be 1 if `phones` has durations.
        inventory: The token list of the speaker.

    Returns:
        The timeline. Phones without durations get default durations, and silence at both ends.

    Raises:
        VtshapeError: `phones` is empty or too long, or has an invalid label or duration.
    """
    entries: list[object]
    if isinstance(phones, str):
        max_length = _MAX_CHARACTERS_PER_PHONE * validation.MAX_CHARACTER_COUNT
        validation.check_size(len(phones), max_length, "characters", "phones")
        entries = list(_split_phone_string(decode_trigraphs(phones), alphabet, inventory))
    elif isinstance(phones, Iterable) and not isinstance(phones, Mapping | set | frozenset | bytes):
        entries = list(islice(phones, validation.MAX_PHONE_COUNT + 1))
    else:
        raise VtshapeError(f"phones: a {type(phones).__name__} is not a sequence of phones. {_FORMAT_HINT}")
    if not entries:
        raise VtshapeError(f"phones: the value is empty. {_FORMAT_HINT}")
    validation.check_size(len(entries), validation.MAX_PHONE_COUNT, "or more entries", "phones")

    labels = [decode_trigraphs(entry).strip() for entry in entries if isinstance(entry, str)]
    if len(labels) < len(entries):
        if rate != 1:
            raise VtshapeError(f"phones: rate= does not apply to phones with durations, got {rate}. Omit it.")
        return parse_phone_labels(_parse_timed_phones(entries), (), alphabet, inventory, "phones")

    from vtshape.text.timing import build_timeline_from_tokens

    # The edges are NaN because the times are not known yet.
    untimed = parse_phone_labels(
        Intervals(np.full(len(labels) + 1, np.nan), labels), (), alphabet, inventory, "phones"
    )
    if untimed.unknown:
        raise VtshapeError(
            f"phones: {untimed.unknown[0].label!r} denotes noise, which has no default duration. "
            "Remove it, or give (label, seconds) pairs."
        )
    return build_timeline_from_tokens(untimed.tokens, rate)


def _split_phone_string(
    transcription: str, alphabet: Alphabet | Mapping[str, TokenSequence], inventory: Sequence[str]
) -> list[str]:
    """Split a transcription, with or without spaces between its symbols, into one label per phone."""
    undelimited, delimited_count = _DELIMITED_PATTERN.subn(r"\1\2", transcription)
    is_named = isinstance(alphabet, Alphabet)
    alphabets = [alphabet] if isinstance(alphabet, Alphabet) else ALPHABETS
    mapped_labels = [] if isinstance(alphabet, Alphabet) else list(alphabet)
    known_labels = {*PAUSE_LABELS, *NOISE_LABELS, *inventory, *mapped_labels}
    items = _PAUSE_MARK_PATTERN.sub(f" {SILENCE} ", undelimited).split()
    unknown_items = set(items) - known_labels
    if any(all(map(candidate.parse_phone, unknown_items)) for candidate in alphabets):
        return items
    labels = []
    for item in items:
        if item in known_labels:
            labels.append(item)
        elif not delimited_count and not is_named and resembles_orthography(item):
            raise VtshapeError(
                f"phones: {item[:40]!r} could be French spelling. For words, use text= (--text in the "
                "command). For phones, separate the symbols by spaces or enclose them in slashes."
            )
        else:
            item_symbols = (
                candidate.split_symbols(item) for candidate in (alphabets if is_named else (SAMPA, IPA))
            )
            labels += next(filter(None, item_symbols), [item])
    return labels


def _parse_timed_phones(entries: list[object]) -> Intervals:
    labels: list[str] = []
    durations = [0.0]
    for index, entry in enumerate(entries):
        pair = entry.tolist() if isinstance(entry, np.ndarray | np.void) else entry
        label, seconds = pair if isinstance(pair, Sequence) and len(pair) == 2 else (None, None)
        if not isinstance(label, str) or not isinstance(seconds, Real) or isinstance(seconds, bool):
            raise VtshapeError(
                f"phones[{index}]: expected a (label, seconds) pair, got {pair!r:.60}. {_FORMAT_HINT}"
            )
        if not validation.TIME_TOLERANCE_SECONDS < float(seconds) < math.inf:
            raise VtshapeError(
                f"phones[{index}]: the duration of {label!r} is {seconds} s. Give a finite, positive value."
            )
        labels.append(decode_trigraphs(label).strip())
        durations.append(float(seconds))
    validation.check_duration(sum(durations), "phones")
    return Intervals(np.cumsum(durations), labels)
