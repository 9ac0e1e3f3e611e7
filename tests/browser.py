"""A real browser for the tests of pages: the machine's Chromium, driven by Playwright."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import urlsplit

import pytest

_NAMES = ("chromium", "chromium-browser", "google-chrome")
_QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@contextmanager
def chromium() -> Iterator:
    from playwright.sync_api import sync_playwright

    if not (program := next(filter(None, map(shutil.which, _NAMES)), None)):
        pytest.skip("Chromium is not on PATH")
    with sync_playwright() as playwright:
        yield (browser := playwright.chromium.launch(executable_path=program, args=_QUIET))
        browser.close()


@contextmanager
def watched_page(browser, width: int = 1280, height: int = 800) -> Iterator:
    """A page that fails its test if it asks the network for anything, opens an alert, or has an error in a script."""
    faults: list[str] = []

    def keep_local(route) -> None:
        url = urlsplit(route.request.url)
        if url.scheme == "file" or url.hostname == "127.0.0.1":
            route.continue_()
        else:
            faults.append(f"asked for {route.request.url}")
            route.abort()

    def note(message) -> None:
        if "Content Security Policy" in message.text:
            faults.append(message.text)

    context = browser.new_context(viewport={"width": width, "height": height})
    context.route("**/*", keep_local)
    page = context.new_page()
    page.on("console", note)
    page.on("pageerror", lambda error: faults.append(f"script error: {error}"))
    page.on("dialog", lambda dialog: (faults.append(f"alert: {dialog.message}"), dialog.dismiss()))
    try:
        yield page
    finally:
        context.close()
    assert not faults
