"""Figures and axes whose appearance is set explicitly.

matplotlib takes its defaults from the global `rcParams`. Switching them, even temporarily, affects the
figures of other threads, so exported files set each property on the artist instead.
"""

from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.ticker import MaxNLocator

from vtshape.visualization import palette
from vtshape.visualization.localization import Locale

Rectangle = tuple[float, float, float, float]  # left, bottom, width and height as fractions of the figure

# A user's label is never parsed as mathematics or LaTeX.
LITERAL_TEXT: dict[str, Any] = {"parse_math": False, "usetex": False}
TEXT_STYLE: dict[str, Any] = LITERAL_TEXT | {
    "family": "DejaVu Sans",
    "fontstyle": "normal",
    "fontweight": "normal",
    "fontsize": 10,
    "color": palette.CONTOUR,
}
LINE_STYLE: dict[str, Any] = {"linestyle": "-", "linewidth": 1.5, "marker": "", "solid_capstyle": "butt"}


def create_figure(width_inches: float, height_inches: float, dpi: float = 100) -> Figure:
    """Create a white figure that is not registered with pyplot.

    Args:
        width_inches: Width of the figure.
        height_inches: Height of the figure.
        dpi: Pixels per inch.

    Returns:
        The figure, with an Agg canvas.
    """
    figure = Figure((width_inches, height_inches), dpi, facecolor="white", edgecolor="white")
    figure.set_layout_engine("none")
    FigureCanvasAgg(figure)
    return figure


def add_figure_text(figure: Figure, x: float, y: float, text: str = "", **properties: Any) -> Text:
    """Add centred text to a figure.

    Args:
        figure: The figure.
        x: Horizontal position as a fraction of the figure's width.
        y: Vertical position as a fraction of the figure's height.
        text: The text, which is drawn literally.
        **properties: `Text` properties that replace those of `TEXT_STYLE`.

    Returns:
        The text artist.
    """
    style: dict[str, Any] = {"ha": "center", "va": "center", **TEXT_STYLE, **properties}
    return figure.text(x, y, text, **style)


def add_chart_axes(figure: Figure, rectangle: Rectangle, *, has_frame: bool = True) -> Axes:
    """Add axes without ticks. `configure_axis` adds them.

    Args:
        figure: The figure.
        rectangle: Position of the axes.
        has_frame: Whether the top and right borders are drawn.

    Returns:
        The axes.
    """
    ax = figure.add_axes(rectangle, facecolor="white", xticks=[], yticks=[])
    ax.grid(False)
    ax.minorticks_off()
    ax.set_axisbelow("line")
    for side, spine in ax.spines.items():
        spine.set(color=palette.CONTOUR, linewidth=0.8, visible=has_frame or side in ("left", "bottom"))
    ax.tick_params(direction="out", length=3.5, width=0.8, pad=3.5, colors=palette.CONTOUR)
    ax.tick_params(top=False, right=False, bottom=True, left=True)
    return ax


def configure_axis(
    ax: Axes,
    name: str,
    limits: tuple[float, float],
    label: str,
    locale: Locale,
    *,
    ticks: Sequence[float] | None = None,
    font_size: float = 10,
) -> None:
    """Set the limits, the ticks and the label of one axis.

    Args:
        ax: The result of `add_chart_axes`.
        name: "x" or "y".
        limits: Minimum and maximum value.
        label: The axis label.
        locale: Selects the decimal separator.
        ticks: Tick values, or None for round values within `limits`.
        font_size: Size of the labels in points.
    """
    if ticks is None:
        locator = MaxNLocator(8 if name == "x" else 4, steps=[1, 2, 5, 10])
        ticks = [tick for tick in locator.tick_values(*limits) if limits[0] <= tick <= limits[1]]
    style: dict[str, Any] = TEXT_STYLE | {"fontsize": font_size}
    axis = ax.xaxis if name == "x" else ax.yaxis
    axis.set_ticks(ticks, [locale.format_number(tick) for tick in ticks], **style)
    axis.set_label_text(label, **style)
    axis.labelpad = 4
    ax.set(**{f"{name}lim": limits})
