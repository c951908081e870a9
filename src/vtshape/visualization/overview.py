"""The still figures of one result: an overview page, or a single head."""

import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from vtshape import time_selection
from vtshape.speech import Speech
from vtshape.time_selection import TimeRange
from vtshape.visualization import captions, charts, palette
from vtshape.visualization.figure_style import LINE_STYLE, Rectangle, add_figure_text, create_figure
from vtshape.visualization.frame_values import compute_frame_values
from vtshape.visualization.localization import Locale
from vtshape.visualization.plot import HEAD_FIGURE_INCHES, add_drawing, add_part_labels

MAX_DEFAULT_DURATION_SECONDS = 6.0  # the phone labels of a longer range do not fit on the page

_THUMBNAIL_ROW_COUNT, _THUMBNAIL_COLUMN_COUNT = 2, 5
_MAX_HEADING_LENGTH = 90


def select_overview_range(speech: Speech, time: float | None) -> TimeRange:
    """Return the time range of an overview for which the user sets neither start nor end.

    Args:
        speech: The result.
        time: The time in seconds on which to centre the range, or None to begin at the first phone.

    Returns:
        Start and end times in seconds, at most `MAX_DEFAULT_DURATION_SECONDS` apart.
    """
    start, end = time_selection.resolve_time_range(speech)
    if end - start <= MAX_DEFAULT_DURATION_SECONDS:
        return start, end
    if time is None:
        midpoints = time_selection.select_phones(speech, (start, end)).midpoints
        preferred_start = midpoints[0] - 0.2 if len(midpoints) else start
    else:
        preferred_start = time - MAX_DEFAULT_DURATION_SECONDS / 2
    range_start = float(np.clip(preferred_start, start, end - MAX_DEFAULT_DURATION_SECONDS))
    return range_start, range_start + MAX_DEFAULT_DURATION_SECONDS


def draw_overview(
    speech: Speech, time: float, time_range: TimeRange, locale: Locale, schematic: bool
) -> Figure:
    """Draw a labelled head with its area function and, for several frames, small heads and time charts.

    Args:
        speech: The result.
        time: Time of the large head in seconds.
        time_range: Start and end times of the small heads and the charts, in seconds.
        locale: Language and notation.
        schematic: Add airflow, voicing and the front view of the lips.

    Returns:
        The page.
    """
    if len(speech.times) == 1:
        figure = create_figure(10, 6)
        head_rectangle: Rectangle = (0.03, 0.13, 0.47, 0.79)
        area_rectangle: Rectangle = (0.58, 0.22, 0.4, 0.42 if schematic else 0.65)
        lips_rectangle: Rectangle = (0.68, 0.68, 0.2, 0.23)
    else:
        figure = create_figure(13, 9.4)
        head_rectangle = (0.015, 0.415, 0.37, 0.512)
        area_rectangle = (0.05, 0.11, 0.205 if schematic else 0.31, 0.26)
        lips_rectangle = (0.26, 0.19, 0.12, 0.12)
        _add_thumbnails(figure, speech, time_range, locale, schematic)
        for ax in charts.add_time_charts(figure, (0.45, 0.11, 0.49, 0.445), speech, time_range, locale):
            cursor_style: dict[str, Any] = LINE_STYLE | {"linestyle": (0, (1, 2)), "linewidth": 0.8}
            ax.axvline(time, color=palette.LIP_APERTURE, **cursor_style)
        words = " ".join(word.label for word in captions.build_word_tier(speech, time_range))
        add_figure_text(figure, 0.5, 0.977, captions.truncate_label(words, _MAX_HEADING_LENGTH), fontsize=14)

    values = compute_frame_values(speech, time)
    head = values.annotated_head if schematic else values.head
    head_axes = figure.add_axes(head_rectangle)
    add_drawing(head_axes, head)
    add_part_labels(head_axes, head, speech.anatomy, locale)
    _add_title(figure, head_rectangle, captions.format_caption(speech, time, locale), 12)
    area_axes = charts.add_area_axes(figure, area_rectangle, [values.area_function], locale)
    charts.update_area_curve(charts.add_area_curve(area_axes), values.area_function, 0)

    notes = captions.describe_excerpt(speech, time_range) + captions.describe_imputed_parts(speech)
    notes += captions.describe_unknown_intervals(speech, time_range)
    if schematic:
        add_drawing(figure.add_axes(lips_rectangle), values.lips)
        _add_title(figure, lips_rectangle, locale.translate("lips_title").replace(" (", "\n("), 9)
        notes.append(values.describe_schematic())
    add_footnotes(figure, [captions.describe_origin(speech)], notes, locale)
    return figure


def draw_single_head(speech: Speech, time: float, locale: Locale, schematic: bool) -> Figure:
    """Draw one head without part labels.

    Args:
        speech: The result.
        time: Time in seconds.
        locale: Language and notation of the title.
        schematic: Add the airflow arrows and the voicing marks.

    Returns:
        The figure.
    """
    figure = create_figure(*HEAD_FIGURE_INCHES)
    values = compute_frame_values(speech, time)
    notes = captions.describe_imputed_parts(speech)
    rectangle = (0.01, 0.08, 0.98, 0.86) if notes else (0.01, 0.01, 0.98, 0.93)
    add_drawing(figure.add_axes(rectangle), values.annotated_head if schematic else values.head)
    _add_title(figure, rectangle, captions.format_caption(speech, time, locale), 12)
    add_footnotes(figure, [], notes, locale)
    return figure


def add_footnotes(
    figure: Figure,
    origins: Sequence[captions.Note],
    notes: Sequence[captions.Note],
    locale: Locale,
    font_size: float = 8,
) -> None:
    """Add a paragraph at the bottom of a figure. Duplicate notes are written once.

    Args:
        figure: The figure.
        origins: Results of `captions.describe_origin`, which have no final punctuation.
        notes: Complete sentences.
        locale: Selects the language.
        font_size: Size of the text in points.
    """
    sentences = [f"{origin[locale.language]}." for origin in origins] + [
        note[locale.language] for note in notes
    ]
    line_length = int(figure.get_figwidth() * 72 / (0.55 * font_size))
    text = textwrap.fill(" ".join(dict.fromkeys(sentences)), line_length)
    add_figure_text(
        figure, 0.012, 0.01, text, ha="left", va="bottom", fontsize=font_size, color=palette.SECONDARY_TEXT
    )


def _add_title(figure: Figure, rectangle: Rectangle, title: str, font_size: float) -> None:
    left, bottom, width, height = rectangle
    add_figure_text(figure, left + width / 2, bottom + height + 0.004, title, va="bottom", fontsize=font_size)


def _add_thumbnails(
    figure: Figure, speech: Speech, time_range: TimeRange, locale: Locale, schematic: bool
) -> None:
    times = time_selection.select_key_times(
        speech, time_range, _THUMBNAIL_ROW_COUNT * _THUMBNAIL_COLUMN_COUNT
    )
    values = compute_frame_values(speech, times)
    heads = values.annotated_head if schematic else values.head
    for index, time in enumerate(times):
        row_index, column_index = divmod(index, _THUMBNAIL_COLUMN_COUNT)
        rectangle = (0.41 + 0.117 * column_index, 0.772 - 0.19 * row_index, 0.112, 0.155)
        add_drawing(figure.add_axes(rectangle), heads).set_points(heads.points[index])
        _add_title(figure, rectangle, captions.format_caption(speech, time, locale), 10)
