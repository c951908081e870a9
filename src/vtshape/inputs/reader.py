"""Entry points that convert any supported input to a `Timeline`."""

import os
import re
import warnings
from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from vtshape import validation
from vtshape.errors import VtshapeError
from vtshape.fileio.atomic_write import StrPath
from vtshape.fileio.tables import TableOption
from vtshape.fileio.text_decoding import decode_text, read_bytes
from vtshape.inputs.alphabet_detection import check_detected_alphabet
from vtshape.inputs.alphabet_option import read_alphabet
from vtshape.inputs.inventory import fit_to_inventory
from vtshape.inputs.phone_labels import parse_phone_labels
from vtshape.inputs.phone_list import PhonesOption, build_timeline_from_phones
from vtshape.inputs.praat_conversion import decode_trigraphs
from vtshape.inputs.textgrid_parser import convert_praatio_textgrid, has_textgrid_header, read_textgrid
from vtshape.inputs.textgrid_types import TextGrid, Tier
from vtshape.inputs.tier_selection import (
    check_tier_matches_transcript,
    contains_text,
    find_exported_tier,
    find_transcript_tier,
    find_word_tier,
    select_tier,
)
from vtshape.phonetics.alphabets import NOISE_LABELS, PAUSE_LABELS, VARIANTS, Alphabet
from vtshape.phonetics.phone_set import FRENCH_TOKENS, SILENCE
from vtshape.phonetics.timeline import Intervals, Span, Timeline, Word
from vtshape.text.function_words import is_accented

if TYPE_CHECKING:
    from praatio.textgrid import Textgrid

# The value of `Word.mark` for each punctuation character, in order of precedence.
_PUNCTUATION_MARKS = {"?": "?", "!": "!", ".": ".", "…": ".", ",": ",", ";": ",", ":": ","}
_TRAILING_CHARACTERS = "".join(_PUNCTUATION_MARKS) + ' \xa0\u202f»”"'
_ACCENT_TRIGRAPH_PATTERN = re.compile(r"""\\(?:[aeiouAEIOU]['`^"]|[cC],)""")
_MAX_BYTES_PER_CHARACTER = 4


def read_timeline(
    source: "StrPath | Textgrid | None" = None,
    *,
    text: str | None = None,
    phones: PhonesOption | None = None,
    tier: str | int | None = None,
    alphabet: TableOption = None,
    rate: float = 1.0,
    lexicon: TableOption = None,
    inventory: Sequence[str] = FRENCH_TOKENS,
) -> Timeline:
    """Convert exactly one of `source`, `text` and `phones` to a timeline.

    Args:
        source: The path of a TextGrid or of a .txt file, or a praatio `Textgrid`.
        text: French text.
        phones: A SAMPA or IPA transcription, labels, or (label, seconds) pairs.
        tier: The name or 1-based number of the TextGrid tier to read. By default it is detected.
        alphabet: An alphabet name, or the tokens of private labels as a mapping, as "A=a~,M=o~" or as the
            path of a table. By default the alphabet is detected.
        rate: The speech rate factor, for text and for phones without durations.
        lexicon: Pronunciations for text, as a mapping or the path of a table.
        inventory: The token list of the speaker.

    Returns:
        A timeline whose tokens are all in `inventory`.

    Raises:
        VtshapeError: The input is invalid or ambiguous, or an option does not apply to it.

    Example:
        >>> read_timeline(phones="bɔ̃ʒuʁ").tokens
        ('#', 'b', 'o~', 'Z', 'u', 'R', '#')
    """
    input_count = sum(value is not None for value in (source, text, phones))
    if input_count != 1:
        raise VtshapeError(
            f"Expected exactly one input, got {input_count}. Give a TextGrid or .txt file, text=, or phones=."
        )
    rate = validation.validate_number_in_range("rate", rate, validation.MIN_RATE, validation.MAX_RATE)

    source_location = "text"
    if isinstance(source, str | PathLike) and Path(source).suffix.lower() == ".txt":
        source_location, text = str(source), _read_text_file(source)
    if phones is not None:
        source_location = "phones"
        _reject_options(source_location, "a list of phones", tier=tier, lexicon=lexicon)
        timeline = build_timeline_from_phones(phones, read_alphabet(alphabet, inventory), rate, inventory)
    elif text is not None:
        from vtshape.text.timing import build_timeline_from_text

        _reject_options(source_location, "text", tier=tier, alphabet=alphabet)
        timeline = build_timeline_from_text(text, rate, lexicon, source_location)
    else:
        textgrid = _load_textgrid(source)
        if rate != 1:
            _reject_options(textgrid.source_location, "a TextGrid, which has its own times", rate=rate)
        selected_tier = select_tier(textgrid, tier, allow_text=True)
        source_location = textgrid.format_location(selected_tier)
        timeline = _convert_tier(textgrid, selected_tier, alphabet, lexicon, inventory)
        if tier is None:
            _check_exported_phones_match(textgrid, selected_tier, timeline, inventory)
            if "a~" in inventory and not contains_text(selected_tier):
                check_tier_matches_transcript(textgrid, selected_tier, timeline)
    return fit_to_inventory(timeline, inventory, source_location)


def read_raw_timeline(path: StrPath, *, tier: str | int | None = None) -> Timeline:
    """Read the phone labels of a TextGrid without converting them to French tokens.

    Args:
        path: The TextGrid file, in any language.
        tier: The name or 1-based number of the phone tier. By default it is detected.

    Returns:
        A timeline whose tokens are the labels, with "#" for pauses and gaps, and without source tiers.

    Raises:
        VtshapeError: The file is invalid, or the phone tier is ambiguous.
    """
    textgrid = read_textgrid(path)
    phone_tier = select_tier(textgrid, tier, allow_text=False)
    textgrid.check_no_interval_dropped(phone_tier)
    edges, labels = textgrid.build_intervals(phone_tier)
    tokens = tuple(SILENCE if label in PAUSE_LABELS else label for label in labels)
    return Timeline(tokens, edges, _read_words(textgrid, phone_tier))


def _reject_options(source_location: str, input_description: str, **options: object) -> None:
    for name, value in options.items():
        if value is not None:
            raise VtshapeError(
                f"{source_location}: {name}= does not apply to {input_description}, got {value!r:.60}. "
                "Omit it."
            )


def _read_text_file(path: StrPath) -> str | None:
    """Return the text of a .txt file, or None if the file is a TextGrid."""
    content = read_bytes(path)
    if has_textgrid_header(content):
        return None
    max_byte_count = _MAX_BYTES_PER_CHARACTER * validation.MAX_CHARACTER_COUNT
    validation.check_size(len(content), max_byte_count, "bytes", str(path))
    text = decode_text(content, str(path))
    return decode_trigraphs(text) if _ACCENT_TRIGRAPH_PATTERN.search(text) else text


def _load_textgrid(source: object) -> TextGrid:
    if isinstance(source, str | PathLike):
        has_path_syntax = re.search(r"[/\\]|\.\w", str(source))
        if not has_path_syntax and not os.path.lexists(source):
            raise VtshapeError(
                f"{source!s:.60}: there is no such file. Check the path, or, for words to be spoken, "
                "use text= (--text in the command)."
            )
        return read_textgrid(source)
    from praatio.textgrid import Textgrid

    if not isinstance(source, Textgrid):
        raise VtshapeError(
            f"source: a {type(source).__name__} cannot be read. Give a path or a praatio Textgrid, "
            "or use text= or phones=."
        )
    return convert_praatio_textgrid(source)


def _convert_tier(
    textgrid: TextGrid, tier: Tier, alphabet: TableOption, lexicon: TableOption, inventory: Sequence[str]
) -> Timeline:
    """Convert a tier of text or of phones to a timeline that retains all tiers of `textgrid`."""
    source_location = textgrid.format_location(tier)
    textgrid.check_no_interval_dropped(tier)
    intervals = textgrid.build_intervals(tier)
    # The tokens of a speaker of another language can resemble words.
    if contains_text(tier) and not set(intervals.labels) <= PAUSE_LABELS | (
        set(inventory) - set(FRENCH_TOKENS)
    ):
        from vtshape.text.timing import build_timeline_from_intervals

        _reject_options(source_location, "a tier of words", alphabet=alphabet)
        timeline = build_timeline_from_intervals(intervals, lexicon, source_location)
    else:
        _reject_options(source_location, "a tier of phones", lexicon=lexicon)
        timeline = _convert_phone_tier(textgrid, tier, intervals, alphabet, inventory)
    source_tiers = []
    for source_tier in textgrid.tiers:
        if source_tier.parse_error:
            warnings.warn(
                f"A tier is omitted from exported TextGrids. {source_tier.parse_error}", stacklevel=3
            )
        else:
            source_tiers.append(source_tier.to_source_tier())
    return replace(timeline, source_tiers=tuple(source_tiers))


def _convert_phone_tier(
    textgrid: TextGrid, tier: Tier, intervals: Intervals, alphabet: TableOption, inventory: Sequence[str]
) -> Timeline:
    source_location = textgrid.format_location(tier)
    parsed_alphabet = read_alphabet(alphabet, inventory)
    words = _read_words(textgrid, tier)
    transcript = words or tuple(
        Word(*span) for span in _list_labelled_spans(find_transcript_tier(textgrid, tier))
    )
    # Without a word tier, the spelling of the sentences can still show whether ɲ corresponds to "gn".
    context_words = transcript if "ɲ" in intervals.labels else words
    timeline = parse_phone_labels(intervals, context_words, parsed_alphabet, inventory, source_location)
    if context_words is not words:
        timeline = replace(timeline, words=words)
    if tier is find_exported_tier(textgrid, "phones"):
        # The exporter writes unknown spans as silence in the phone tier, and lists them in another tier.
        restored_spans = [
            span
            for span in _list_labelled_spans(find_exported_tier(textgrid, "unknown"))
            if timeline.get_tokens_at(np.array([(span.start + span.end) / 2]))[0] == SILENCE
        ]
        return replace(timeline, unknown=tuple(sorted({*timeline.unknown, *restored_spans})))
    if not isinstance(parsed_alphabet, Alphabet) and "a~" in inventory:
        check_detected_alphabet(timeline, intervals, transcript, parsed_alphabet, source_location)
    return timeline


def _check_exported_phones_match(
    textgrid: TextGrid, tier: Tier, timeline: Timeline, inventory: Sequence[str]
) -> None:
    """Raise an error if the original or the exported phone tier has been edited since the export."""
    exported_tier = find_exported_tier(textgrid, "phones")
    if exported_tier is None or exported_tier is tier:
        return
    edges, labels = textgrid.build_intervals(exported_tier)
    exported = Timeline(tuple(SILENCE if label in PAUSE_LABELS else label for label in labels), edges)
    # The exported tier has the tokens of a speaker, which can be substitutes for those of the original tier.
    current, exported = (
        replace(fitted, tokens=tuple(VARIANTS.get(token, token) for token in fitted.tokens))
        for fitted in (
            fit_to_inventory(timeline, inventory, textgrid.format_location(tier)),
            fit_to_inventory(exported, inventory, textgrid.format_location(exported_tier)),
        )
    )
    all_edges = np.union1d(edges, timeline.edges)
    midpoints = ((all_edges[:-1] + all_edges[1:]) / 2)[np.diff(all_edges) > validation.TIME_TOLERANCE_SECONDS]
    midpoints = midpoints[(timeline.start < midpoints) & (midpoints < timeline.end)]
    is_different = exported.get_tokens_at(midpoints) != current.get_tokens_at(midpoints)
    if is_different.any():
        raise VtshapeError(
            f"{textgrid.source_location}: {tier} and the exported {exported_tier} have different phones at "
            f"{midpoints[is_different][0]:.3f} s. Choose one with tier=, by name or number."
        )


def _list_labelled_spans(tier: Tier | None) -> list[Span]:
    return tier.list_labelled_spans() if tier else []


def _read_words(textgrid: TextGrid, phone_tier: Tier) -> tuple[Word, ...]:
    word_tier = find_word_tier(textgrid, phone_tier)
    if word_tier is None:
        return ()
    try:
        edges, labels = textgrid.build_intervals(word_tier)
    except VtshapeError as error:
        warnings.warn(f"The phones are read without their words. {error}", stacklevel=3)
        return ()
    times = edges.tolist()
    words = []
    for start, end, label in zip(times, times[1:], labels, strict=False):
        spelling = label.rstrip(_TRAILING_CHARACTERS)
        if spelling and label not in PAUSE_LABELS and label not in NOISE_LABELS:
            punctuation = label[len(spelling) :]
            mark = punctuation and next(
                (mark for character, mark in _PUNCTUATION_MARKS.items() if character in punctuation), ""
            )
            words.append(Word(start, end, spelling, mark, bool(mark) or is_accented(spelling)))
    return tuple(words)
