"""An ArcGIS layer's query as a CSV file. Such a server sends JSON, a page at a time, with dates in milliseconds."""

import json
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from habcast.config.fetch import Endpoint
from habcast.sources.download.client import Client, quoted
from habcast.sources.download.failures import Outage, Refused

MAX_PAGES = 200
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class Sheet(NamedTuple):
    rows: list[dict[str, Any]]
    more: bool


def download_layer(client: Client, endpoint: Endpoint, url: str, target: Path, *, limit: int) -> None:
    sheets = [client.retried(partial(_sheet, client, endpoint, url, target, limit))]
    while sheets[-1].more:
        following = f"{url}&resultOffset={sum(len(sheet.rows) for sheet in sheets)}"
        sheets.append(client.retried(partial(_sheet, client, endpoint, following, target, limit)))
        if sheets[-1] == sheets[-2] or len(sheets) > MAX_PAGES:
            raise Refused("the layer will not send all its records; set a shorter period in every")
    rows = [row for sheet in sheets for row in sheet.rows]
    target.write_text(pd.DataFrame(rows, dtype=object).to_csv(index=False) if rows else "", encoding="utf-8")


def _sheet(client: Client, endpoint: Endpoint, url: str, scratch: Path, limit: int) -> Sheet:
    client.download(endpoint, url, scratch, limit=limit)
    try:
        reply = json.loads(scratch.read_bytes())
        if "error" in reply:  # which comes with status 200
            raise Outage(f"the layer refused the query ({quoted(str(reply['error']['message']))}); check the address")
        rows = [dict(feature["attributes"]) for feature in reply["features"]]
        dates = [field["name"] for field in reply.get("fields", []) if field["type"] == "esriFieldTypeDate"]
        for row in rows:
            row |= {name: _stamp(row[name]) for name in dates if row.get(name) is not None}
        return Sheet(rows, bool(reply.get("exceededTransferLimit")))
    except ValueError, LookupError, TypeError, OverflowError, RecursionError:
        raise Outage("the reply is not an ArcGIS layer's records; the address needs f=json") from None


def _stamp(milliseconds: float) -> str:
    return f"{EPOCH + timedelta(milliseconds=milliseconds):%Y-%m-%dT%H:%M:%SZ}"
