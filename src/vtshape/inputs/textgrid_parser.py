"""Parsing of TextGrid files and praatio objects.

The three text formats are parsed here, because Praat's reader drops the interval that follows an interval
of zero duration, and rejects a whole file for an error in any tier. Praat converts the binary format.
"""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from vtshape.errors import VtshapeError
from vtshape.fileio.atomic_write import StrPath
from vtshape.fileio.markup import detect_markup_format
from vtshape.fileio.text_decoding import decode_text, read_bytes
from vtshape.inputs.praat_conversion import convert_to_short_text
from vtshape.inputs.textgrid_types import CORRECTION_HINT, TextGrid, Tier
from vtshape.validation import TIME_TOLERANCE_SECONDS, check_duration

if TYPE_CHECKING:
    from praatio.textgrid import Textgrid

# The values of a Praat text file are its quoted strings and free-standing numbers. Praat ignores the rest.
_STRING_PATTERN = re.compile(r'"([^"]*+(?:""[^"]*+)*+)"')
_STRING_OR_COMMENT_PATTERN = re.compile(r'("[^"]*+")|![^\n]*')
_NUMBER_PATTERN = re.compile(r"[-+.0-9](?<![^\s=].)\S*")
_HEADER_PATTERN = re.compile(
    rb'(?s)ooBinaryFile\x08TextGrid|.{,40}"(Praat chronological TextGrid|ooTextFile[^"]*"[^"]*"TextGrid")'
)
_HEADER_BYTE_COUNT = 400
_ASCII_HEADER_LENGTH = 48
_TIER_CLASSES = frozenset(["IntervalTier", "TextTier"])
# Above this magnitude, float64 cannot resolve TIME_TOLERANCE_SECONDS.
_MAX_TIME_SECONDS = 1e10
_TRUNCATION_HINT = "The file is truncated or corrupt: copy or export it again."


def has_textgrid_header(content: bytes) -> bool:
    """Test whether a file starts with the header of a TextGrid.

    Args:
        content: The content of the file.

    Returns:
        True for any of Praat's four TextGrid formats.
    """
    return bool(_HEADER_PATTERN.match(content[:_HEADER_BYTE_COUNT].replace(b"\0", b"")))


def read_textgrid(path: StrPath) -> TextGrid:
    """Read a TextGrid in the long, short, chronological or binary format.

    Args:
        path: The file to read.

    Returns:
        The tiers. Their times are validated later, by `TextGrid.build_intervals`.

    Raises:
        VtshapeError: The file cannot be read, is not a TextGrid, or is truncated.
    """
    content, source_location = read_bytes(path), str(path)
    if content.startswith(b"ooBinaryFile"):
        text = convert_to_short_text(path)
    else:
        header_length = _ASCII_HEADER_LENGTH if has_textgrid_header(content) else 0
        text = decode_text(content, source_location, ascii_header_length=header_length)
    segments = _STRING_PATTERN.split(_STRING_OR_COMMENT_PATTERN.sub(r"\1", text) if "!" in text else text)
    # separators[k] is the text between strings[k] and strings[k + 1], which contains the numbers.
    strings, separators = segments[1::2], segments[2::2]
    if '"' in "".join(strings):
        strings = [string.replace('""', '"') for string in strings]
    if strings and strings[0].startswith("Praat chronological TextGrid"):
        return _parse_chronological_format(strings, separators, source_location)
    if len(strings) >= 2 and strings[0].startswith("ooTextFile") and strings[1] == "TextGrid":
        return _parse_tier_ordered_format(strings[1:], separators[1:], source_location)
    format_name = detect_markup_format(text)
    format_note = f" (its format is {format_name})" if format_name else ""
    raise VtshapeError(
        f"{source_location}: this is not a TextGrid{format_note}. "
        "Give a TextGrid saved by Praat or an aligner, or plain text in a .txt file."
    )


def convert_praatio_textgrid(praatio_textgrid: "Textgrid") -> TextGrid:
    """Convert a praatio object to a `TextGrid`.

    Args:
        praatio_textgrid: The object to convert.

    Returns:
        The same tiers.

    Raises:
        VtshapeError: A time is not finite.
    """
    source_location = "the Textgrid"
    tiers = []
    for number, tier in enumerate(praatio_textgrid.tiers, 1):
        entries = tier.entries
        times = _parse_times([time for entry in entries for time in (entry[0], entry[-2])], source_location)
        labels = [entry[-1] for entry in entries]
        tiers.append(
            Tier(number, tier.name, labels, np.reshape(times, (-1, 2)), tier.tierType != "IntervalTier")
        )
    bounds = [praatio_textgrid.minTimestamp or 0, praatio_textgrid.maxTimestamp or 0]
    start, end = _parse_times(bounds, source_location)
    return TextGrid(source_location, start, end, tiers)


def _parse_header(separator: str, source_location: str) -> tuple[float, float, int]:
    """Return the start time, the end time and the declared tier count."""
    numbers = _NUMBER_PATTERN.findall(separator)
    if len(numbers) != 3:
        raise VtshapeError(
            f"{source_location}: the header has {len(numbers)} numbers, expected 3 (start time, end time, "
            f"tier count). {CORRECTION_HINT}"
        )
    start, end, tier_count = _parse_times(numbers, f"{source_location}, header")
    check_duration(end - start, source_location)
    return start, end, int(tier_count)


def _parse_tier_ordered_format(strings: list[str], separators: list[str], source_location: str) -> TextGrid:
    """Parse the long or short format, from the string "TextGrid" onwards."""
    start, end, declared_tier_count = _parse_header(separators[0], source_location)
    # A label can be "IntervalTier" too. A tier class is followed directly by a name, and then by numbers.
    class_indices = [
        index
        for index, string in enumerate(strings[:-1])
        if string in _TIER_CLASSES
        and not _NUMBER_PATTERN.search(separators[index])
        and _NUMBER_PATTERN.search(separators[index + 1])
    ]
    tiers = []
    location = source_location
    for number, (class_index, stop_index) in enumerate(pairwise([*class_indices, len(strings)]), 1):
        name, labels = strings[class_index + 1], strings[class_index + 2 : stop_index]
        tier_separators = separators[class_index + 1 : stop_index]
        location = f"{source_location}, tier {number} {name!r}"
        if stop_index == len(strings):
            _check_last_tier_size(len(labels), tier_separators, location)
        is_point_tier = strings[class_index] == "TextTier"
        try:
            times, parse_error = _parse_tier_times(tier_separators, is_point_tier, location), ""
        except VtshapeError as error:
            times, parse_error = np.zeros((len(labels), 2)), str(error)
        tiers.append(Tier(number, name, labels, times, is_point_tier, parse_error))
    if len(tiers) < declared_tier_count:
        raise VtshapeError(
            f"{location}: the file has {len(tiers)} of the {declared_tier_count} tiers that it declares. "
            f"{_TRUNCATION_HINT}"
        )
    return TextGrid(source_location, start, end, tiers)


def _check_last_tier_size(label_count: int, separators: list[str], location: str) -> None:
    """Raise an error if the file ends before the declared size of its last tier."""
    tier_header = _parse_times(_NUMBER_PATTERN.findall(separators[0])[:3], location)
    if len(tier_header) < 3 or label_count < tier_header[2]:
        last_times = _NUMBER_PATTERN.findall(separators[-2]) if label_count else []
        position = f"{last_times[-1]} s, before the end" if last_times else "the start"
        raise VtshapeError(f"{location}: the file stops at {position} of the tier. {_TRUNCATION_HINT}")


def _parse_tier_times(separators: list[str], is_point_tier: bool, location: str) -> NDArray[np.float64]:
    """Return the times of a tier, shape (N, 2), from the N + 1 separators around its labels.

    The numbers are the start, end and size of the tier, followed by the times that precede each label.
    """
    numbers = _NUMBER_PATTERN.findall(" ".join(separators))
    entry_count, times_per_entry = len(separators) - 1, 1 if is_point_tier else 2
    if len(numbers) != 3 + times_per_entry * entry_count:
        actual_counts = np.cumsum([len(_NUMBER_PATTERN.findall(separator)) for separator in separators])
        expected_counts = 3 + times_per_entry * np.minimum(np.arange(1, entry_count + 2), entry_count)
        valid_entry_count = int(np.argmax(actual_counts != expected_counts))
        entry = "first interval"
        if valid_entry_count:
            entry = f"interval after {numbers[2 + times_per_entry * valid_entry_count]} s"
        raise VtshapeError(f"{location}: the {entry} lacks a time or a quoted label. {CORRECTION_HINT}")
    values = _parse_times(numbers[2:], location)
    if values[0] > entry_count:
        raise VtshapeError(
            f"{location}: it has {entry_count} intervals but declares {numbers[2]}. {CORRECTION_HINT}"
        )
    times = np.array(values[1:], np.float64)
    return (times.repeat(2) if is_point_tier else times).reshape(-1, 2)


def _parse_chronological_format(strings: list[str], separators: list[str], source_location: str) -> TextGrid:
    """Parse the format that lists the tier headers and then the entries of all tiers in time order."""
    start, end, tier_count = _parse_header(separators[0], source_location)
    header_length = 1 + 2 * max(tier_count, 0)
    classes, names = strings[1:header_length:2], strings[2:header_length:2]
    if len(names) != tier_count or not _TIER_CLASSES.issuperset(classes):
        raise VtshapeError(f"{source_location}: expected {tier_count} tier headers. {_TRUNCATION_HINT}")
    entry_numbers = [_NUMBER_PATTERN.findall(separator) for separator in separators[header_length - 1 :]]
    entry_numbers[0] = entry_numbers[0][2:]  # The first two numbers are the time range of the last tier.
    if entry_numbers[-1]:
        raise VtshapeError(f"{source_location}: the last entry has no label. {_TRUNCATION_HINT}")

    number_counts = {str(number): 2 if name == "TextTier" else 3 for number, name in enumerate(classes, 1)}
    labels: dict[str, list[str]] = {number: [] for number in number_counts}
    times: dict[str, list[str]] = {number: [] for number in number_counts}
    for label, numbers in zip(strings[header_length:], entry_numbers, strict=False):
        if not numbers or number_counts.get(numbers[0]) != len(numbers):
            raise VtshapeError(
                f"{source_location}: expected a tier number and times before the label {label[:40]!r}, "
                f"got {' '.join(numbers[:5])!r}. {CORRECTION_HINT}"
            )
        labels[numbers[0]].append(label)
        times[numbers[0]] += numbers[1], numbers[-1]

    tiers = []
    for (number, number_count), name in zip(number_counts.items(), names, strict=True):
        tier_times = np.reshape(_parse_times(times[number], source_location), (-1, 2))
        tiers.append(Tier(int(number), name, labels[number], tier_times, number_count == 2))
    # This format declares no tier sizes, so truncation shows as a tier that ends too early.
    checked_tiers = [tier for tier in tiers if tier.is_contiguous or not (tier.labels or tier.is_point_tier)]
    last_time = min((tier.times.max(initial=start) for tier in checked_tiers), default=end)
    if last_time < end - TIME_TOLERANCE_SECONDS:
        raise VtshapeError(
            f"{source_location}: the file stops at {last_time:g} s, before its end at {end:g} s. "
            f"{_TRUNCATION_HINT}"
        )
    return TextGrid(source_location, start, end, tiers)


def _parse_times(numbers: Sequence[str | float], location: str) -> list[float]:
    try:
        times = list(map(float, numbers))
    except ValueError as error:
        raise VtshapeError(
            f"{location}: {str(error)[:80]}. Write times in seconds, with a decimal point."
        ) from None
    if not sum(map(abs, times)) < _MAX_TIME_SECONDS:  # The sum is a fast test that also detects NaN.
        for time in times:
            if not abs(time) < _MAX_TIME_SECONDS:
                raise VtshapeError(f"{location}: {time:g} is not a valid time. {CORRECTION_HINT}")
    return times
