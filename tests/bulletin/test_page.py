import re
import shutil
import subprocess
from contextlib import chdir

import pandas as pd
import pytest

import habcast
from tests.bulletin.firefox import firefox
from tests.mornings import DAY, forecast
from tests.support import edit_params, program

BLOOM_DAY = "2023-09-23"


@pytest.fixture(scope="module")
def crowded(trained, tmp_path_factory):
    """The address of a real-time issue for 200 farms, in a bloom."""
    root = shutil.copytree(trained, tmp_path_factory.mktemp("crowded") / "workspace")
    farms = pd.read_csv(root / "data/sites.csv").sample(200, replace=True, random_state=0)
    farms.assign(name=[f"Cage {number:03}" for number in range(200)]).to_csv(root / "farms.csv", index=False)
    middle = float(habcast.open_workspace(root).forecast(BLOOM_DAY).sites.peak_probability.median())
    edges = {"low": 0, "moderate": middle, "high": 0.999}  # so that half of the farms are low
    edit_params(root, {"bulletin.bands": [{"name": name, "at_least": edge} for name, edge in edges.items()]})
    with chdir(root), pytest.MonkeyPatch.context() as patch:
        for module in ("morning", "day"):
            patch.setattr(f"habcast.daily.{module}.today", lambda _: pd.Timestamp(BLOOM_DAY))
        written = forecast(root, BLOOM_DAY, "--sites", "farms.csv")
    assert written.record["kind"] == "real time"
    return (written.folder / "bulletin.html").as_uri()


def shown_sites(page):
    return page.locator(".sites tbody a:visible").all_inner_texts()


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
    assert "red tide is reported within 5 km" in page.inner_text(".event")
    assert not re.search(r"\bcells?\b(?!/)", page.inner_text("body"))
    assert layers() == ["lead lead-0"] and "16-18 Sep" in page.inner_text(".valid")
    page.check("#lead-5")
    assert layers() == ["lead lead-5"] and "20 Sep" in page.inner_text(".valid")
    page.check("#language-ko")
    assert "적조" in page.inner_text("h1") and "red tide" not in page.inner_text("body").lower()
    assert "9월 20일" in page.inner_text(".valid")
    assert page.get_attribute("html", "lang") == ("ko" if javascript else "en")
    narrow = page.locator("svg").bounding_box()["width"]
    page.check("#zoom")
    assert page.locator("svg").bounding_box()["width"] > 2 * narrow

    assert "<script>alert(1)</script>" in shown_sites(page)
    assert page.locator("script").count() == 1 and page.is_visible("#search") == javascript
    assert page.evaluate("document.documentElement.scrollWidth") == width
    assert (requests, complaints) == ([address], []) and DAY in page.title()


def test_the_language_follows_the_browser_and_survives_a_reload_and_a_link(browser, crowded):
    def language(address, locale):
        page = browser.new_page(locale=locale)
        page.goto(address)
        return page, page.get_attribute("html", "lang")

    page, first = language(crowded, "ko-KR")
    assert first == "ko" and "적조" in page.title() and "재현" not in page.inner_text("body")
    page.check("#language-en")
    page.locator(".sites tbody a").first.click()
    page.reload()
    assert "red tide" in page.inner_text("h1") and "#site-cage" in page.url
    assert language(page.url, "ko-KR")[1] == language(crowded, "de-DE")[1] == "en"
    assert language(crowded + "#ko", "en-GB")[1] == "ko"


def test_a_farm_is_found_by_search_or_by_its_link_under_headings_that_stay(browser, crowded):
    page = browser.new_page(viewport={"width": 360, "height": 700})
    page.goto(crowded)
    ranked, folded = shown_sites(page), page.locator("#calm tbody a").last
    name, link = folded.text_content(), folded.get_attribute("href")
    assert ranked and name not in ranked and not page.locator("#calm .rank").count()
    page.fill("#search", name.upper())
    assert shown_sites(page) == [name]
    page.fill("#search", "no such farm")
    assert shown_sites(page) == [] and page.is_visible("#unfound")
    page.fill("#search", "")
    assert shown_sites(page) == ranked

    page = browser.new_page(viewport={"width": 360, "height": 700})
    page.goto(crowded + link)
    headings, row = page.locator("#calm thead").bounding_box(), page.locator("tr:target").bounding_box()
    assert headings["y"] == pytest.approx(0, abs=1) and headings["height"] < row["y"] < 700 - row["height"]
    assert "km away on" in page.inner_text("tr:target") and page.inner_text("#chosen-key") == name


def test_printed_pages_are_numbered_and_leave_out_the_calm_farms(browser, crowded, tmp_path):
    page = browser.new_page()
    page.goto(crowded)
    page.pdf(path=tmp_path / "page.pdf")
    text = subprocess.check_output([program("pdftotext"), tmp_path / "page.pdf", "-"], text=True)
    pages = text.count("\f")
    assert all(f"{number}/{pages}" in text.replace(" ", "") for number in range(1, pages + 1))
    assert "farms at low" in text and page.locator("#calm tbody a").last.text_content() not in text


def test_firefox_shows_the_same_page(crowded, tmp_path):
    with firefox(program("firefox-esr"), tmp_path, "ko") as send:

        def element(selector):
            return next(iter(send("FindElement", using="css selector", value=selector).values()))

        def text(selector):
            return send("ExecuteScript", script=f"return document.querySelector({selector!r}).innerText", args=[])

        send("Navigate", url=crowded)
        assert "적조" in text("h1") and "red tide" not in text("h1")
        send("ElementClick", id=element("#language-en"))
        send("Refresh")
        assert "red tide" in text("h1") and send("GetCurrentURL").endswith("?lang=en")
        send("ElementClick", id=element("#lead-2"))
        assert text(".valid").startswith("25 Sep alone")
        send("ElementSendKeys", id=element("#search"), text="cage 123")
        assert re.findall(r"Cage \d+", text("#sites")) == ["Cage 123"]
