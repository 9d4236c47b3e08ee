"""The `fetch` block: where downloads come from."""

from datetime import datetime, timedelta
from string import Formatter
from typing import Annotated, Literal
from urllib.parse import urlsplit

from pydantic import AfterValidator, AwareDatetime, Field

from habcast.config.base import Block


def _template(*, needs: str, may_have: str = "") -> AfterValidator:
    """Only plain placeholders pass, so that filling a template evaluates nothing."""
    allowed = [*needs.split(), *may_have.split()]

    def check(text: str) -> str:
        parts = urlsplit(text)
        if parts.scheme not in ("http", "https") or not parts.hostname or "{" in parts.netloc:
            raise ValueError("an address starts with https:// or http:// and a fixed host")
        found = [part[1:] for part in Formatter().parse(text) if part[1] is not None]
        if any(name not in allowed or spec or conversion for name, spec, conversion in found):
            raise ValueError(f"the placeholders allowed here are {{{'}, {'.join(allowed)}}}")
        if lacking := [name for name in needs.split() if f"{{{name}}}" not in text]:
            raise ValueError(f"the address needs {{{'}, {'.join(lacking)}}}")
        return text

    return AfterValidator(check)


GfsTemplate = Annotated[str, _template(needs="yyyy mm dd hh fff")]
HycomTemplate = Annotated[str, _template(needs="variables north south west east start end", may_have="yyyy part")]
NifsTemplate = Annotated[str, _template(needs="key start end")]


class Endpoint(Block):
    url: str
    requests_per_minute: float = Field(60, gt=0)


class Archive(Endpoint):
    start: AwareDatetime | None = None
    end: AwareDatetime | None = None
    last_days: int | None = Field(None, ge=1, le=3660)

    def covers(self, time: datetime, now: datetime) -> bool:
        kept = self.last_days is None or time >= now - timedelta(days=self.last_days)
        return kept and (self.start or time) <= time <= (self.end or time)


class GfsArchive(Archive):
    url: GfsTemplate
    index: GfsTemplate | None = None
    degrees: float = Field(0.25, gt=0, le=5)
    leads: Literal["all", "short", "long"] = "all"  # short is up to 6 hours


class HycomArchive(Archive):
    url: HycomTemplate
    longitudes: Literal["0..360", "-180..180"] = "0..360"


class Gfs(Block):
    archives: list[GfsArchive] = Field(min_length=1, max_length=50)
    connections: int = Field(4, ge=1, le=16)


class Hycom(Block):
    archives: list[HycomArchive] = Field(min_length=1, max_length=50)
    forecast: HycomArchive | None = None


class Nifs(Endpoint):
    url: NifsTemplate


class Fetch(Block):
    gfs: Gfs | None = None
    hycom: Hycom | None = None
    nifs: Nifs | None = None
    margin_degrees: float = Field(1, ge=0.5, le=10)
    timeout_seconds: float = Field(120, gt=0, le=3600)
    deadline_seconds: float = Field(3600, gt=0, le=86400)
    attempts: int = Field(4, ge=1, le=10)
    backoff_seconds: float = Field(2, ge=0, le=600)
    throttle_seconds: float = Field(60, ge=0, le=600)
    give_up_after: int = Field(5, ge=1)
