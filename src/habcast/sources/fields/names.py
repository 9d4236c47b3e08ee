"""Which NetCDF variable is which of ours."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from habcast.config.sources import Hints
from habcast.errors import HabcastError
from habcast.variables import VARIABLES, Variables

# Names and CF standard names besides our own, in lower case. Of several in one file, the earliest wins.
ALIASES = {
    "air_temperature": "t2m 2t tmp2m",
    "relative_humidity": "r2 2r rh2m",
    "eastward_wind": "u10 10u u10m ugrd10m",
    "northward_wind": "v10 10v v10m vgrd10m",
    "precipitation_flux": "prate lwe_precipitation_rate",
    "sea_surface_height_above_geoid": "surf_el zos ssh sea_surface_elevation sea_surface_height "
    "sea_surface_height_above_mean_sea_level",
    "eastward_sea_water_velocity": "water_u uo ssu u_eastward surface_eastward_sea_water_velocity",
    "northward_sea_water_velocity": "water_v vo ssv v_northward surface_northward_sea_water_velocity",
    "sea_water_temperature": "water_temp thetao sst analysed_sst tos sea_water_potential_temperature "
    "sea_surface_temperature sea_surface_foundation_temperature",
    "sea_water_salinity": "salinity so sss sos salt sea_water_practical_salinity sea_surface_salinity",
    "wind_speed": "si10",
    "surface_air_pressure": "sp",
    "sea_surface_wave_significant_height": "swh vhm0",
}
COPERNICUS = ("thetao", "so", "uo", "vo", "zos")
# ROMS's names, which mean other things elsewhere, with the long names that it gives them.
ROMS = {"temp": ("potential temperature", "thetao"), "zeta": ("free-surface", "zos")}
# ECMWF's sign, its total, and its mean rates over the hour before the stamp. Its fluxes are
# positive downward whatever their standard names say.
ERA5 = {
    "precipitation_flux": (1, "tp", "avg_tprate mtpr"),
    "surface_upward_latent_heat_flux": (-1, "slhf", "avg_slhtf mslhf"),
    "surface_upward_sensible_heat_flux": (-1, "sshf", "avg_ishf msshf"),
    "surface_downward_eastward_stress": (1, "ewss", "avg_iews metss"),
    "surface_downward_northward_stress": (1, "nsss", "avg_inss mntss"),
    "surface_downwelling_shortwave_flux_in_air": (1, "ssrd", "avg_sdswrf msdwswrf"),
    "surface_downwelling_longwave_flux_in_air": (1, "strd", "avg_sdlwrf msdwlwrf"),
}
OPPOSITES = {
    "surface_downward_latent_heat_flux": "surface_upward_latent_heat_flux",
    "surface_downward_sensible_heat_flux": "surface_upward_sensible_heat_flux",
}


class Meaning(NamedTuple):
    variable: str
    sign: int = 1
    hourly: bool = False  # stands for the hour before its stamp, unless it is a total that covers more
    accumulated: bool = False


Rank = tuple[bool, int]  # whether it is known by its standard name alone, and its place among the names. Lowest wins.
KNOWN = {
    **{name: Meaning(name) for name in VARIABLES},
    **{alias: Meaning(name) for name, aliases in ALIASES.items() for alias in aliases.split()},
    **{alias: Meaning(name, -1) for alias, name in OPPOSITES.items()},
    **{total: Meaning(name, sign, True, True) for name, (sign, total, _) in ERA5.items()},
    **{rate: Meaning(name, sign, True) for name, (sign, _, rates) in ERA5.items() for rate in rates.split()},
}


def recognise(
    attributes: Mapping[str, Mapping[str, Any]], variables: Variables, hints: Hints
) -> list[tuple[str, Meaning]]:
    """Of a file's variables, given with their attributes, the one that holds each of `variables`."""
    found: dict[str, list[tuple[Rank, str, Meaning]]] = {}
    for name, attrs in attributes.items():
        for rank, meaning in _meanings(name.lower(), attrs, variables, hints):
            if meaning.variable in variables:
                found.setdefault(meaning.variable, []).append((rank, name, meaning))
    chosen = []
    for variable, candidates in found.items():
        (rank, name, meaning), *others = sorted(candidates)
        if others and others[0][0] == rank:
            raise HabcastError(
                f"both {name} and {others[0][1]} are {variable}. Rename one, or choose in the source's `names`."
            )
        chosen.append((name, meaning))
    return chosen


def _meanings(
    name: str, attrs: Mapping[str, Any], variables: Variables, hints: Hints
) -> Iterator[tuple[Rank, Meaning]]:
    """What a file's variable may hold. A name in the settings rules out every other meaning and every other name."""
    given = {variable: [text.lower() for text in hints.names_of(variable)] for variable in hints.names}
    if claims := [variable for variable, names in given.items() if name in names]:
        for variable in claims:
            usual = name in KNOWN and KNOWN[name].variable == variable
            yield (False, given[variable].index(name)), KNOWN[name] if usual else Meaning(variable)
        return
    if (key := _key(name, attrs)) and KNOWN[key].variable not in given:
        yield (key != name, list(KNOWN).index(key)), KNOWN[key]
    for own in variables.keys() - VARIABLES.keys() - given.keys():
        if own.lower() in (name, str(attrs.get("standard_name")).lower()):
            yield (own.lower() != name, 0), Meaning(own)


def follows_the_grid(name: str, attrs: Mapping[str, Any]) -> bool:
    """Whether a vector is given along the grid's axes."""
    words = f"{name} {attrs.get('standard_name', '')} {attrs.get('long_name', '')}".lower()
    if "GRIB_uvRelativeToGrid" in attrs:
        return bool(attrs["GRIB_uvRelativeToGrid"])
    return bool(re.search(r"(\b|_)[xy]_|grid_", words)) or not re.search(r"eastward|northward", words)


def _key(name: str, attrs: Mapping[str, Any]) -> str | None:
    standard = str(attrs.get("standard_name", "")).strip().lower()
    methods = str(attrs.get("cell_methods", ""))
    if any(word in methods for word in ("maximum", "minimum", "standard_deviation", "variance")):
        return None
    long_name = str(attrs.get("long_name", "")).lower().removeprefix("time-averaged ")
    if long_name.endswith(("u-momentum component", "v-momentum component")):
        return None  # ROMS's own currents follow its grid, whatever standard name they have been given
    if (
        name in ROMS
        and standard not in KNOWN
        and (long_name == ROMS[name][0] or "lat_rho" in str(attrs.get("coordinates")))
    ):
        return ROMS[name][1]
    if attrs.get("GRIB_dataType") == "es":  # an ensemble's spread
        return None
    if name in KNOWN and KNOWN[name].hourly and attrs.get("GRIB_centre", "ecmf") != "ecmf":
        return None  # other centres use ERA5's names for other periods and signs
    if "GRIB_paramId" in attrs:
        # Conversion from GRIB gives skin temperature and wind aloft the standard names of ours. `vo` is vorticity.
        return name if name in KNOWN and name != "vo" else None
    return next((key for key in (name, standard) if key in KNOWN), None)
