import shutil

import pytest
from playwright.sync_api import sync_playwright


@pytest.fixture(scope="module")
def page():
    """A Chromium tab with no network."""
    chromium = shutil.which("chromium") or pytest.skip("there is no chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium).new_page(offline=True)
