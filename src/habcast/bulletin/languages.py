"""The languages of a study: gettext catalogues, from the package and from the workspace's locales/."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property
from gettext import c2py
from pathlib import Path

from babel import Locale, UnknownLocaleError
from babel.messages import Catalog, Message
from babel.messages.pofile import PoFileError, read_po, write_po

from habcast.config.bulletin import Bulletin
from habcast.files import atomic

ENGLISH = "en"  # the language of the source, which needs no catalogue
FOLDER = "locales"
BUNDLED = Path(__file__).with_name(FOLDER)
COMPLETE = BUNDLED / "ko.po"  # a test keeps every message in it, so blank catalogues are made from it
PLACEHOLDER = re.compile(r"\{(\w+)\}")
STUDY_WORDS = ("bloom", "site", "sites")  # settings that any message may use as placeholders

Forms = Callable[[int], str]  # a translation, for a number of things


@dataclass(frozen=True, eq=False)
class Language:
    code: str = ENGLISH
    settings: Bulletin = field(default_factory=Bulletin)
    messages: Mapping[str, Forms] = field(default_factory=dict)

    @cached_property
    def locale(self) -> Locale:
        """For the names of months and weekdays."""
        return _locale(self.code) or Locale(ENGLISH)

    @property
    def name(self) -> str:
        """In the language itself."""
        name = _locale(self.code) and self.locale.get_display_name()
        return capitalised(name) if name else self.code

    @cached_property
    def phrases(self) -> Mapping[str, str]:
        return self.settings.phrases(self.code)

    def translate(self, english: str, plural: str = "", number: int = 1) -> str:
        if forms := self.messages.get(english):
            return forms(number)
        return english if number == 1 else plural

    def term(self, name: str) -> str:
        """A word or a name from params.yaml, whose own translation comes before the catalogue's."""
        return self.phrases.get(name) or self.translate(name)

    def fill(self, wording: str, values: Mapping[str, str]) -> str:
        """`{Name}` is `{name}` with a capital. Unlike `str.format`, this lets a catalogue reach nothing but values."""

        pieces = list(_pieces(wording))
        for at in range(1, len(pieces), 2):
            key = pieces[at].lower()
            text = values[key] if key in values else self.term(getattr(self.settings, key))
            pieces[at] = text if pieces[at] == key else capitalised(text)
        return "".join(pieces)


@cache
def _pieces(wording: str) -> tuple[str, ...]:
    """Plain text and the names of placeholders, in turn."""
    return tuple(PLACEHOLDER.split(wording))


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def load_languages(root: Path, settings: Bulletin) -> tuple[list[Language], list[str]]:
    """With notes on what to mend. A faulty catalogue never holds up a forecast: its messages stay in English."""
    languages, notes = [], []
    for code in settings.languages:
        bundled, own, label = BUNDLED / f"{code}.po", root / FOLDER / f"{code}.po", f"{FOLDER}/{code}.po"
        messages = dict(_bundled(bundled)) if bundled.exists() else {}
        try:
            if not (own.exists() or messages or code == ENGLISH):
                _start_catalogue(own, code)
            if own.exists():
                found, faulty = _read(own)
                messages |= found
                notes += [f"{label}: the translation of “{text}” must keep its placeholders." for text in faulty]
        except (OSError, ValueError, LookupError, PoFileError) as error:
            notes.append(f"{label} cannot be used ({error}). Mend it.")
        if code != ENGLISH and (lacking := len(_bundled(COMPLETE).keys() - messages.keys())):
            notes.append(f"{lacking} messages stay in English until you translate them in {label}.")
        languages.append(Language(code, settings, messages))
    return languages, notes


def _locale(code: str) -> Locale | None:
    try:
        return Locale.parse(code, sep="-")
    except UnknownLocaleError, ValueError:
        return None


def _catalogue(path: Path) -> Catalog:
    with path.open(encoding="utf-8-sig") as file:
        return read_po(file, abort_invalid=True)


@cache
def _bundled(path: Path) -> dict[str, Forms]:
    return _read(path)[0]


def _read(path: Path) -> tuple[dict[str, Forms], list[str]]:
    """The finished translations, and the messages whose translations lose or invent a placeholder."""
    catalogue, messages, faulty = _catalogue(path), {}, []
    choose = c2py(catalogue.plural_expr)

    def forms_of(strings: list[str]) -> Forms:
        return lambda number: strings[min(choose(number), len(strings) - 1)]

    for message in catalogue:
        english, strings = _forms(message.id)[0], _forms(message.string)
        if not english or message.fuzzy or not all(strings):
            continue
        if all(_fits(message, string) for string in strings):
            messages[english] = forms_of(strings)
        else:
            faulty.append(english)
    return messages, faulty


def _forms(text: str | tuple[str, ...] | list[str] | None) -> list[str]:
    return [text or ""] if text is None or isinstance(text, str) else list(text)


def _fits(message: Message, translation: str) -> bool:
    def placeholders(text: str) -> set[str]:
        return {name.lower() for name in PLACEHOLDER.findall(text)} - set(STUDY_WORDS)

    wanted, found = placeholders(_forms(message.id)[0]), placeholders(translation)
    return found == wanted or (message.pluralizable and found == wanted - {"number"})


def _start_catalogue(path: Path, code: str) -> None:
    blank = Catalog(_locale(code), project="habcast", header_comment="# The bulletin's messages.", fuzzy=False)
    for message in _catalogue(COMPLETE):
        if message.id:
            blank.add(message.id, auto_comments=message.auto_comments)
    path.parent.mkdir(exist_ok=True)
    with atomic(path) as partial, partial.open("wb") as file:
        write_po(file, blank, width=0)
