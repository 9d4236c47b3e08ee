"""GFS from a THREDDS subset service, such as NCAR's. Its NetCDF becomes the GRIB2 that every other archive gives."""

from collections.abc import Sequence
from datetime import datetime
from io import BytesIO
from pathlib import Path

import numpy as np
import xarray as xr

from habcast.sources.download.cuts import encode_field, is_usable
from habcast.sources.download.failures import Outage, Refused
from habcast.sources.download.jobs import DECODING, Area
from habcast.sources.download.periods import HOUR
from habcast.sources.fields.grib import GribField

# THREDDS's names for the fields, which are in GFS's units and signs.
NAMES = {
    "TMP": "Temperature_height_above_ground",
    "RH": "Relative_humidity_height_above_ground",
    "UGRD": "u-component_of_wind_height_above_ground",
    "VGRD": "v-component_of_wind_height_above_ground",
    "PRATE": "Precipitation_rate_surface",
    "LHTFL": "Latent_heat_net_flux_surface",
    "SHTFL": "Sensible_heat_net_flux_surface",
    "UFLX": "Momentum_flux_u-component_surface",
    "VFLX": "Momentum_flux_v-component_surface",
    "DSWRF": "Downward_Short-Wave_Radiation_Flux_surface",
    "DLWRF": "Downward_Long-Wave_Radp_Flux_surface",
    "USWRF": "Upward_Short-Wave_Radiation_Flux_surface",
    "ULWRF": "Upward_Long-Wave_Radp_Flux_surface",
}
RESTART_HOURS = 6  # of GFS's running averages
EDGE_DEGREES = 1  # how far inside the area the reply's outermost points may lie


def first_hour(field: GribField, lead: int) -> int:
    """The lead at which the field's window opens."""
    return (lead - 1) // RESTART_HOURS * RESTART_HOURS if field.averaged else lead


def served_name(field: GribField, lead: int) -> str:
    return NAMES[field.name] + (f"_{lead - first_hour(field, lead)}_Hour_Average" if field.averaged else "")


def read_subset(path: Path, fields: Sequence[GribField], area: Area, cycle: datetime, lead: int) -> dict[str, bytes]:
    """A message for each usable field. Under load the service can send another request's reply, so all is checked."""
    if not (content := path.read_bytes()).startswith(b"CDF"):
        raise Refused("the reply is not NetCDF-3; end the address with accept=netcdf3")
    cuts = {}
    try:
        with DECODING, xr.open_dataset(BytesIO(content), engine="scipy", decode_timedelta=False) as served:
            for field in fields:
                hours = first_hour(field, lead), lead
                layer = _layer(served, field, cycle, hours)
                lat, lon = (layer[axis].values.astype(float) for axis in layer.dims)
                wider = Area(
                    lat[0] - EDGE_DEGREES, lat[-1] + EDGE_DEGREES, lon[0] - EDGE_DEGREES, lon[-1] + EDGE_DEGREES
                )
                if not wider.holds(area):
                    raise Outage("the reply is of another area")
                if is_usable(field, layer.values):
                    cuts[field.variable] = encode_field(field, cycle, hours, lat, lon, layer.values)
    except ValueError, LookupError, TypeError:
        raise Outage("the reply is damaged, or lacks a field or level that was asked for") from None
    return cuts


def _layer(served: xr.Dataset, field: GribField, cycle: datetime, hours: tuple[int, int]) -> xr.DataArray:
    """The field at its height, from south to north. Axes are numbered anew in each file, as in `time1`."""
    variable = served[served_name(field, hours[1])]
    time, *heights, lat, _ = variable.dims
    window = [np.datetime64(cycle + hour * HOUR) for hour in hours]
    stamps = served[served[time].attrs["bounds"]] if field.averaged else served[time]
    runs = [served[name].values for name in served.variables if str(name).startswith("reftime")]
    if (stamps.values.ravel() != window).any() or any((run != np.datetime64(cycle)).any() for run in runs):
        raise Outage("the reply is of another cycle or lead")
    return variable.squeeze(time).sel(dict.fromkeys(heights, field.height)).sortby(lat)
