"""Text that changes between the frames of an animation.

matplotlib's `Text` repeats the layout and the rasterization of every glyph at each draw, which takes
longer than drawing the head. This module caches the glyph outlines instead.
"""

import re
from functools import lru_cache

import numpy as np
from matplotlib.artist import Artist
from matplotlib.backend_bases import RendererBase
from matplotlib.colors import to_rgba
from matplotlib.font_manager import FontProperties
from matplotlib.path import Path
from matplotlib.textpath import text_to_path
from matplotlib.transforms import Affine2D

from vtshape.visualization import palette
from vtshape.visualization.figure_style import TEXT_STYLE

# Each digit is cached separately, because a clock never shows the same string twice.
_CACHED_SUBSTRING = re.compile(r"[0-9]|[^0-9]+")


class OutlineText(Artist):
    """One line of literal text in a figure.

    Args:
        x: Horizontal position as a fraction of the figure's width.
        y: Position of the baseline as a fraction of the figure's height.
        font_size: Size in points.
        color: Hexadecimal RGB.
        is_centered: Whether `x` is the middle of the text. Otherwise it is the left edge.

    Attributes:
        text: The current content, initially empty.
    """

    def __init__(
        self, x: float, y: float, font_size: float, color: str = palette.CONTOUR, is_centered: bool = True
    ) -> None:
        super().__init__()
        self.text = ""
        self._position, self._font_size, self._is_centered = (x, y), font_size, is_centered
        self._color = to_rgba(color)

    def draw(self, renderer: RendererBase) -> None:
        """Fill the outlines of the glyphs.

        Args:
            renderer: The target renderer.
        """
        outlines = [_build_outline(substring) for substring in _CACHED_SUBSTRING.findall(self.text)]
        scale = np.asarray(renderer.points_to_pixels(self._font_size)).item() / text_to_path.FONT_SCALE
        x, y = self.get_transform().transform(self._position)
        x -= self._is_centered * scale * sum(width for _, width in outlines) / 2
        context = renderer.new_gc()
        context.set_linewidth(0)
        context.set_snap(False)
        for path, width in outlines:
            renderer.draw_path(context, path, Affine2D.from_values(scale, 0, 0, scale, x, y), self._color)
            x += scale * width


@lru_cache(maxsize=1024)
def _build_outline(text: str) -> tuple[Path, float]:
    """Return the glyph outlines and the advance width, at a font size of `text_to_path.FONT_SCALE`."""
    font = FontProperties(
        family=[TEXT_STYLE["family"]], style="normal", weight="normal", size=text_to_path.FONT_SCALE
    )
    vertices, codes = text_to_path.get_text_path(font, text, ismath=False)

    def measure_ink_width(string: str) -> float:
        return text_to_path.get_text_width_height_descent(string, font, ismath=False)[0]

    # The bars make the measurement include the side bearings and the spaces.
    width = measure_ink_width(f"|{text}|") - measure_ink_width("||")
    return Path(np.reshape(vertices, (-1, 2)), codes), width
