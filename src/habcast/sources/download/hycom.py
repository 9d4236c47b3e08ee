"""HYCOM and ESPC surface fields, a day at a time, from THREDDS's subset service."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import netCDF4
import numpy as np
import pandas as pd
import xarray as xr

from habcast.config.fetch import HycomArchive
from habcast.config.params import Params
from habcast.errors import HabcastError
from habcast.grid.lattice import Box
from habcast.sources.download.client import Absent, Client, Outage
from habcast.sources.download.jobs import Area, Cost, Job, unreadable
from habcast.sources.download.periods import DAY, HOUR, Period, windows
from habcast.sources.fields import read_fields, summarise

# The server's name for each variable, and the part of ESPC that holds it.
NAMES = {
    "sea_surface_height_above_geoid": ("surf_el", "ssh"),
    "eastward_sea_water_velocity": ("water_u", "u3z"),
    "northward_sea_water_velocity": ("water_v", "v3z"),
    "sea_water_temperature": ("water_temp", "t3z"),
    "sea_water_salinity": ("salinity", "s3z"),
}
# Experiments begin at 12Z and end at 09Z, so a day that starts at 12Z never spans two.
NOON = 12 * HOUR
STEPS = 8
MAX_BYTES = 500_000_000


@dataclass(frozen=True, kw_only=True)
class OceanDay(Job):
    area: Area
    region: Box

    def get(self, client: Client, endpoint: HycomArchive, target: Path) -> str:
        lowest = -180 if endpoint.longitudes == "-180..180" else 0
        west = (self.area.west - lowest) % 360 + lowest
        url = endpoint.url.format(
            variables="&".join(f"var={NAMES[name][0]}" for name in self.variables),
            part=NAMES[self.variables[0]][1],
            yyyy=self.time.year,
            north=self.area.north,
            south=self.area.south,
            west=west,
            east=west + self.area.east - self.area.west,
            start=f"{self.time:%Y-%m-%dT%H:%M:%SZ}",
            end=f"{self.time + DAY - HOUR:%Y-%m-%dT%H:%M:%SZ}",  # ESPC's sea level is hourly
        )

        def attempt() -> str:
            client.download(endpoint, url, target, limit=MAX_BYTES)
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
        if unusable := [NAMES[name][0] for name in self.variables if name not in steps]:
            raise Outage(f"{', '.join(unusable)} came empty, constant or not at all")
        _keep_surface(path)
        if (readings["low"] == readings["high"]).any():
            self._blank_constant_steps(path)
            return "a constant step, such as all zeros, was blanked"
        return f"only {steps.min()} of the day's {STEPS} steps" if steps.min() < STEPS else ""

    def _blank_constant_steps(self, path: Path) -> None:
        """Zeros can arrive as data, and one such step should not cost the whole day."""
        with netCDF4.Dataset(path, "r+") as file:
            for variable in (file[NAMES[name][0]] for name in self.variables):
                for step, values in enumerate(variable[:]):
                    if np.ma.ptp(values) == 0:
                        variable[step] = np.ma.masked

    def cost(self) -> Cost:
        size = 25_000 + len(self.variables) * STEPS * 2 * self.area.square_degrees / (0.08 * 0.04)
        return Cost(1, size, size)


def _keep_surface(path: Path) -> None:
    """A server that ignores `vertCoord` sends all 40 depths."""
    with xr.open_dataset(path, decode_cf=False) as served:
        if served.sizes.get("depth", 1) == 1:
            return
        surface = served.isel(depth=[np.abs(served["depth"].values).argmin()]).drop_encoding().load()
    surface.to_netcdf(path)


def plan(params: Params, period: Period) -> list[Job]:
    """Days that have ended, from the archives or else the forecast feed, and then the forecast."""
    settings = params.fetch.hycom
    assert settings
    sources = [*settings.archives, *filter(None, [settings.forecast])]
    ended = [start for start in period.windows(DAY, NOON) if start + DAY <= period.now]
    past = [job for start in ended for job in _jobs(params, period, start, sources, f"{start:%Y}")]
    return past + forecast(params, period)


def forecast(params: Params, period: Period) -> list[Job]:
    """The feed is overwritten daily, so each issue day keeps its own copy. It starts where archives may lag."""
    feed = params.fetch.hycom and params.fetch.hycom.forecast
    starts = windows(period.as_of - 2 * DAY, period.horizon, DAY, NOON)
    if not (period.issue and feed and feed.covers(starts[0], period.now)):
        return []
    return [job for start in starts for job in _jobs(params, period, start, [feed], f"forecast/{period.issue:%Y%m%d}")]


def _jobs(params: Params, period: Period, start: datetime, archives: Sequence[HycomArchive], folder: str) -> list[Job]:
    """One file for the day, or one for each variable where the best archive keeps them apart."""
    covering = [archive for archive in archives if archive.covers(start, period.now)]
    apart = bool(covering) and "{part}" in covering[0].url
    variables = tuple(name for name in NAMES if name in params.inputs)
    files = {f"_{NAMES[name][1]}": (name,) for name in variables} if apart else {"": variables}
    return [
        OceanDay(
            path=f"hycom/{folder}/hycom_{start:%Y%m%d%H}{suffix}.nc",
            time=start,
            endpoints=[archive for archive in covering if apart or "{part}" not in archive.url],
            variables=names,
            area=Area.of(params),
            region=params.grid.region,
        )
        for suffix, names in files.items()
        if names
    ]
