"""Join what the NIFS API's list and details say of a bulletin. Where they disagree, the bloom counts."""

import html
import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from habcast.errors import HabcastError
from habcast.files import write_text
from habcast.sources.places.nifs import as_list, parse_reply

Bulletin = dict[str, Any]
Row = dict[str, Any]

# A stored bulletin says under STATE whether its detail is in it.
STATE, MERGED, LACKING = "detail", "merged", "lacking"
PROSE = ("txt_progress", "txt_breaking", "txt_afterview", "txt_request", "txt_reference")  # only details have these
DOUBT_ROW = {"nam_biology": "unidentified", "txt_seas": "", "min_density": "", "max_density": ""}
ALERT = re.compile("특보|주의보|경보")  # special notice, advisory, warning
OVER = re.compile(r"(해제|없음|없습니다)\W*$")  # lifted, none
CLAUSE_BREAK = re.compile(r"[\r\n]+|<br[^>]*>|</(?:p|div|li)>|[-•○◦]\s")
TRACE = 1e-9  # a blank density outranks a zero, and yields to any count


def bulletins_of(reply: dict[str, Any]) -> list[Bulletin]:
    return as_list(reply["body"].get("item"))


def held_bulletins(path: Path) -> list[Bulletin]:
    """Those of a stored reply. A damaged file has none, and the reader reports it."""
    try:
        parse_reply(raw := path.read_bytes(), path.name)
    except FileNotFoundError, HabcastError:
        return []
    return bulletins_of(json.loads(raw))


def reply_text(bulletins: Iterable[Bulletin]) -> str:
    """In the list's own form."""
    reply = {"header": {"resultCode": "00", "resultMsg": "success"}, "body": {"item": list(bulletins)}}
    return json.dumps(reply, ensure_ascii=False)


def identity(bulletin: Bulletin) -> tuple[str, str]:
    return str(bulletin.get("day_report")), str(bulletin.get("cod_news") or "")


def from_detail(detail: Bulletin) -> Bulletin:
    """A detail's rows and prose, and a row that casts doubt for each alert that it says is in force."""
    rows = as_list(detail.get("item2"))
    alerts = [DOUBT_ROW | {"txt_seas": place} for place in alerted_places(str(detail.get("txt_breaking") or ""))]
    prose = {key: detail[key] for key in PROSE if detail.get(key)}
    return prose | {"item2": rows + alerts, STATE: MERGED if rows else LACKING}


def alerted_places(prose: str) -> list[str]:
    """Alerts are written as `HEADING : PLACES`. One is in force unless its heading ends by calling it off."""
    places = []
    for clause in CLAUSE_BREAK.split(html.unescape(prose)):
        heading, _, place = re.sub(r"<[^>]*>", "", clause).replace("：", ":").partition(":")
        bare_heading = re.sub(r"\([^)]*\)?", "", heading)
        if ALERT.search(heading + place) and not OVER.search(bare_heading) and not OVER.match(place.strip()):
            places.append(place.strip() or heading.strip())
    return places


def joined(first: Bulletin, *others: Bulletin) -> Bulletin:
    """One bulletin with every row of its versions. Until a detail is among them, it also has a row of doubt."""
    versions = (first, *others)
    rows: dict[tuple[str, ...], Row] = {}
    for version in versions:
        for row in as_list(version.get("item2")):
            if row != DOUBT_ROW:
                key = tuple(re.sub(r"\s", "", str(row.get(name) or "")) for name in ("nam_biology", "txt_seas"))
                rows[key] = max(rows.get(key, row), row, key=_density)
    merged = any(version.get(STATE) == MERGED for version in versions)
    prose = {key: version[key] for version in others for key in PROSE if key in version}
    if merged:
        return first | prose | {"item2": list(rows.values()), STATE: MERGED}
    return first | prose | {"item2": [*rows.values(), DOUBT_ROW], STATE: LACKING}


def share_details(folder: Path) -> None:
    """Issue days overlap, so a detail that one file lacks may be in another. Its row of doubt must not outlive that."""
    files = {path: held_bulletins(path) for path in sorted(folder.glob("redtideList_*.json"))}
    whole = {identity(one): one for held in files.values() for one in held if one.get(STATE) == MERGED}
    for path, held in files.items():
        mended = [
            joined(one, whole[identity(one)]) if one.get(STATE) == LACKING and identity(one) in whole else one
            for one in held
        ]
        if mended != held:
            write_text(path, reply_text(mended))


def _density(row: Row) -> float:
    text = str(row.get("max_density") or row.get("min_density") or "").replace(",", "")
    return max(map(float, re.findall(r"[0-9]+(?:\.[0-9]+)?", text)), default=TRACE)
