"""Headless Chromium and Firefox for the tests of web pages. They open only local files and servers."""

import os
import shutil

import pytest
from selenium import webdriver
from selenium.webdriver.common.actions import interaction
from selenium.webdriver.common.actions.action_builder import ActionBuilder
from selenium.webdriver.common.actions.pointer_input import PointerInput

CHROMIUM_FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --mute-audio"
)


def start_browser(name):
    """Return a WebDriver session with BiDi enabled, or skip the test if the browser is not installed."""
    if name == "chromium":
        browser_path, driver_path = shutil.which("chromium"), shutil.which("chromedriver")
        options, service_class, driver_class = (
            webdriver.ChromeOptions(),
            webdriver.ChromeService,
            webdriver.Chrome,
        )
        is_root = hasattr(os, "geteuid") and os.geteuid() == 0  # Chromium's sandbox does not run as root
        flags = CHROMIUM_FLAGS.split() + ["--no-sandbox"] * is_root
    else:
        browser_path = shutil.which("firefox-esr") or shutil.which("firefox")
        driver_path = shutil.which("geckodriver")
        options, service_class, driver_class = (
            webdriver.FirefoxOptions(),
            webdriver.FirefoxService,
            webdriver.Firefox,
        )
        options.set_preference("media.volume_scale", "0.0")
        options.set_preference("dom.w3c_touch_events.enabled", 1)
        flags = ["-headless"]
    if not (browser_path and driver_path):
        pytest.skip(f"{name} and its WebDriver are not both installed")
    options.binary_location = browser_path
    options.enable_bidi = True
    for flag in flags:
        options.add_argument(flag)
    return driver_class(options=options, service=service_class(driver_path))


def set_viewport(browser, width, height, has_touch=False):
    """Set the size of the page in CSS pixels. With `has_touch`, Chromium emulates a phone."""
    if browser.name == "firefox":
        viewport = {"width": width, "height": height}
        browser.browsing_context.set_viewport(context=browser.current_window_handle, viewport=viewport)
    else:
        metrics = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": has_touch}
        browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
        browser.execute_cdp_cmd("Emulation.setTouchEmulationEnabled", {"enabled": has_touch})


def drag_pointer(browser, elements, pointer_kind=interaction.POINTER_MOUSE):
    """Press on the first of `elements`, move to each other one, and release. One element gives a tap."""
    browser.execute_script("arguments[0].scrollIntoView({block: 'nearest'})", elements[0])
    actions = ActionBuilder(browser, mouse=PointerInput(pointer_kind, pointer_kind), duration=0)
    actions.pointer_action.move_to(elements[0]).pointer_down()
    for element in elements[1:]:
        actions.pointer_action.move_to(element)
    actions.pointer_action.pointer_up()
    actions.perform()
