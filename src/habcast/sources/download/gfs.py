"""GFS files: which cycles and leads, from which archive, as a subset, by byte range or whole."""

import os
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from pathlib import Path

from habcast.config.fetch import GfsArchive
from habcast.config.params import Params
from habcast.errors import HabcastError
from habcast.sources.download import subsets
from habcast.sources.download.client import Client
from habcast.sources.download.cuts import BITS, cut_fields
from habcast.sources.download.failures import Absent, BadRange, Page, Refused, unreadable
from habcast.sources.download.inventory import byte_ranges
from habcast.sources.download.jobs import Area, Cost, Job
from habcast.sources.download.periods import DAY, HOUR, Needs, Period, windows
from habcast.sources.download.sieve import Sieve
from habcast.sources.fields import grib
from habcast.sources.fields.blocks import MARGIN

CYCLE, STEP = 6 * HOUR, 3 * HOUR
SHORT_LEADS = (3, 6)  # averages restart every 6 hours, and a local day can start between the two
SHORT_PUBLISHED, RUN_PUBLISHED = 3.6 * HOUR, 5.6 * HOUR
RUNS_TRIED = 4
GFS_VARIABLES = {field.variable for field in grib.FIELDS}
MAX_BYTES, MAX_INDEX_BYTES, MAX_SUBSET_BYTES = 2_000_000_000, 5_000_000, 200_000_000
# For estimates: the ranges of all 13 fields, one field at 0.25°, and what comes unasked.
RANGES, FIELD_BYTES = 7, 770_000
FIELDS_IN_FILE, HEIGHTS_SERVED, SUBSET_HEADER_BYTES = 700, 3, 15_000


@dataclass(frozen=True, kw_only=True)
class GfsFile(Job):
    lead: int
    area: Area
    recent: bool

    @property
    def fields(self) -> list[grib.GribField]:
        return [field for field in grib.FIELDS if field.variable in self.variables]

    def get(self, client: Client, endpoint: GfsArchive, target: Path) -> str:
        raw = target.with_name("download")
        try:
            read = partial(self._subset if endpoint.subsets else self._read, client, endpoint, raw)
            cuts = self._by_index(client, endpoint, raw) or client.retried(read) or {}
        except Page:
            if self.recent:
                raise Absent("not published yet") from None
            raise
        if lacking := [field.name for field in self.fields if field.variable not in cuts]:
            raise Absent(f"the server's file has no usable {', '.join(lacking)}")  # and ingest would refuse the rest
        target.write_bytes(b"".join(cuts.values()))
        return ""

    def probe(self, client: Client, endpoint: GfsArchive, target: Path) -> str:
        if endpoint.subsets:
            return self.get(client, endpoint, target)
        if replace(self, variables=self.variables[:1])._by_index(client, endpoint, target):
            return ""
        client.download(endpoint, self._fill(endpoint.url), target, limit=MAX_BYTES, enough=lambda first_chunk: True)
        if b"GRIB" not in target.read_bytes():
            raise Refused("the reply is not GRIB; check the address")
        return f"it has no usable index for {self.time:%Y-%m-%d}, so files come whole; check index"

    def _by_index(self, client: Client, archive: GfsArchive, raw: Path) -> dict[str, bytes] | None:
        """None if the index is missing or stale, which shows as ranges that are not exactly our fields."""
        if not archive.index:
            return None
        index, part = self._fill(archive.index), raw.with_name("part")
        try:
            client.retried(lambda: client.download(archive, index, part, limit=MAX_INDEX_BYTES))
        except Absent, Page, Refused:
            return None
        if not (spans := byte_ranges(part.read_bytes(), self.fields)):
            return None

        def one_range(span: str) -> dict[str, bytes] | None:
            if whole := self._read(client, archive, part, span):
                return whole  # the server ignored the range
            with raw.open("ab") as stream:
                stream.write(part.read_bytes())
            return None

        with suppress(BadRange, HabcastError):
            for span in spans:
                if whole := client.retried(partial(one_range, span)):
                    return whole
            if len(cuts := self._cut(raw)) == len(self.fields):
                return cuts
        return None

    def _subset(self, client: Client, archive: GfsArchive, raw: Path) -> dict[str, bytes]:
        client.download(archive, self._fill(archive.url), raw, limit=MAX_SUBSET_BYTES)
        return subsets.read_subset(raw, self.fields, self.area, self.time.replace(tzinfo=None), self.lead)

    def _read(self, client: Client, archive: GfsArchive, raw: Path, span: str = "") -> dict[str, bytes] | None:
        """Cuts of the file, read only as far as its last wanted field. None if the server sent just `span`."""
        sieve = Sieve(self.variables, raw.with_name("sieved"))
        try:
            if client.download(archive, self._fill(archive.url), raw, limit=MAX_BYTES, span=span, enough=sieve):
                return None
            if not sieve.awaited:
                os.truncate(raw, sieve.length)
            cuts = self._cut(raw)
        except HabcastError as error:
            raise unreadable(error, raw) from None
        if not cuts:
            raise Refused("the file holds none of the study's fields for this cycle and lead")
        return cuts

    def _cut(self, raw: Path) -> dict[str, bytes]:
        cycle = self.time.replace(tzinfo=None)
        return cut_fields(raw, self.variables, self.area, cycle, cycle + self.lead * HOUR)

    def _fill(self, template: str) -> str:
        yyyy, mm, dd, hh = f"{self.time:%Y %m %d %H}".split()
        variables = "&".join(f"var={subsets.served_name(field, self.lead)}" for field in self.fields)
        bounds = self.area.within("0..360")._asdict()
        return template.format(yyyy=yyyy, mm=mm, dd=dd, hh=hh, fff=f"{self.lead:03}", variables=variables, **bounds)

    def cost(self) -> Cost:
        archive, count = self.endpoints[0], len(self.fields)
        assert isinstance(archive, GfsArchive)
        south, north, west, east = (edge / archive.degrees for edge in self.area)
        points = (north - south + 1 + 2 * int(MARGIN)) * (east - west + 1 + 2 * int(MARGIN))
        stored = count * (200 + points * BITS / 8)
        grib_archives = [one for one in self.endpoints if isinstance(one, GfsArchive) and not one.subsets]
        field_bytes = FIELD_BYTES * (0.25 / grib_archives[0].degrees) ** 2 if grib_archives else 0
        whole = FIELDS_IN_FILE * field_bytes
        if archive.subsets:
            served = SUBSET_HEADER_BYTES + sum(HEIGHTS_SERVED if one.height else 1 for one in self.fields) * points * 4
            return Cost(1, served, stored, max(served, whole))
        if archive.index:
            return Cost(1 + min(count, RANGES), count * field_bytes, stored, whole)
        return Cost(1, whole, stored, whole)


def plan(params: Params, period: Period, needs: Needs) -> list[Job]:
    """The first six hours of every cycle, which together are the record of the weather."""
    if GFS_VARIABLES.isdisjoint(needs.inputs):
        return []
    cycles = [cycle for cycle in period.windows(CYCLE) if cycle + SHORT_PUBLISHED <= period.as_of]
    return [job for cycle in cycles for job in _jobs(params, period, needs, cycle, SHORT_LEADS, f"{cycle:%Y}")]


def forecast_runs(params: Params, period: Period, needs: Needs) -> list[list[Job]]:
    """The later leads of the runs that an issue day could have had, newest first, as far as they are needed."""
    if not period.issue:
        return []
    newest = period.as_of - RUN_PUBLISHED
    runs = []
    for cycle in reversed(windows(newest - DAY, newest, CYCLE)[-RUNS_TRIED:]):
        steps = windows(cycle + CYCLE, period.horizon, STEP)
        leads = tuple((step + STEP - cycle) // HOUR for step in steps if GFS_VARIABLES & set(needs.at(step, period)))
        runs.append(_jobs(params, period, needs, cycle, leads, f"forecast/{cycle:%Y%m%d%H}"))
    return [run for run in runs if run and run[-1].endpoints]


def _jobs(
    params: Params, period: Period, needs: Needs, cycle: datetime, leads: tuple[int, ...], folder: str
) -> list[Job]:
    assert params.fetch.gfs
    # Every file has all the study's fields, because ingest takes one with fewer than its neighbours for faulty.
    variables = tuple(field.variable for field in grib.FIELDS if field.variable in {*params.inputs, *needs.inputs})
    kind, area = "short" if leads == SHORT_LEADS else "long", Area.of(params)
    archives = [
        one for one in params.fetch.gfs.archives if one.leads in ("all", kind) and one.covers(cycle, period.now)
    ]
    return [
        GfsFile(
            path=f"gfs/{folder}/gfs_{cycle:%Y%m%d%H}_f{lead:03}.grib2",
            time=cycle,
            endpoints=archives,
            variables=variables,
            area=area,
            lead=lead,
            recent=period.now - cycle < DAY,
        )
        for lead in leads
    ]
