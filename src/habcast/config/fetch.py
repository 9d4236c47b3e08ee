"""The `fetch` block: where downloads come from."""

import re
from datetime import datetime, timedelta
from pathlib import PurePosixPath
from string import Formatter
from typing import Annotated, ClassVar, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, AwareDatetime, Field, model_validator

from habcast.config.base import Block, Name

BOUNDS = "north south west east"
DATE_FORMAT = re.compile(r"(%[YymdjHMS]|[-/.:_TZ]){1,30}")
HYCOM_TIMEOUT_SECONDS = 420  # it is silent while it cuts a subset, which other clients have seen take 7 minutes
Longitudes = Literal["0..360", "-180..180"]


def placeholders(template: str) -> set[str]:
    return {name for _, name, _, _ in Formatter().parse(template) if name is not None}


def _template(*, needs: str = "", may_have: str = "", dates: str = "") -> AfterValidator:
    """Only plain placeholders pass, so that filling a template evaluates nothing. `dates` may have a format."""
    allowed = [*needs.split(), *dates.split(), *may_have.split()]

    def is_plain(name: str, spec: str | None, conversion: str | None) -> bool:
        formatted = name in dates.split() and DATE_FORMAT.fullmatch(spec or "")
        return name in allowed and not conversion and bool(formatted or not spec)

    def check(text: str) -> str:
        parts = urlsplit(text)
        if parts.scheme not in ("http", "https") or not parts.hostname or "{" in parts.netloc:
            raise ValueError("an address starts with https:// or http:// and a fixed host")
        if not all(name is None or is_plain(name, *rest) for _, name, *rest in Formatter().parse(text)):
            raise ValueError(f"the placeholders allowed here are {{{'}, {'.join(allowed)}}}")
        if lacking := [name for name in needs.split() if name not in placeholders(text)]:
            raise ValueError(f"the address needs {{{'}, {'.join(lacking)}}}")
        return text

    return AfterValidator(check)


def _stored_name(text: str) -> str:
    path = PurePosixPath(text)
    if not path.parts or path.is_absolute() or "\\" in text or any(part.startswith(".") for part in path.parts):
        raise ValueError("give a path inside data/, such as buoys/fetched_{period}.csv")
    if re.search(r"[{}*?]", text.replace("{period}", "")):
        raise ValueError("the only placeholder allowed here is {period}")
    return text


CycleTemplate = Annotated[str, _template(needs="yyyy mm dd hh fff")]
GfsTemplate = Annotated[str, _template(needs="yyyy mm dd hh fff", may_have=f"variables {BOUNDS}")]
HycomTemplate = Annotated[str, _template(needs=f"variables {BOUNDS} start end", may_have="yyyy part group")]
FeedTemplate = Annotated[str, _template(dates="start end", may_have=f"yyyy mm dd {BOUNDS}")]


class Endpoint(Block):
    url: str
    requests_per_minute: float = Field(60, gt=0)
    timeout_seconds: float | None = Field(None, gt=0, le=3600)
    has_secret: ClassVar[bool] = False  # if so, nothing that the server says may be shown
    follows_redirects: ClassVar[bool] = False


class Archive(Endpoint):
    start: AwareDatetime | None = None
    end: AwareDatetime | None = None
    last_days: int | None = Field(None, ge=1, le=3660)

    def covers(self, time: datetime, now: datetime) -> bool:
        kept = self.last_days is None or time >= now - timedelta(days=self.last_days)
        return kept and (self.start or time) <= time <= (self.end or time)


class GfsArchive(Archive):
    url: GfsTemplate
    index: CycleTemplate | None = None
    degrees: float = Field(0.25, gt=0, le=5)
    leads: Literal["all", "short", "long"] = "all"  # short is up to 6 hours

    @property
    def subsets(self) -> bool:
        """Whether this is a THREDDS subset service, which cuts out the fields and the area itself."""
        return "variables" in placeholders(self.url)

    @model_validator(mode="after")
    def _subset_is_whole(self) -> Self:
        subset = {"variables", *BOUNDS.split()}
        if (given := subset & placeholders(self.url)) and (given != subset or self.index):
            raise ValueError("a subset service needs {variables}, {north}, {south}, {west} and {east}, and no index")
        return self


class HycomArchive(Archive):
    url: HycomTemplate
    longitudes: Longitudes = "0..360"
    timeout_seconds: float | None = Field(HYCOM_TIMEOUT_SECONDS, gt=0, le=3600)


class FeedArchive(Archive):
    url: FeedTemplate
    longitudes: Longitudes = "-180..180"
    follows_redirects = True

    @property
    def dated(self) -> bool:
        return bool(placeholders(self.url) - set(BOUNDS.split()))


class Gfs(Block):
    archives: list[GfsArchive] = Field(min_length=1, max_length=50)
    connections: int = Field(4, ge=1, le=16)


class Hycom(Block):
    archives: list[HycomArchive] = Field(min_length=1, max_length=50)
    forecast: HycomArchive | None = None


class Nifs(Endpoint):
    url: Annotated[str, _template(needs="key start end")]
    detail: Annotated[str, _template(needs="key code")] | None = None  # by default, beside the list
    has_secret = True


class Feed(Block):
    """Where one of the study's sources gets new files."""

    archives: list[FeedArchive] = Field(min_length=1, max_length=50)
    file: Annotated[str, AfterValidator(_stored_name)]
    every: Literal["day", "month", "year"] = "month"
    settle_days: int = Field(14, ge=0, le=366)
    reply: Literal["file", "arcgis"] = "file"
    rename: dict[str, str] = Field({})
    dates_only: bool = False

    @property
    def dated(self) -> bool:
        return "{period}" in self.file

    @model_validator(mode="after")
    def _a_file_for_each_period(self) -> Self:
        if any(archive.dated != self.dated for archive in self.archives):
            raise ValueError("put {period} in file if the addresses have dates, and leave it out if they have none")
        return self


class Fetch(Block):
    gfs: Gfs | None = None
    hycom: Hycom | None = None
    nifs: Nifs | None = None
    feeds: dict[Name, Feed] = Field({})  # by the name of the source
    margin_degrees: float = Field(1, ge=0.5, le=10)
    ask_above_gigabytes: float = Field(5, gt=0)
    issue_day_minutes: float = Field(45, gt=0, le=1440)
    timeout_seconds: float = Field(120, gt=0, le=3600)
    deadline_seconds: float = Field(3600, gt=0, le=86400)
    attempts: int = Field(4, ge=1, le=10)
    backoff_seconds: float = Field(2, ge=0, le=600)
    throttle_seconds: float = Field(60, ge=0, le=600)
    give_up_after: int = Field(5, ge=1)
