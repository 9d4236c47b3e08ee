"""The inputs that habcast knows: CF standard names, each with one unit and one sign. A study may add its own."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Variable:
    name: str
    units: str
    label: str
    ocean: bool = False  # it changes slowly, so one reading can stand for its day
    limits: tuple[float, float] | None = None  # of a study's own. Those of the others are in expectations/.

    @property
    def own(self) -> bool:
        """Whether a study declares it."""
        return self.name not in VARIABLES

    @property
    def attributes(self) -> dict[str, str]:
        """For NetCDF."""
        return {"units": self.units} | ({"long_name": self.label} if self.own else {"standard_name": self.name})


Variables = Mapping[str, Variable]


def by_name(*variables: Variable) -> dict[str, Variable]:
    return {variable.name: variable for variable in variables}


GFS = by_name(
    Variable("air_temperature", "degC", "air temperature"),
    Variable("relative_humidity", "percent", "relative humidity"),
    Variable("eastward_wind", "m s-1", "eastward wind"),
    Variable("northward_wind", "m s-1", "northward wind"),
    Variable("precipitation_flux", "kg m-2 s-1", "precipitation"),
    Variable("surface_upward_latent_heat_flux", "W m-2", "latent heat flux"),
    Variable("surface_upward_sensible_heat_flux", "W m-2", "sensible heat flux"),
    # Stress points with the wind, so it is the negative of GFS's UFLX and VFLX.
    Variable("surface_downward_eastward_stress", "N m-2", "eastward wind stress"),
    Variable("surface_downward_northward_stress", "N m-2", "northward wind stress"),
    Variable("surface_downwelling_shortwave_flux_in_air", "W m-2", "sunlight"),
    Variable("surface_downwelling_longwave_flux_in_air", "W m-2", "downward longwave flux"),
    Variable("surface_upwelling_shortwave_flux_in_air", "W m-2", "reflected sunlight"),
    Variable("surface_upwelling_longwave_flux_in_air", "W m-2", "upward longwave flux"),
)
HYCOM = by_name(
    Variable("sea_surface_height_above_geoid", "m", "sea surface height", ocean=True),
    Variable("eastward_sea_water_velocity", "m s-1", "eastward current", ocean=True),
    Variable("northward_sea_water_velocity", "m s-1", "northward current", ocean=True),
    Variable("sea_water_temperature", "degC", "sea temperature", ocean=True),
    Variable("sea_water_salinity", "1e-3", "salinity", ocean=True),
)
VARIABLES = by_name(
    *GFS.values(),
    *HYCOM.values(),
    Variable("wind_speed", "m s-1", "wind speed"),
    Variable("surface_air_pressure", "hPa", "air pressure"),
    Variable("sea_surface_wave_significant_height", "m", "wave height", ocean=True),
    Variable("water_volume_transport_in_river_channel", "m3 s-1", "river flow"),
)
