"""What THREDDS's subset service accepts, at HYCOM and at NCAR.

The rules and their words are those of its NcssController, NcssGridController and GridDatasetResponder. What each data
set holds is from the publishers' pages and from other clients.
"""

import re
from datetime import datetime, timedelta

import numpy as np
import xarray as xr

from tests.sources.download import replies
from tests.sources.download.replies import Refusal

ALL = {"surf_el", "water_u", "water_v", "water_temp", "salinity"}
PARTS = {"ssh": {"surf_el"}, "u3z": {"water_u"}, "v3z": {"water_v"}, "t3z": {"water_temp"}, "s3z": {"salinity"}}
FEEDS = PARTS | {"uv3z": {"water_u", "water_v"}}  # the archive has no uv3z
EXPERIMENTS = {  # the first and last day, and the lowest longitude
    "GLBv0.08/expt_56.3": ("2014-07-01", "2016-09-30", -180),
    "GLBv0.08/expt_57.2": ("2016-05-01", "2017-02-01", -180),
    "GLBv0.08/expt_92.8": ("2017-02-01", "2017-06-01", 0),
    "GLBv0.08/expt_57.7": ("2017-06-01", "2017-10-01", -180),
    "GLBv0.08/expt_92.9": ("2017-10-01", "2018-01-01", 0),
    "GLBv0.08/expt_93.0": ("2018-01-01", "2020-02-19", 0),
    "GLBy0.08/expt_93.0": ("2018-12-04", "2024-09-04", 0),
}
DEPTHS = tuple(range(0, 80, 2))
GFS_NAMES = {  # and the heights that the variable has
    "Temperature_height_above_ground": ("TMP", [2, 80, 100]),
    "Relative_humidity_height_above_ground": ("RH", [2]),
    "u-component_of_wind_height_above_ground": ("UGRD", [10, 80, 100]),
    "v-component_of_wind_height_above_ground": ("VGRD", [10, 80, 100]),
    "Precipitation_rate_surface_N_Hour_Average": ("PRATE", []),
    "Latent_heat_net_flux_surface_N_Hour_Average": ("LHTFL", []),
    "Sensible_heat_net_flux_surface_N_Hour_Average": ("SHTFL", []),
    "Momentum_flux_u-component_surface_N_Hour_Average": ("UFLX", []),
    "Momentum_flux_v-component_surface_N_Hour_Average": ("VFLX", []),
    "Downward_Short-Wave_Radiation_Flux_surface_N_Hour_Average": ("DSWRF", []),
    "Downward_Long-Wave_Radp_Flux_surface_N_Hour_Average": ("DLWRF", []),
    "Upward_Short-Wave_Radiation_Flux_surface_N_Hour_Average": ("USWRF", []),
    "Upward_Long-Wave_Radp_Flux_surface_N_Hour_Average": ("ULWRF", []),
}


def check_request(query, levels):
    """`levels` has the vertical axis of each variable in the data set."""
    if unknown := [name for name in query["var"] if name not in levels]:
        raise Refusal(400, f"Variable: {unknown[0]} is not contained in the requested dataset")
    if "vertCoord" in query and len({tuple(levels[name]) for name in query["var"]}) > 1:
        raise Refusal(400, f"The variables requested: {query['var']} have different vertical levels.")
    south, north, west, east = bounds(query)
    if not (south < north and west < east):
        raise Refusal(400, "Invalid bounding box")


def bounds(query):
    return [float(query[edge][0]) for edge in ("south", "north", "west", "east")]


def data_set(name, run_end):
    """Its variables, its first and last step, and its lowest longitude."""
    if (feed := re.fullmatch(r"FMRC_ESPC-D-V02_(\w+)/FMRC_ESPC-D-V02_\1_best\.ncd", name)) and feed[1] in FEEDS:
        return FEEDS[feed[1]], datetime.min, run_end, 0
    if (espc := re.fullmatch(r"ESPC-D-V02/(\w+)/(\d{4})", name)) and espc[1] in PARTS:
        variables, (first, last, lowest) = PARTS[espc[1]], (f"{espc[2]}-01-01", f"{int(espc[2]) + 1}-01-01", 0)
    elif (year := re.fullmatch(r"GLBv0.08/expt_53.X/data/(\d{4})", name)) and year[1] <= "2015":
        variables, (first, last, lowest) = ALL, (f"{year[1]}-01-01", f"{year[1]}-12-31", -180)
    elif name in EXPERIMENTS:
        variables, (first, last, lowest) = ALL, EXPERIMENTS[name]
    else:
        raise Refusal(404, "FileNotFound")
    return variables, datetime.fromisoformat(f"{first}T12"), datetime.fromisoformat(f"{last}T09"), lowest


def hycom(shared, path, query, fault, run_end):
    variables, first, last, lowest = data_set(path.split("/ncss/")[1], run_end)
    start, end = (datetime.fromisoformat(query[key][0][:-1]) for key in ("time_start", "time_end"))
    if end < first or start > last:
        raise Refusal(400, f"Requested time range {start} - {end} does not intersect actual time range")
    check_request(query, {name: () if name == "surf_el" else DEPTHS for name in variables})
    if end - start > timedelta(days=1):  # HYCOM's own rule
        raise Refusal(403, "Do not subset more than 1 day at a time")
    if not lowest <= bounds(query)[2] < lowest + 360:
        raise Refusal(400, "Request Bounding Box does not intersect the Data")
    return replies.hycom_file(
        shared,
        query | {"time_start": [f"{max(start, first).isoformat()}Z"], "time_end": [f"{min(end, last).isoformat()}Z"]},
        forecast="FMRC" in path,
        shift=timedelta(days=-1 if fault == "wrong time" else 0),
        zero_steps={"zero step": [0], "zeros": range(8)}.get(fault, ()),
        depths=DEPTHS if fault == "all depths" or ("vertCoord" not in query and query["var"] != ["surf_el"]) else (0,),
    )


def gfs(shared, path, query, fault):
    """North to south, with every height, and with averages stamped at the middle of their window."""
    stamp, lead = re.search(r"d084001/\d{4}/\d{8}/gfs\.0p25\.(\d{10})\.f(\d{3})\.grib2$", path).groups()
    cycle, lead = datetime.strptime(stamp, "%Y%m%d%H"), int(lead)
    if cycle < datetime(2015, 1, 15):
        raise Refusal(404, "FileNotFound")
    window = lead % 6 or 6
    held = {name.replace("_N_", f"_{window}_"): entry for name, entry in GFS_NAMES.items()}
    held = {name: entry for name, entry in held.items() if (entry[0], fault) != ("UFLX", "lacks a field")}
    check_request(query, {name: heights for name, (_, heights) in held.items()})
    south, north, west, east = np.add(bounds(query), 10 if fault == "wrong place" else 0)
    lat, lon = np.arange(north, south - 0.1, -0.25, "f4"), np.arange(west, east + 0.1, 0.25, "f4")
    units = {"units": f"Hour since {cycle - timedelta(hours=6 * (fault == 'wrong time')):%Y-%m-%dT%H:%M:%SZ}"}
    served = xr.Dataset(
        {"time1_bounds": (("time1", "bounds_dim"), [[float(lead - window), lead]], units)},
        {
            "latitude": lat,
            "longitude": lon,
            "reftime": ((), 0.0, units),
            "time": ("time", [float(lead)], units),
            "time1": ("time1", [lead - window / 2], units | {"bounds": "time1_bounds"}),
        },
    )
    fields = {field.name: (message, values) for field, (message, values) in replies.real_fields(shared).items()}
    for number, name in enumerate(query["var"]):
        short, heights = held[name]
        values = replies.changed(short, fields[short][1], cycle + timedelta(hours=lead - window))
        rows, columns = np.rint((90 - lat) / 2.5).astype(int), np.rint(lon / 2.5).astype(int) % 144
        layer = values.reshape(73, 144)[np.ix_(rows, columns)].astype("f4") * (fault != "zeros")
        if heights:
            served.coords[axis := f"height_above_ground{number}"] = np.array(heights, "f4")
            served[name] = ("time", axis, "latitude", "longitude"), [[layer + up - heights[0] for up in heights]]
        else:
            served[name] = ("time1", "latitude", "longitude"), [layer]
    return bytes(served.to_netcdf(engine="scipy"))
