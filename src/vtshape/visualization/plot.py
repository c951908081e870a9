"""One frame of a head on matplotlib axes."""

import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.collections import PathCollection
from matplotlib.path import Path
from matplotlib.patheffects import withStroke
from numpy.typing import NDArray

from vtshape.anatomy.anatomy_map import AnatomyMap
from vtshape.geometry.sections import AreaFunction
from vtshape.speech import Speech
from vtshape.time_selection import resolve_time_point
from vtshape.validation import validate_flag
from vtshape.visualization import captions, palette
from vtshape.visualization.drawing import Bounds, Drawing, Shape
from vtshape.visualization.figure_style import LINE_STYLE, LITERAL_TEXT, TEXT_STYLE
from vtshape.visualization.frame_values import compute_frame_values
from vtshape.visualization.head import PART_LABELS, compute_label_positions
from vtshape.visualization.localization import Locale

HEAD_FIGURE_INCHES = (5.5, 5.8)


class ShapeCollection(PathCollection):
    """The shapes of a `Drawing`. Line widths are in cm, so they scale with the axes.

    Args:
        shapes: The point indices and the style of each shape, in drawing order.
    """

    def __init__(self, shapes: Sequence[Shape]) -> None:
        self._shapes = shapes
        self._points_per_cm = 0.0
        self._point_indices = np.concatenate([shape.indices for shape in shapes])
        # The paths are views of this array. Creating them for each frame would take as long as drawing them.
        self._vertices = np.zeros((len(self._point_indices), 2))
        end_indices = np.cumsum([len(shape.indices) for shape in shapes])
        super().__init__(
            [Path(vertices) for vertices in np.split(self._vertices, end_indices[:-1])],
            facecolors=[shape.fill or "none" for shape in shapes],
            edgecolors=[shape.stroke or "none" for shape in shapes],
            joinstyle="round",
            antialiaseds=True,
            snap=False,
        )

    def set_points(self, points: NDArray[np.float32]) -> None:
        """Select the frame to draw.

        Args:
            points: One frame of `Drawing.points`, shape (P, 2).
        """
        self._vertices[:] = points.take(self._point_indices, axis=0)
        self.stale = True

    def draw(self, renderer: RendererBase) -> None:
        """Convert the line widths from cm to points, and draw the shapes.

        Args:
            renderer: The target renderer.
        """
        origin, unit_x = self.get_transform().transform([(0, 0), (1, 0)])
        points_per_cm = abs(unit_x[0] - origin[0]) / renderer.points_to_pixels(1)
        if points_per_cm != self._points_per_cm:
            self._points_per_cm = points_per_cm
            # Agg computes a stroke even if it is transparent, unless its width is 0.
            self.set_linewidth(
                [shape.line_width * points_per_cm * bool(shape.stroke) for shape in self._shapes]
            )
            self.set_linestyle([(0, (3, 2)) if shape.is_dashed else "solid" for shape in self._shapes])
        super().draw(renderer)


def plot_frame(
    speech: Speech,
    frame: int | None = None,
    *,
    ax: Axes | None = None,
    time: float | None = None,
    labels: bool = False,
    centre_line: bool = False,
    schematic: bool = False,
    title: str | None = None,
    language: str = "en",
    notation: str = "ipa",
) -> Axes:
    """Draw the midsagittal section of the head at one time, in the speaker's coordinates (cm).

    Args:
        speech: The result to draw.
        frame: Frame index. With neither `frame` nor `time`, the middle of the longest vowel is drawn.
        ax: The axes to draw on. By default, those of a new pyplot figure.
        time: Time in seconds, in place of `frame`.
        labels: Name the parts and add a 1 cm scale bar.
        centre_line: Add the centre line and the cross-sections of the area function.
        schematic: Add the airflow arrows and the voicing marks.
        title: Replaces the default title, which gives the phone and the time.
        language: "en" or "fr".
        notation: "ipa" or "sampa".

    Returns:
        The axes.

    Raises:
        VtshapeError: An option is invalid.

    >>> import vtshape
    >>> from matplotlib.figure import Figure
    >>> speech = vtshape.predict(phones=[("o~", 0.2)])
    >>> plot_frame(speech, ax=Figure().subplots(), time=0.1, language="fr").get_title()
    '/ɔ̃/ à 0,10 s'
    """
    locale = Locale(language, notation)
    time = resolve_time_point(speech, frame, time)
    values = compute_frame_values(speech, time)
    head = values.annotated_head if validate_flag("schematic", schematic) else values.head
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots(figsize=HEAD_FIGURE_INCHES, layout="constrained")[1]
    add_drawing(ax, head)
    ax.set(xlabel="cm", ylabel="cm")
    for note in captions.describe_imputed_parts(speech):
        style: dict[str, Any] = TEXT_STYLE | {"fontsize": 7, "color": palette.IMPUTED_CONTOUR}
        ax.text(0, -0.01, textwrap.fill(note[language], 90), transform=ax.transAxes, va="top", **style)
    if centre_line:
        _add_center_line(ax, values.area_function)
    if labels:
        add_part_labels(ax, head, speech.anatomy, locale)
    ax.set_title(captions.format_caption(speech, time, locale) if title is None else title, **LITERAL_TEXT)
    return ax


def add_drawing(ax: Axes, drawing: Drawing, bounds: Bounds | None = None) -> ShapeCollection:
    """Add the first frame of a drawing to axes, and hide their frame and ticks.

    Args:
        ax: The axes. They get an aspect ratio of 1.
        drawing: The drawing.
        bounds: The visible region in cm. By default, `drawing.bounds`.

    Returns:
        The artist, whose `set_points` selects another frame.
    """
    collection = ShapeCollection(drawing.shapes)
    collection.set_points(drawing.points[0])
    ax.add_collection(collection, autolim=False)
    left, bottom, right, top = bounds or drawing.bounds
    ax.set(xlim=(left, right), ylim=(bottom, top), aspect="equal")
    ax.set_axis_off()
    return collection


def add_part_labels(ax: Axes, head: Drawing, anatomy: AnatomyMap, locale: Locale) -> None:
    """Name the parts of a head, and add a 1 cm scale bar.

    Args:
        ax: The axes on which `head` is drawn.
        head: The head. Its first frame is labelled.
        anatomy: The speaker's anatomy.
        locale: The language of the names.
    """
    line_style: dict[str, Any] = LINE_STYLE | {"color": palette.CONTOUR, "scalex": False, "scaley": False}
    style: dict[str, Any] = TEXT_STYLE | {"fontsize": 9, "ha": "center", "va": "center"}
    halo = [withStroke(linewidth=2.5, foreground="#ffffffc0")]
    leader_style = {"arrowstyle": "-", "color": palette.CONTOUR, "lw": 0.5, "shrinkA": 0, "shrinkB": 0}
    for key, position in compute_label_positions(anatomy).items():
        curve, point_index, _ = PART_LABELS[key]
        target = tuple(head.points[0, head.curve_indices[curve][point_index]]) if curve else position
        leader = leader_style if curve else None
        ax.annotate(locale.translate(key), target, position, arrowprops=leader, path_effects=halo, **style)
    left, bottom = head.bounds[0] + 0.3, head.bounds[1] + 0.8
    ax.plot([left, left + 1], [bottom, bottom], **line_style)
    ax.text(left + 0.5, bottom - 0.4, "1 cm", **style)


def _add_center_line(ax: Axes, area_function: AreaFunction) -> None:
    centers = area_function.centres[0]
    half_sections = area_function.normals[0] * area_function.widths[0, :, None] / 2
    section_x, section_y = np.stack([centers - half_sections, centers + half_sections]).transpose(2, 0, 1)
    ax.plot(section_x, section_y, color="0.6", linewidth=0.5)
    ax.plot(*centers.T, color="0.3", linewidth=0.9)
