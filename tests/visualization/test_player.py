"""The player in Chromium and Firefox. The browsers open only the files that these tests write."""

import base64
import io
import re

import numpy as np
import pytest
from browser_drivers import drag_pointer, set_viewport
from picture_checks import assert_head_matches, find_color
from PIL import Image
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.ui import Select, WebDriverWait

import vtshape
from vtshape import VtshapeError
from vtshape.visualization import palette

TIMEOUT_SECONDS = 60
# Recorded in each page before the player starts.
ERROR_RECORDER = """<script>
window.problems = [];
addEventListener("error", (event) => problems.push(event.message));
addEventListener("unhandledrejection", (event) => problems.push(String(event.reason)));
addEventListener("securitypolicyviolation", (event) => problems.push(event.blockedURI));
</script>"""
WAIT_FOR_RENDERING = """
const isReady = () => document.querySelector(".vtshape-player[aria-busy=false]");
const poll = () => requestAnimationFrame(() => (isReady() ? arguments[0]() : poll()));
requestAnimationFrame(poll);
"""


class PlayerPage:
    def __init__(self, browser):
        self.browser, self.run_script = browser, browser.execute_script

    def open_page(self, path, width=1000, height=700):
        set_viewport(self.browser, width, height, has_touch=width < 500)
        self.browser.get(path.as_uri())
        self.wait_for_rendering()

    def find_element(self, selector):
        return self.browser.find_element("css selector", selector)

    def find_cells(self, tier):
        return self.browser.find_elements("css selector", f".tier.{tier} .cell")

    def read_texts(self, selector):
        self.wait_for_rendering()
        script = "return [...document.querySelectorAll(arguments[0])].map((element) => element.textContent)"
        return self.run_script(script, selector)

    def read_text(self, selector):
        return self.read_texts(selector)[0]

    def read_clock(self):
        return float(self.read_text(".clock").removesuffix(" s"))

    def read_pixels(self, selector):
        self.wait_for_rendering()
        data_url = self.run_script("return document.querySelector(arguments[0]).toDataURL()", selector)
        image = Image.open(io.BytesIO(base64.b64decode(data_url.partition(",")[2]))).convert("RGBA")
        return np.asarray(Image.alpha_composite(Image.new("RGBA", image.size, "white"), image))

    def read_head(self, selector=".head"):
        """Return the square in the middle of the canvas."""
        pixels = self.read_pixels(selector)
        side = min(pixels.shape[:2])
        top, left = ((size - side) // 2 for size in pixels.shape[:2])
        return pixels[top : top + side, left : left + side]

    def click_element(self, selector):
        self.find_element(selector).click()

    def select_option(self, name, value):
        Select(self.find_element(f"[name={name}]")).select_by_value(value)

    def press_keys(self, *keys):
        ActionChains(self.browser, duration=0).send_keys(*keys).perform()

    def hide_annotations(self):
        self.run_script("for (const box of document.querySelectorAll('[name^=show_]:checked')) box.click()")

    def seek_to(self, time):
        script = "arguments[0].value = arguments[1]; arguments[0].dispatchEvent(new Event('input'))"
        self.run_script(script, self.find_element(".position"), float(time))

    def advance_clock(self, seconds):
        """Replace the page's clock with one that only this method advances."""
        self.run_script(
            "window.now = (window.now ?? 0) + 1000 * arguments[0]; performance.now = () => now", seconds
        )
        self.wait_for_rendering()

    def wait_for_rendering(self):
        self.browser.execute_async_script(WAIT_FOR_RENDERING)

    def wait_until(self, condition):
        WebDriverWait(self.browser, TIMEOUT_SECONDS, 0.02).until(
            lambda _: self.run_script(f"return {condition}")
        )


@pytest.fixture
def player(browser):
    """After the test, the page must have raised no error and requested no resource."""
    yield PlayerPage(browser)
    assert browser.execute_script("return [...problems, ...performance.getEntriesByType('resource')]") == []


@pytest.fixture(scope="module")
def write_page(tmp_path_factory):
    """A function that exports a result once for both browsers, and returns the path."""
    directory, paths = tmp_path_factory.mktemp("pages"), {}

    def export_once(result, sound=False):
        if result not in paths:
            paths[result] = path = directory / f"{len(paths)}.html"
            result.export(path, sound=sound)
            path.write_text(path.read_text("utf-8").replace("<main>", f"{ERROR_RECORDER}<main>", 1), "utf-8")
        return paths[result]

    return export_once


@pytest.fixture(scope="module")
def paragraph_speech():
    """More than one block of frames."""
    return vtshape.predict(
        text="Le maître d'école explique anticonstitutionnellement la leçon aux élèves, puis chaque élève "
        "répète la phrase devant la classe, une fois, deux fois, trois fois."
    )


@pytest.fixture(scope="module")
def comparison(scaled_speakers):
    phones = [[("a", 0.1), (stop, duration), ("i", 0.1)] for stop, duration in (("p", 0.2), ("b", 0.1))]
    return vtshape.compare(*phones, speaker=(scaled_speakers["man"], scaled_speakers["child"]))


def test_player_shows_values_of_any_frame(player, write_page, paragraph_speech):
    speech = paragraph_speech
    player.open_page(write_page(speech))
    assert len(speech.times) > 300
    frame_indices = (len(speech.times) - 20, 30, 250)
    for frame_index in frame_indices:
        player.seek_to(speech.times[frame_index])
        formants = [int(hertz) for hertz in re.findall(r"\d+", player.read_text(".formant-values"))]
        np.testing.assert_allclose(formants, speech.formants()[frame_index], atol=1.5)
    heights = find_color(player.read_pixels(".area-function canvas"), palette.AREA_FILL, 3).sum(axis=0)
    section_midpoints = np.linspace(*np.flatnonzero(heights)[[0, -1]], 81)[1::2].round().astype(int)
    assert np.corrcoef(heights[section_midpoints], speech.area_function().areas[250])[0, 1] > 0.97
    player.hide_annotations()
    for frame_index in frame_indices:
        player.seek_to(speech.times[frame_index])
        assert_head_matches(player.read_head(), speech, speech.times[frame_index])


def test_player_plays_slows_pauses_and_keeps_keys_after_speed_menu(player, write_page, speech):
    player.open_page(write_page(speech))
    player.advance_clock(0)
    player.click_element(".play")
    player.advance_clock(0.25)
    assert player.read_texts(".phone, .word, .clock") == ["p", "pan", "10.250 s"]
    assert player.read_texts("dd") == ["not vibrating", "blocked"]
    player.select_option("speed", "0.25")
    player.run_script("document.querySelector('[name=speed]').focus()")
    player.advance_clock(0.4)
    assert player.read_texts("dd, .clock") == ["vibrating: voiced", "mouth and nose", "10.350 s"]
    player.press_keys(Keys.SPACE)
    player.advance_clock(1)
    assert player.read_texts(".play, .clock") == ["Play", "10.350 s"]
    player.press_keys(Keys.RIGHT, Keys.RIGHT, Keys.LEFT)
    assert (
        player.read_clock() == 10.37 and player.find_element("[name=speed]").get_property("value") == "0.25"
    )
    player.press_keys(Keys.SPACE)
    player.advance_clock(5)
    assert player.read_texts(".play, .clock") == ["Play", "11.000 s"]


@pytest.mark.parametrize(("pointer_kind", "width"), [("mouse", 1000), ("touch", 360)])
def test_player_loops_selection(player, write_page, speech, pointer_kind, width):
    player.open_page(write_page(speech), width, 740)
    assert player.run_script("return document.documentElement.scrollWidth") <= width
    phones, words = player.find_cells("phones"), player.find_cells("words")
    for cells, expected in (
        (phones[1:2], "/ɑ̃/  10.30–10.40 s"),
        (words[2:], "/ku/  10.60–10.80 s"),
        (phones[1:4], "/ɑ̃ti/  10.30–10.60 s"),
    ):
        drag_pointer(player.browser, cells, pointer_kind)
        assert player.read_text(".selection-text") == f"Selection: {expected}"
    player.advance_clock(0)
    drag_pointer(player.browser, [player.find_element(".play")], pointer_kind)
    player.wait_until("document.querySelector('.play').textContent === 'Pause'")
    for seconds in (0.35, 0.5, 0.15):  # the end of the selection, the gap, and half of the next pass
        player.advance_clock(seconds)
    assert player.read_texts(".play, .clock") == ["Pause", "10.450 s"]


def test_player_finds_words_and_shows_long_labels_on_phone(player, write_page, paragraph_speech):
    player.open_page(write_page(paragraph_speech), 360, 640)
    search_box = player.find_element("[type=search]")
    search_box.send_keys("ELEVE")
    assert player.read_texts(".match-counter, .word") == ["1 of 2", "élèves"]
    search_box.send_keys(Keys.ENTER)
    assert player.read_texts(".match-counter, .word") == ["2 of 2", "élève"]
    assert "élève" in player.read_texts(".words .cell")
    search_box.send_keys("x")
    assert player.read_text(".match-counter") == "not found"
    search_box.clear()
    search_box.send_keys("anti")
    assert player.read_text(".transcript .is-current") == "anticonstitutionnellement"
    assert player.find_element(".transcript .is-current").rect["width"] < 360
    assert player.run_script("return document.documentElement.scrollWidth") <= 360


def test_player_switches_language_and_notation_and_shows_applicable_notes(player, write_page, noisy_speech):
    player.open_page(write_page(noisy_speech))
    assert player.read_texts(".phones .cell") == ["p", "ɑ̃", "?", "i", "k", "u"]
    assert re.findall("Hatched|Dashed|No sound|arrows", player.read_text(".notes")) == ["arrows", "Hatched"]
    player.select_option("language", "fr")
    player.select_option("notation", "sampa")
    player.click_element("[name=show_schematic]")
    player.seek_to(10.35)
    assert player.read_texts(".phone, .play, .clock") == ["a~", "Lecture", "10,350 s"]
    assert "non filmé" in player.read_text(".origin") and "flèches" not in player.read_text(".notes")
    assert not find_color(player.read_head(), palette.AIRFLOW).any()
    player.click_element(".formants summary")
    assert "résonances" in player.find_element(".formants details p").text


def test_player_plays_selected_part_of_recording(player, write_page, recorded_speech):
    player.open_page(write_page(recorded_speech, sound=None))
    assert "original recording" in player.read_text(".notes")
    player.run_script(
        "const create = URL.createObjectURL; URL.createObjectURL = (blob) => create((window.wav = blob))"
    )
    player.select_option("speed", "0.5")
    player.click_element("[name=sound]")
    drag_pointer(player.browser, player.find_cells("words")[1:2])
    player.click_element(".play")
    player.wait_until("Math.abs(document.querySelector('audio').duration - 0.2) < 0.001")
    state = player.run_script("const a = document.querySelector('audio'); return [a.playbackRate, a.muted]")
    samples = player.run_script("return wav.arrayBuffer().then((buffer) => [...new Int16Array(buffer, 44)])")
    assert state == [0.5, True]
    # The first and the last 32 samples are faded.
    np.testing.assert_array_equal(samples[32:-32], recorded_speech.audio.samples[83232:84768])


def test_player_keeps_labels_as_text(player, write_page, markup_speech):
    player.open_page(write_page(markup_speech))
    expected = [word.label.replace("\x01", " ") for word in markup_speech.timeline.words]
    assert player.read_texts(".words .cell") == player.read_texts(".transcript span") == expected
    assert player.read_texts("b, i") == []


@pytest.mark.parametrize("width", [1200, 360])
def test_comparison_starts_at_difference_and_plays_both_tracks(player, write_page, comparison, width):
    player.open_page(write_page(comparison), width)
    assert player.run_script("return document.documentElement.scrollWidth") <= width
    assert player.read_texts(".phone") == player.read_texts(".is-different") == ["p", "b"]
    assert player.read_texts("dd.voicing") == ["not vibrating", "vibrating: voiced"]
    overlay = player.read_pixels(".overlay")
    assert find_color(overlay, palette.TRACKS[1], 70).sum() > 200
    man, child = (
        find_color(player.read_head(f".track-{index} .head"), palette.MUSCLE).sum() for index in (0, 1)
    )
    assert man > 1.5 * child
    player.advance_clock(0)
    player.click_element(".play")
    player.advance_clock(0.25)
    assert player.read_texts(".phone") == ["p", "b"] and player.read_texts(".track-0 .is-playing")
    for seconds in (0.2, 0.5, 0.25):  # the end of the first track, the gap, and the second at its own timing
        player.advance_clock(seconds)
    assert player.read_texts(".phone") == ["i", "i"] and player.read_texts(".track-1 .is-playing")


def test_notebook_players_are_isolated(player, markup_speech, measured_speech, tmp_path):
    comparison = vtshape.compare(markup_speech.at([10.25, 10.27]), [("b", 0.04)])
    outputs = comparison._repr_html_() + measured_speech._repr_html_()
    (tmp_path / "a.html").write_text(f"<meta charset=utf-8>{ERROR_RECORDER}<body>{outputs}", "utf-8")
    set_viewport(player.browser, 1000, 1600)
    player.browser.get((tmp_path / "a.html").as_uri())
    assert len(player.browser.find_elements("css selector", "body *")) == 2
    player.browser.switch_to.frame(0)
    assert player.read_texts(".phone") == ["p", "b"]
    player.browser.switch_to.default_content()
    player.browser.switch_to.frame(1)
    assert "Dashed" in player.read_text(".notes") and "not predicted" in player.read_text(".origin")
    player.hide_annotations()
    assert_head_matches(player.read_head(), measured_speech, measured_speech.times[0])
    player.browser.switch_to.default_content()


def test_notebook_player_states_excerpt(long_speech):
    output = long_speech._repr_html_()
    assert "Shown: 0 to 20 s of 0 to 66 s" in output and len(output) < 1_500_000


def test_player_rejects_too_many_frames(long_speech, tmp_path, monkeypatch):
    monkeypatch.setattr("vtshape.visualization.player_data.MAX_FRAME_COUNT", 3000)
    with pytest.raises(VtshapeError, match=r"3,300 frames.*start="):
        long_speech.export(tmp_path / "a.html")
    assert not list(tmp_path.iterdir())
