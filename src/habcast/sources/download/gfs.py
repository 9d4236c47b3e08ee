"""GFS files: which cycles and leads, from which archive, by byte range or whole."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pathlib import Path

from habcast.config.fetch import GfsArchive
from habcast.config.params import Params
from habcast.errors import HabcastError
from habcast.sources.download.client import Absent, BadRange, Client, Page, Refused
from habcast.sources.download.cuts import BITS, cut_fields
from habcast.sources.download.inventory import byte_ranges
from habcast.sources.download.jobs import Area, Cost, Job, unreadable
from habcast.sources.download.periods import DAY, HOUR, Period, windows
from habcast.sources.fields import grib
from habcast.sources.fields.blocks import MARGIN

CYCLE = 6 * HOUR
SHORT_LEADS = (3, 6)  # averages restart every 6 hours, and a local day can start between the two
SHORT_PUBLISHED, RUN_PUBLISHED = 3.6 * HOUR, 5.6 * HOUR
RUNS_TRIED = 4
MAX_BYTES, MAX_INDEX_BYTES = 2_000_000_000, 5_000_000
RANGES, FIELD_BYTES = 7, 770_000  # for estimates: the ranges of all 13 fields, and one field at 0.25°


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
            cuts = self._by_index(client, endpoint, raw) or client.retried(lambda: self._whole(client, endpoint, raw))
        except Page:
            if self.recent:
                raise Absent("not published yet") from None
            raise
        if lacking := [field.name for field in self.fields if field.variable not in cuts]:
            raise Absent(f"the server's file has no usable {', '.join(lacking)}")  # and ingest would refuse the rest
        target.write_bytes(b"".join(cuts.values()))
        return ""

    def _by_index(self, client: Client, archive: GfsArchive, raw: Path) -> dict[str, bytes] | None:
        """None if the index is missing or stale, which shows as ranges that are not exactly our fields."""
        if not archive.index:
            return None
        index, part = self._fill(archive.index), raw.with_name("part")
        try:
            client.retried(lambda: client.download(archive, index, part, limit=MAX_INDEX_BYTES))
        except (Absent, Page, Refused):
            return None
        if not (spans := byte_ranges(part.read_bytes(), self.fields)):
            return None

        def one_range(span: str) -> dict[str, bytes] | None:
            if not client.download(archive, self._fill(archive.url), part, limit=MAX_BYTES, span=span):
                return self._cut_whole(part)  # the server ignored the range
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

    def _whole(self, client: Client, archive: GfsArchive, raw: Path) -> dict[str, bytes]:
        client.download(archive, self._fill(archive.url), raw, limit=MAX_BYTES)
        return self._cut_whole(raw)

    def _cut_whole(self, raw: Path) -> dict[str, bytes]:
        try:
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
        return template.format(yyyy=yyyy, mm=mm, dd=dd, hh=hh, fff=f"{self.lead:03}")

    def cost(self) -> Cost:
        archive, count = self.endpoints[0], len(self.fields)
        assert isinstance(archive, GfsArchive)
        south, north, west, east = (edge / archive.degrees for edge in self.area)
        points = (north - south + 1 + 2 * int(MARGIN)) * (east - west + 1 + 2 * int(MARGIN))
        stored, field_bytes = count * (200 + points * BITS / 8), FIELD_BYTES * (0.25 / archive.degrees) ** 2
        if archive.index:
            return Cost(1 + min(count, RANGES), count * field_bytes, stored)
        return Cost(1, 700 * field_bytes, stored)


def plan(params: Params, period: Period) -> list[Job]:
    """The first six hours of every cycle, which together are the record of the weather."""
    cycles = [cycle for cycle in period.windows(CYCLE) if cycle + SHORT_PUBLISHED <= period.as_of]
    return [job for cycle in cycles for job in _jobs(params, period, cycle, SHORT_LEADS, f"{cycle:%Y}")]


def forecast_runs(params: Params, period: Period) -> list[list[Job]]:
    """The later leads of the runs that an issue day could have had, newest first."""
    if not period.issue:
        return []
    newest = period.as_of - RUN_PUBLISHED
    runs = []
    for cycle in reversed(windows(newest - DAY, newest, CYCLE)[-RUNS_TRIED:]):
        leads = tuple(3 * step for step in range(3, len(windows(cycle, period.horizon, 3 * HOUR)) + 1))
        runs.append(_jobs(params, period, cycle, leads, f"forecast/{cycle:%Y%m%d%H}"))
    return [run for run in runs if run and run[-1].endpoints]


def _jobs(params: Params, period: Period, cycle: datetime, leads: tuple[int, ...], folder: str) -> list[Job]:
    assert params.fetch.gfs
    variables = tuple(field.variable for field in grib.FIELDS if field.variable in params.inputs)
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
        if variables
    ]
