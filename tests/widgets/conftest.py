"""A real browser and a real JupyterLab, both kept to this machine."""

from functools import partial

import pytest

from tests.widgets.lab import PATIENCE, jupyterlab, open_notebook, watched_page


@pytest.fixture(scope="module")
def browser(chromium, require):
    require("playwright")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=chromium)
        yield launched
        launched.close()


@pytest.fixture
def page(browser):
    with watched_page(browser) as opened:
        yield opened


@pytest.fixture(scope="module")
def server(browser, tmp_path_factory):
    with jupyterlab(tmp_path_factory.mktemp("jupyter")) as started:
        yield started


@pytest.fixture
def notebook(server, page):
    """Give a function that opens a new notebook of the given code cells."""
    return partial(open_notebook, server, page)
