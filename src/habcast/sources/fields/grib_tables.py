"""Which GRIB parameter is which of our variables. Numbers are matched, since ecCodes' short names change."""

from typing import Literal, NamedTuple

from habcast.errors import HabcastError

NCEP, ECMWF = 7, 98  # originating centres
KELVIN = -273.15
KG_PER_METRE = 1000  # of rain on a square metre
Step = Literal["instant", "average", "total"]


class GribField(NamedTuple):
    name: str  # as index lines spell it
    variable: str
    category: int = 0  # of discipline 0 in edition 2
    numbers: tuple[int, ...] = ()  # NCEP's, then WMO's if it differs
    height: int = 0  # metres above ground; 0 is the surface
    averaged: bool = True
    scale: float = 1  # ours = scale * the file's + offset
    offset: float = 0
    total: bool = False  # summed over its window, so that the scale is yet to be divided by the window's seconds

    @property
    def surface(self) -> int:
        """typeOfFirstFixedSurface."""
        return 103 if self.height else 1

    @property
    def level(self) -> str:
        """As index lines spell it."""
        return f"{self.height} m above ground" if self.height else "surface"

    @property
    def step(self) -> Step:
        return "total" if self.total else "average" if self.averaged else "instant"


FIELDS = (  # GFS's
    GribField("TMP", "air_temperature", 0, (0,), height=2, averaged=False, offset=KELVIN),
    GribField("RH", "relative_humidity", 1, (1,), height=2, averaged=False),
    GribField("UGRD", "eastward_wind", 2, (2,), height=10, averaged=False),
    GribField("VGRD", "northward_wind", 2, (3,), height=10, averaged=False),
    GribField("PRATE", "precipitation_flux", 1, (7,)),
    GribField("LHTFL", "surface_upward_latent_heat_flux", 0, (10,)),
    GribField("SHTFL", "surface_upward_sensible_heat_flux", 0, (11,)),
    GribField("UFLX", "surface_downward_eastward_stress", 2, (17,), scale=-1),
    GribField("VFLX", "surface_downward_northward_stress", 2, (18,), scale=-1),
    GribField("DSWRF", "surface_downwelling_shortwave_flux_in_air", 4, (192, 7)),
    GribField("DLWRF", "surface_downwelling_longwave_flux_in_air", 5, (192, 3)),
    GribField("USWRF", "surface_upwelling_shortwave_flux_in_air", 4, (193, 8)),
    GribField("ULWRF", "surface_upwelling_longwave_flux_in_air", 5, (193, 4)),
)
BY_NUMBER = {(field.category, number, field.surface): field for field in FIELDS for number in field.numbers}
GFS = {field.name: field for field in FIELDS}
SIGNED = ("LHTFL", "SHTFL", "UFLX", "VFLX")  # GRIB does not say which way these are positive
FIRST_LOCAL = 192  # from here, each centre numbers parameters in its own way

RAIN = GribField("APCP", "precipitation_flux", total=True)
SEA = GribField("WTMP", "sea_water_temperature", averaged=False, offset=KELVIN)
WAVES = GribField("HTSGW", "sea_surface_wave_significant_height", averaged=False)
PRESSURE = GribField("sp", "surface_air_pressure", averaged=False, scale=0.01)
# ECMWF's mean rates, all positive downward, by their numbers in its table 235, and those of their totals in table 128.
ECMWF_RATES = {
    (55, 228): GFS["PRATE"]._replace(name="tp"),
    (34, 147): GFS["LHTFL"]._replace(name="slhf", scale=-1),
    (33, 146): GFS["SHTFL"]._replace(name="sshf", scale=-1),
    (41, 180): GFS["UFLX"]._replace(name="ewss", scale=1),
    (42, 181): GFS["VFLX"]._replace(name="nsss", scale=1),
    (35, 169): GFS["DSWRF"]._replace(name="ssrd"),
    (36, 175): GFS["DLWRF"]._replace(name="strd"),
}
ECMWF_RAIN = RAIN._replace(name="tp", scale=KG_PER_METRE)
ECMWF_1 = {  # by table and parameter, whose number implies the height
    **{(235, number): field for (number, _), field in ECMWF_RATES.items()},
    **{(128, number): field._replace(total=True) for (_, number), field in ECMWF_RATES.items()},
    (128, 228): ECMWF_RAIN,
    (128, 167): GFS["TMP"],
    (128, 165): GFS["UGRD"],
    (128, 166): GFS["VGRD"],
    (128, 207): GribField("10si", "wind_speed", height=10, averaged=False),
    (128, 134): PRESSURE,
    (128, 34): SEA,
    (140, 229): WAVES,
}
ECMWF_2 = {  # by discipline, category and number
    (0, 1, 193): ECMWF_RAIN,
    (0, 0, 10): ECMWF_RATES[34, 147],
    (0, 0, 11): ECMWF_RATES[33, 146],
    (0, 2, 62): ECMWF_RATES[41, 180],
    (0, 2, 63): ECMWF_RATES[42, 181],
    (0, 3, 0): PRESSURE,
}
WMO_2 = {(0, 1, 8): RAIN, (0, 1, 52): GFS["PRATE"], (10, 3, 0): SEA, (10, 0, 3): WAVES}
WMO_1 = {
    **{11: GFS["TMP"], 52: GFS["RH"], 33: GFS["UGRD"], 34: GFS["VGRD"], 59: GFS["PRATE"], 61: RAIN, 80: SEA},
    **{100: WAVES, 121: GFS["LHTFL"], 122: GFS["SHTFL"], 124: GFS["UFLX"], 125: GFS["VFLX"]},
}
NCEP_1 = WMO_1 | {204: GFS["DSWRF"], 205: GFS["DLWRF"], 211: GFS["USWRF"], 212: GFS["ULWRF"]}
LAST_WMO_TABLE = 3


def edition_1(centre: int, table: int, number: int) -> GribField | None:
    if table <= LAST_WMO_TABLE:
        return (NCEP_1 if centre == NCEP else WMO_1).get(number)
    return ECMWF_1.get((table, number)) if centre == ECMWF else None


def edition_2(centre: int, discipline: int, category: int, number: int, surface: int) -> GribField | None:
    key = discipline, category, number
    if field := (ECMWF_2.get(key) if centre == ECMWF else None) or WMO_2.get(key):
        return field if surface in (1, 101) else None  # the ground or water, or mean sea level
    # ecCodes' blank message names ECMWF, so GFS fields that were written with it may too.
    if discipline != 0 or (number >= FIRST_LOCAL and centre not in (NCEP, ECMWF)):
        return None
    return BY_NUMBER.get((category, number, surface))


def with_step(field: GribField, step: Step | None) -> GribField | None:
    """The field if it is used in this form. Any flux may come as a total."""
    if step == "total" and field.averaged:
        return field._replace(total=True)
    return field if step == field.step else None


def check_sign(field: GribField, centre: int) -> None:
    if field.name in SIGNED and centre != NCEP:
        raise HabcastError(
            f"its {field.name} is from centre {centre}, and centres differ on which way it is positive. "
            f"Convert it to NetCDF as {field.variable}, or take that out of inputs in params.yaml."
        )
