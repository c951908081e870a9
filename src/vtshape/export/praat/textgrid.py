"""A TextGrid with the tiers of the input, followed by the tiers that vtshape derives."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from vtshape import time_selection
from vtshape.export.praat.articulatory_events import (
    CLOSURE_LABELS,
    PORT_LABELS,
    find_closures,
    find_port_openings,
)
from vtshape.export.praat.text_format import PraatObject, write_object_lines
from vtshape.export.text_formatting import format_provenance, quote_text
from vtshape.phonetics.phone_set import SILENCE
from vtshape.phonetics.timeline import SourceTier, Span
from vtshape.validation import validate_number_in_range

if TYPE_CHECKING:
    from vtshape.speech import Speech

NAME_CONFLICT_SUFFIX = " (vtshape)"  # Appended to a derived tier's name if the input has a tier of that name.

_EVENT_TIER_LABELS = {"closures": CLOSURE_LABELS, "port": PORT_LABELS}
_GAP_TOLERANCE_SECONDS = 1e-9  # A shorter gap between two intervals is a rounding error.


def write_textgrid(speech: "Speech", path: Path, *, port_threshold: float = 0.0) -> None:
    """The input's tiers, the words and phones as used, the closures and the openings of the nasal port.

    Args:
        speech: The result to write.
        path: The destination file.
        port_threshold: The area in cm² above which the nasal port is labelled as open.

    Raises:
        VtshapeError: If `port_threshold` is not from 0 to 10 cm².
    """
    port_threshold = validate_number_in_range("port_threshold", port_threshold, 0, 10, "cm²")
    first_time, last_time = time_selection.resolve_time_range(speech)
    first_time, last_time = min(first_time, float(speech.times[0])), max(last_time, float(speech.times[-1]))
    frame_edges = np.r_[first_time, ((speech.times[1:] + speech.times[:-1]) / 2).round(9), last_time]
    start, end = min(first_time, speech.start), max(last_time, speech.end)

    derived_spans: dict[str, Sequence[Span]] = {}
    if timeline := speech.timeline:
        edges = timeline.edges.tolist()
        if timeline.words:
            # The punctuation determines the intonation when the file is predicted again.
            derived_spans["words"] = [
                Span(word.start, word.end, word.label + word.mark) for word in timeline.words
            ]
        derived_spans["phones"] = list(map(Span, edges, edges[1:], timeline.tokens))
        if timeline.unknown:
            derived_spans["unknown"] = timeline.unknown
    derived_spans["closures"] = find_closures(speech, frame_edges)
    derived_spans["port"] = find_port_openings(speech, frame_edges, port_threshold)
    if speech.fitted_parts:
        derived_spans["fitted"] = [Span(start, end, " ".join(speech.fitted_parts))]

    derived_tiers = [_build_tier(name, spans) for name, spans in derived_spans.items()]
    tiers = _merge_tiers(timeline.source_tiers if timeline else (), derived_tiers)
    all_times = np.concatenate([[start, end], *(tier.times.ravel() for tier in tiers)])
    lines = _format_textgrid(
        tiers, float(all_times.min()), float(all_times.max()), format_provenance(speech.provenance)
    )
    write_object_lines(path, PraatObject("TextGrid", lines))


def _build_tier(name: str, spans: Sequence[Span]) -> SourceTier:
    times = np.array([(span.start, span.end) for span in spans]).reshape(-1, 2)
    return SourceTier(name, tuple(span.label for span in spans), times)


def _merge_tiers(source_tiers: Sequence[SourceTier], derived_tiers: Iterable[SourceTier]) -> list[SourceTier]:
    """Append the derived tiers to the input's tiers, so that exporting an exported file adds nothing."""
    tiers = list(source_tiers)
    for derived_tier in derived_tiers:
        suffixed_tier = replace(derived_tier, name=derived_tier.name + NAME_CONFLICT_SUFFIX)
        names = [tier.name for tier in tiers]
        if suffixed_tier.name in names:
            tiers[names.index(suffixed_tier.name)] = suffixed_tier
        elif derived_tier.name not in names:
            tiers.append(derived_tier)
        elif _is_exported_event_tier(existing_tier := tiers[names.index(derived_tier.name)], source_tiers):
            tiers[names.index(derived_tier.name)] = derived_tier
        elif _list_speech_entries(existing_tier) != _list_speech_entries(derived_tier):
            tiers.append(suffixed_tier)
    return tiers


def _is_exported_event_tier(tier: SourceTier, source_tiers: Iterable[SourceTier]) -> bool:
    """Return whether `tier` is the closures or the port tier of an earlier export, which has both."""
    source_names = {source_tier.name.removesuffix(NAME_CONFLICT_SUFFIX) for source_tier in source_tiers}
    return (
        tier.name in _EVENT_TIER_LABELS
        and source_names.issuperset(_EVENT_TIER_LABELS)
        and set(tier.labels).issubset(_EVENT_TIER_LABELS[tier.name])
    )


def _list_speech_entries(tier: SourceTier) -> list[tuple[list[float], str]]:
    """Return the times and labels of a tier without its pauses, which have two spellings."""
    entries = zip(tier.times.round(6).tolist(), tier.labels, strict=True)
    return [(times, label) for times, label in entries if label not in ("", SILENCE)]


def _format_textgrid(tiers: Sequence[SourceTier], start: float, end: float, comment: str) -> Iterator[str]:
    """Yield the lines of the long text format."""
    yield f"xmin = {start!r} \nxmax = {end!r} \ntiers? <exists> \nsize = {len(tiers)} "
    # Third-party parsers skip this line, whereas some of them fail on a line that contains only a comment.
    yield f"item []: ! {comment}" if comment else "item []: "
    for tier_number, tier in enumerate(tiers, 1):
        yield (
            f"    item [{tier_number}]:\n"
            f'        class = "{"TextTier" if tier.is_point_tier else "IntervalTier"}" \n'
            f"        name = {quote_text(tier.name)} \n        xmin = {start!r} \n        xmax = {end!r} "
        )
        yield from _format_points(tier) if tier.is_point_tier else _format_intervals(tier, start, end)


def _format_points(tier: SourceTier) -> Iterator[str]:
    yield f"        points: size = {len(tier.labels)} "
    for number, (time, label) in enumerate(zip(tier.times[:, 0].tolist(), tier.labels, strict=True), 1):
        yield f"        points [{number}]:\n            number = {time!r} "
        yield f"            mark = {quote_text(label)} "


def _format_intervals(tier: SourceTier, start: float, end: float) -> Iterator[str]:
    """Yield the intervals, with the gaps filled: Praat requires them to cover the time domain."""
    spans: list[Span] = []
    covered_end = start
    for (span_start, span_end), label in zip(tier.times.tolist(), tier.labels, strict=True):
        if span_start > covered_end + _GAP_TOLERANCE_SECONDS:
            spans.append(Span(covered_end, span_start, ""))
            covered_end = span_start
        if span_end > covered_end:
            spans.append(Span(covered_end, span_end, label))
            covered_end = span_end
    if covered_end < end:
        spans.append(Span(covered_end, end, ""))
    yield f"        intervals: size = {len(spans)} "
    for number, span in enumerate(spans, 1):
        yield (
            f"        intervals [{number}]:\n            xmin = {span.start!r} \n"
            f"            xmax = {span.end!r} \n            text = {quote_text(span.label)} "
        )
