"""Text in English and Korean."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd
from markupsafe import Markup

from habcast.config.bulletin import Bulletin
from habcast.variables import VARIABLES

KOREAN_LABELS = {
    "air temperature": "기온",
    "relative humidity": "상대습도",
    "eastward wind": "동서 바람(동향 +)",
    "northward wind": "남북 바람(북향 +)",
    "precipitation": "강수량",
    "latent heat flux": "잠열속",
    "sensible heat flux": "현열속",
    "eastward wind stress": "동서 바람 응력",
    "northward wind stress": "남북 바람 응력",
    "sunlight": "일사량",
    "downward longwave flux": "하향 장파 복사",
    "reflected sunlight": "반사 일사량",
    "upward longwave flux": "상향 장파 복사",
    "sea surface height": "해수면 높이",
    "eastward current": "동서 유속(동향 +)",
    "northward current": "남북 유속(북향 +)",
    "sea temperature": "수온",
    "salinity": "염분",
    "wind speed": "풍속",
    "air pressure": "기압",
    "wave height": "파고",
    "river flow": "하천 유량",
}


@dataclass(frozen=True)
class Text:
    en: str
    ko: str

    def __html__(self) -> Markup:
        """A page holds both languages, and its style sheet shows one."""
        return Markup('<span lang="en">{}</span><span lang="ko">{}</span>').format(self.en, self.ko)


def say(en: str, ko: str, **values: Any) -> Text:
    """Fill both wordings. A value that is a Text or a day is put in each one's language."""
    values = {key: dated(value) if isinstance(value, pd.Timestamp) else value for key, value in values.items()}
    english = {key: value.en if isinstance(value, Text) else value for key, value in values.items()}
    korean = {key: value.ko if isinstance(value, Text) else value for key, value in values.items()}
    return Text(en.format(**english), ko.format(**korean))


def dated(day: pd.Timestamp) -> Text:
    return Text(f"{day.day} {day:%b}", f"{day.month}월 {day.day}일")


def weekday(day: pd.Timestamp) -> Text:
    return Text(f"{day:%a}", "월화수목금토일"[day.weekday()])


def span(first: pd.Timestamp, last: pd.Timestamp) -> Text:
    if first == last:
        return dated(first)
    if first.month == last.month:
        return say("{start}-{b}", "{a}~{end}일", a=first, b=last, start=first.day, end=last.day)
    return say("{a} to {b}", "{a}~{b}", a=first, b=last)


def counted(number: int, noun: str, counter: str) -> Text:
    return Text(f"{number:,} {noun}{'' if number == 1 else 's'}", f"{number:,}{counter}")


def listed(items: Sequence[Text], most: int = 3) -> Text:
    english, korean = [item.en for item in items[:most]], ", ".join(item.ko for item in items[:most])
    if rest := len(items[most:]):
        english, korean = [*english, f"{rest} more"], f"{korean} 외 {rest}곳"
    return Text(" and ".join(filter(None, [", ".join(english[:-1]), *english[-1:]])), korean)


def joined(sentences: Sequence[Text]) -> Text:
    return Text(" ".join(text.en for text in sentences), " ".join(text.ko for text in sentences))


def named(settings: Bulletin, name: str) -> Text:
    """A name from params.yaml."""
    return Text(name, settings.korean.get(name, name))


def label(variable: str) -> Text:
    english = VARIABLES[variable].label
    return Text(english, KOREAN_LABELS.get(english, english))


def percent(probability: float) -> str:
    """Rounded down, so that a figure never seems to belong to the next band."""
    return "<1%" if probability < 0.01 else f"{min(int(probability * 100 + 1e-9), 99)}%"


def position(lat: float, lon: float, digits: int = 2) -> str:
    lon = (lon + 180) % 360 - 180
    return f"{abs(lat):.{digits}f}°{'NS'[int(lat < 0)]} {abs(lon):.{digits}f}°{'EW'[int(lon < 0)]}"
