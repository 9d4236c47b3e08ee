"""Find a NetCDF variable's axes by CF attributes, or by their usual names in any letter case."""

import re

import netCDF4
import numpy as np

from habcast.errors import HabcastError

MAX_AXIS = 2_000_000  # points; hourly ERA5 since 1940 has 760,000
SURFACE_METRES = 12  # further above or below the surface than this is another quantity
SURFACE_SHARE = 0.3  # of the water column: a terrain-following level below this is not the top one
ROMS_LEVELS = "s_rho"  # numbered from the bottom up
PROJECTED = re.compile(r"grid_l(at|ong)itude|projection_[xy]_coordinate")  # whatever they are named
GRIDS = ((1, 1, False), (2, 2, True))  # the dimensions of latitude and longitude, and whether they are the same
# The standard name, the units and the usual names of each kind of axis.
KINDS = {
    "lat": ("latitude", r"degrees?_?n(orth)?", "lat|lats|latitude|lat_rho|nav_lat"),
    "lon": ("longitude", r"degrees?_?e(ast)?", "lon|lons|long|longitude|lon_rho|nav_lon"),
    "run": ("forecast_reference_time", None, r"time\d*_run|reftime\d*"),
    "lead": ("forecast_period", r"hours since analysis", r"time\d*_offset|tau|step"),
    "time": ("time", r"\w+ since .*", r"time\d*|valid_time"),
    "pressure": ("air_pressure", r"h?pa|mb|mbar|millibars?", "plev|pressure_level"),
    "depth": ("depth", None, r"depth\w*|zlev|lev|level|z"),
    "height": ("height", None, r"height\w*|altitude"),
}


class Axes:
    """The coordinates of one open file, each read once."""

    def __init__(self, file: netCDF4.Dataset) -> None:
        self.file = file
        self.origin = file.__dict__  # the global attributes
        self.attrs = {name: variable.__dict__ for name, variable in file.variables.items()}
        self._kinds: dict[str, str | None] = {}
        self._dates: dict[str, np.ndarray] = {}

    def horizontal(self, name: str) -> tuple[netCDF4.Variable, netCDF4.Variable]:
        """Two axes, or the position of every point in the rows and columns of a curvilinear grid."""
        lat, lon = self._find(name, "lat"), self._find(name, "lon")
        if lat is None or lon is None or (lat.ndim, lon.ndim, lat.dimensions == lon.dimensions) not in GRIDS:
            raise HabcastError(f"{name} is not on a latitude-longitude grid. Regrid it, for example with cdo remapbil.")
        if not lat.size or not lon.size:
            raise HabcastError(f"{name} has no grid points. Cut the file to a wider area.")
        return lat, lon

    def land(self, lat: netCDF4.Variable) -> np.ndarray | None:
        """ROMS may write zeros on land, and mark it in a variable of its own."""
        mask = self.file.variables.get(lat.name.replace("lat_", "mask_")) if lat.name.startswith("lat_") else None
        return np.ma.filled(mask[:], 0) == 0 if mask is not None and mask.dimensions == lat.dimensions else None

    def times(self, name: str) -> tuple[netCDF4.Variable, netCDF4.Variable | None]:
        """The valid time, and the time of the model run if the file gives it."""
        time, run = self._find(name, "time"), self._find(name, "run")
        if time is not None:
            return time, run if run is not None and set(run.dimensions) <= set(time.dimensions) else None
        if run is None or self._find(name, "lead") is not None:
            raise HabcastError(f"{name} has no valid time. Add a time coordinate in, say, 'days since 2000-01-01'.")
        return run, None

    def has_time(self, name: str) -> bool:
        return self._find(name, "time") is not None or self._find(name, "run") is not None

    def dates(self, name: str, *, like: str | None = None) -> np.ndarray:
        """A time coordinate in UTC. Bounds take the units of the coordinate that they are `like`."""
        if name not in self._dates:
            attrs = self.attrs[like or name] | self.attrs[name]
            units, numbers = str(attrs.get("units", "")), np.asarray(self.file[name][...])
            try:
                if not np.isfinite(numbers).all():
                    raise ValueError("some are missing")
                dates = np.asarray(netCDF4.num2date(numbers.ravel(), units, attrs.get("calendar", "standard")))
                exact = np.array([date.isoformat() for date in dates], "M8[ms]")
            except (ValueError, OverflowError, TypeError) as error:
                raise HabcastError(f"{name} in {units!r} gives no dates ({error}). Correct it to CF time.") from error
            self._dates[name] = (exact + np.timedelta64(500, "ms")).astype("M8[s]").reshape(numbers.shape)
        return self._dates[name]

    def runs(self, run: netCDF4.Variable, time: netCDF4.Variable) -> np.ndarray:
        """The run of each valid time."""
        shape = [size if name in run.dimensions else 1 for name, size in zip(time.dimensions, time.shape, strict=True)]
        return np.broadcast_to(self.dates(run.name).reshape(shape), time.shape)

    def bounds(self, time: str) -> np.ndarray | None:
        """The two ends of each step. Subsetting tools often drop them and leave the attribute."""
        name = self.attrs[time].get("bounds")
        return self.dates(name, like=time).reshape(-1, 2) if name in self.attrs else None

    def surface(self, name: str) -> dict[str, int] | None:
        """The index of the level nearest the surface, or None for a variable aloft."""
        if self._find(name, "pressure") is not None:
            return None
        if ROMS_LEVELS in self.file[name].dimensions and not self._is_sigma(ROMS_LEVELS):
            return {ROMS_LEVELS: len(self.file.dimensions[ROMS_LEVELS]) - 1}
        for kind in ("height", "depth"):
            if (axis := self._find(name, kind)) is not None and axis.ndim <= 1 and axis.size:
                metres = np.abs(axis[...])
                if kind == "height" and metres.min() > SURFACE_METRES:
                    return None
                return dict.fromkeys(axis.dimensions, int(metres.argmin()))
        return {}

    def check_depth(self, name: str) -> None:
        if (axis := self._find(name, "depth")) is None or not axis.size:
            return
        top = np.abs(axis[...]).min()
        if top > (SURFACE_SHARE if self._is_sigma(axis.name) else SURFACE_METRES):
            raise HabcastError(f"{name} starts at {axis.name} {top:g}. Include the top {SURFACE_METRES} m.")

    def _is_sigma(self, name: str) -> bool:
        """Whether levels are shares of the water's depth."""
        standard = str(self.attrs.get(name, {}).get("standard_name", ""))
        named = name == ROMS_LEVELS or standard.startswith(("ocean_s_", "ocean_sigma_"))
        return named and name in self.attrs and bool(((self.file[name][...] >= -1) & (self.file[name][...] <= 0)).all())

    def _find(self, name: str, kind: str) -> netCDF4.Variable | None:
        dimensions = self.file[name].dimensions
        listed = str(self.attrs[name].get("coordinates", "")).split()
        # Some files do not link their axes, or their one time, to the variable.
        unlinked = self.attrs if kind in ("lat", "lon", "time") else ()
        for other in (*dimensions, *listed, *unlinked):
            if other in self.attrs and other != name and self._kind(other) == kind:
                axis = self.file[other]
                if set(axis.dimensions) <= set(dimensions) or (kind == "time" and axis.size == 1):
                    if axis.size > MAX_AXIS and (axis.ndim == 1 or kind not in ("lat", "lon")):
                        raise HabcastError(f"{other} has {axis.size:,} values, over {MAX_AXIS:,}. Split the file.")
                    # Masks would hide coordinates outside a valid_min or valid_max left over from another file.
                    axis.set_auto_mask(False)
                    return axis
        return None

    def _kind(self, name: str) -> str | None:
        if name not in self._kinds:
            standard, units, positive = (
                str(self.attrs[name].get(key, "")).strip().lower() for key in ("standard_name", "units", "positive")
            )
            matches = [
                *(kind for kind, (known, _, _) in KINDS.items() if known == standard),
                *(
                    kind
                    for kind, (_, unit, names) in KINDS.items()
                    if (unit and re.fullmatch(unit, units)) or re.fullmatch(names, name.lower())
                ),
                "depth" if positive or self._is_sigma(name) else None,
            ]
            self._kinds[name] = None if PROJECTED.fullmatch(standard) else matches[0]
        return self._kinds[name]
