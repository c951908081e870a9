"""The chart of an area function, and the charts of quantities over time."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, PowerNorm
from matplotlib.figure import Figure
from matplotlib.patches import StepPatch
from numpy.typing import NDArray

from vtshape.geometry.sections import AreaFunction
from vtshape.speech import Speech
from vtshape.time_selection import TimeRange, select_frame_times, subsample_times
from vtshape.visualization import captions, palette
from vtshape.visualization.figure_style import (
    LINE_STYLE,
    TEXT_STYLE,
    Rectangle,
    add_chart_axes,
    configure_axis,
)
from vtshape.visualization.frame_values import MIN_VOICED_LEVEL, FrameValues, compute_frame_values
from vtshape.visualization.localization import Locale

MAX_CHART_FRAME_COUNT = 2000  # more than the width of a page in pixels

_MAX_TIER_INTERVAL_COUNT = 300
_MIN_LABEL_FONT_SIZE = 5
_MAX_MAPPED_AREA_CM2 = 8
_AREA_NORM_EXPONENT = 0.5
_AREA_COLORS = ["#14101f", palette.AREA_OUTLINE, "#8dbbdc", "#f4f9fc"]
_TIME_CHART_HEIGHTS = np.array([3, 3, 2, 1.5])  # area map, formants, openings, tiers
_TIME_CHART_GAP = 0.3


def add_area_axes(
    figure: Figure,
    rectangle: Rectangle,
    area_functions: Sequence[AreaFunction],
    locale: Locale,
    font_size: float = 10,
) -> Axes:
    """Add empty axes of area against distance from the glottis.

    Args:
        figure: The figure.
        rectangle: Position of the axes.
        area_functions: Every frame of these fits in the axes.
        locale: The language of the axis labels.
        font_size: Size of the labels in points.

    Returns:
        The axes.
    """
    ax = add_chart_axes(figure, rectangle, has_frame=False)
    max_length = np.ceil(max(function.lengths.sum(axis=1).max() for function in area_functions))
    max_area = np.ceil(max(function.areas.max() for function in area_functions) + 0.2)
    configure_axis(ax, "x", (0, max_length), locale.translate("distance_axis"), locale, font_size=font_size)
    configure_axis(ax, "y", (0, max_area), locale.translate("area_axis"), locale, font_size=font_size)
    return ax


def add_area_curve(ax: Axes, color: str = palette.AREA_OUTLINE, fill: str = palette.AREA_FILL) -> StepPatch:
    """Add an empty step curve. `update_area_curve` gives it values.

    Args:
        ax: The result of `add_area_axes`.
        color: Colour of the line.
        fill: Colour of the region under the line.

    Returns:
        The curve.
    """
    curve = StepPatch(
        [0], [0, 1], fill=True, facecolor=fill, edgecolor=color, linewidth=1.2, antialiased=True
    )
    ax.add_artist(curve)
    return curve


def update_area_curve(curve: StepPatch, area_function: AreaFunction, frame_index: int) -> None:
    """Show one frame of an area function.

    Args:
        curve: The result of `add_area_curve`.
        area_function: T frames.
        frame_index: The frame to show.
    """
    curve.set_data(
        area_function.areas[frame_index], _compute_section_edges(area_function.lengths[frame_index])
    )


def add_time_charts(
    figure: Figure, rectangle: Rectangle, speech: Speech, time_range: TimeRange, locale: Locale
) -> list[Axes]:
    """Add stacked charts with one time axis: areas, formants, openings, and the phone and word tiers.

    Args:
        figure: The figure.
        rectangle: The region of all the charts.
        speech: The result. Measured contours get no tiers.
        time_range: Start and end times in seconds.
        locale: Language and notation.

    Returns:
        The axes of the area map, the formants and the openings.
    """
    left, bottom, width, height = rectangle
    heights = _TIME_CHART_HEIGHTS[: 4 if speech.timeline else 3]
    unit_height = height / (heights.sum() + _TIME_CHART_GAP * (len(heights) - 1))
    bottoms = bottom + height - unit_height * ((heights + _TIME_CHART_GAP).cumsum() - _TIME_CHART_GAP)
    axes = [
        add_chart_axes(figure, (left, chart_bottom, width, chart_height))
        for chart_bottom, chart_height in zip(bottoms, unit_height * heights, strict=True)
    ]
    times = subsample_times(select_frame_times(speech, time_range), MAX_CHART_FRAME_COUNT)
    values = compute_frame_values(speech, times)
    _draw_area_map(axes[0], values, time_range, locale)
    formant_style: dict[str, Any] = LINE_STYLE | {
        "linestyle": "",
        "marker": ".",
        "markersize": 3,
        "markeredgewidth": 1,
    }
    axes[1].plot(times, values.speech.formants() / 1000, color=palette.CONTOUR, **formant_style)
    max_formant_khz = max(5.5, float(np.nan_to_num(values.speech.formants()).max()) / 1000 + 0.3)
    configure_axis(axes[1], "y", (0, max_formant_khz), locale.translate("formant_axis"), locale)
    _draw_openings(axes[2], values, locale)

    phones = captions.build_phone_tier(speech, time_range, locale.notation)
    if speech.timeline:
        _draw_tier(axes[3], phones, time_range, row_index=1, max_font_size=11)
        _draw_tier(
            axes[3], captions.build_word_tier(speech, time_range), time_range, row_index=0, max_font_size=9
        )
        axes[3].set_ylim(0, 2)
    unknown_ranges = [(phone.start, phone.end - phone.start) for phone in phones if phone.is_unknown]
    hatch_style: dict[str, Any] = {
        "facecolor": "#ffffffb0",
        "edgecolor": "0.5",
        "hatch": "//",
        "linewidth": 0,
    }
    for ax in axes:
        ax.broken_barh(unknown_ranges, (0, 1), transform=ax.get_xaxis_transform(), zorder=2.5, **hatch_style)
        ax.set_xlim(time_range)
    configure_axis(axes[-1], "x", time_range, locale.translate("time_axis"), locale)
    return axes[:3]


def _compute_section_edges(lengths: NDArray[np.float32]) -> NDArray[np.float32]:
    """Return the distances (..., N + 1) from the glottis for section lengths (..., N), in cm."""
    return np.insert(lengths.cumsum(axis=-1), 0, 0, axis=-1)


def _draw_area_map(ax: Axes, values: FrameValues, time_range: TimeRange, locale: Locale) -> None:
    times, areas = values.speech.times, values.area_function.areas
    section_edges = _compute_section_edges(values.area_function.lengths)
    # Each frame has two columns of vertices, so that its section lengths are not blended with the next.
    frame_edges = np.r_[time_range[0], np.repeat((times[1:] + times[:-1]) / 2, 2), time_range[1]]
    mesh_style: dict[str, Any] = {
        "cmap": LinearSegmentedColormap.from_list("area", _AREA_COLORS),
        "norm": PowerNorm(_AREA_NORM_EXPONENT, 0, _MAX_MAPPED_AREA_CM2),
        "shading": "flat",
        "rasterized": True,
    }
    ax.pcolormesh(
        np.broadcast_to(frame_edges[:, None], (len(frame_edges), areas.shape[1] + 1)),
        np.repeat(section_edges, 2, axis=0),
        np.repeat(areas, 2, axis=0)[:-1],
        **mesh_style,
    )
    configure_axis(ax, "y", (0, section_edges.max()), locale.translate("distance_axis_short"), locale)

    position = ax.get_position()
    assert isinstance(ax.figure, Figure)
    color_bar = add_chart_axes(ax.figure, (position.x1 + 0.005, position.y0, 0.008, position.height))
    levels = np.linspace(0, _MAX_MAPPED_AREA_CM2, 129)
    color_bar.pcolormesh([0, 1], levels, levels[:-1, None], **mesh_style)
    color_bar.yaxis.set(ticks_position="right", label_position="right")
    limits = (0, _MAX_MAPPED_AREA_CM2)
    configure_axis(color_bar, "y", limits, locale.translate("area_axis"), locale, ticks=[0, 2, 4, 6, 8])


def _draw_openings(ax: Axes, values: FrameValues, locale: Locale) -> None:
    times = values.speech.times
    legend = {"lips": palette.LIP_APERTURE, "nasal_port": palette.NASAL_PORT}
    ax.plot(times, values.lip_apertures, color=legend["lips"], **LINE_STYLE)
    ax.plot(times, values.nasal_port.width, color=legend["nasal_port"], **LINE_STYLE)
    max_opening = 1.25 * max(1, values.lip_apertures.max(), values.nasal_port.width.max())
    if values.voicing is not None:
        legend = {"voicing": palette.VOICING} | legend
        is_voiced = values.voicing >= MIN_VOICED_LEVEL
        ax.fill_between(times, 0.88 * max_opening, max_opening, is_voiced, color=palette.VOICING, linewidth=0)
    configure_axis(ax, "y", (-0.05, max_opening), locale.translate("opening_axis"), locale)
    for index, (key, color) in enumerate(legend.items()):
        style: dict[str, Any] = TEXT_STYLE | {"fontsize": 8, "color": color, "va": "top"}
        ax.text(
            1.01, 1 - 0.28 * index, locale.translate(key).replace(" ", "\n"), transform=ax.transAxes, **style
        )


def _draw_tier(
    ax: Axes, tier: list[captions.Interval], time_range: TimeRange, row_index: int, max_font_size: float
) -> None:
    """Draw one box per interval. A label is reduced to fit its box, and omitted if it becomes illegible."""
    if len(tier) > _MAX_TIER_INTERVAL_COUNT:
        return
    boxes = [(interval.start, interval.end - interval.start) for interval in tier]
    ax.broken_barh(
        boxes,
        (row_index, 1),
        facecolor=palette.INTERVAL_FILL,
        edgecolor=palette.INTERVAL_OUTLINE,
        linewidth=0.5,
    )
    points_per_second = ax.bbox.width / ax.figure.dpi * 72 / (time_range[1] - time_range[0])
    for interval in tier:
        start, end = max(interval.start, time_range[0]), min(interval.end, time_range[1])
        character_count = max(1, len(interval.label.replace("\N{COMBINING TILDE}", "")))
        font_size = min(max_font_size, (end - start) * points_per_second / (0.6 * character_count))
        if font_size >= _MIN_LABEL_FONT_SIZE:
            style: dict[str, Any] = TEXT_STYLE | {"fontsize": font_size, "ha": "center", "va": "center"}
            ax.text((start + end) / 2, row_index + 0.45, interval.label, **style)
