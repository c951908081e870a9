"""Draw the images of the manual that depend on the bundled speaker: python docs/make_images.py

The screenshot of the player needs Chromium, its WebDriver and selenium.
"""

import contextlib
import math
import runpy
import shutil
import tempfile
from pathlib import Path

from matplotlib.figure import Figure
from PIL import Image
from selenium.webdriver.support.ui import WebDriverWait

import vtshape
from vtshape.phonetics.phone_set import FRENCH_TOKENS, SILENCE, VOWELS, to_ipa

REPOSITORY_DIRECTORY = Path(__file__).resolve().parents[1]
IMAGE_DIRECTORY = REPOSITORY_DIRECTORY / "docs" / "images"
EXAMPLE_NAMES = ("hypernasal_speech", "bite_block", "vowel_continuum")  # each writes NAME.png

VOWEL_SECONDS, CONSONANT_SECONDS, SUSTAINED_SECONDS, PAUSE_SECONDS = 0.15, 0.1, 0.5, 0.2
COLUMN_COUNT = 8
SCREENSHOT_TIMEOUT_SECONDS = 60


def draw_phone_chart() -> Figure:
    """Draw the middle of each phone: vowels sustained, consonants between two /a/, and the tract at rest."""
    tokens = [*VOWELS, *(token for token in FRENCH_TOKENS if token not in VOWELS)]
    row_count = math.ceil(len(tokens) / COLUMN_COUNT)
    figure = Figure(figsize=(1.9 * COLUMN_COUNT, 2.15 * row_count))
    margins = {"left": 0.005, "right": 0.995, "bottom": 0.005, "top": 0.97, "wspace": 0.03}
    grid = figure.add_gridspec(row_count, COLUMN_COUNT, **margins)
    for cell_index, token in enumerate(tokens):
        if token in (*VOWELS, SILENCE):
            phones = [(token, SUSTAINED_SECONDS)]
        else:
            phones = [("a", VOWEL_SECONDS), (token, CONSONANT_SECONDS), ("a", VOWEL_SECONDS)]
        speech = vtshape.predict(phones=[(SILENCE, PAUSE_SECONDS), *phones, (SILENCE, PAUSE_SECONDS)])
        label = "rest" if token == SILENCE else f"/{to_ipa(token)}/"
        speech.plot(ax=figure.add_subplot(grid[cell_index]), time=speech.end / 2, title=f"{label}   {token}")
    return figure


def capture_player(speech: vtshape.Speech, screenshot_path: str) -> None:
    """Save a screenshot of the player with the second phone selected."""
    drivers = runpy.run_path(str(REPOSITORY_DIRECTORY / "tests" / "support" / "browser_drivers.py"))
    speech.export("player.html")
    with drivers["start_browser"]("chromium") as browser:
        drivers["set_viewport"](browser, 1280, 740)
        browser.get(Path("player.html").resolve().as_uri())
        wait = WebDriverWait(browser, SCREENSHOT_TIMEOUT_SECONDS)
        wait.until(lambda _: browser.find_element("css selector", "[aria-busy=false]"))
        drivers["drag_pointer"](browser, browser.find_elements("css selector", ".phones .cell")[1:2])
        wait.until(lambda _: browser.find_element("css selector", ".has-selection"))
        browser.save_screenshot(screenshot_path)


def quantize_image(source_path: Path, destination_path: Path) -> None:
    """Convert an image to 255 colours, which reduces its size to about a third."""
    image = Image.open(source_path).convert("RGB")
    image.quantize(255, Image.Quantize.MAXCOVERAGE, kmeans=100, dither=Image.Dither.NONE).save(
        destination_path, optimize=True
    )


def main() -> None:
    with tempfile.TemporaryDirectory() as directory, contextlib.chdir(directory):
        speech = vtshape.predict(text="Bonjour à tous")
        speech.export("bonjour.png")
        speech.export("speech.gif", fps=25, speed=0.5, height=300)
        vtshape.compare("dessus", "dessous").export("comparison.png", dpi=180)
        draw_phone_chart().savefig("phones.png", dpi=110)
        capture_player(speech, "player.png")
        for name in EXAMPLE_NAMES:
            runpy.run_path(str(REPOSITORY_DIRECTORY / "examples" / f"{name}.py"))
        shutil.copyfile("speech.gif", IMAGE_DIRECTORY / "speech.gif")
        for path in Path().glob("*.png"):
            quantize_image(path, IMAGE_DIRECTORY / path.name)


if __name__ == "__main__":
    main()
