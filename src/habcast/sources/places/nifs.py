"""Replies of the NIFS API's redtideList."""

import json
import re
from typing import Any

import pandas as pd

from habcast.config.tables import Layout
from habcast.errors import HabcastError
from habcast.sources.tables import Table

MAX_BYTES = 20_000_000  # twenty years of bulletins are under 1 MB
FIELDS = ["day_report", "txt_seas", "nam_biology", "min_density", "max_density", "max_watertemp"]
REPLY = re.compile(r"redtideList_(\d{8})_(\d{8})\.json")


def days_asked(file_name: str) -> tuple[str, str] | None:
    """The first and last day that a stored reply covers, reports or not."""
    days = pd.to_datetime(match.groups(), errors="coerce") if (match := REPLY.fullmatch(file_name)) else None
    return None if days is None or days.hasnans else (f"{days[0]:%Y-%m-%d}", f"{days[1]:%Y-%m-%d}")


def parse_reply(raw: bytes, name: str) -> list[dict[str, str]]:
    """A record of `FIELDS` for each row of each bulletin. A bulletin without rows gives one, with only its date."""
    if len(raw) > MAX_BYTES:
        raise HabcastError(f"{name} is over {MAX_BYTES // 10**6} MB. Fetch shorter periods.")
    try:
        reply = json.loads(raw)
        if reply["header"]["resultCode"] != "00":
            # The server's own words are not shown, as they may quote the key.
            raise HabcastError(
                f"{name} is an error reply from NIFS, not a list of bulletins. Delete it and fetch again."
            )
        return [
            {key: "" if (value := (bulletin | row).get(key)) is None else str(value) for key in FIELDS}
            for bulletin in as_list(reply["body"].get("item"))
            for row in as_list(bulletin.get("item2")) or [{}]
        ]
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise HabcastError(f"{name} is not a whole reply of the NIFS API. Delete it and fetch again.") from error


def reply_table(raw: bytes, name: str, source: str) -> Table:
    """A reply as a table, so that its dates, species and densities are read like any other's."""
    cells = pd.DataFrame(parse_reply(raw, name), columns=FIELDS, dtype="str")
    cells.index += 1
    cells["max_density"] = cells.max_density.mask(cells.max_density == "", cells.min_density)
    layout = Layout(units={"count": "cells/mL"}, decimal="point")
    return Table(name, source, layout, "", cells, dict.fromkeys(FIELDS, ""))


def as_list(value: Any) -> list[Any]:
    """The API sends a single element bare, and none as nothing or as an empty string."""
    return value if isinstance(value, list) else [value] if value else []
