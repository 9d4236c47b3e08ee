import pytest
from babel.messages.extract import extract_from_dir
from babel.messages.pofile import read_po, write_po

from habcast.bulletin.languages import BUNDLED, COMPLETE, load_languages
from habcast.bulletin.words import days, say
from habcast.config.bulletin import Bulletin
from habcast.variables import VARIABLES
from tests.mornings import forecast
from tests.support import edit_params

FRENCH = Bulletin(languages=["fr"])
STUDY_WORDS = {"red tide", "algal bloom", "farm", "farms", "beach", "beaches", "site", "sites", "cells/L", "cells/mL"}
STUDY_WORDS |= {"station", "stations"}


def catalogue(path):
    with path.open("rb") as file:
        return read_po(file)


def translate(path, translations):
    messages = catalogue(path)
    for english, translation in translations.items():
        messages[english].string = translation
    with path.open("wb") as file:
        write_po(file, messages)


def test_the_korean_catalogue_has_every_message_and_no_other(tmp_path):
    methods = [("**.py", "python"), ("**.html", "jinja2.ext:babel_extract")]
    found = extract_from_dir(BUNDLED.parent, methods, {"**.html": {"silent": "false"}}, {"say": None, "counted": (1,)})
    terms = {variable.label for variable in VARIABLES.values()} | {band.name for band in Bulletin().bands}
    (korean,), notes = load_languages(tmp_path, Bulletin(languages=["ko"]))
    assert set(korean.messages) == {message for _, _, message, *_ in found} | terms | STUDY_WORDS
    assert len(korean.messages) == len(catalogue(COMPLETE)) and notes == []
    assert [english for english, forms in korean.messages.items() if "적조" in forms(1)] == ["red tide"]


def test_a_user_adds_a_language_and_words_of_their_own(workspace):
    words = {"languages": ["fr", "en"], "bloom": "diatom bloom", "site": "beach", "sites": "beaches"}
    edit_params(workspace, {"bulletin": words | {"translations": [{"text": "diatom bloom", "fr": "diatomées"}]}})
    assert "translate them in locales/fr.po" in forecast(workspace).errors
    translate(
        workspace / "locales/fr.po", {"{Bloom} forecast": "Prévision <b>: {bloom}", "Replay of a training day": "Rejeu"}
    )
    written = forecast(workspace)
    page = written.text()
    assert "<title>Prévision &lt;b&gt;: diatomées" in page and "Français" in page and "Find your beach" in page
    assert "[Rejeu] 15 sept." in written.text("sms.fr.txt") and "diatom bloom" in written.text("sms.en.txt")
    assert "red tide" not in page.lower() and "한국어" not in page and not (written.folder / "sms.ko.txt").exists()
    assert "Replay of a training day" in written.record["flags"]


def test_plurals_follow_the_language_and_a_wrong_placeholder_stays_english(tmp_path):
    load_languages(tmp_path, FRENCH)
    translations = {
        "{number} day": ("{number} jour", "{number} de jours", "{number} jours"),
        "No survey on {day}": "Rien le {jour}",
    }
    translate(tmp_path / "locales/fr.po", translations)
    (french,), notes = load_languages(tmp_path, FRENCH)
    assert [days(number).spoken(french) for number in (0, 1, 2)] == ["0 jour", "1 jour", "2 jours"]
    assert say("No survey on {day}", day="{bloom}").spoken(french) == "No survey on {bloom}"
    assert "“No survey on {day}” must keep its placeholders" in notes[0]


@pytest.mark.parametrize("content", [b"\xff\xfe", b"<html>"])
def test_a_broken_catalogue_is_named_and_stops_nothing(tmp_path, content):
    (tmp_path / "locales").mkdir()
    (tmp_path / "locales/fr.po").write_bytes(content)
    (french,), notes = load_languages(tmp_path, FRENCH)
    assert days(2).spoken(french) == "2 days" and "locales/fr.po cannot be used" in notes[0]
