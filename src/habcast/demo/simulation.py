"""Write the demo study's `data/`."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import shapely

from habcast.config.params import Params
from habcast.config.study import Study
from habcast.demo.blooms import habitat, surveys
from habcast.demo.formats import write_gfs, write_hycom
from habcast.demo.world import World
from habcast.errors import HabcastError
from habcast.files import atomic, write_json
from habcast.grid.lattice import Box
from habcast.grid.places import Area, write_areas
from habcast.workspace import Workspace

YEARS = range(2019, 2024)
LEAD_IN = 10  # days of forcing before each season
AREA_NAMES = "west", "centre", "east"
FARMS = 15
MARKER = "SIMULATED.txt"
NOTICE = "habcast simulated everything in this folder from seed {seed}. None of it was observed, and no farm is real.\n"
HEADERS = ["예찰일자", "발생해역", "적조생물", "밀도(개체수/mL)", "수온(℃)", "염분", "좌표"]


def simulate(workspace: Workspace) -> None:
    """The same settings give the same bytes."""
    params, box = workspace.params, workspace.params.grid.region
    if not (workspace.data / MARKER).exists() and any(path.is_file() for path in workspace.data.rglob("*")):
        raise HabcastError(f"{workspace.data} holds files that were not simulated. Move them away to simulate here.")
    rng = np.random.default_rng(params.seed)
    suitable = habitat(rng, workspace.coast.sea_fraction(box).astype(float))
    if not suitable.any():
        raise HabcastError("The grid in params.yaml holds no sea to simulate. Move it to a coast.")
    domains, runs = [params.box(name) for name in params.domains], _runs(params.study)
    with atomic(workspace.data) as data:
        (data / "sightings").mkdir(parents=True)
        rows = []
        for days in runs:
            world = World.draw(rng, box, days, ends_warm=days is runs[-1])
            write_gfs(world, data / "gfs")
            write_hycom(world, workspace.coast, data / "hycom")
            for day, seen in surveys(rng, world, suitable, domains, ends_in_bloom=days is runs[-1]):
                if day.month in params.study.months:
                    rows.append(_bulletin(rng, params, day, seen))
        table = pd.DataFrame(rows, columns=HEADERS)
        table.to_csv(data / "sightings/simulated_redtide.csv", index=False, encoding="utf-8-sig", lineterminator="\n")
        farms = pd.DataFrame(_farms(rng, params, suitable), columns=["name", "lat", "lon", "stock"])
        farms.to_csv(data / "sites.csv", index=False, lineterminator="\n")
        write_json(data / "areas.geojson", write_areas(_areas(box)))
        (data / MARKER).write_text(NOTICE.format(seed=params.seed), encoding="utf-8")


def _runs(study: Study) -> list[pd.DatetimeIndex]:
    """The unbroken runs of days that the seasons and their lead-ins make."""
    season = study.calendar.days(study.years or YEARS).to_numpy("M8[D]")
    dates = np.unique(season[:, None] - np.arange(LEAD_IN + 1, dtype="timedelta64[D]"))
    return [
        pd.DatetimeIndex(run).tz_localize(study.timezone, ambiguous=True, nonexistent="shift_forward")
        for run in np.split(dates, np.flatnonzero(np.diff(dates).astype(int) > 1) + 1)
    ]


def _bulletin(rng: np.random.Generator, params: Params, day: pd.Timestamp, seen: np.ndarray) -> list[str]:
    """A row as NIFS writes it, where 0~0 stands for not measured."""
    lats, lons = params.grid.region.lats, (params.grid.region.lons + 180) % 360 - 180
    points = ",".join(f"[{lons[column]:.5f},{lats[row]:.5f}]" for row, column in np.argwhere(seen))
    low = rng.integers(100, 400)
    found = (f"{params.labels.species} sp.", f"{low}~{low + 40 * seen.sum()}") if points else ("없음", "0~0")
    return [f"{day:%Y-%m-%d}", "모의 해역 (simulated)", *found, "0~0", "0~0", points]


def _areas(region: Box) -> list[Area]:
    edges = np.linspace(region.west, region.east, len(AREA_NAMES) + 1).round(4)
    shapes = shapely.box(edges[:-1], round(region.south, 4), edges[1:], round(region.north, 4))
    return [Area(f"Simulated {name}", shape) for name, shape in zip(AREA_NAMES, shapes, strict=True)]


def _farms(rng: np.random.Generator, params: Params, suitable: np.ndarray) -> Iterator[tuple[str, float, float, str]]:
    """Farms go to each domain in turn, where blooms are likely. The last two may lie anywhere at sea."""
    region = params.grid.region
    boxes = [box for name in params.domains if suitable[region.window(box := params.box(name))].any()] or [region]
    for number in range(FARMS):
        box = boxes[number % len(boxes)] if number < FARMS - 2 else region
        weights = suitable[region.window(box)].ravel()
        row, column = divmod(rng.choice(weights.size, p=weights / weights.sum()), box.columns)
        lat = box.lats[row] + rng.uniform(-0.3, 0.3) * box.cell_lat
        lon = (box.lons[column] + rng.uniform(-0.3, 0.3) * box.cell_lon + 180) % 360 - 180
        stock = str(rng.choice(["rockfish", "sea bream", "abalone", "flounder"]))
        yield f"Simulated farm {number + 1:02}", round(lat, 4), round(lon, 4), stock
