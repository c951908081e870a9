"""The figure and the animation frames of a comparison."""

from collections.abc import Iterator, Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from numpy.typing import NDArray

from vtshape.time_selection import select_frame_times, subsample_times
from vtshape.visualization import captions, charts, palette
from vtshape.visualization.aligned_pair import AlignedPair, build_overlay_drawing
from vtshape.visualization.figure_style import add_figure_text
from vtshape.visualization.frame_values import FrameValues, compute_frame_values, iterate_frames
from vtshape.visualization.localization import Locale
from vtshape.visualization.outline_text import OutlineText
from vtshape.visualization.overview import add_footnotes
from vtshape.visualization.scene import FrameSize, Pixels, Scene, StatusTexts

Frame = tuple[FrameValues, int]  # a block of frames and an index in it

# Positions are fractions of the figure. The three columns hold track 0, track 1 and the overlay.
_COLUMN_LEFTS = (0.02, 0.35, 0.68)
_COLUMN_WIDTH = 0.3
_HEAD_BOTTOM, _HEAD_HEIGHT = 0.385, 0.54
_STRIP_TOP, _CELL_WIDTH, _CELL_HEIGHT = 0.2, 0.036, 0.058
_MAX_CELL_COUNT = 17
_MAX_TITLE_CHARACTER_POINTS = 230  # limit of the font size times the length of a title


class ComparisonScene:
    """Two heads side by side, their overlay, their area functions and the aligned phones.

    Args:
        pair: The two utterances and their alignment.
        frame_size: Width and height in pixels.
        locale: The language and the phone notation of the captions.
    """

    def __init__(self, pair: AlignedPair, frame_size: FrameSize, locale: Locale) -> None:
        self._pair, self._locale = pair, locale
        self._scene = scene = Scene(frame_size)
        self._tiers = [pair.build_tiers(track_index, locale.notation)[0] for track_index in (0, 1)]
        self._titles = [pair.format_title(track_index, locale.notation) for track_index in (0, 1)]
        self._overlay_block: tuple[FrameValues, NDArray[np.float32]] | None = None
        initial_values = [values for values, _ in self._evaluate_frame(pair.initial_time)]
        self._heads, self._lips, self._statuses, self._title_texts, self._phone_texts = [], [], [], [], []
        title_size = min(12, _MAX_TITLE_CHARACTER_POINTS / (2 + max(map(len, self._titles))))
        for track_index, values in enumerate(initial_values):
            left, color = _COLUMN_LEFTS[track_index], palette.TRACKS[track_index]
            head_rectangle = (left, _HEAD_BOTTOM, _COLUMN_WIDTH, _HEAD_HEIGHT)
            self._heads.append(
                scene.add_drawing(head_rectangle, values.annotated_head, pair.compute_bounds(track_index))
            )
            self._lips.append(scene.add_drawing((left + 0.17, 0.215, 0.13, 0.16), values.lips))
            self._statuses.append(StatusTexts(scene, left, 0.355, values.voicing is not None, locale, 7))
            title_text = OutlineText(left + _COLUMN_WIDTH / 2, 0.945, title_size, color)
            self._title_texts.append(scene.add_text(title_text))
            phone_text = OutlineText(left + 0.03, 0.41, 18, color)
            self._phone_texts.append(scene.add_text(phone_text))

        left = _COLUMN_LEFTS[2]
        title = locale.translate("overlay_title")
        add_figure_text(
            scene.figure, left + _COLUMN_WIDTH / 2, 0.945, title, va="baseline", fontsize=title_size
        )
        overlay = build_overlay_drawing(
            *(values.map_head(pair.speeches[0].anatomy) for values in initial_values)
        )
        self._overlay = scene.add_drawing((left, _HEAD_BOTTOM, _COLUMN_WIDTH, _HEAD_HEIGHT), overlay)
        self._add_area_chart()
        self._add_phone_strip()
        notes = [initial_values[0].describe_schematic(), *pair.collect_notes()]
        add_footnotes(scene.figure, [*map(captions.describe_origin, pair.speeches)], notes, locale, 4.6)

    def draw_still(self, shared_time: float) -> Figure:
        """Return the figure for one time.

        Args:
            shared_time: Seconds on the shared axis.

        Returns:
            The figure, which later calls modify.
        """
        self._update_scene(shared_time, self._evaluate_frame(shared_time), None)
        return self._scene.figure

    def render_frames(self, shared_times: NDArray[np.float64], playing_track: int | None) -> Iterator[Pixels]:
        """Render a sequence of frames.

        Args:
            shared_times: Ascending seconds on the shared axis, one per frame.
            playing_track: The track whose title is marked as playing, or None.

        Yields:
            RGBA pixels, shape (height, width, 4), in one buffer that the next frame overwrites.
        """
        tracks = [
            iterate_frames(speech, self._pair.alignment.map_to_track(track_index, shared_times))
            for track_index, speech in enumerate(self._pair.speeches)
        ]
        for shared_time, *frames in zip(shared_times.tolist(), *tracks, strict=True):
            self._update_scene(shared_time, frames, playing_track)
            yield self._scene.render_pixels()

    def _evaluate_frame(self, shared_time: float) -> list[Frame]:
        return [
            (compute_frame_values(speech, self._pair.alignment.map_to_track(track_index, shared_time)), 0)
            for track_index, speech in enumerate(self._pair.speeches)
        ]

    def _add_area_chart(self) -> None:
        area_functions = []
        for track_index, speech in enumerate(self._pair.speeches):
            times = select_frame_times(speech, self._pair.get_track_range(track_index))
            area_functions.append(
                speech.at(subsample_times(times, charts.MAX_CHART_FRAME_COUNT)).area_function()
            )
        rectangle = (_COLUMN_LEFTS[2] + 0.045, 0.17, _COLUMN_WIDTH - 0.045, 0.195)
        ax = charts.add_area_axes(self._scene.figure, rectangle, area_functions, self._locale, 6)
        self._area_curves = [charts.add_area_curve(ax, color, color + "20") for color in palette.TRACKS]
        self._scene.moving_artists += self._area_curves

    def _add_phone_strip(self) -> None:
        """Add two rows of cells, which show one page of the segments that contain a phone."""
        edges = self._pair.alignment.edges
        midpoints = ((edges[:-1] + edges[1:]) / 2).tolist()
        columns = [[captions.find_interval(tier, time) for tier in self._tiers] for time in midpoints]
        self._strip_columns = {
            segment_index: column
            for segment_index, column in enumerate(columns)
            if column[0].label or column[1].label
        }
        self._strip_segments = list(self._strip_columns)
        cell_count = min(_MAX_CELL_COUNT, len(self._strip_segments))
        strip_left = (_COLUMN_LEFTS[0] + _COLUMN_LEFTS[1] + _COLUMN_WIDTH - cell_count * _CELL_WIDTH) / 2
        self._cells = []
        for left in (strip_left + _CELL_WIDTH * np.arange(cell_count)).tolist():
            box = Rectangle(
                (left, _STRIP_TOP - 2 * _CELL_HEIGHT), _CELL_WIDTH - 0.002, 2 * _CELL_HEIGHT, fill=True
            )
            self._scene.add_background_patch(box)
            baselines = [_STRIP_TOP - (row + 0.72) * _CELL_HEIGHT for row in (0, 1)]
            texts = [
                self._scene.add_text(OutlineText(left + _CELL_WIDTH / 2 - 0.001, y, 10, color))
                for y, color in zip(baselines, palette.TRACKS, strict=True)
            ]
            self._cells.append((box, texts))

    def _update_phone_strip(self, current_segment: int) -> None:
        position = int(np.searchsorted(self._strip_segments, current_segment, side="right")) - 1
        page_start = max(0, position) // _MAX_CELL_COUNT * _MAX_CELL_COUNT
        page_start = min(page_start, len(self._strip_segments) - len(self._cells))
        for segment_index, (box, texts) in zip(self._strip_segments[page_start:], self._cells, strict=False):
            column = self._strip_columns[segment_index]
            is_different, is_current = (
                self._pair.alignment.is_different[segment_index],
                segment_index == current_segment,
            )
            box.set(
                facecolor=palette.DIFFERENCE_FILL if is_different else palette.INTERVAL_FILL,
                edgecolor=palette.CONTOUR if is_current else palette.INTERVAL_OUTLINE,
                linewidth=1 if is_current else 0.3,
                hatch="////" if any(interval.is_unknown for interval in column) else None,
            )
            for text, interval in zip(texts, column, strict=True):
                text.text = interval.label or "–"

    def _update_scene(self, shared_time: float, frames: Sequence[Frame], playing_track: int | None) -> None:
        for track_index, (values, frame_index) in enumerate(frames):
            self._heads[track_index].set_points(values.annotated_head.points[frame_index])
            self._lips[track_index].set_points(values.lips.points[frame_index])
            self._statuses[track_index].update_status(values, frame_index)
            charts.update_area_curve(self._area_curves[track_index], values.area_function, frame_index)
            playing_mark = "▶ " if track_index == playing_track else ""
            self._title_texts[track_index].text = playing_mark + self._titles[track_index]
            phone = captions.find_interval(self._tiers[track_index], shared_time)
            self._phone_texts[track_index].text = phone.label
        (first, first_index), (second, second_index) = frames
        if self._overlay_block is None or self._overlay_block[0] is not second:
            self._overlay_block = second, second.map_head(first.speech.anatomy).points
        self._overlay.set_points(
            np.vstack([first.head.points[first_index], self._overlay_block[1][second_index]])
        )
        self._update_phone_strip(self._pair.alignment.find_segment(shared_time))
