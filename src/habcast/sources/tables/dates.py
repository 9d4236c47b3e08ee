"""Dates and times as people write them."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta, timezone

from dateutil import parser

ORDERS = {"day-first": (2, 1, 0), "month-first": (2, 0, 1), "year-first": (0, 1, 2)}  # where year, month and day are
HOURS = {"UTC": 0, "GMT": 0, "KST": 9, "JST": 9, "EST": -5, "EDT": -4, "PST": -8, "PDT": -7, "CET": 1, "CEST": 2}
ZONES = {name: timezone(timedelta(hours=hours)) for name, hours in HOURS.items()}
YEARS = range(1850, 2200)
ISO = re.compile(r"\d{4}-\d\d-\d\d([ T]([01]\d|2[0-3]):\d\d(:\d\d)?)?", re.ASCII)
NUMERIC = re.compile(r"(\d{1,4}) ?[-/.년] ?(\d{1,2}) ?[-/.월] ?(\d{1,4})(?!\d)[.일,]?[T ]*(.*)")
YEAR_NOT_FIRST = re.compile(r"(\w{3,9},? )?\d\d? ?[-/.] ?\d")
CLOCK = re.compile(
    r"(?:(\d\d?)(?::(\d\d?)(?::(\d\d?)(?:[.,]\d+)?)?)? ?([AP]M)?)? ?([A-Z]{1,4})? ?(?:([-+])(\d\d?):?(\d\d)?)?",
    re.IGNORECASE,
)
INTERVAL = re.compile(r"(\d{4}-\d\d-\d\d(?:[T ][\d:.+Z-]+)?) ?(?:/|~|--| to ) ?(\d\d[\d:.+TZ -]*)")
EXCEL_EPOCH = datetime(1899, 12, 30)
MAX_LENGTH = 60


def readings(texts: Sequence[str], order: str | None) -> dict[str, list[datetime | None]]:
    """The texts as times under each order of day and month that reads most of them. None marks unreadable text.

    Several entries mean that the texts are ambiguous.
    """
    if not any(map(YEAR_NOT_FIRST.match, texts)):
        order = "year-first"
    read = {name: [moment(text, name) for text in texts] for name in ([order] if order else ORDERS)}
    fewest = min(times.count(None) for times in read.values())
    best: dict[str, list[datetime | None]] = {}
    for name, times in read.items():
        if times.count(None) == fewest and times not in best.values():
            best[name] = times
    return best


def ends(text: str) -> tuple[str, str]:
    """The start and end of an ISO interval, such as `2019-08-20/22`. Any other text is both."""
    if not (match := INTERVAL.fullmatch(text)):
        return text, text
    start, end = match.groups()
    if end[2:3] == ":":
        return start, start  # it ends on the same day
    day = re.split("[T ]", end)[0]
    return start, start[: max(len("2019-08-20") - len(day), 0)] + end


def moment(text: str, order: str) -> datetime | None:
    """One cell as a time, aware if it names a zone."""
    try:
        value = datetime.fromisoformat(text) if ISO.fullmatch(text) else _spelled(text, order)
    except ValueError, OverflowError:
        return None
    return value if value.year in YEARS else None


def _spelled(text: str, order: str) -> datetime:
    if len(text) > MAX_LENGTH:
        raise ValueError(text)
    text = re.sub(r" ?\(\w\)|\b(mon|tue|wed|thu|fri|sat|sun)[a-z]*,? ", "", text, flags=re.IGNORECASE)
    if match := re.fullmatch(r"((?:19|20)\d\d)(\d\d)(\d\d)(?:\.0|[T ]?(\d\d):?(\d\d)?:?(\d\d)?(\D.*)?)?", text):
        year, month, day, *clock, zone = match.groups("")
        return _at(datetime(int(year), int(month), int(day)), ":".join(filter(None, clock)) + zone)
    if re.fullmatch(r"[2-7]\d{4}([.,]\d+)?", text):
        return EXCEL_EPOCH + timedelta(seconds=round(float(text.replace(",", ".")) * 86400))
    if re.fullmatch(r"\d{9,10}(\.\d+)?|\d{12,13}", text):
        return datetime.fromtimestamp(float(text) / (1000 if float(text) > 1e11 else 1), UTC)
    if match := NUMERIC.fullmatch(text):
        year, month, day = (
            match[1 + at] for at in ORDERS["year-first" if len(match[1]) == 4 or "년" in text else order]
        )
        if len(year) not in (2, 4):
            raise ValueError(text)
        full = int(year) if len(year) == 4 else datetime.strptime(year, "%y").year
        return _at(datetime(full, int(month), int(day)), match[4])
    if match := re.fullmatch(r"(.*?[A-Za-z]{3}.*?),?(?: (\d\d?:.*))?", text):
        # dateutil fills what is missing from its default, so two defaults expose a partial date.
        first, second = (parser.parse(match[1], default=datetime(2000 + n, n, n), ignoretz=True) for n in (1, 3))
        if first == second:
            return _at(first, match[2] or "")
    raise ValueError(text)


def _at(day: datetime, clock: str) -> datetime:
    clock = re.sub(r"(오전|오후) ?(.*)", lambda m: f"{m[2]} {'AM' if m[1] == '오전' else 'PM'}", clock)
    if not (
        match := CLOCK.fullmatch(re.sub(r"[시분] ?(?=\d)", ":", clock).translate(dict.fromkeys(map(ord, "시분초"))))
    ):
        raise ValueError(clock)
    hour, minute, second = (int(part or 0) for part in match.group(1, 2, 3))
    half, zone, sign = (match[4] or "").upper(), (match[5] or "").upper(), match[6]
    if hour > (12 if half else 24) or minute > 59 or second > 60 or zone not in ("", "Z", *ZONES):
        raise ValueError(clock)
    value = day + timedelta(hours=hour % 12 + 12 * (half == "PM") if half else hour, minutes=minute, seconds=second)
    if sign:
        offset = timedelta(hours=int(match[7]), minutes=int(match[8] or 0))
        return value.replace(tzinfo=timezone(-offset if sign == "-" else offset))
    return value.replace(tzinfo=ZONES.get(zone, UTC)) if zone else value
