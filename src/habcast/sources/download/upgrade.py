"""Bring the `fetch` block of an earlier release up to date. The old block still works, but downloads more."""

from collections.abc import MutableMapping
from typing import Any

from ruamel.yaml import YAML

from habcast.workspace import PACKAGE

NCEI_HISTORY = "https://www.ncei.noaa.gov/oa/prod-model/global-forecast-system/access/historical/"
NCEI = "https://www.ncei.noaa.gov/"
FEED_BY_PART = "https://ncss.hycom.org/thredds/ncss/FMRC_ESPC-D-V02_{part}/FMRC_ESPC-D-V02_{part}_best.ncd?"


def upgrade_fetch(block: MutableMapping[str, Any] | None) -> list[str]:
    """Edit the block in place, and return a sentence for each change. Addresses that the user chose stay."""
    changes = []
    archives = ((block or {}).get("gfs") or {}).get("archives") or []
    urls = [str(archive.get("url")) for archive in archives]
    if any(url.startswith(NCEI_HISTORY) for url in urls) and not any("{variables}" in url for url in urls):
        bundled = YAML().load(PACKAGE / "studies/korea-gfs.yaml")["fetch"]["gfs"]["archives"]
        subsets = next(dict(archive) for archive in bundled if "{variables}" in archive["url"])
        archives.insert(next(place for place, url in enumerate(urls) if url.startswith(NCEI)), subsets)
        changes.append(
            "fetch.gfs.archives now asks NCAR's subset service for 2015 to 2020, because NCEI may send only whole "
            "files for those years. The address has not been tried live: run `habcast fetch --check`."
        )
    feed = ((block or {}).get("hycom") or {}).get("forecast") or {}
    if str(feed.get("url")).startswith(FEED_BY_PART):
        feed["url"] = feed["url"].replace("{part}", "{group}")
        changes.append("fetch.hycom.forecast now gets both currents in one request.")
    return changes
