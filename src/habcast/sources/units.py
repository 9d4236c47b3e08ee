"""Convert values to the unit of their variable."""

import re
from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from habcast.errors import HabcastError
from habcast.sources.counts import per_litre
from habcast.sources.toxins import per_kilogram
from habcast.variables import Variable

if TYPE_CHECKING:
    import pint

MAX_LENGTH = 60
# Spellings that pint lacks or reads as something else: to pint, C is a coulomb and ppt a picopint.
SPELLINGS = {
    r"(deg(rees?)?[ _.]*|[°º˚] ?)?c(elsius|entigrade)?|℃": "degC",
    r"(deg(rees?)?[ _.]*|[°º˚] ?)?f(ahrenheit)?|℉": "degF",
    r"(deg(rees?)?[ _.]*|[°º˚] ?)?k(elvins?)?": "kelvin",
    r"psu|pss(-?78)?|ppt|‰|1\.?e-0?3|0\.001|g ?/ ?kg|g kg-1": "permille",
    r"%|pct|%rh": "percent",
    r"1|\(0 ?- ?1\)|fraction": "dimensionless",
    r"kts?|kn": "knot",
    r"mb|hpa": "hectopascal",
    r"cfs": "ft^3/s",
    r"cms|cumecs?": "m^3/s",
    r"km/?h|kph": "km/hour",
    r"ms-1": "m/s",
    r"w ?(m-2|/m2)": "W/m^2",
    r"m of water( equivalent)?": "m",
}
# pint evaluates what it is given as arithmetic, so only names with one-digit powers reach it.
TERM = re.compile(r"\s*([/*.·]?)\s*([A-Za-zµμ_]+)(?:\*\*|\^)?([-+]?\d)?")
WATER = "1000 kg/m^3"  # turns a depth of rain into a mass


def convert(values: np.ndarray, units: str, variable: Variable) -> np.ndarray:
    """`values`, given in `units`, in the units of `variable`."""
    scale, offset = _line(units, variable)
    return values if (scale, offset) == (1, 0) else values * scale + offset


def factor_between(units: str, wanted: str) -> float | None:
    """What turns a value in `units` into one in `wanted`, if anything does."""
    if factor := _plain_factor(units, wanted):
        return factor

    import pint

    source, target = _spelled(units), _spelled(wanted)
    try:
        return float(_registry().Quantity(1.0, source).to(target).magnitude) if source and target else None
    except pint.PintError, ValueError, TypeError:
        return None


def fits(units: str, variable: Variable) -> bool:
    try:
        _line(units, variable)
    except HabcastError:
        return False
    return True


@cache
def _line(units: str, variable: Variable) -> tuple[float, float]:
    """The scale and offset of the conversion."""
    if variable.own and (factor := _plain_factor(units, variable.units)):
        return factor, 0
    source, target = _spelled(units), _spelled(variable.units)
    if source is None or target is None:
        raise HabcastError(f"{units!r} is not a known unit of {variable.label}. Use a unit such as {variable.units!r}.")
    # CF gives practical salinity the unit 1, with values near 35.
    if source == target or (source, variable.name) == ("dimensionless", "sea_water_salinity"):
        return 1, 0

    import pint

    try:
        ends = _registry().Quantity(np.array([0.0, 1e6]), source)
        if variable.name == "precipitation_flux" and ends.check("[length]/[time]"):
            ends = ends * _registry()(WATER)
        zero, million = ends.to(target).magnitude
    except (pint.PintError, ValueError, TypeError) as error:
        raise HabcastError(
            f"{units!r} is not a known unit of {variable.label}. Use one that converts to {variable.units!r}."
        ) from error
    return float(million - zero) / 1e6, float(zero)


def _plain_factor(units: str, wanted: str) -> float | None:
    """For units that pint lacks: the very same one, cells in a volume, and toxin in a mass of flesh."""
    if units == wanted:
        return 1
    for in_base_units in (per_litre, per_kilogram):
        if (given := in_base_units(units)) and (ours := in_base_units(wanted)):
            return given / ours
    return None


def _spelled(units: str) -> str | None:
    """A UDUNITS or everyday spelling as pint writes it, or None if it is not a product of powers."""
    text = units.strip().translate(str.maketrans("¹²³⁻", "123-"))
    if not text or len(text) > MAX_LENGTH:
        return None
    for pattern, name in SPELLINGS.items():
        if re.fullmatch(pattern, text, re.IGNORECASE):
            return name
    text = text.replace(" per ", "/")
    if TERM.sub("", text):
        return None
    powers = [(_cased(name), int(power or 1) * (-1 if sign == "/" else 1)) for sign, name, power in TERM.findall(text)]
    return " * ".join(name if power == 1 else f"{name}^{power}" for name, power in powers)


def _cased(name: str) -> str:
    """Headers come in capitals too, where M/S would be molar per siemens."""
    return name.lower() if name.isupper() and name not in ("W", "J", "MJ", "N") else name


@cache
def _registry() -> pint.UnitRegistry:
    import pint

    return pint.UnitRegistry()
