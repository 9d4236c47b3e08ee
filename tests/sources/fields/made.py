"""Small made-up GRIB and NetCDF files, written by ecCodes and xarray, and a workspace to ingest them in."""

import eccodes
import numpy as np
import pandas as pd
import xarray as xr

from habcast.config.params import Params
from habcast.inspection.gridded import values_at
from habcast.sources.fields import daily_fields, ingest_fields, open_daily_fields
from habcast.variables import GFS, HYCOM
from habcast.workspace import Workspace

RAIN, LATENT = "precipitation_flux", "surface_upward_latent_heat_flux"
SUN, AIR, SEA = "surface_downwelling_shortwave_flux_in_air", "air_temperature", "sea_water_temperature"
LAT, LON = [35.0, 34.5, 34.0], [127.0, 127.5, 128.0, 128.5]
PRODUCTS = {"TMP": (0, 0, 103, 2), "RH": (1, 1, 103, 2), "DSWRF": (4, 192, 1, 0), "PRATE": (1, 7, 1, 0)}
PRODUCTS |= {"UGRD": (2, 2, 103, 10), "LHTFL": (0, 10, 1, 0), "APCP": (1, 8, 1, 0), "tp": (1, 193, 1, 0)}


def message(name, run, step, values, *, lat=LAT, lon=LON, **keys):
    """`step` is an hour, or the two hours of an average."""
    category, number, surface, height = PRODUCTS[name]
    run = pd.Timestamp(run)
    timing = {"forecastTime": step}
    if isinstance(step, tuple):
        timing = {"productDefinitionTemplateNumber": 8, "stepType": "avg", "stepRange": "{}-{}".format(*step)}
    keys = {
        "centre": 7,
        "dataDate": int(f"{run:%Y%m%d}"),
        "dataTime": 100 * run.hour,
        **timing,
        "parameterCategory": category,
        "parameterNumber": number,
        "typeOfFirstFixedSurface": surface,
        "scaleFactorOfFirstFixedSurface": 0,
        "scaledValueOfFirstFixedSurface": height,
        "Ni": len(lon),
        "Nj": len(lat),
        "jScansPositively": int(lat[1] > lat[0]),
        "latitudeOfFirstGridPointInDegrees": float(lat[0]),
        "latitudeOfLastGridPointInDegrees": float(lat[-1]),
        "longitudeOfFirstGridPointInDegrees": float(lon[0] % 360),
        "longitudeOfLastGridPointInDegrees": float(lon[-1] % 360),
        "iDirectionIncrementInDegrees": float(abs(lon[1] - lon[0])),
        "jDirectionIncrementInDegrees": float(abs(lat[1] - lat[0])),
        "bitsPerValue": 24,
        **keys,
    }
    values = np.broadcast_to(np.asarray(values, float), (len(lat), len(lon)))
    lines = np.array(values.T if keys.get("jPointsAreConsecutive") else values)
    if keys.get("alternativeRowScanning"):
        lines[1::2] = lines[1::2, ::-1]
    return from_sample("GRIB2", keys, lines.ravel())


def edition_1(number, run, values, *, lat=LAT, lon=LON, **keys):
    """A parameter of ECMWF's table 128, unless `keys` say otherwise."""
    run = pd.Timestamp(run)
    keys = {
        "dataDate": int(f"{run:%Y%m%d}"),
        "dataTime": 100 * run.hour,
        "indicatorOfParameter": number,
        "indicatorOfTypeOfLevel": 1,
        "level": 0,
        "Ni": len(lon),
        "Nj": len(lat),
        "latitudeOfFirstGridPointInDegrees": lat[0],
        "latitudeOfLastGridPointInDegrees": lat[-1],
        "longitudeOfFirstGridPointInDegrees": lon[0],
        "longitudeOfLastGridPointInDegrees": lon[-1],
        "iDirectionIncrementInDegrees": round(lon[1] - lon[0], 3),
        "jDirectionIncrementInDegrees": round(lat[0] - lat[1], 3),
        "bitsPerValue": 24,
        **keys,
    }
    return from_sample("GRIB1", keys, np.broadcast_to(np.asarray(values, float), (len(lat), len(lon))).ravel())


def from_sample(sample, keys, values):
    handle = eccodes.codes_grib_new_from_samples(sample)
    for key, value in keys.items():
        eccodes.codes_set(handle, key, value)
    eccodes.codes_set_values(handle, values)
    content = eccodes.codes_get_message(handle)
    eccodes.codes_release(handle)
    return content


def grib(path, *messages):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(b"".join(messages))
    return path


def cube(times, values, *, name="water_temp", lat=LAT, lon=LON, units="degC", **attrs):
    """`values` is a number, a number per time, or a whole array."""
    values = np.asarray(values, float)
    values = np.broadcast_to(values[:, None, None] if values.ndim == 1 else values, (len(times), len(lat), len(lon)))
    variable = ("time", "lat", "lon"), values.copy(), {"units": units, **attrs}
    return xr.Dataset({name: variable}, {"time": pd.DatetimeIndex(times), "lat": lat, "lon": lon})


def netcdf(path, dataset, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    dataset.to_netcdf(path, engine="netcdf4", **options)
    return path


def workspace(root, *, south=34.2, west=127.2, timezone="Asia/Seoul", inputs=(*GFS, *HYCOM), **source):
    grid = {"south": south, "north": south + 0.6, "west": west, "east": west + 1, "cell_lat": 0.04, "cell_lon": 0.04}
    params = {
        "study": {"name": "test", "timezone": timezone, "months": [8]},
        "grid": grid,
        "domains": {"A": {"south": south, "west": west}},
        "labels": {"kind": "presence-only", "species": "Cochlodinium"},
        "inputs": list(inputs),
        "sources": {"made": {"kind": "fields", "files": "*", **source}},
    }
    return Workspace(root, Params.model_validate(params))


def means(space, paths, *, period=None, set_aside=(), issued_by=None):
    """The daily means of the files, a Dataset per grid."""
    store, target = space.root / "store", space.root / "daily"
    ingest_fields(space, "made", paths, store, period=period)
    daily_fields(store, target, timezone=space.params.study.timezone, set_aside=set_aside, issued_by=issued_by)
    loaded = []
    for dataset in open_daily_fields(target):
        with dataset:
            loaded.append(dataset.load())
    return loaded


def at(path, position="34.5,127.5"):
    """What `habcast inspect --at` shows."""
    return [row["value"] for row in values_at(path, position)]


def on(dataset, variable, day):
    """A uniform field's value on a day, and the covered share."""
    field = dataset[variable].sel(time=day)
    return float(field[0, 0]), float(field[f"{variable}_covered"])
