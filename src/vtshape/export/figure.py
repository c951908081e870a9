"""Still figures: .png and .svg."""

import json
from collections.abc import Callable, Mapping
from pathlib import Path

from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure

from vtshape import time_selection
from vtshape.speech import Speech
from vtshape.validation import validate_flag, validate_number_in_range
from vtshape.visualization.captions import build_metadata
from vtshape.visualization.localization import Locale
from vtshape.visualization.overview import draw_overview, draw_single_head, select_overview_range


def save_figure(
    figure: Figure, path: Path, format_name: str, dpi: float, metadata: Mapping[str, str]
) -> None:
    """Write a figure. Unlike `Figure.savefig`, this ignores the `savefig.*` settings of `rcParams`.

    Args:
        figure: The figure.
        path: The output file.
        format_name: "png" or "svg".
        dpi: Pixels per inch, 30 to 600. In an SVG file it applies to the rasterized parts.
        metadata: Written as PNG text chunks, or as JSON in the SVG description.

    Raises:
        VtshapeError: `dpi` is out of range.
    """
    figure.set_dpi(validate_number_in_range("dpi", dpi, 30, 600))
    if format_name == "png":
        FigureCanvasAgg(figure).print_png(path, metadata=metadata)
    else:
        FigureCanvasSVG(figure).print_svg(path, metadata={"Description": json.dumps(metadata), "Date": None})


def _create_exporter(format_name: str) -> Callable[..., None]:
    def write_figure(
        speech: Speech,
        path: Path,
        *,
        frame: int | None = None,
        time: float | None = None,
        start: float | None = None,
        end: float | None = None,
        head_only: bool = False,
        schematic: bool | None = None,
        dpi: float = 110,
        language: str = "en",
        notation: str = "ipa",
    ) -> None:
        """One page with labelled heads, an area function and charts over time.

        Args:
            speech: The result.
            path: The output file.
            frame: Frame index of the large head. By default, the middle of the longest vowel.
            time: Time of the large head in seconds, in place of `frame`.
            start: Start time of the charts in seconds.
            end: End time of the charts in seconds.
            head_only: Draw one head without labels in place of the page.
            schematic: Add airflow, voicing and the lips from the front. By default, unless `head_only`.
            dpi: Pixels per inch, 30 to 600.
            language: "en" or "fr".
            notation: "ipa" or "sampa".

        Raises:
            VtshapeError: An option is invalid.
        """
        locale, head_only = Locale(language, notation), validate_flag("head_only", head_only)
        schematic = not head_only if schematic is None else validate_flag("schematic", schematic)
        if frame is not None or time is not None:
            time = time_selection.resolve_time_point(speech, frame, time)
        if start is None and end is None and not head_only:
            time_range = select_overview_range(speech, time)
        else:
            time_range = time_selection.resolve_time_range(speech, start, end)
        if time is None:
            time = time_selection.select_default_time(speech, time_range)
        if head_only:
            figure = draw_single_head(speech, time, locale, schematic)
        else:
            figure = draw_overview(speech, time, time_range, locale, schematic)
        save_figure(figure, path, format_name, dpi, build_metadata([speech]))

    return write_figure


write_png, write_svg = _create_exporter("png"), _create_exporter("svg")
