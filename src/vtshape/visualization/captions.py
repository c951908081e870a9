"""The phone and word labels, notes and metadata of figures, animations and the player."""

from bisect import bisect_right
from collections.abc import Sequence
from importlib.metadata import version
from typing import TYPE_CHECKING, NamedTuple

from vtshape.phonetics.alphabets import VARIANTS
from vtshape.phonetics.phone_set import FRENCH_TOKENS, SILENCE, to_ipa
from vtshape.phonetics.timeline import Timeline
from vtshape.time_selection import TimeRange, resolve_time_range
from vtshape.visualization.localization import DEFAULT_LOCALE, LANGUAGES, Locale

if TYPE_CHECKING:
    from vtshape.speech import Speech

UNKNOWN_LABEL = "?"

Note = dict[str, str]  # language code -> text

_MAX_LISTED_UNKNOWN_LABELS = 4


class Interval(NamedTuple):
    """A labelled interval of a phone or word tier."""

    start: float
    end: float
    label: str
    is_unknown: bool = False  # noise or untranscribed speech; the label is `UNKNOWN_LABEL`


def format_tokens(timeline: Timeline, notation: str) -> list[str]:
    """Return the label of each token of a timeline.

    Args:
        timeline: The tokens. Those of an inventory other than French are never converted.
        notation: "ipa" or "sampa".

    Returns:
        One label per token. Silence has an empty label.
    """
    is_converted = notation == "ipa" and set(timeline.tokens) <= {*FRENCH_TOKENS, *VARIANTS}
    labels = {
        token: sanitize_label(to_ipa(token) if is_converted else token) for token in set(timeline.tokens)
    }
    return ["" if token == SILENCE else labels[token] for token in timeline.tokens]


def build_phone_tier(speech: "Speech", time_range: TimeRange, notation: str = "ipa") -> list[Interval]:
    """Return the phones and the unknown intervals that overlap `time_range`.

    Args:
        speech: The result. Measured contours have no phones.
        time_range: Start and end times in seconds.
        notation: "ipa" or "sampa".

    Returns:
        Intervals in time order, without silence.
    """
    if speech.timeline is None:
        return []
    edges = speech.timeline.edges.tolist()
    intervals = map(Interval, edges, edges[1:], format_tokens(speech.timeline, notation))
    unknown_intervals = [
        Interval(span.start, span.end, UNKNOWN_LABEL, True) for span in speech.timeline.unknown
    ]
    phones = [interval for interval in intervals if interval.label]
    return _select_overlapping(sorted(phones + unknown_intervals), time_range)


def build_word_tier(speech: "Speech", time_range: TimeRange) -> list[Interval]:
    """Return the words that overlap `time_range`.

    Args:
        speech: The result.
        time_range: Start and end times in seconds.

    Returns:
        Intervals in time order.
    """
    words = speech.timeline.words if speech.timeline else ()
    intervals = [Interval(word.start, word.end, sanitize_label(word.label)) for word in words]
    return _select_overlapping(intervals, time_range)


def find_interval(tier: Sequence[Interval], time: float) -> Interval:
    """Return the interval that contains `time`. A boundary belongs to the interval that starts there.

    Args:
        tier: Intervals in time order.
        time: Time in seconds.

    Returns:
        The interval, or one with an empty label if there is none.
    """
    index = bisect_right(tier, time + 1e-9, key=lambda interval: interval.start) - 1
    return tier[index] if index >= 0 and time + 1e-9 < tier[index].end else Interval(time, time, "")


def format_caption(speech: "Speech", time: float, locale: Locale = DEFAULT_LOCALE) -> str:
    """Return a caption such as "/a/ at 0.61 s".

    Args:
        speech: The result.
        time: Time in seconds.
        locale: Language and notation.

    Returns:
        The caption. In a pause it has the time only.
    """
    phone = find_interval(build_phone_tier(speech, (time - 1e-6, time + 1e-6), locale.notation), time)
    key = "unknown_caption" if phone.is_unknown else "phone_caption" if phone.label else "time_caption"
    return locale.translate(key, phone=phone.label, time=locale.format_number(time, 2))


def sanitize_label(label: str) -> str:
    """Replace line breaks and control characters, which SVG cannot contain, with spaces.

    Args:
        label: Text from the user's input.

    Returns:
        Printable text on one line.
    """
    return "".join(character if character.isprintable() else " " for character in label)


def truncate_label(label: str, max_length: int) -> str:
    """Shorten a label, with an ellipsis in place of the removed characters.

    Args:
        label: The text.
        max_length: Maximum number of characters of the result.

    Returns:
        `label` itself if it is short enough.
    """
    return label if len(label) <= max_length else label[: max_length - 1] + "…"


def create_note(key: str, **fields: str | float) -> Note:
    """Translate a template into every language.

    Args:
        key: A key of `translations.json`.
        **fields: Values of the template's fields.

    Returns:
        Language code -> text.
    """
    return {language: Locale(language).translate(key, **fields) for language in LANGUAGES}


def describe_origin(speech: "Speech") -> Note:
    """Return the statement of where the movement comes from: a prediction, a fit or measurements.

    Args:
        speech: The result.

    Returns:
        Language code -> text.
    """
    is_edited = "edited" in speech.provenance
    if speech.timeline is None:
        return create_note("origin_measured_edited" if is_edited else "origin_measured")
    if is_edited:
        return create_note("origin_edited")
    return create_note("origin_fitted" if "fitted_to_audio" in speech.provenance else "origin_predicted")


def describe_imputed_parts(speech: "Speech") -> list[Note]:
    """Return the note that explains dashed contours, if `speech` has any.

    Args:
        speech: The result.

    Returns:
        A list of zero or one notes.
    """
    if not speech.fitted_parts:
        return []
    note = {}
    for locale in map(Locale, LANGUAGES):
        part_names = ", ".join(locale.translate(part) for part in speech.fitted_parts).replace("\n", " ")
        note[locale.language] = locale.translate("note_imputed", parts=part_names)
    return [note]


def describe_unknown_intervals(speech: "Speech", time_range: TimeRange) -> list[Note]:
    """Return the note that explains hatching, if an unknown interval overlaps `time_range`.

    Args:
        speech: The result.
        time_range: Start and end times in seconds.

    Returns:
        A list of zero or one notes.
    """
    spans = speech.timeline.unknown if speech.timeline else ()
    intervals = _select_overlapping([Interval(*span) for span in spans], time_range)
    labels = list(dict.fromkeys(truncate_label(sanitize_label(interval.label), 20) for interval in intervals))
    listed_labels = labels[:_MAX_LISTED_UNKNOWN_LABELS] + ["…"] * (len(labels) > _MAX_LISTED_UNKNOWN_LABELS)
    return [create_note("note_unknown", labels=", ".join(listed_labels))] if labels else []


def describe_excerpt(speech: "Speech", time_range: TimeRange) -> list[Note]:
    """Return the note that gives the limits of `time_range`, if it is only a part of `speech`.

    Args:
        speech: The result.
        time_range: Start and end times in seconds.

    Returns:
        A list of zero or one notes.
    """
    full_start, full_end = resolve_time_range(speech)
    start, end = time_range
    if (start, end) == (full_start, full_end):
        return []
    return [create_note("note_excerpt", start=start, end=end, full_start=full_start, full_end=full_end)]


def build_metadata(speeches: Sequence["Speech"]) -> dict[str, str]:
    """Return the entries that identify the software and the speakers in a file's metadata.

    Args:
        speeches: One result, or the two of a comparison.

    Returns:
        "software" and the entries of `Speech.provenance`. In a comparison the latter end in "_1" and "_2".
    """
    metadata = {"software": f"vtshape {version('vtshape')}"}
    for number, speech in enumerate(speeches, 1):
        suffix = f"_{number}" if len(speeches) > 1 else ""
        metadata |= {key + suffix: sanitize_label(value) for key, value in speech.provenance.items()}
    return metadata


def _select_overlapping(tier: list[Interval], time_range: TimeRange) -> list[Interval]:
    return [interval for interval in tier if interval.end > time_range[0] and interval.start < time_range[1]]
