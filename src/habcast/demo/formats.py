"""Write a simulated world as GFS and HYCOM would."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import eccodes
import netCDF4
import numpy as np
import pandas as pd

from habcast.demo.world import World
from habcast.grid.coast import Coast
from habcast.grid.lattice import Box
from habcast.sources.fields.grib import FIELDS, GribField

GFS_DEGREES, HYCOM_DEGREES = 0.5, 0.08
HOUR = pd.Timedelta(hours=1)
FILL, SCALE = -30000, 0.001
HYCOM = {  # standard name, units, offset
    "surf_el": ("sea_surface_elevation", "m", 0),
    "water_u": ("eastward_sea_water_velocity", "m/s", 0),
    "water_v": ("northward_sea_water_velocity", "m/s", 0),
    "water_temp": ("sea_water_temperature", "degC", 20),
    "salinity": ("sea_water_salinity", "psu", 20),
}


def write_gfs(world: World, folder: Path) -> None:
    """A file a day: f006 of each cycle, and f003 of the cycle that local midnight splits."""
    lat, lon = _axes(world.box, GFS_DEGREES)
    lat = lat[::-1]
    cycles = _six_hourly(world)
    times = pd.date_range(cycles[0], periods=4 * len(cycles) + 1, freq="90min")
    weather = world.weather(times, lat, lon)
    dates = [(cycles + hours * HOUR).tz_convert(world.days.tz).date for hours in (0, 5.9)]
    contents: dict[str, list[bytes]] = {}
    with _templates(lat, lon) as templates:
        for number, (cycle, split) in enumerate(zip(cycles, dates[0] != dates[1], strict=True)):
            messages = contents.setdefault(f"{cycle:%Y/simulated_gfs_%Y%m%d}.grib2", [])
            for lead in (3, 6) if split else (6,):
                first, last = 4 * number, 4 * number + 2 * lead // 3
                for field in FIELDS:
                    series = weather[field.variable]
                    values = series[first + 1 : last : 2].mean(axis=0) if field.averaged else series[last]
                    messages.append(_encode(templates[field, lead], field, cycle, lead, values))
    for name, messages in contents.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(b"".join(messages))


def write_hycom(world: World, coast: Coast, folder: Path) -> None:
    """A file a month, packed as the archives are."""
    lat, lon = _axes(coast.box, HYCOM_DEGREES)
    fine = coast.fine
    row, column, _ = fine.locate(lat.clip(*fine.lats[[0, -1]])[:, None], lon.clip(*fine.lons[[0, -1]]))
    folder.mkdir(exist_ok=True)
    steps = _six_hourly(world)
    for times in steps.groupby(steps.strftime("%Y%m")).values():
        with netCDF4.Dataset(folder / f"simulated_hycom_{times[0]:%Y%m%d}.nc", "w", format="NETCDF4_CLASSIC") as file:
            file.setncatts({"title": "Simulated by habcast in HYCOM's layout", "field_type": "instantaneous"})
            hours = (times - pd.Timestamp("2000-01-01", tz="UTC")) / HOUR
            for name, points, units in (
                ("time", hours, "hours since 2000-01-01 00:00:00"),
                ("depth", [0], "m"),
                ("lat", lat, "degrees_north"),
                ("lon", lon % 360, "degrees_east"),
            ):
                file.createDimension(name, len(points))
                file.createVariable(name, "f8", name).units = units
                file[name][:] = points
            file.createVariable("tau", "f8", "time").units = "hours since analysis"
            file["tau"][:] = (times.hour - 12) % 24
            for name, values in world.ocean(times, lat, lon).items():
                standard_name, units, offset = HYCOM[name]
                dimensions = ("time", "lat", "lon") if name == "surf_el" else ("time", "depth", "lat", "lon")
                variable = file.createVariable(name, "i2", dimensions, fill_value=FILL)
                packed = np.where(coast.water[row, column], np.rint((values - offset) / SCALE), FILL)
                variable[:] = packed.astype("i2").reshape(variable.shape)
                packing = {"scale_factor": np.float32(SCALE), "add_offset": np.float32(offset)}
                variable.setncatts({"standard_name": standard_name, "units": units, **packing})


def _axes(box: Box, step: float) -> tuple[np.ndarray, np.ndarray]:
    """The multiples of `step` that enclose the box."""
    lat, lon = (
        np.round(step * np.arange(np.floor(low / step), np.ceil(high / step) + 1), 5)
        for low, high in ((box.south, box.north), (box.west, box.east))
    )
    return lat[np.abs(lat) <= 90], lon


def _six_hourly(world: World) -> pd.DatetimeIndex:
    first, last = world.days[[0, -1]].tz_convert("UTC")
    return pd.date_range((first - HOUR).floor("6h"), last + 23.9 * HOUR, freq="6h")


@contextmanager
def _templates(lat: np.ndarray, lon: np.ndarray) -> Iterator[dict[tuple[GribField, int], int]]:
    """An ecCodes handle for each field and lead. Making one costs as much as refilling it many times."""
    grid = {
        "centre": 7,
        "productionStatusOfProcessedData": 2,  # research, not an operational product
        "Ni": len(lon),
        "Nj": len(lat),
        "latitudeOfFirstGridPointInDegrees": float(lat[0]),
        "latitudeOfLastGridPointInDegrees": float(lat[-1]),
        "longitudeOfFirstGridPointInDegrees": float(lon[0] % 360),
        "longitudeOfLastGridPointInDegrees": float(lon[-1] % 360),
        "iDirectionIncrementInDegrees": GFS_DEGREES,
        "jDirectionIncrementInDegrees": GFS_DEGREES,
        "bitsPerValue": 16,
    }
    handles = {}
    try:
        for field in FIELDS:
            for lead in (3, 6):
                handle = handles[field, lead] = eccodes.codes_grib_new_from_samples("GRIB2")
                average = {"productDefinitionTemplateNumber": 8, "typeOfStatisticalProcessing": 0}
                product = {
                    **(average | {"lengthOfTimeRange": lead} if field.averaged else {"forecastTime": lead}),
                    "parameterCategory": field.category,
                    "parameterNumber": field.numbers[0],
                    "typeOfFirstFixedSurface": field.surface,
                    "scaleFactorOfFirstFixedSurface": 0,
                    "scaledValueOfFirstFixedSurface": field.height,
                }
                for key, value in (grid | product).items():
                    eccodes.codes_set(handle, key, value)
        yield handles
    finally:
        for handle in handles.values():
            eccodes.codes_release(handle)


def _encode(handle: int, field: GribField, cycle: pd.Timestamp, lead: int, values: np.ndarray) -> bytes:
    for unit in ("year", "month", "day", "hour"):
        eccodes.codes_set_long(handle, unit, getattr(cycle, unit))
    if field.averaged:
        end = cycle + lead * HOUR
        for unit in ("year", "month", "day", "hour"):
            eccodes.codes_set_long(handle, f"{unit}OfEndOfOverallTimeInterval", getattr(end, unit))
    eccodes.codes_set_double_array(handle, "values", ((values - field.offset) / field.scale).ravel())
    return eccodes.codes_get_message(handle)
