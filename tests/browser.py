"""A real browser for tests, which may reach nothing but this machine."""

import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

_QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("google-chrome")
    if chromium is None:
        pytest.skip("needs Chromium on the PATH")
    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=chromium, args=_QUIET)
        yield launched
        launched.close()


@contextmanager
def new_page(browser):
    expect.set_options(timeout=60_000)
    with browser.new_context(viewport={"width": 1440, "height": 900}) as context:
        context.set_default_timeout(120_000)
        yield context.new_page()


@pytest.fixture
def page(browser):
    with new_page(browser) as opened:
        yield opened
