"""The fixtures that the tests of vtshape and of its plugins share."""

from contextlib import ExitStack
from functools import cache

import pytest


@pytest.fixture(scope="session")
def get_browser():
    """A function from "chromium" or "firefox" to its WebDriver session, which starts once per test run."""
    from browser_drivers import start_browser

    with ExitStack() as stack:
        yield cache(lambda name: stack.enter_context(start_browser(name)))


@pytest.fixture(params=["chromium", "firefox"])
def browser(request, get_browser):
    """Each browser in turn. The test sets the viewport, and its page is closed afterwards."""
    session = get_browser(request.param)
    yield session
    session.get("about:blank")
