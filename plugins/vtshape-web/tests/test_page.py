"""The page in Chromium and Firefox, against a real server."""

import http.server
import threading
from functools import partial
from urllib.parse import parse_qs, urlencode, urlsplit

import pytest
from browser_drivers import drag_pointer, set_viewport
from selenium.webdriver import Keys
from selenium.webdriver.common.by import By
from selenium.webdriver.support.select import Select
from selenium.webdriver.support.wait import WebDriverWait
from vtshape_web import input_limits, responses

TIMEOUT_SECONDS = 90
MARKUP = "<img src=x onerror=document.title=1>"


class Page:
    def __init__(self, browser, server_url):
        self.browser, self.server_url = browser, server_url

    def open_url(self, **parameters):
        self.browser.get(f"{self.server_url}?{urlencode(parameters)}")

    def find_element(self, selector):
        return self.browser.find_element(By.CSS_SELECTOR, selector)

    def read_texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map((element) => element.textContent)"
        return self.browser.execute_script(script, selector)

    def read_parameters(self):
        query = parse_qs(urlsplit(self.browser.current_url).query, keep_blank_values=True)
        return {name: value for name, [value] in query.items()}

    def wait_until(self, condition):
        WebDriverWait(self.browser, TIMEOUT_SECONDS, poll_frequency=0.1).until(lambda _: condition())

    def wait_for_phones(self, phones):
        """Wait until the phone tiers, joined in order, show the space-separated `phones`."""
        self.wait_until(lambda: self.read_texts(".tier.phones .cell") == phones.split())

    def wait_for_error(self, expected_text):
        self.wait_until(lambda: expected_text in "".join(self.read_texts(".message.error")))

    def submit_text(self, text, name="text"):
        self.find_element(f"[name={name}]").clear()
        self.find_element(f"[name={name}]").send_keys(text + Keys.ENTER)

    def click_element(self, selector):
        self.find_element(selector).click()

    def tap_element(self, selector):
        drag_pointer(self.browser, [self.find_element(selector)], "touch")

    def has_horizontal_overflow(self):
        return self.browser.execute_script("return document.documentElement.scrollWidth > 360")


@pytest.fixture
def page(browser, server_url, monkeypatch):
    """The page at desktop size. Synthesis is off to save CPU time."""
    monkeypatch.setattr(responses, "has_sound_plugin", lambda: False)
    set_viewport(browser, 1280, 800)
    return Page(browser, server_url)


def test_page_shows_word_then_plays_its_sound(page, monkeypatch):
    pytest.importorskip("vtshape_vtl")
    monkeypatch.undo()
    page.open_url()
    page.submit_text("oui")
    page.wait_for_phones("w i")
    page.wait_until(lambda: (page.find_element("audio").get_property("duration") or 0) > 0.3)
    assert page.find_element("[name=sound]").is_displayed()
    page.wait_until(lambda: page.read_texts(".play, .phone") == ["i", "Play"])


def test_url_restores_state_on_back_and_reload(page):
    page.open_url(text="vie")
    page.wait_for_phones("v i")
    assert "install the plugin vtshape-vtl" in page.find_element("#sound-status").text
    page.click_element("#toggle-second")
    page.submit_text("vue", "text2")
    page.wait_for_phones("v i v y")
    page.click_element("[name=show_charts]")
    page.click_element(".languages [value=fr]")
    Select(page.find_element("[name=rate2]")).select_by_visible_text("Lent")
    expected = {"text": "vie", "text2": "vue", "rate2": "0.75", "lang": "fr", "charts": "false"}
    assert page.read_parameters() == expected

    page.browser.refresh()
    page.wait_for_phones("v i v y")
    assert page.read_texts("#submit, .play") == ["Comparer", "Lire les deux"]
    assert page.find_element("[name=rate2]").get_property("value") == "0.75"
    assert not page.find_element("[name=show_charts]").is_selected()

    page.browser.execute_script("history.go(-3)")
    page.wait_for_phones("v i")
    assert not page.find_element("[name=text2]").is_displayed()
    assert page.browser.title == "vie – vtshape"


def test_chart_shows_phones_and_types_ipa(page):
    page.open_url()
    page.click_element("[data-phone=ʃ]")
    page.wait_for_phones("a ʃ a")
    page.click_element("#toggle-second")
    page.click_element("[data-phone=s]")
    page.wait_for_phones("a ʃ a a s a")

    page.find_element("[name=text2]").clear()
    page.click_element("#keyboard-mode")
    page.click_element("[data-phone=ʒ]")
    page.click_element("[data-phone=ɑ̃]")
    page.click_element("#submit")
    page.wait_for_phones("a ʃ a ʒ ɑ̃")
    assert page.read_parameters()["text2"] == "/ʒɑ̃/"


def test_upload_asks_for_tier_and_survives_reload(page, write_textgrid, tmp_path):
    path = write_textgrid({"Anne phones": ["p", "a"], "Luc phones": ["b", "o~"]}, "leçon.TextGrid")
    page.open_url()
    page.find_element("[type=file]").send_keys(str(path))
    page.wait_for_error("Luc phones")
    page.submit_text("2", "tier")
    page.wait_for_phones("b ɔ̃")
    path.unlink()
    page.browser.refresh()
    page.wait_for_phones("b ɔ̃")
    assert page.find_element(".file-name").text == "leçon.TextGrid"

    large_path = tmp_path / "large.TextGrid"
    large_path.write_bytes(b" " * (input_limits.MAX_UPLOAD_BYTES + 1))
    page.find_element("[type=file]").send_keys(str(large_path))
    page.wait_for_error("larger than 4 MB")
    page.click_element(".remove-file")
    assert page.find_element("#welcome").is_displayed()


def test_page_shows_errors_with_user_text_as_text(page):
    page.open_url(text="oui", text2="non")
    page.wait_for_phones("w i n ɔ̃")
    page.submit_text("/θa/", "text2")
    page.wait_for_error("θ")
    assert page.find_element("[name=text2]").get_attribute("aria-invalid") == "true"
    assert page.read_texts(".vtshape-player") == []
    page.click_element(".languages [value=fr]")
    page.wait_for_error("transcription, mais")

    for parameters in ({"text": "a", "speaker": MARKUP}, {"file": "0", "name": MARKUP}):
        page.open_url(**parameters)
        page.wait_for_error(MARKUP)
        assert page.read_texts("img[src=x]") == []


def test_download_saves_file_with_name_of_words(page):
    page.open_url(text="l'été", text2="/lete/", lang="fr")
    page.wait_for_phones("l e t e l e t e")
    assert not page.find_element("#downloads [value=csv]").is_displayed()
    # The file is intercepted, so that nothing is written to the user's download directory.
    page.browser.execute_script("""
        URL.createObjectURL = (blob) => { window.savedBlob = blob; };
        HTMLAnchorElement.prototype.click = function () { window.savedName = this.download; };
    """)
    page.click_element("#toggle-second")
    page.wait_for_phones("l e t e")
    page.click_element("#downloads [value=textgrid]")
    page.wait_until(lambda: page.browser.execute_script("return window.savedName") == "l-été.TextGrid")
    assert 'class = "TextGrid"' in page.browser.execute_script("return savedBlob.text()")


def test_page_works_by_touch_at_360_pixels(page):
    set_viewport(page.browser, 360, 740, has_touch=True)
    page.open_url(lang="fr")
    assert not page.has_horizontal_overflow()
    page.tap_element("[data-phone=u]")
    page.wait_for_phones("u")
    assert not page.has_horizontal_overflow()
    page.tap_element(".panel-buttons [value=pairs]")
    page.wait_until(page.find_element("#pairs-panel").is_displayed)
    page.tap_element("[data-first=pain][data-second=bain]")
    page.wait_for_phones("p ɛ̃ b ɛ̃")
    assert not page.has_horizontal_overflow()
    head_bounds = page.browser.execute_script(
        "return document.querySelector('.head').getBoundingClientRect()"
    )
    assert 0 <= head_bounds["top"] < head_bounds["bottom"] <= 740


def test_other_origin_cannot_start_prediction(page, tmp_path, monkeypatch):
    predictions = []
    monkeypatch.setattr(responses, "predict_utterance", predictions.append)
    (tmp_path / "index.html").write_text("<!doctype html><title>Another site</title><body>")
    handler = partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as other_server:
        threading.Thread(target=other_server.serve_forever, args=(0.05,), daemon=True).start()
        page.browser.get(f"http://127.0.0.1:{other_server.server_port}/")
        other_server.shutdown()
    statuses = page.browser.execute_script(
        """
        const [url] = arguments, request = { method: "POST", body: new URLSearchParams({ text: "a" }) };
        const frame = Object.assign(document.createElement("iframe"), { src: `${url}?text=a` });
        document.body.append(frame);
        return Promise.allSettled([
          fetch(`${url}api/view`, { ...request, headers: { "X-Vtshape-Page": "1" } }),
          fetch(`${url}api/view`, { ...request, mode: "no-cors" }),
          new Promise((resolve) => { frame.onload = resolve; setTimeout(resolve, 1000); }),
        ]).then((results) => results.map((result) => result.status));
        """,
        page.server_url,
    )
    assert statuses[0] == "rejected" and predictions == []
