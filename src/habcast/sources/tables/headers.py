"""The usual Korean and English headers, and the units written in them."""

import re
import unicodedata
from functools import lru_cache

from habcast.variables import VARIABLES

# Patterns for each role, best first. They match a header without its unit, case, spaces and punctuation.
ROLES: dict[str, tuple[str, ...]] = {
    "date": (
        "(sample|sampling|observation|obs|event|collect(ion)?|survey|measurement)(date|datetime)|date(sampled|collected)|"
        "(예찰|관측|조사|채집|측정)(일자?|일시)",
        "date(and)?time|timestamp|일시",
        "date|날짜|일자|연월일|년월일|발생일자?",
        "posted|reported|collected|sampled|datum|fecha|"
        "reportdate|dayreport|등록일자?|(sample|observation|obs)?time|tm|(관측)?(시간|시각)",
    ),
    "time": ("(sample|sampling|observation|obs)?time|(관측|조사|측정)?(시간|시각)", "hour|hr|hh|시"),
    "year": ("(sample|harvest|collection)?year|yr|yyyy|년|연도|년도",),
    "month": ("(sample|harvest|collection)?month|mo|월",),
    "day": ("day|dd|일", "(sample|harvest|collection)day|harvestdate"),
    "lat": ("(decimal)?lat(itude)?|위도", "lat(itude)?(dd?|deg(rees?)?)", "y|northings?"),
    "lon": ("(decimal)?(long?(itude)?|lng)|경도", "long?(itude)?(dd?|deg(rees?)?)", "x|eastings?"),
    "points": ("좌표|coordinates|coords|points",),
    "depth": (
        "(sample|sampling|sensor|measurement)depth|(관측|채수|측정)수심|minimumdepthinmeters",
        "depth|수심|profondeur|z",
        "layer|(관측|수)?층|altitude",
    ),
    "species": (
        "scientificname|학명",
        "적조생물|원인생물|생물종|종명|(species|taxon)(name)?|taxa|organism|nambiology|esp[eè]ce|especie",
        "(specific|species)?epithet|종소명",
    ),
    "genus": ("genus(name)?|genre|g[eé]nero|속명?",),
    "count": (
        "(최대|최고)(생물)?밀도|(생물)?밀도(최대|최고)|max(imum)?density|densitymax",
        "(생물|세포)?밀도|개체수|세포수|(cell)?(counts?|density|abundance|concentration)|cells",
        "(organism)?quantity|(measurement|result)?value|valeur|valor|r[eé]sult(at)?|abondance|측정값",
        "individualcount",
    ),
    "bloom": ("bloom|present|presence|occurrencestatus|(적조)?(발생)?(여부|유무)",),
    "place": ("발생해역|해역|seaarea|txtseas", "region|place|area|location"),
    "temperature": ("수온|sst|sstmax|maxwatertemp|(sea|water)temp(erature)?",),  # of a survey
    "station": (
        "지점(번호|코드)?|(station|stn|buoy|site)(id|no|number|code)",
        "station|stn|buoy|관측소",
        "지점명|관측소명|stationname|site",
    ),
    "name": (
        "name|이름|명칭",
        "(site|farm)(name)?|(양식장|어장|시설|지점|업체)명|양식장|어장",
        "station(name)?|지점|id",
    ),
    "parameter": ("(parameter|variable|characteristic)(name)?|param[eè]tre|measurementtype|(관측|측정)?항목",),
    "value": ("(measurement|result|resultmeasure)?value|valeur|result|(관측|측정)?값",),
    "from": ("시작일|start(date)?|(valid)?from",),
    "sea_water_temperature": ("(표층|평균)?수온|해수온도?|sst|[wo]tmp|(sea(surface|water)?|water)temp(erature)?",),
    "air_temperature": ("(평균)?기온|atmp|tavg|(mean)?airtemp(erature)?",),
    "relative_humidity": ("(평균)?(상대)?습도|rh|(relative)?humidity",),
    "wind_speed": ("(평균)?풍속|wspd|ws|awnd|wind(speed|spd)?", "풍속1"),
    "wind_from_direction": ("(최다)?풍향|wd(ir)?|wind(from)?dir(ection)?", "풍향1"),
    "eastward_wind": ("u10|uwnd|uwind|windu|wspu",),
    "northward_wind": ("v10|vwnd|vwind|windv|wspv",),
    "precipitation_flux": ("일?강[수우]량|prcp|precip(itation)?|rain(fall)?",),
    "surface_downwelling_shortwave_flux_in_air": ("(합계)?일사량?|solar(radiation)?|shortwave(radiation)?",),
    "sea_water_salinity": ("(표층)?염분|(sea(water|surface)?|water)?(practical)?sal(inity)?|psal|sss",),
    "surface_air_pressure": ("(평균)?(현지)?기압|pres|(air|station)?pressure",),
    "sea_surface_wave_significant_height": ("(평균)?유의파고|wvht|hs|swh|sig(nificant)?waveheight", "파고|waveheight"),
    "water_volume_transport_in_river_channel": ("유량|방류량|(river)?discharge|(river|stream)flow",),
}
for _name in VARIABLES:
    ROLES[_name] = (_name.replace("_", ""), *ROLES.get(_name, ()))

# Columns that say more about another, whose name they may carry before or after these words.
ANGLE_PARTS = {"minutes": "m|min(ute)?s?|분", "seconds": "s|sec(ond)?s?|초"}
UNITS = "(measurement|result|value)?(units?|unit[eé]|unidad|uom)(ofmeasure(ment)?)?|단위|organismquantitytype"

ANY_ROLE = re.compile("|".join(pattern for patterns in ROLES.values() for pattern in patterns))
UNIT = re.compile(
    r"\w{1,6} ?(/| per ) ?\w{1,6}(/\w+)?|[°%‰].{0,2}|deg(rees?)?[ _]?(c|f|k|[nesw]|north|east|true|t|celsius)?|celsius"
    r"|[cfkm]|[cm]m|in|inch(es)?|ft|psu|ppt|hpa|mb|mph|kph|kts?|knots?|cfs|cms|pct|percent|dd|utc|gmt|kst|yyyy.*"
    r"|\w{1,2}( \w-\d)+",
    re.IGNORECASE,
)
BRACKETED = re.compile(r"(.*?)[(\[]([^()\[\]]*)[)\]]\W*", re.DOTALL)
MAX_LENGTH = 200


def plain(text: str) -> str:
    """Text without full-width forms, invisible marks and outer spaces."""
    if text.isascii():
        return text.strip()
    return unicodedata.normalize("NFKC", text).replace("\ufeff", "").replace("\u200b", "").strip()


def squeezed(text: str) -> str:
    return re.sub(r"[\W_]", "", plain(text).casefold())


@lru_cache(4096)
def split(header: str) -> tuple[str, str]:
    """A header's name and unit: `수온(℃)` and `sst_c` both have one."""
    text = plain(header[:MAX_LENGTH])
    if match := BRACKETED.fullmatch(text):
        return match[1].strip(), match[2].strip()
    words = re.split(r"[\s_,]+", text)
    for length in (3, 2, 1):
        name, unit = " ".join(words[:-length]), " ".join(words[-length:])
        if UNIT.fullmatch(unit) and (name or "/" in unit or " per " in unit):
            return name, unit
    return text, ""


def matches(header: str, pattern: str | re.Pattern[str]) -> bool:
    return any(re.fullmatch(pattern, squeezed(text)) for text in (header[:MAX_LENGTH], split(header)[0]))


def usual(role: str) -> tuple[str, ...]:
    """The patterns of a role's headers. A study's own variable goes by its name."""
    return ROLES.get(role, (squeezed(role),))


def is_units_row(cells: list[str]) -> bool:
    filled = [text for cell in cells if (text := plain(cell).strip("()[]"))]
    named = any(UNIT.fullmatch(text) or text in ("min", "sec") for text in filled)
    return named and not any(re.match(r"[-+]?\.?\d(?!e-3)", text) for text in filled)
