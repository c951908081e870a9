"""Time the page of `vtshape serve` in a real browser, beside the export of the same input to .html.

pip install ./plugins/vtshape-web ./plugins/vtshape-vtl selenium pytest
python benchmarks/web.py [--browser firefox] [--rounds 5]
python benchmarks/web.py --screenshot docs/images/web.png
"""

import argparse
import os
import sys
import tempfile
import time
from pathlib import Path
from statistics import median
from typing import Any

import torch
from praatio.textgrid import IntervalTier, Textgrid
from selenium.webdriver.support.wait import WebDriverWait
from vtshape_web.http_server import run_server
from vtshape_web.input_limits import MAX_DURATION_SECONDS, MAX_TEXT_LENGTH
from vtshape_web.serve_command import bind_loopback_socket

import vtshape

sys.path.append(str(Path(__file__).parents[1] / "tests" / "support"))
from browser_drivers import set_viewport, start_browser

SENTENCE = "Les petits enfants jouent dans le jardin pendant que leur mère prépare le repas. "
TEXT_CASES = {
    "word": ["bonjour"],
    "two words compared": ["dessus", "dessous"],
    "sentence": [SENTENCE],
    "longest text": [SENTENCE * (MAX_TEXT_LENGTH // len(SENTENCE))],
}
TIMEOUT_SECONDS = 300

# Submits the form, and returns the seconds until the head is drawn and until the sound is loaded.
TIMING_SCRIPT = """
const [texts, waitsForSound] = arguments, form = document.getElementById("inputs");
const waitUntil = async (condition) => {
  while (!condition()) await new Promise((resolve) => setTimeout(resolve, 5));
  return (performance.now() - startTime) / 1000;
};
texts.forEach((text, index) => { form.querySelectorAll(".text")[index].value = text; });
const startTime = performance.now();
form.requestSubmit();
const pictureSeconds = await waitUntil(() => !document.querySelector("[aria-busy=true]"));
const soundSeconds = waitsForSound ? await waitUntil(() => !document.querySelector(".progress")) : null;
if (document.querySelector(".error")) throw new Error(document.querySelector(".error").textContent);
return [pictureSeconds, soundSeconds];
"""


def measure_submission(browser: Any, texts: list[str], waits_for_sound: bool) -> list[Any]:
    """Return the seconds to the picture and to the sound, and the CPU seconds of the server's process."""
    start_time = time.process_time()
    seconds = browser.execute_script(f"return (async () => {{{TIMING_SCRIPT}}})()", texts, waits_for_sound)
    return [*seconds, time.process_time() - start_time]


def measure_export(sources: list[Any], output_directory: Path) -> float:
    """Return the CPU seconds to predict one or two inputs and to export the player without sound."""
    start_time = time.process_time()
    speeches = [vtshape.predict(**{"text" if isinstance(s, str) else "source": s}) for s in sources]
    result = speeches[0] if len(speeches) == 1 else vtshape.compare(*speeches)
    result.export(output_directory / "player.html", sound=False)
    return time.process_time() - start_time


def wait_until_idle(browser: Any) -> None:
    """Wait until the page has drawn a result and loaded its sound."""
    script = (
        "return document.querySelector('.head') && !document.querySelector('[aria-busy=true], .progress')"
    )
    WebDriverWait(browser, TIMEOUT_SECONDS).until(lambda _: browser.execute_script(script))


def print_row(name: str, rounds: list[list[Any]], export_seconds: list[float]) -> None:
    """Print the medians of one case as a Markdown row."""
    picture, sound, server = (
        None if None in values else median(values) for values in zip(*rounds, strict=True)
    )
    sound_text = "" if sound is None else f"{sound:.2f}"
    ratio = server / median(export_seconds)
    print(f"| {name} | {picture:.2f} | {sound_text} | {server:.3f} | {ratio:.1f} |", flush=True)


def write_long_textgrid(path: Path) -> None:
    """Write the phones and words of repeated text, slightly shorter than the page's duration limit."""
    sentence_count = int(MAX_DURATION_SECONDS * 0.95 / vtshape.predict(text=SENTENCE * 10).end * 10)
    timeline = vtshape.predict(text=SENTENCE * sentence_count).timeline
    textgrid, edges = Textgrid(), timeline.edges.tolist()
    textgrid.addTier(IntervalTier("phones", list(zip(edges, edges[1:], timeline.tokens, strict=False))))
    words = [(word.start, word.end, word.label) for word in timeline.words]
    textgrid.addTier(IntervalTier("words", words, timeline.start, timeline.end))
    textgrid.save(str(path), "long_textgrid", includeBlankSpaces=True)


def run_benchmark(browser: Any, url: str, round_count: int, output_directory: Path) -> None:
    """Print the table of docs/web.md."""
    print("| Input | Picture (s) | Sound (s) | Server CPU (s) | Ratio to export |\n|---|---|---|---|---|")
    browser.get(f"{url}?text=oui")
    wait_until_idle(browser)
    for name, texts in TEXT_CASES.items():
        browser.get(url + "?text2=" * (len(texts) > 1))
        waits_for_sound = name != "longest text"
        rounds = [measure_submission(browser, texts, waits_for_sound) for _ in range(round_count)]
        print_row(name, rounds, [measure_export(texts, output_directory) for _ in range(round_count)])

    # Each word abandons the request for the sound of a long text, which is still being synthesised.
    rounds = []
    for _ in range(round_count):
        measure_submission(browser, [SENTENCE * 8], False)
        time.sleep(0.5)
        rounds.append(measure_submission(browser, TEXT_CASES["word"], True))
    print_row("word, after a long text", rounds, [measure_export(TEXT_CASES["word"], output_directory)])

    write_long_textgrid(path := output_directory / "long.TextGrid")
    browser.get(url)
    browser.find_element("css selector", "[type=file]").send_keys(str(path))
    wait_until_idle(browser)
    print_row(
        "longest TextGrid",
        [measure_submission(browser, [], False)],
        [measure_export([path], output_directory)],
    )


def save_screenshot(browser: Any, url: str, path: Path) -> None:
    """Save the comparison of a minimal pair as a PNG file."""
    browser.get(f"{url}?text=dessus&text2=dessous&lang=en&charts=false")
    wait_until_idle(browser)
    path.write_bytes(browser.get_screenshot_as_png())


def main() -> None:
    """Start a server and a browser, then time the page or save a screenshot."""
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--browser", choices=("chromium", "firefox"), default="chromium")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--screenshot", type=Path)
    args = parser.parse_args()
    os.environ["OMP_NUM_THREADS"] = "1"  # for the workers, as in `vtshape serve`
    torch.set_num_threads(1)
    with (
        bind_loopback_socket(0) as listening_socket,
        run_server(listening_socket),
        start_browser(args.browser) as browser,
        tempfile.TemporaryDirectory() as output_directory,
    ):
        url = f"http://127.0.0.1:{listening_socket.getsockname()[1]}/"
        set_viewport(browser, 1366, 900)
        browser.set_script_timeout(TIMEOUT_SECONDS)
        if args.screenshot:
            save_screenshot(browser, url, args.screenshot)
        else:
            run_benchmark(browser, url, args.rounds, Path(output_directory))


if __name__ == "__main__":
    main()
