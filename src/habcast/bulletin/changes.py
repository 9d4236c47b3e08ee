"""Today's forecast beside yesterday's.

Yesterday's peak was for a window that began a day earlier, so it can fall merely because a likely day has passed.
A move is therefore claimed only if the daily chances of the same days, in both forecasts, moved the same way.
"""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from habcast.bulletin.content import Content
from habcast.bulletin.scale import Band
from habcast.bulletin.waters import Water
from habcast.bulletin.words import Text, joined, listed, points, say, site_count
from habcast.daily.archive import REAL_TIME, Archive
from habcast.daily.day import FAILED
from habcast.daily.outlook import Outlook
from habcast.daily.sites import Site
from habcast.evidence.doubt import Doubt
from habcast.seasons import DAY
from habcast.serving.forecast import STANDING, Notice
from habcast.targets import OK, WINDOWS, Place

MOST_NAMES = 6


class Move(NamedTuple):
    before: float  # yesterday's peak
    now: float

    @property
    def way(self) -> int:
        """1, 0 or -1, by the figures as they are shown."""
        now, before = points(self.now), points(self.before)
        return (now > before) - (now < before)


@dataclass(frozen=True)
class Yesterday:
    """Yesterday's last forecast, on today's cells. Without one, nothing has moved."""

    outlook: Outlook  # today's
    peak: np.ndarray | None = None
    same_days: np.ndarray | None = None  # (day, row, column): its chances for the days of today's first window
    sites: dict[str, float] = field(default_factory=dict)  # their peaks

    @classmethod
    def read(cls, archive: Archive, outlook: Outlook, replayed: Content | None = None) -> Yesterday:
        """Only a peak that meant what today's does is compared with it.

        `replayed` is yesterday's newest issue, if this run makes it. It need not be in the archive yet.
        """
        issues = archive.issues(outlook.day - DAY)
        # A morning's readers saw what was issued yesterday, not a replay made since.
        alike = [issue for issue in issues if (issue.kind != REAL_TIME) == outlook.replay]
        if replayed and replayed.outlook.state != FAILED and (outlook.replay or not alike):
            return cls._of(replayed, outlook)
        alike = alike or issues
        if not alike or alike[-1].radius_km != outlook.radius_km or (places := alike[-1].places()) is None:
            return cls(outlook)
        maps = alike[-1].maps().reindex(lat=outlook.box.lats, lon=outlook.box.lons)
        same_days = maps.probability.sel(lead=slice(2, WINDOWS[0] + 1))
        ranks = (places.level == outlook.params.labels.level) & (places.last_lead == WINDOWS[0])
        sites = places[ranks & (places.place == Place.SITE)].drop_duplicates("site", keep=False)
        return cls(
            outlook, maps.peak_probability.values, same_days.values, sites.set_index("site").probability.to_dict()
        )

    @classmethod
    def _of(cls, replayed: Content, outlook: Outlook) -> Yesterday:
        before, names = replayed.outlook, Counter(site.name for site in replayed.sites)
        if before.radius_km != outlook.radius_km:
            return cls(outlook)
        sites = {site.name: site.peak for site in replayed.sites if site.peak_band >= 0 and names[site.name] == 1}
        return cls(outlook, before.peak, before.probability[1 : WINDOWS[0] + 1], sites)

    @cached_property
    def may_fall(self) -> bool:
        """Chances also sink when a report is missing or cannot be placed, which is no good news."""
        kinds = {flag.kind for flag in self.outlook.flags}
        return not any(kind == Notice.LATE or (isinstance(kind, Doubt) and kind not in STANDING) for kind in kinds)

    def of_site(self, site: Site) -> Move | None:
        if site.status != OK:
            return None
        if self.same_days is None:
            return None
        return self._move(self.sites.get(site.name, math.nan), site.peak, self._trends[site.cell], site.doubted)

    def of_water(self, water: Water) -> Move | None:
        if self.peak is None or self.same_days is None or water.band < 0:
            return None
        cells = np.nonzero(water.cells)
        lost_sight = (np.isnan(self.outlook.peak[cells]) & ~np.isnan(self.peak[cells])).any()
        trend = np.nansum(self.outlook.probability[: WINDOWS[0], *cells]) - np.nansum(self.same_days[:, *cells])
        return self._move(float(np.fmax.reduce(self.peak[cells])), water.peak, trend, bool(lost_sight))

    @cached_property
    def _trends(self) -> np.ndarray:
        """Per cell, how far the daily chances of the same days have risen."""
        assert self.same_days is not None
        return np.nansum(self.outlook.probability[: WINDOWS[0]], axis=0) - np.nansum(self.same_days, axis=0)

    def _move(self, before: float, now: float, trend: float, doubted: bool) -> Move | None:
        if math.isnan(before):
            return None
        if now < before and (doubted or not self.may_fall):
            return None
        return Move(before, now) if (now - before) * trend >= 0 else None


def _band_move(outlook: Outlook, move: Move | None) -> tuple[bool, int] | None:
    """Whether it rose, and to which band."""
    if move is None:
        return None
    old, new = map(outlook.band_of, move)
    return (new > old, new) if old != new and old >= 0 else None


def changes(yesterday: Yesterday, waters: Sequence[Water], sites: Sequence[Site], bands: list[Band]) -> Iterator[Text]:
    """Moves between bands, rises first."""
    if yesterday.peak is None:
        yield say("There is no forecast from yesterday to compare with.")
        return
    if all(water.band < 0 for water in waters):
        yield say("There is no forecast today to compare.")
        return
    moved = [_band_move(yesterday.outlook, yesterday.of_water(water)) for water in waters]
    counts = Counter(_band_move(yesterday.outlook, yesterday.of_site(site)) for site in sites)
    moves = sorted(filter(None, {*moved, *counts}), reverse=True)
    for rose, band in moves:
        names = [water.name for water, move in zip(waters, moved, strict=True) if move == (rose, band)]
        parts = [listed(names, MOST_NAMES)] * bool(names) + [site_count(counts[rose, band])] * bool(counts[rose, band])
        words = {"band": bands[band].name, "names": joined(parts, "; ")}
        yield (say("▲ Up to {band}: {names}.", **words) if rose else say("▼ Down to {band}: {names}.", **words))
    if not yesterday.may_fall:
        yield say("Reports are missing or unclear, so no fall is shown.")
    elif not moves:
        yield say("No clear move between bands.")
