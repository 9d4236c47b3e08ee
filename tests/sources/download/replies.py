"""What the stand-in services send: the real samples' layouts, restamped, with simulated changes from day to day."""

import json
import math
import tempfile
from datetime import datetime, timedelta
from functools import cache
from pathlib import Path

import eccodes
import netCDF4
import numpy as np

from habcast.sources.fields import grib

WHOLE_GFS = "data/formats/gfs/gfs_2p5_2011100800_f072.grib2"
OCEAN = {"surf_el": (0.4, 0.1), "water_u": (0.1, 0.2), "water_v": (0, 0.2), "water_temp": (24, 2), "salinity": (32, 1)}


class Refusal(Exception):
    """A status and a body."""


def changed(name, values, time):
    return values + 3 * swing(time) if name == "TMP" else values * (0.95 + 0.05 * swing(time))


def swing(time):
    return math.sin((time - datetime(2000, 1, 1)) / timedelta(days=1))


@cache
def real_fields(shared):
    """The 13 fields of a real file, simply packed so that restamping is quick."""
    fields = {}
    for message in grib.messages(shared / WHOLE_GFS, [field.variable for field in grib.FIELDS]):
        handle = eccodes.codes_new_from_message(message.content)
        values = eccodes.codes_get_values(handle)
        eccodes.codes_set(handle, "packingType", "grid_simple")
        eccodes.codes_set(handle, "decimalScaleFactor", 0)
        eccodes.codes_set(handle, "bitsPerValue", 16)
        fields[message.field] = eccodes.codes_get_message(handle), values
        eccodes.codes_release(handle)
    return fields


@cache
def gfs_file(shared, cycle, lead, flat=(), without=()):
    """A file and its index, in the order of a real inventory. A small real message fills every other record."""
    small = (shared / "data/formats/gfs/gfs_0p25_2020033018_f012_subregion.grib2").read_bytes()
    filler = small[: int.from_bytes(small[8:16])]
    known = {(field.name, field.level, field.averaged): field for field in grib.FIELDS if field.name not in without}
    start, content, index = (lead - 1) // 6 * 6, bytearray(), []
    for line in (shared / "data/formats/idx/gfs.2025080100.0p25.f007.idx").read_text().splitlines():
        record, _, _, name, level, step, _ = line.split(":")
        step = step.replace("6-7 ", f"{start}-{lead} ").replace("7 hour", f"{lead} hour", step.startswith("7 "))
        index.append(f"{record}:{len(content)}:d={cycle:%Y%m%d%H}:{name}:{level}:{step}:\n")
        if not (field := known.get((name, level, " ave" in step))):
            content += filler
            continue
        message, values = real_fields(shared)[field]
        handle = eccodes.codes_new_from_message(message)
        eccodes.codes_set(handle, "dataDate", int(f"{cycle:%Y%m%d}"))
        eccodes.codes_set(handle, "dataTime", 100 * cycle.hour)
        eccodes.codes_set(handle, "stepRange", f"{start}-{lead}" if field.averaged else str(lead))
        values = changed(name, values, cycle + timedelta(hours=start))
        eccodes.codes_set_values(handle, values * (name not in flat))
        content += eccodes.codes_get_message(handle)
        eccodes.codes_release(handle)
    return bytes(content), "".join(index).encode()


def hycom_file(shared, query, *, forecast=False, shift=timedelta(), zero_steps=(), depths=(0.0,)):
    """Archives come packed like the real subset; the forecast feed comes as floats, on `time1`, with its run times."""
    start, end = (datetime.fromisoformat(query[key][0][:-1]) + shift for key in ("time_start", "time_end"))
    south, north, west, east = (float(query[key][0]) for key in ("south", "north", "west", "east"))
    times = [start + timedelta(hours=hour) for hour in range(0, (end - start) // timedelta(hours=1) + 1, 3)]
    time, origin = ("time1", start - timedelta(days=9)) if forecast else ("time", datetime(2000, 1, 1))
    axes = {
        time: [(step - origin) / timedelta(hours=1) for step in times],
        "depth": depths,
        "lat": np.arange(math.ceil(south / 0.08), north // 0.08 + 1) * 0.08,
        "lon": np.arange(math.ceil(west / 0.08), east // 0.08 + 1) * 0.08,
    }
    samples = shared / "data/formats/hycom"
    with (
        tempfile.TemporaryDirectory() as folder,
        netCDF4.Dataset(samples / "GLBv0.08_930_ncss_20191018_temp.nc4") as packed,
        netCDF4.Dataset(samples / "GLBy0.08_fmrc_20220721_dateline.nc") as feed,
    ):
        with netCDF4.Dataset(Path(folder) / "reply.nc", "w") as file:
            file.source = "Simulated for tests"
            for name, values in axes.items():
                file.createDimension(name, len(values))
                file.createVariable(name, "f8", name).setncatts(packed[name.rstrip("1")].__dict__)
                file[name][:] = values
            file[time].units = f"hours since {origin}"
            file.createVariable("tau", "f8", time).units = "hours since analysis"
            file["tau"][:] = np.arange(len(times)) * 3
            if forecast:
                run = file.createVariable("time_run", "f8", time)
                run.setncatts({"standard_name": "forecast_reference_time", "units": file[time].units})
                run[:] = (min(start, datetime.now() - timedelta(days=2)) - origin) // timedelta(hours=1)
            pattern = np.sin(axes["lat"] * 3)[:, None] * np.cos(axes["lon"] * 2)
            for name in query["var"]:
                (mean, spread), real = OCEAN[name], (packed if name == "water_temp" else feed)[name]
                dimensions = [axis for axis in axes if axis != "depth" or name != "surf_el"]
                kind, fill = ("f4", np.nan) if forecast else ("i2", -30000)
                variable = file.createVariable(name, kind, dimensions, fill_value=fill)
                variable.setncatts({key: real.getncattr(key) for key in ("units", "standard_name", "long_name")})
                variable.coordinates = " ".join(["time_run"] * forecast + dimensions)
                if not forecast:
                    variable.setncatts({"scale_factor": np.float32(0.001), "add_offset": np.float32(20 * (mean > 9))})
                for step, when in enumerate(times):
                    zero = name == "salinity" and step in zero_steps
                    variable[step] = (mean + spread * (pattern + swing(when))) * (not zero)
        return (Path(folder) / "reply.nc").read_bytes()


def nifs_reply(shared, query):
    """The real list. No real detail is at hand: this has the fields that other clients read, and the list's row."""
    reply = json.loads((shared / "data/korea/nifs_api/redtideList_20240720_20240810.json").read_bytes())
    items = reply["body"]["item"]
    if query["id"] == ["redtideList"]:
        items = [item for item in items if query["sdate"][0] <= item["day_report"] <= query["edate"][0]]
    elif query["id"] == ["redtideDetail"] and "cod_news" in query:  # not `srcode`, as the published manual has it
        items = [item | {"txt_breaking": ""} for item in items if [item["cod_news"]] == query["cod_news"]]
    else:
        return json.dumps({"header": {"resultCode": "10"}}).encode()
    return json.dumps(reply | {"body": {"item": items}}, ensure_ascii=False).encode()
