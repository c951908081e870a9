"""A streaming GIF writer. Pillow's writer keeps all frames in memory until the last is added."""

from collections.abc import Iterable
from functools import cache
from itertools import combinations
from typing import BinaryIO

import numpy as np
from matplotlib.colors import to_rgb
from numpy.typing import NDArray
from PIL import GifImagePlugin, Image

from vtshape.visualization import palette

_TRANSPARENT_INDEX = 255  # marks a pixel that is unchanged from the previous frame
_BLEND_WEIGHTS = (0.33, 0.67)  # for the antialiased edge between two colours
_BASE_COLORS = (
    *(palette.CONTOUR, palette.IMPUTED_CONTOUR, palette.BACKGROUND_OUTLINE),
    *(palette.SOFT_TISSUE, palette.MUSCLE),
    *(palette.CONCHA, palette.BONE, palette.TOOTH, palette.LIP, palette.ORAL_CAVITY, palette.AIRFLOW),
    *(palette.VOICING, palette.AREA_FILL, palette.AREA_OUTLINE, "white"),
)


def write_gif_frames(
    file: BinaryIO, frames: Iterable[NDArray[np.uint8]], frame_centiseconds: int, comment: str
) -> None:
    """Write a looping GIF. Each frame stores only the pixels that changed.

    Args:
        file: The output, open for binary writing.
        frames: RGBA pixels, each of shape (height, width, 4).
        frame_centiseconds: Duration of each frame in hundredths of a second.
        comment: Text of the file's comment extension.
    """
    colors, color_indices = _build_color_table()
    previous_pixels = None
    for frame in frames:
        pixels = frame.view("<u4")[..., 0]
        changed_positions = np.flatnonzero(pixels if previous_pixels is None else pixels != previous_pixels)
        changed_pixels = pixels.ravel()[changed_positions]
        red, green, blue = (changed_pixels >> shift & 31 for shift in (3, 11, 19))
        indices = np.full(pixels.shape, _TRANSPARENT_INDEX, np.uint8)
        indices.ravel()[changed_positions] = color_indices[red, green, blue]
        image = Image.fromarray(indices)
        image.putpalette(colors.tobytes())
        if previous_pixels is None:
            header_options = {"loop": 0, "optimize": False, "comment": comment}
            file.writelines(GifImagePlugin.getheader(image, info=header_options)[0])
        frame_options = {
            "duration": 10 * frame_centiseconds,
            "transparency": _TRANSPARENT_INDEX,
            "disposal": 1,
        }
        file.writelines(GifImagePlugin.getdata(image, (0, 0), **frame_options))
        previous_pixels = pixels.copy()
    file.write(b";")


@cache
def _build_color_table() -> tuple[NDArray[np.uint8], NDArray[np.uint8]]:
    """Return the (256, 3) palette, and the (32, 32, 32) index of the entry nearest to each 15-bit colour."""
    base_colors = 255 * np.array([to_rgb(color) for color in _BASE_COLORS])
    blends = [
        first + weight * (second - first)
        for first, second in combinations(base_colors, 2)
        for weight in _BLEND_WEIGHTS
    ]
    text_greys = np.linspace(base_colors[0], 255, 16)
    colors = np.vstack([base_colors, blends, text_greys]).round().astype(np.float32)
    cell_centers = np.indices((32, 32, 32), np.float32).reshape(3, -1).T * 8 + 3.5
    color_indices = ((colors**2).sum(axis=1) / 2 - cell_centers @ colors.T).argmin(axis=1).reshape(32, 32, 32)
    color_indices[tuple(colors[: len(base_colors)].astype(int).T >> 3)] = range(len(base_colors))
    return np.resize(colors, (256, 3)).astype(np.uint8), color_indices.astype(np.uint8)
