"""Bulletins from the NIFS API."""

import json
import os
from dataclasses import dataclass
from datetime import date
from itertools import groupby
from pathlib import Path
from urllib.parse import quote

from habcast.config.fetch import Nifs
from habcast.config.params import Params
from habcast.errors import HabcastError
from habcast.sources.download.client import Absent, Client, Outage, Refused
from habcast.sources.download.jobs import Cost, Job
from habcast.sources.download.periods import DAY, Period
from habcast.sources.places.nifs import MAX_BYTES, parse_reply

KEY = "NIFS_API_KEY"
RECENT_DAYS = 30


def api_key() -> str:
    return os.environ.get(KEY, "").strip()


@dataclass(frozen=True, kw_only=True)
class Bulletins(Job):
    first: date
    last: date
    revised = True

    def get(self, client: Client, endpoint: Nifs, target: Path) -> str:
        key = api_key()
        url = endpoint.url.format(key=quote(key, safe=""), start=f"{self.first:%Y%m%d}", end=f"{self.last:%Y%m%d}")

        def attempt() -> None:
            try:
                client.download(endpoint, url, target, limit=MAX_BYTES)
                text = _checked(target.read_bytes())
            except Absent:  # a quiet period is an empty list, so this says nothing about blooms
                raise Refused("the API is not at this address; check fetch.nifs.url") from None
            for spelling in (key, quote(key, safe=""), json.dumps(key)[1:-1]):
                text = text.replace(spelling, "KEY")
            target.write_text(text, encoding="utf-8")

        client.retried(attempt)
        return ""

    def cost(self) -> Cost:
        size = 300 * ((self.last - self.first).days + 1)
        return Cost(1, size, size)


def _checked(raw: bytes) -> str:
    """A successful reply's text. The server's own words are never shown, as they may quote the key."""
    try:
        reply = json.loads(raw)
        code = reply["header"]["resultCode"]
        if code == "02":
            raise Refused(f"NIFS result code 02, which probably means a bad key; check {KEY}")
        if code != "00":
            raise Outage(f"NIFS result code {int(code) % 100:02}")
        if all(row["day_report"] for row in parse_reply(raw, "the reply")):
            return json.dumps(reply, ensure_ascii=False)
    except (HabcastError, ValueError, KeyError, TypeError, RecursionError):
        pass
    raise Outage("the reply is not a list of bulletins")


def plan(params: Params, period: Period) -> list[Job]:
    """A request for each month of a season, or one for the weeks up to an issue day."""
    assert params.fetch.nifs
    months = [list(days) for _, days in groupby(period.days, key=lambda day: (day.year, day.month))]
    spans = [(period.issue - RECENT_DAYS * DAY, period.issue)] if period.issue else [(m[0], m[-1]) for m in months]
    return [
        Bulletins(
            path=f"nifs_api/redtideList_{first:%Y%m%d}_{last:%Y%m%d}.json",
            time=period.midnight(last + DAY),
            endpoints=[params.fetch.nifs],
            first=first,
            last=last,
        )
        for first, last in spans
    ]
