import pytest


@pytest.fixture(scope="module")
def page(browser):
    """A Chromium tab with no network."""
    return browser.new_page(offline=True)
