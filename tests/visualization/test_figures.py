import json
from concurrent.futures import ThreadPoolExecutor, wait
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from matplotlib import style
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.text import Text
from picture_checks import assert_head_matches
from PIL import Image

import vtshape
from vtshape import VtshapeError
from vtshape.visualization import palette
from vtshape.visualization.head import compute_head_bounds, compute_label_positions
from vtshape.visualization.localization import Locale
from vtshape.visualization.overview import draw_overview, select_overview_range


def render_plot(speech, **options):
    figure = Figure(figsize=(4, 4), dpi=100)
    ax = speech.plot(ax=figure.add_axes((0, 0, 1, 1)), **options)
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    return ax, np.asarray(canvas.buffer_rgba())


def select_lines(ax, color):
    (collection,) = ax.collections
    paths_and_colors = zip(collection.get_paths(), collection.get_edgecolor(), strict=True)
    return [path.vertices for path, edge_color in paths_and_colors if tuple(edge_color) == to_rgba(color)]


def join_texts(figure):
    return " ".join(text.get_text() for text in figure.findobj(Text)).replace("\n", " ")


def test_plot_draws_every_contour(speech):
    lines = [
        line for line in select_lines(render_plot(speech, frame=17)[0], palette.CONTOUR) if len(line) == 50
    ]
    for part, contour in speech.contours.items():
        assert min(abs(line - contour[17]).max() for line in lines) < 1e-3, part


@pytest.mark.parametrize("time", [10.25, 10.35, 10.55, 10.75])
def test_plot_fills_tissue_and_not_airway(speech, time):
    assert_head_matches(render_plot(speech, time=time)[1], speech, time)


def test_pixel_assertion_rejects_other_vowel(speech):
    with pytest.raises(AssertionError):
        assert_head_matches(render_plot(speech, time=10.35)[1], speech, 10.55)


@pytest.mark.parametrize("name", ["man", "child"])
def test_plot_shows_whole_tract_of_scaled_speaker(scaled_speakers, name):
    speech = vtshape.predict(phones=[("a", 0.2), ("u", 0.2)], speaker=scaled_speakers[name])
    assert_head_matches(render_plot(speech, time=0.1)[1], speech, 0.1)
    contour_points = [contour.reshape(-1, 2) for contour in speech.contours.values()]
    points = np.vstack([*contour_points, *compute_label_positions(speech.anatomy).values()])
    bounds = compute_head_bounds(speech.anatomy)
    assert (points > bounds[:2]).all() and (points < bounds[2:]).all()


def test_plot_keeps_measured_coordinates_and_marks_imputed_parts(measured_speech):
    ax, pixels = render_plot(measured_speech, frame=9)
    assert_head_matches(pixels, measured_speech, measured_speech.times[9])
    assert measured_speech.fitted_parts
    for part, line in zip(
        measured_speech.fitted_parts, select_lines(ax, palette.IMPUTED_CONTOUR), strict=True
    ):
        np.testing.assert_allclose(line, measured_speech.contours[part][9], atol=1e-3)
        assert part.replace("_", " ") in join_texts(ax.figure)


@pytest.mark.parametrize("name", ["P1", "P2", "P4", "P5", "P6", "P10"])
def test_plot_matches_mri_tracing(reference_data_directory, name):
    path = reference_data_directory / "mri-french-frames" / f"{name}.json"
    speech = vtshape.from_contours(json.loads(path.read_text()))
    assert_head_matches(render_plot(speech)[1], speech, speech.times[0])


@pytest.mark.parametrize(
    ("options", "title", "label"),
    [({}, "/ɔ̃/ at 0.61 s", "tongue"), ({"language": "fr", "notation": "sampa"}, "/o~/ à 0,61 s", "langue")],
)
def test_plot_labels_longest_vowel_by_default(options, title, label):
    speech = vtshape.predict(phones=[("i", 0.1), ("s", 0.4), ("o~", 0.22), ("#", 1)])
    ax = speech.plot(ax=Figure().subplots(), labels=True, centre_line=True, **options)
    assert ax.get_title() == title and label in join_texts(ax.figure)


def test_plot_creates_axes(speech):
    from matplotlib import pyplot

    pyplot.switch_backend("agg")
    ax = speech.plot(12)
    pyplot.close(ax.figure)
    assert ax.get_title() == "/p/ at 10.25 s"


def test_plot_title_is_literal_with_latex_enabled(speech):
    with matplotlib.rc_context({"text.usetex": True}):
        title = speech.plot(ax=Figure().subplots(), title="$a$").title
    assert not title.get_usetex() and not title.get_parse_math()


def test_overview_charts_equal_speech_values(speech):
    figure = draw_overview(speech, speech.times[20], (10, 11), Locale(), True)
    axes = {ax.get_ylabel(): ax for ax in figure.axes if ax.patches or ax.lines}
    area_function, steps = speech.area_function(), axes["area (cm²)"].patches[0].get_data()
    np.testing.assert_allclose(steps.values, area_function.areas[20], atol=1e-3)
    np.testing.assert_allclose(np.diff(steps.edges), area_function.lengths[20], atol=1e-3)
    formants_khz = np.array([line.get_ydata() for line in axes["oral tract\nF1–F4 (kHz)"].lines[:4]])
    np.testing.assert_allclose(1000 * formants_khz.T, speech.formants(), rtol=1e-3)
    lip_line, port_line = axes["opening\n(cm)"].lines[:2]
    np.testing.assert_allclose(lip_line.get_xdata(), speech.times)
    np.testing.assert_allclose(lip_line.get_ydata(), speech.tract_variables()["lip_aperture"], atol=1e-3)
    np.testing.assert_allclose(port_line.get_ydata(), speech.nasal_port().width, atol=1e-3)
    assert "predicted by a model, not filmed" in join_texts(figure) and "Hatched" not in join_texts(figure)


def test_overview_explains_unknown_interval_and_excerpt_in_french(noisy_speech):
    text = join_texts(draw_overview(noisy_speech, 10.45, (10.3, 10.6), Locale("fr"), True))
    assert "10,45 s, non transcrit" in text and "Hachures" in text and "de 10,3 à 10,6 s" in text


@pytest.mark.parametrize(("time", "expected"), [(None, (0, 6)), (40, (37, 43)), (65.5, (60, 66))])
def test_overview_range_of_long_speech_contains_time(long_speech, time, expected):
    assert select_overview_range(long_speech, time) == pytest.approx(expected)


@pytest.mark.parametrize("phones", [[("a", 0.005)], [("#", 0.04)]])
def test_png_draws_shortest_speech(phones, tmp_path):
    vtshape.predict(phones=phones).export(tmp_path / "a.png", dpi=30)
    assert len(Image.open(tmp_path / "a.png").getcolors(10**6)) > 100


def test_svg_keeps_labels_as_text(markup_speech, tmp_path):
    markup_speech.export(tmp_path / "page", format="svg", dpi=30)
    root = ElementTree.parse(tmp_path / "page").getroot()
    assert not {"b", "i", "script"} & {node.tag.partition("}")[2] for node in root.iter()}
    assert "$x^{$" in (tmp_path / "page").read_text("utf-8")


def test_png_ignores_rcparams_and_keeps_them_in_threads(speech, tmp_path):
    def export_page(name):
        speech.export(tmp_path / name, start=10.3, end=10.5, dpi=30)
        return (tmp_path / name).read_bytes()

    expected = export_page("plain.png")
    user_settings = {"savefig.bbox": "tight", "font.size": 20, "axes.grid": True, "lines.linewidth": 4}
    user_settings["figure.constrained_layout.use"] = True
    with style.context(["dark_background", user_settings]), ThreadPoolExecutor(2) as executor:
        expected_settings = dict(dict.items(matplotlib.rcParams))
        futures = [executor.submit(export_page, f"{index}.png") for index in range(2)]
        while not all(future.done() for future in futures):
            assert dict(dict.items(matplotlib.rcParams)) == expected_settings
            wait(futures, timeout=0.02)
        assert dict(dict.items(matplotlib.rcParams)) == expected_settings
        assert all(future.result() == expected for future in futures)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("a.png", {"frame": 50}, "from 0 to 49"),
        ("a.png", {"time": 0.5}, "from 10 to 11 s"),
        ("a.png", {"time": float("nan")}, "time=nan"),
        ("a.png", {"frame": 1, "time": 10.5}, "Only one of frame and time"),
        ("a.png", {"language": "de"}, "language must be 'en' or 'fr'"),
        ("a.svg", {"dpi": 1e5, "head_only": True}, "from 30 to 600"),
        ("a.gif", {"start": 10.6, "end": 10.4}, "start must be less than end"),
        ("a.gif", {"start": 12}, "start=12"),
        ("a.gif", {"speed": 0}, "speed=0"),
        ("a.gif", {"height": "tall"}, "pixels"),
        ("a.html", {"sound": "off"}, "True or False"),
        ("a.html", {"notation": "arpabet"}, "notation must be"),
    ],
)
def test_export_rejects_invalid_option(speech, tmp_path, name, options, message):
    with pytest.raises(VtshapeError, match=message):
        speech.export(tmp_path / name, **options)
    assert not list(tmp_path.iterdir())
