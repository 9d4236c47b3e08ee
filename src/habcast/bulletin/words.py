"""Text that can be put in any language. Catalogues hold the first arguments of `say` and `counted`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

import pandas as pd
from babel import Locale

from habcast.bulletin.languages import Language
from habcast.config.bulletin import CELLS_PER_LITRE, Bulletin

PLAIN_ENGLISH = Language()
REMEMBERED = 4096  # of the phrases that a page repeats for many sites


@dataclass(frozen=True, eq=False)
class Text:
    spoken: Callable[[Language], str]

    @property
    def en(self) -> str:
        """For files that programs read, so no setting or catalogue changes it."""
        return self.spoken(PLAIN_ENGLISH)


def _put(value: Any, language: Language) -> str:
    value = dated(value) if isinstance(value, pd.Timestamp) else value
    return value.spoken(language) if isinstance(value, Text) else str(value)


def _filled(wording: Callable[[Language], str], values: dict[str, Any]) -> Text:
    def spoken(language: Language) -> str:
        return language.fill(wording(language), {key: _put(value, language) for key, value in values.items()})

    return Text(spoken)


def say(english: str, /, **values: Any) -> Text:
    """A value that is a Text or a day is put in the same language."""
    return _filled(lambda language: language.translate(english), values)


def counted(one: str, many: str, number: int, /, **values: Any) -> Text:
    return _filled(lambda language: language.translate(one, many, number), values | {"number": figure(number)})


def verbatim(text: str) -> Text:
    return Text(lambda _: text)


def named(name: str) -> Text:
    """A word or a name from params.yaml."""
    return Text(lambda language: language.term(name))


def figure(number: float) -> Text:
    """With the language's own separators."""
    return Text(lambda language: _in_figures(number, language.locale))


@lru_cache(REMEMBERED, typed=True)
def _in_figures(number: float, locale: Locale) -> str:
    return locale.decimal_formats[None].apply(number, locale)


def remembered(text: Text) -> Text:
    """The same text, worded only once for each language."""
    return Text(cache(text.spoken))


def density(settings: Bulletin, cells_per_litre: float) -> Text:
    amount = figure(cells_per_litre / CELLS_PER_LITRE[settings.unit])
    return say("{amount} {unit}", amount=amount, unit=named(settings.unit))


def _month(day: pd.Timestamp) -> Text:
    return Text(lambda language: language.locale.months["format"]["abbreviated"][day.month])


def weekday(day: pd.Timestamp) -> Text:
    return Text(lambda language: language.locale.days["format"]["abbreviated"][day.weekday()])


def dated(day: pd.Timestamp) -> Text:
    return say("{day} {month}", day=day.day, month=_month(day))


def dated_in_full(day: pd.Timestamp) -> Text:
    return say("{date} {year}", date=day, year=day.year)


def span(first: pd.Timestamp, last: pd.Timestamp) -> Text:
    if first == last:
        return dated(first)
    if first.month == last.month:
        return say("{first}-{last} {month}", first=first.day, last=last.day, month=_month(first))
    return say("{first} to {last}", first=first, last=last)


def days(number: int) -> Text:
    return counted("{number} day", "{number} days", number)


def site_count(number: int) -> Text:
    return counted("{number} {site}", "{number} {sites}", number)


def joined(texts: Sequence[Text], between: str = " ") -> Text:
    return Text(lambda language: between.join(text.spoken(language) for text in texts))


def listed(items: Sequence[Text], most: int = 3) -> Text:
    if (rest := len(items[most:])) > 1:  # "1 more" is no shorter than its name
        return say("{names} and {number} more", names=joined(items[:most], ", "), number=rest)
    if len(items) > 1:
        return say("{names} and {last}", names=joined(items[:-1], ", "), last=items[-1])
    return joined(items)


def points(probability: float) -> int:
    """The percentage that is shown: rounded down, so that a figure never seems to belong to the next band."""
    return min(int(probability * 100 + 1e-9), 99)


def percent(probability: float) -> str:
    return f"{shown}%" if (shown := points(probability)) else "<1%"


def position(lat: float, lon: float, digits: int = 2) -> str:
    lon = (lon + 180) % 360 - 180
    return f"{abs(lat):.{digits}f}°{'NS'[int(lat < 0)]} {abs(lon):.{digits}f}°{'EW'[int(lon < 0)]}"
