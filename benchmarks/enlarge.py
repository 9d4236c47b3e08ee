"""Larger studies, made from copies of real records. They are for timing, and say nothing about skill."""

import math
import re
from pathlib import Path

import numpy as np
import pandas as pd

from habcast.workspace import Workspace
from tests.support import edit_params

TIMES = 10
NEW_SEASON = 2022
KOREAN_YEARS, SCOTTISH_YEARS = range(2010, 2022), range(2015, 2023)  # multiples of four, so leap days stay leap days
SCOTTISH_TABLES = "toxins", "phytoplankton"
BUOY, BUOY_START, BUOY_POSITION = "지점", "시작일", ["위도", "경도"]
SCATTER_DEGREES, SCATTER_METRES = 0.02, 2000
ID_STEP = 100_000  # above every real buoy's number


def add_korean_season(root: Path) -> None:
    """The sightings of 2019, which had the most blooms, and the buoy readings of 2021."""
    _copy_sightings(root / "data/sightings/19_redtide.xls", NEW_SEASON - 2019)
    for path in (root / "data/buoys").glob("*_2021.txt"):
        _copy_buoy_file(path, NEW_SEASON - 2021)


def coast(root: Path) -> None:
    """Ten times the cells, around the same centre."""
    grid = Workspace.open(root).params.grid
    rows, columns = (math.ceil(size * (math.sqrt(TIMES) - 1) / 2) for size in grid.region.shape)
    edges = {"south": grid.south - rows * grid.cell_lat, "north": grid.north + rows * grid.cell_lat}
    edges |= {"west": grid.west - columns * grid.cell_lon, "east": grid.east + columns * grid.cell_lon}
    edit_params(root, {f"grid.{name}": round(edge, 4) for name, edge in edges.items()})
    edit_params(root, {"quality.max_missing_share": 1})  # much of the new water is far from any station


def korean_seasons(root: Path) -> None:
    data, shifts = root / "data", _shifts(KOREAN_YEARS)
    for copy, pattern in ((_copy_sightings, "sightings/*"), (_copy_buoy_file, "buoys/*")):
        for path in list(data.glob(pattern)):
            for years in shifts:
                copy(path, years)
    for name, column in (("bulletins_2001_2021", "posted"), ("asos_daily", "date")):
        table = pd.read_parquet(path := data / f"{name}.parquet")
        table = table[table[column].dt.year.isin(KOREAN_YEARS)]
        copies = [table.assign(**{column: table[column] + pd.DateOffset(years=years)}) for years in (0, *shifts)]
        pd.concat(copies, ignore_index=True).to_parquet(path)
    buoys = pd.read_csv(path := data / "buoy_stations.csv", dtype=str).sort_values(BUOY_START)
    buoys.loc[~buoys[BUOY].duplicated(), BUOY_START] = f"{KOREAN_YEARS[0] + shifts[-1]}-01-01"
    buoys.to_csv(path, index=False)
    inferred = Workspace.open(root).params.labels.inferred_years
    edit_params(root, {"labels.inferred_years": sorted(year + years for year in inferred for years in (0, *shifts))})


def scottish_seasons(root: Path) -> None:
    for name in SCOTTISH_TABLES:
        table = pd.read_csv(path := root / f"data/{name}.csv", dtype=str)
        copies = [table.assign(date=_redated(table.date, years)) for years in (0, *_shifts(SCOTTISH_YEARS))]
        pd.concat(copies).to_csv(path, index=False)


def korean_stations(root: Path) -> None:
    for path in list((root / "data/buoys").iterdir()):
        number, year = path.stem.split("_")
        text = path.read_text("utf-8")
        for new in (int(number) + copy * ID_STEP for copy in range(1, TIMES)):
            path.with_stem(f"{new}_{year}").write_text(text.replace(f"\n{number},", f"\n{new},"), "utf-8")
    buoys = pd.read_csv(path := root / "data/buoy_stations.csv")
    copies = pd.concat(buoys.assign(**{BUOY: buoys[BUOY] + copy * ID_STEP}) for copy in range(1, TIMES))
    pd.concat([buoys, _scattered(copies, BUOY_POSITION, SCATTER_DEGREES)]).to_csv(path, index=False)


def scottish_stations(root: Path) -> None:
    for name in SCOTTISH_TABLES:
        results, stations = root / f"data/{name}.csv", root / f"data/{name}_sites.csv"
        _renamed_copies(pd.read_csv(results, dtype=str), "sin").to_csv(results, index=False)
        copies = _renamed_copies(pd.read_csv(stations), "sin")
        _scattered(copies, ["easting", "northing"], SCATTER_METRES).round().to_csv(stations, index=False)


def korean_sites(root: Path) -> None:
    farms = _renamed_copies(pd.read_csv(path := root / "data/farms.csv"), "name")
    _scattered(farms, ["lat", "lon"], SCATTER_DEGREES).to_csv(path, index=False)


def scottish_sites(root: Path) -> None:
    """The study's sites are its stations, so this lists ten farms around each."""
    from pyproj import Transformer

    stations = _renamed_copies(pd.read_csv(root / "data/toxins_sites.csv"), "sin")
    farms = _scattered(stations, ["easting", "northing"], SCATTER_METRES)
    lat, lon = Transformer.from_crs("EPSG:27700", "EPSG:4326").transform(farms.easting, farms.northing)
    pd.DataFrame({"name": farms["sin"], "lat": lat, "lon": lon}).to_csv(root / "data/sites.csv", index=False)


def _shifts(years: range) -> list[int]:
    return [-copy * len(years) for copy in range(1, TIMES)]


def _redated(dates: pd.Series, years: int) -> pd.Series:
    return (pd.to_datetime(dates) + pd.DateOffset(years=years)).dt.strftime("%Y-%m-%d")


def _copy_sightings(workbook: Path, years: int) -> None:
    table = pd.read_excel(workbook, engine="calamine", dtype=str)
    table.iloc[:, 0] = _redated(table.iloc[:, 0], years)
    table.to_csv(workbook.with_name(f"{workbook.stem}{years:+}.csv"), index=False)


def _copy_buoy_file(path: Path, years: int) -> None:
    number, year = path.stem.split("_")
    text = re.sub(r",(\d{4})-", lambda found: f",{int(found[1]) + years}-", path.read_text("utf-8"))
    path.with_stem(f"{number}_{int(year) + years}").write_text(text, "utf-8")


def _renamed_copies(table: pd.DataFrame, name: str) -> pd.DataFrame:
    return pd.concat((table.assign(**{name: table[name] + f" {copy}"}) for copy in range(TIMES)), ignore_index=True)


def _scattered(table: pd.DataFrame, position: list[str], spread: float) -> pd.DataFrame:
    offsets = np.random.default_rng(0).normal(0, spread, (len(position), len(table)))
    return table.assign(**{axis: table[axis] + offset for axis, offset in zip(position, offsets, strict=True)})
