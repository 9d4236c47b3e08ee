import shutil

import pytest
from playwright.sync_api import sync_playwright


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("there is no chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.mark.parametrize(("width", "javascript"), [(1280, True), (360, False)])
def test_the_page_works_offline_at_any_width_with_or_without_javascript(browser, issued, width, javascript):
    page = browser.new_page(viewport={"width": width, "height": 800}, java_script_enabled=javascript)
    address, requests, complaints = (issued.folder / "bulletin.html").as_uri(), [], []
    page.on("request", lambda request: requests.append(request.url))
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda complaint: complaints.append(complaint))
    page.goto(address)

    def layers():
        return [layer.get_attribute("class") for layer in page.locator("svg .lead").all() if layer.is_visible()]

    assert "red tide" in page.inner_text("h1") and "적조" not in page.inner_text("body")
    assert layers() == ["lead lead-1"] and "16 Sep" in page.inner_text(".valid")
    page.check("#lead-5")
    assert layers() == ["lead lead-5"] and "20 Sep" in page.inner_text(".valid")
    page.check("#language-ko")
    assert "적조" in page.inner_text("h1") and "red tide" not in page.inner_text("body").lower()
    assert "9월 20일" in page.inner_text(".valid")
    assert page.get_attribute("html", "lang") == ("ko" if javascript else "en")
    narrow = page.locator("svg").bounding_box()["width"]
    page.check("#zoom")
    assert page.locator("svg").bounding_box()["width"] > 2 * narrow

    assert "<script>alert(1)</script>" in page.inner_text("#sites")
    assert page.locator("script").count() == 1
    assert page.evaluate("document.documentElement.scrollWidth") == width
    assert (requests, complaints) == ([address], [])
