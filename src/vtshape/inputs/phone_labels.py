"""Conversion of the labels of a phone tier to tokens, with one alphabet for the whole tier."""

import difflib
import unicodedata
from collections.abc import Mapping, Sequence
from itertools import chain

import numpy as np

from vtshape.errors import VtshapeError
from vtshape.inputs.alphabet_detection import check_not_arpabet, detect_alphabet, has_prosodylab_pauses
from vtshape.inputs.contextual_symbols import MONTREAL_LABELS, resolve_palatals, resolve_prosodylab_n
from vtshape.phonetics.alphabets import (
    IPA,
    MONTREAL,
    NOISE_LABELS,
    PAUSE_LABELS,
    PROSODYLAB,
    Alphabet,
    TokenSequence,
)
from vtshape.phonetics.phone_set import SILENCE
from vtshape.phonetics.timeline import Intervals, Span, Timeline, Word


def parse_phone_labels(
    intervals: Intervals,
    words: tuple[Word, ...],
    alphabet: Alphabet | Mapping[str, TokenSequence],
    inventory: Sequence[str],
    source_location: str,
) -> Timeline:
    """Convert a phone tier to a timeline.

    Args:
        intervals: The phone tier.
        words: The words of the tier, or an empty tuple. They resolve ambiguous symbols.
        alphabet: The result of `read_alphabet`: an alphabet, or the tokens of some labels. The alphabet of
            the other labels is detected, unless they are all in `inventory`.
        inventory: The token list of the speaker.
        source_location: The prefix of an error message.

    Returns:
        The timeline, with `words`. The phones of one interval have equal durations.

    Raises:
        VtshapeError: A label is not a phone, or the alphabet is ambiguous.
    """
    labels = set(intervals.labels)
    label_mapping = {} if isinstance(alphabet, Alphabet) else alphabet
    tokens_by_label: dict[str, TokenSequence] = dict.fromkeys(labels & PAUSE_LABELS, (SILENCE,))
    tokens_by_label |= {label: (label,) for label in labels & NOISE_LABELS}
    if label_mapping:
        for label in labels:
            if tokens := label_mapping.get(unicodedata.normalize("NFC", label)):
                tokens_by_label[label] = tokens
    phone_labels = labels - tokens_by_label.keys()
    foreign_labels = phone_labels.difference(inventory)

    allow_prosodylab = not label_mapping and has_prosodylab_pauses(labels)
    selected_alphabet = None
    if isinstance(alphabet, Alphabet):
        selected_alphabet = alphabet
    elif foreign_labels or (allow_prosodylab and "a~" in inventory):
        check_not_arpabet(phone_labels, inventory, source_location)
        selected_alphabet = detect_alphabet(phone_labels, intervals, words, allow_prosodylab, source_location)
    for label in phone_labels:
        tokens_by_label[label] = (
            (selected_alphabet.parse_label(label) or ()) if selected_alphabet else (label,)
        )

    unparsed_labels = {label for label in phone_labels if not tokens_by_label[label]}
    if selected_alphabet and unparsed_labels:
        if selected_alphabet is not alphabet and 0 < len(foreign_labels) < len(unparsed_labels):
            raise _build_label_error(
                foreign_labels, "one of the speaker's tokens", inventory, intervals, source_location
            )
        description = f"a phone in the {selected_alphabet.name} alphabet"
        known_labels = [*selected_alphabet.spellings, "sil", "noise"]
        raise _build_label_error(unparsed_labels, description, known_labels, intervals, source_location)

    interval_tokens = [tokens_by_label[label] for label in intervals.labels]
    if selected_alphabet is PROSODYLAB and "N" in phone_labels:
        resolve_prosodylab_n(interval_tokens, intervals, words)
    if selected_alphabet in (IPA, MONTREAL):
        is_montreal = selected_alphabet is MONTREAL or (not alphabet and bool(labels & MONTREAL_LABELS))
        resolve_palatals(interval_tokens, intervals, words, phone_labels, is_montreal)
    return _build_timeline(interval_tokens, intervals, words, inventory)


def _build_label_error(
    unknown_labels: set[str],
    description: str,
    known_labels: Sequence[str],
    intervals: Intervals,
    source_location: str,
) -> VtshapeError:
    """Build the error for the first unknown label, with the three most similar known labels."""
    label, *other_labels = [label for label in dict.fromkeys(intervals.labels) if label in unknown_labels]

    def compute_sort_key(known_label: str) -> tuple[float, int]:
        matcher = difflib.SequenceMatcher(None, sorted(label[:20].lower()), sorted(known_label.lower()))
        return -matcher.ratio(), abs(ord(known_label[0]) - ord(label[0]))

    nearest_labels = sorted(known_labels, key=compute_sort_key)[:3]
    other_list = ", ".join(repr(other_label[:20]) for other_label in other_labels[:8])
    other_note = f" Other unknown labels: {other_list}." if other_labels else ""
    index = intervals.labels.index(label)
    position = f"index {index}" if np.isnan(intervals.edges[index]) else f"{intervals.edges[index]:.3f} s"
    return VtshapeError(
        f"{source_location}: the label {label[:40]!r} at {position} is not {description} "
        f"(nearest: {', '.join(nearest_labels)}).{other_note} Correct it, or, for a private alphabet, map "
        "each label that differs from SAMPA, as in alphabet='A=a~,M=o~'."
    )


def _build_timeline(
    interval_tokens: list[TokenSequence],
    intervals: Intervals,
    words: tuple[Word, ...],
    inventory: Sequence[str],
) -> Timeline:
    """Record the noise intervals as unknown spans, and divide each interval equally among its tokens."""
    edges = intervals.edges
    tokens = list(chain.from_iterable(interval_tokens))
    unknown_spans = []
    if not NOISE_LABELS.isdisjoint(tokens):
        unknown_spans = [
            Span(float(edges[index]), float(edges[index + 1]), intervals.labels[index])
            for index, (first_token, *_) in enumerate(interval_tokens)
            if first_token in NOISE_LABELS
        ]
        tokens = [SILENCE if token in NOISE_LABELS and token not in inventory else token for token in tokens]
    if len(tokens) > len(interval_tokens):
        first_token_indices = np.cumsum([0, *map(len, interval_tokens)])
        edges = np.interp(np.arange(len(tokens) + 1), first_token_indices, edges)
    return Timeline(tuple(tokens), edges, words, tuple(unknown_spans))
