"""The forcing variables: CF standard names, each with one unit and one sign."""

from typing import NamedTuple


class Variable(NamedTuple):
    units: str
    label: str
    ocean: bool = False  # defined over water only, so land values must never reach a sea cell


GFS = {
    "air_temperature": Variable("degC", "air temperature"),
    "relative_humidity": Variable("percent", "relative humidity"),
    "eastward_wind": Variable("m s-1", "eastward wind"),
    "northward_wind": Variable("m s-1", "northward wind"),
    "precipitation_flux": Variable("kg m-2 s-1", "precipitation"),
    "surface_upward_latent_heat_flux": Variable("W m-2", "latent heat flux"),
    "surface_upward_sensible_heat_flux": Variable("W m-2", "sensible heat flux"),
    # Stress points with the wind, so it is the negative of GFS's UFLX and VFLX.
    "surface_downward_eastward_stress": Variable("N m-2", "eastward wind stress"),
    "surface_downward_northward_stress": Variable("N m-2", "northward wind stress"),
    "surface_downwelling_shortwave_flux_in_air": Variable("W m-2", "sunlight"),
    "surface_downwelling_longwave_flux_in_air": Variable("W m-2", "downward longwave flux"),
    "surface_upwelling_shortwave_flux_in_air": Variable("W m-2", "reflected sunlight"),
    "surface_upwelling_longwave_flux_in_air": Variable("W m-2", "upward longwave flux"),
}
HYCOM = {
    "sea_surface_height_above_geoid": Variable("m", "sea surface height", ocean=True),
    "eastward_sea_water_velocity": Variable("m s-1", "eastward current", ocean=True),
    "northward_sea_water_velocity": Variable("m s-1", "northward current", ocean=True),
    "sea_water_temperature": Variable("degC", "sea temperature", ocean=True),
    "sea_water_salinity": Variable("1e-3", "salinity", ocean=True),
}
VARIABLES = {
    **GFS,
    **HYCOM,
    "wind_speed": Variable("m s-1", "wind speed"),
    "surface_air_pressure": Variable("hPa", "air pressure"),
    "sea_surface_wave_significant_height": Variable("m", "wave height", ocean=True),
    "water_volume_transport_in_river_channel": Variable("m3 s-1", "river flow"),
}
