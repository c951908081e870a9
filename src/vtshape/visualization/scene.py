"""A figure that is updated and rendered to pixels once per frame of an animation."""

import math
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from numpy.typing import NDArray

from vtshape.errors import VtshapeError
from vtshape.time_selection import TimeRange
from vtshape.validation import validate_number_in_range
from vtshape.visualization import palette
from vtshape.visualization.airflow import AirPath
from vtshape.visualization.drawing import Bounds, Drawing
from vtshape.visualization.figure_style import Rectangle, add_figure_text, create_figure
from vtshape.visualization.frame_values import MIN_VOICED_LEVEL, FrameValues
from vtshape.visualization.localization import Locale
from vtshape.visualization.outline_text import OutlineText
from vtshape.visualization.plot import ShapeCollection, add_drawing

Pixels = NDArray[np.uint8]  # (height, width, 4) RGBA
FrameSize = tuple[int, int]  # width and height in pixels

WIDE_ASPECT_RATIO = 1.8
_TEXT_Z_ORDER = 3  # in front of axes and patches in a still figure
_FIGURE_HEIGHT_INCHES = 4.0  # font sizes are chosen for this height


class Scene:
    """A figure in three layers, of which only those that changed are drawn again.

    The static layer has the axes and their labels. The text layer changes a few times per second, and
    the moving layer changes in every frame.

    Args:
        frame_size: Width and height in pixels.
    """

    def __init__(self, frame_size: FrameSize) -> None:
        width, height = frame_size
        dpi = height / _FIGURE_HEIGHT_INCHES
        # The extra 0.01 pixel prevents the size from being rounded down.
        self.figure: Figure = create_figure((width + 0.01) / dpi, (height + 0.01) / dpi, dpi)
        self.moving_artists: list[Artist] = []
        self._texts: list[OutlineText] = []
        self._patches: list[Patch] = []
        self._static_layer: Any = None
        self._text_layer: Any = None
        self._rendered_state: list[object] | None = None

    def add_drawing(
        self, rectangle: Rectangle, drawing: Drawing, bounds: Bounds | None = None
    ) -> ShapeCollection:
        """Add a drawing to the moving layer.

        Args:
            rectangle: Its position in the figure.
            drawing: Provides the shapes.
            bounds: The visible region in cm. By default, `drawing.bounds`.

        Returns:
            The artist, whose `set_points` selects the frame.
        """
        collection = add_drawing(self.figure.add_axes(rectangle), drawing, bounds)
        collection.set_joinstyle("bevel")  # faster than round joins, and the same on smooth curves
        self.moving_artists.append(collection)
        return collection

    def add_text(self, text: OutlineText, *, is_moving: bool = False) -> OutlineText:
        """Add text whose content changes between frames.

        Args:
            text: The artist.
            is_moving: Put it in the moving layer, in front of the artists added so far.

        Returns:
            `text`.
        """
        self.figure.add_artist(text).set_zorder(_TEXT_Z_ORDER)
        if is_moving:
            self.moving_artists.append(text)
        else:
            self._texts.append(text)
        return text

    def add_background_patch(self, patch: Patch) -> None:
        """Add a patch behind the texts. It is drawn again when its colours change.

        Args:
            patch: A patch in figure coordinates.
        """
        self.figure.add_artist(patch)
        self._patches.append(patch)

    def render_pixels(self) -> Pixels:
        """Render the current state.

        Returns:
            A view of the canvas, which the next call overwrites.
        """
        canvas = self.figure.canvas
        assert isinstance(canvas, FigureCanvasAgg)
        if self._static_layer is None:
            for artist in (*self._patches, *self._texts, *self.moving_artists):
                artist.set_animated(True)
            canvas.draw()
            self._static_layer = canvas.copy_from_bbox(self.figure.bbox)
        renderer = canvas.get_renderer()
        state: list[object] = [text.text for text in self._texts]
        state += [(patch.get_facecolor(), patch.get_edgecolor()) for patch in self._patches]
        if state == self._rendered_state:
            canvas.restore_region(self._text_layer)
        else:
            canvas.restore_region(self._static_layer)
            for artist in (*self._patches, *self._texts):
                artist.draw(renderer)
            self._rendered_state, self._text_layer = state, canvas.copy_from_bbox(self.figure.bbox)
        for artist in self.moving_artists:
            artist.draw(renderer)
        return np.asarray(canvas.buffer_rgba())


class StatusTexts:
    """Two captioned lines of a scene, which state the voicing and the route of the air.

    Args:
        scene: The scene to which the texts are added.
        x: Left edge, as a fraction of the figure width.
        top: Position of the first caption, as a fraction of the figure height.
        has_voicing: Whether to include the voicing line.
        locale: The language of the texts.
        font_size: Size of the lines in points.
    """

    def __init__(
        self, scene: Scene, x: float, top: float, has_voicing: bool, locale: Locale, font_size: float
    ) -> None:
        self._locale = locale
        self._texts = {}
        line_height = font_size / (72 * _FIGURE_HEIGHT_INCHES)
        rows = [("voicing_title", palette.VOICING)] * has_voicing + [("air_title", palette.AIRFLOW)]
        for row_index, (key, color) in enumerate(rows):
            y = top - 2.8 * line_height * row_index
            add_figure_text(
                scene.figure, x, y, locale.translate(key), ha="left", fontsize=0.75 * font_size, color=color
            )
            self._texts[key] = scene.add_text(
                OutlineText(x, y - 1.5 * line_height, font_size, is_centered=False)
            )

    def update_status(self, values: FrameValues, frame_index: int) -> None:
        """Show the state of one frame.

        Args:
            values: A block of frames.
            frame_index: Index in that block.
        """
        air_path = AirPath(values.air_paths[frame_index])
        self._texts["air_title"].text = self._locale.translate(f"air_{air_path.name.lower()}")
        if values.voicing is not None:
            key = "voiced" if values.voicing[frame_index] >= MIN_VOICED_LEVEL else "voiceless"
            self._texts["voicing_title"].text = self._locale.translate(key)


def compute_animation_times(
    time_range: TimeRange, frame_rate: float, speed: float, max_frame_count: int
) -> NDArray[np.float64]:
    """Return the time of the speech that each frame of an animation shows.

    Args:
        time_range: Start and end times in seconds.
        frame_rate: Frames per second of the animation.
        speed: Seconds of speech per second of animation, 0.01 to 10.
        max_frame_count: The limit of the file format.

    Returns:
        Times in seconds, shape (T,).

    Raises:
        VtshapeError: `speed` is out of range, or the animation has more than `max_frame_count` frames.
    """
    start, end = time_range
    time_step = validate_number_in_range("speed", speed, 0.01, 10) / frame_rate
    frame_count = max(1, math.ceil((end - start) / time_step - 0.5 - 1e-6))
    if frame_count > max_frame_count:
        raise VtshapeError(
            f"{end - start:g} s at speed={speed:g} needs {frame_count:,} frames "
            f"(maximum {max_frame_count:,}). Select a shorter range with start= and end=, or reduce fps."
        )
    return np.minimum(start + (np.arange(frame_count) + 0.5) * time_step, end)


def compute_frame_size(height: int, aspect_ratio: float) -> FrameSize:
    """Return the size of an animation. Both dimensions are even, as H.264 requires.

    Args:
        height: Requested height in pixels, 120 to 2160.
        aspect_ratio: Width divided by height.

    Returns:
        Width and height in pixels.

    Raises:
        VtshapeError: `height` is out of range.
    """
    half_height = round(validate_number_in_range("height", height, 120, 2160, "pixels") / 2)
    return 2 * round(half_height * aspect_ratio), 2 * half_height
