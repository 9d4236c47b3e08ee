"""Bulletins from the NIFS API: the list for some days, and then the detail of each."""

import json
import os
import re
from dataclasses import dataclass
from datetime import date
from functools import partial
from itertools import groupby
from pathlib import Path
from urllib.parse import quote

from habcast.config.fetch import Nifs
from habcast.config.params import Params
from habcast.errors import HabcastError
from habcast.sources.download import details
from habcast.sources.download.client import Client
from habcast.sources.download.details import LACKING, STATE, Bulletin, identity
from habcast.sources.download.failures import Absent, Incomplete, Outage, Refused, Spent
from habcast.sources.download.jobs import HELD, Cost, Job
from habcast.sources.download.periods import DAY, Period
from habcast.sources.places.nifs import MAX_BYTES, parse_reply

KEY = "NIFS_API_KEY"
FOLDER = "nifs_api"
REFETCHED_DAYS = 30
BULLETIN_BYTES = 3000  # for estimates


def api_key() -> str:
    return os.environ.get(KEY, "").strip()


def detail_address(endpoint: Nifs) -> str:
    if endpoint.detail:
        return endpoint.detail
    if "id=redtideList" not in endpoint.url:
        raise Refused("the address of the details is unknown; set fetch.nifs.detail")
    undated = re.sub(r"(?<=[?&])\w+=\{(start|end)\}&?", "", endpoint.url).rstrip("&")
    return undated.replace("id=redtideList", "id=redtideDetail") + "&cod_news={code}"


@dataclass(frozen=True, kw_only=True)
class Bulletins(Job):
    first: date
    last: date
    variables: tuple[str, ...] = ("list", "details")  # so that a file of the list alone is fetched again
    revised = True

    def get(self, client: Client, endpoint: Nifs, target: Path) -> str:
        bulletins: dict[tuple[str, str], Bulletin] = {}
        for one in [*details.held_bulletins(target.with_name(HELD)), *self._list(client, endpoint, target)]:
            bulletins[identity(one)] = details.joined(one, bulletins.get(identity(one), {}))
        outage, in_a_row = "", 0
        for key in sorted(bulletins, reverse=True):  # the newest matter most
            if in_a_row >= client.settings.give_up_after:
                break
            try:
                bulletins[key] = details.joined(bulletins[key], *_details(client, endpoint, bulletins[key], target))
                in_a_row = 0
            except (Outage, Spent) as error:
                outage, in_a_row = outage or str(error), in_a_row + 1
        text = details.reply_text(bulletins[key] for key in sorted(bulletins))
        for spelling in (api_key(), quote(api_key(), safe=""), json.dumps(api_key())[1:-1]):
            text = text.replace(spelling, "KEY")
        target.write_text(text, encoding="utf-8")
        if outage:
            raise Incomplete(f"the list is kept, but not every bulletin's detail came: {outage}")
        lacking = sum(one[STATE] == LACKING for one in bulletins.values())
        return f"{lacking} bulletin(s) have no rows in their detail, so their days are in doubt" if lacking else ""

    def probe(self, client: Client, endpoint: Nifs, target: Path) -> str:
        if not (listed := self._list(client, endpoint, target)):
            return "no bulletin is listed for these days, so no detail was asked for"
        try:
            found = _details(client, endpoint, listed[-1], target)
        except Outage as error:
            raise Refused(f"the list works, but a bulletin's detail does not: {error}") from None
        if details.joined(listed[-1], *found)[STATE] == LACKING:
            raise Refused("the list works, but a bulletin's detail has no rows; check fetch.nifs.detail")
        return ""

    def _list(self, client: Client, endpoint: Nifs, scratch: Path) -> list[Bulletin]:
        url = endpoint.url.format(
            key=quote(api_key(), safe=""), start=f"{self.first:%Y%m%d}", end=f"{self.last:%Y%m%d}"
        )
        return client.retried(partial(_ask, client, endpoint, url, scratch, dated=True))

    def cost(self) -> Cost:
        days = (self.last - self.first).days + 1  # with a bulletin on each, at most
        return Cost(1 + days, *[BULLETIN_BYTES * days] * 3)


def _details(client: Client, endpoint: Nifs, bulletin: Bulletin, scratch: Path) -> list[Bulletin]:
    if not (code := str(bulletin.get("cod_news") or "")):
        return []
    url = detail_address(endpoint).format(key=quote(api_key(), safe=""), code=quote(code, safe=""))
    found = client.retried(partial(_ask, client, endpoint, url, scratch, dated=False))
    return [details.from_detail(one) for one in found if one.get("cod_news", code) == code]


def _ask(client: Client, endpoint: Nifs, url: str, scratch: Path, *, dated: bool) -> list[Bulletin]:
    """A successful reply's bulletins. The server's own words are never shown, as they may quote the key."""
    try:
        client.download(endpoint, url, scratch, limit=MAX_BYTES)
    except Absent:  # a quiet period is an empty list, so this says nothing about blooms
        raise Refused("the API is not at this address; check fetch.nifs") from None
    try:
        reply = json.loads(raw := scratch.read_bytes())
        code = reply["header"]["resultCode"]
        if code == "02":
            raise Refused(f"NIFS result code 02, which probably means a bad key; check {KEY}")
        if code != "00":
            raise Outage(f"NIFS result code {int(code) % 100:02}")
        if all(row["day_report"] or not dated for row in parse_reply(raw, "the reply")):
            return details.bulletins_of(reply)
    except HabcastError, ValueError, KeyError, TypeError, RecursionError:
        pass
    raise Outage("the reply is not a list of bulletins")


def plan(params: Params, period: Period) -> list[Job]:
    """A file for each month of a season, or one for the weeks up to an issue day."""
    assert params.fetch.nifs
    months = [list(days) for _, days in groupby(period.days, key=lambda day: (day.year, day.month))]
    spans = [(period.issue - REFETCHED_DAYS * DAY, period.issue)] if period.issue else [(m[0], m[-1]) for m in months]
    return [
        Bulletins(
            path=f"{FOLDER}/redtideList_{first:%Y%m%d}_{last:%Y%m%d}.json",
            time=period.midnight(last + DAY),
            endpoints=[params.fetch.nifs],
            first=first,
            last=last,
        )
        for first, last in spans
    ]
