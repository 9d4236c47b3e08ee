"""HYCOM and ESPC surface fields from THREDDS's subset service. Its keepers allow one day a request."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import NamedTuple, Self

import netCDF4
import numpy as np
import pandas as pd
import xarray as xr

from habcast.config.fetch import HycomArchive
from habcast.config.params import Params
from habcast.errors import HabcastError
from habcast.grid.lattice import Box
from habcast.sources.download.client import Client
from habcast.sources.download.failures import Absent, Outage, unreadable
from habcast.sources.download.jobs import DECODING, Area, Cost, Job
from habcast.sources.download.periods import DAY, HOUR, Needs, Period, windows
from habcast.sources.fields import read_fields, summarise


class OceanField(NamedTuple):
    name: str
    part: str  # the data set of ESPC that holds this alone
    group: str  # the forecast feed also has both currents in one


SEA_LEVEL = "sea_surface_height_above_geoid"
SERVED = {
    SEA_LEVEL: OceanField("surf_el", "ssh", "ssh"),
    "eastward_sea_water_velocity": OceanField("water_u", "u3z", "uv3z"),
    "northward_sea_water_velocity": OceanField("water_v", "v3z", "uv3z"),
    "sea_water_temperature": OceanField("water_temp", "t3z", "t3z"),
    "sea_water_salinity": OceanField("salinity", "s3z", "s3z"),
}
# Experiments begin at 12Z and end at 09Z, so a day that starts at 12Z never spans two.
NOON = 12 * HOUR
STEPS = 8
ARCHIVE_LAG = 2 * DAY
MAX_BYTES = 500_000_000


def request_of(variable: str, address: str) -> str:
    """A name shared by the variables that one request to this address can hold."""
    if "{part}" in address:
        return SERVED[variable].part
    # THREDDS refuses `vertCoord` unless all the variables have the same depths, and sea level has none.
    return SERVED[variable].group if "{group}" in address or variable == SEA_LEVEL else ""


@dataclass(frozen=True, kw_only=True)
class OceanDay(Job):
    area: Area
    region: Box

    def keeping(self, held: Collection[str]) -> Self:
        def fits(name: str) -> bool:
            return all(request_of(name, one.url) == request_of(self.variables[0], one.url) for one in self.endpoints)

        return replace(self, variables=tuple(n for n in SERVED if n in self.variables or (n in held and fits(n))))

    def get(self, client: Client, endpoint: HycomArchive, target: Path) -> str:
        url = endpoint.url.format(
            variables="&".join(f"var={SERVED[name].name}" for name in self.variables),
            part=SERVED[self.variables[0]].part,
            group=SERVED[self.variables[0]].group,
            yyyy=self.time.year,
            start=f"{self.time:%Y-%m-%dT%H:%M:%SZ}",
            end=f"{self.time + DAY - HOUR:%Y-%m-%dT%H:%M:%SZ}",  # ESPC's sea level is hourly
            **self.area.within(endpoint.longitudes)._asdict(),
        )
        if SEA_LEVEL in self.variables:
            url = re.sub(r"&vertCoord=[^&]*", "", url)

        def attempt() -> str:
            client.download(endpoint, url, target, limit=MAX_BYTES)
            with DECODING:
                return self._check(target)

        return client.retried(attempt)

    def _check(self, path: Path) -> str:
        try:
            grids = read_fields(path, variables=self.variables, region=self.region)
        except HabcastError as error:
            raise unreadable(error, path) from None
        if not grids:
            raise Outage("the reply holds none of the fields asked for")
        readings = pd.concat(map(summarise, grids))
        start = self.time.replace(tzinfo=None)
        readings = readings[(readings["time"] >= start) & (readings["time"] < start + DAY)]
        if readings.empty:
            raise Absent("the server gave another day's steps")
        steps = readings[readings["low"] < readings["high"]].groupby("variable")["time"].nunique()
        if unusable := [SERVED[name].name for name in self.variables if name not in steps]:
            raise Outage(f"{', '.join(unusable)} came empty, constant or not at all")
        _keep_surface(path)
        if (readings["low"] == readings["high"]).any():
            self._blank_constant_steps(path)
            return "a constant step, such as all zeros, was blanked"
        return f"only {steps.min()} of the day's {STEPS} steps" if steps.min() < STEPS else ""

    def _blank_constant_steps(self, path: Path) -> None:
        """Zeros can arrive as data, and one such step should not cost the whole day."""
        with netCDF4.Dataset(path, "r+") as file:
            for variable in (file[SERVED[name].name] for name in self.variables):
                for step, values in enumerate(variable[:]):
                    if np.ma.ptp(values) == 0:
                        variable[step] = np.ma.masked

    def cost(self) -> Cost:
        size = 25_000 + len(self.variables) * STEPS * 2 * self.area.square_degrees / (0.08 * 0.04)
        return Cost(1, size, size, size)


def _keep_surface(path: Path) -> None:
    """A server that ignores `vertCoord` sends all 40 depths."""
    with xr.open_dataset(path, decode_cf=False) as served:
        if served.sizes.get("depth", 1) == 1:
            return
        surface = served.isel(depth=[np.abs(served["depth"].values).argmin()]).drop_encoding().load()
    surface.to_netcdf(path)


def plan(params: Params, period: Period, needs: Needs) -> list[Job]:
    """Days that have ended, from the archives or else the forecast feed."""
    settings = params.fetch.hycom
    assert settings
    sources = [*settings.archives, *filter(None, [settings.forecast])]
    ended = [start for start in period.windows(DAY, NOON) if start + DAY <= period.now]
    return [job for start in ended for job in _jobs(params, period, start, sources, needs.inputs, f"{start:%Y}")]


def forecast(params: Params, period: Period, needs: Needs) -> list[Job]:
    """The feed is overwritten daily, so each issue day keeps its own copy. It starts where archives may lag."""
    feed = params.fetch.hycom and params.fetch.hycom.forecast
    starts = windows(period.as_of - ARCHIVE_LAG, period.horizon, DAY, NOON)
    if not (period.issue and feed and feed.covers(starts[0], period.now)):
        return []
    folder = f"forecast/{period.issue:%Y%m%d}"
    return [job for start in starts for job in _jobs(params, period, start, [feed], needs.at(start, period), folder)]


def _jobs(
    params: Params,
    period: Period,
    start: datetime,
    archives: Sequence[HycomArchive],
    wanted: Collection[str],
    folder: str,
) -> list[Job]:
    """A file for each request that the best archive needs for the day."""
    covering = [archive for archive in archives if archive.covers(start, period.now)]
    requests = defaultdict(list)
    for name in SERVED:
        if name in wanted:
            requests[request_of(name, covering[0].url if covering else "")].append(name)
    return [
        OceanDay(
            path=f"hycom/{folder}/hycom_{start:%Y%m%d%H}{request and '_'}{request}.nc",
            time=start,
            endpoints=[one for one in covering if len({request_of(name, one.url) for name in names}) == 1],
            variables=tuple(names),
            area=Area.of(params),
            region=params.grid.region,
        )
        for request, names in requests.items()
    ]
