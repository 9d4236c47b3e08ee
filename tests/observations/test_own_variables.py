"""Inputs that a study declares for itself, from its files to the served model."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from habcast.config.variables import OwnVariable
from habcast.errors import HabcastError
from habcast.inspection.describe import describe
from habcast.observations.checked import open_records
from habcast.observations.gather import gather_readings
from habcast.observations.gridding import grid_seasons
from habcast.observations.truth import Seasons
from habcast.observations.view import Observations
from habcast.recipes import bundling
from habcast.serving.features import Design
from habcast.serving.model import About
from tests.observations.test_validate import run
from tests.serving.made import made_model
from tests.sources.fields.made import cube, netcdf
from tests.sources.small import DAYS, SST, small_workspace, write
from tests.sources.tables.readers import stations

VARIABLES = {
    "dinophysis": {"unit": "cells/L", "range": [0, 1e6], "label": "Dinophysis cells"},
    "chlorophyll": {"unit": "mg m-3", "range": [0, 500]},
}
SATELLITE = {"kind": "fields", "files": "modis/*", "names": {"chlorophyll": "chlor_a"}}
CELLS = {"kind": "stations", "files": "cells.csv", "columns": {"dinophysis": "Disp"}, "positions": [34.2, 127.2]}
AXES = {"lat": np.linspace(34, 35, 5), "lon": np.linspace(127, 128, 5)}
STARTS = pd.date_range("2019-08-01", periods=3, freq="8D")
PERIOD = pd.Timedelta(days=8)


def own(name, unit):
    return OwnVariable(unit=unit, range=(0, 1e9)).named(name)


def maps(times, values, **attrs):
    data = cube(times, values, name="chlor_a", units="ug/L", **AXES).assign_attrs(attrs)
    data["chlor_a"][:, 0, 0] += 1  # a field that is the same in every cell would be set aside
    return data


@pytest.mark.parametrize(
    ("header", "cells", "unit", "expected"),
    [
        ("Dinophysis", ["<20", "ND", '"1,000"', '"1,200,000"', ">5"], "cells/L", [10, 0, 1000, 1_200_000, 5]),
        ("dinophysis (cells/mL)", ["2"], "cells/L", [2000]),
        ("dinophysis (µg/100 g)", ["8"], "µg/kg", [80]),
        ("dinophysis (mg/L)", ["0.5"], "mg m-3", [500]),
        ("dinophysis (NTU)", ["-3"], "NTU", [-3]),
    ],
)
def test_results_are_read_in_the_declared_unit(header, cells, unit, expected):
    text = "\n".join([f"date,{header}", *(f"2019-08-0{day},{cell}" for day, cell in enumerate(cells, 1))])
    assert stations(text, [own("dinophysis", unit)]).value.tolist() == pytest.approx(expected)


def test_a_unit_of_something_else_is_refused():
    with pytest.raises(HabcastError, match=r"'mg/L' is not a known unit of dinophysis.*units.dinophysis"):
        stations("date,dinophysis (mg/L)\n2019-08-01,1", [own("dinophysis", "cells/L")])


def test_a_row_for_each_parameter():
    text = "time,parameter,value\n2019-08-01 09:00,NO3,4\n2019-08-01 09:00,pH,8\n2019-08-02 14:00,NO3,<1"
    readings = stations(text, [own("nitrate", "umol/L")], columns={"nitrate": ["nitrates", "NO3"]})
    assert (readings.value.tolist(), readings.whole_day.all()) == ([4, 0.5], True)


def test_real_counts(shared):
    text = (shared / "data/oregon-washington/pseudo_nitzschia/copalis.csv").read_text("utf-8")
    columns = {"cells": ["Pseudo-nitzschia TOTAL", "Pseudo-nitzschia count"]}
    readings = stations(text, [own("cells", "cells/L")], columns=columns, decimal="point").set_index("time")
    assert readings.value["2012-07-20"].item() == 16_000


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"variables": {"bloom": VARIABLES["chlorophyll"]}}, "variables.bloom.*uses this name"),
        ({"variables": {SST: VARIABLES["chlorophyll"]}}, "has this variable already"),
        ({"variables": {"a": {"unit": 1, "range": [5, 0]}}}, "variables.a.range.*lowest"),
        ({"sources": {"cells": CELLS}}, "sources.cells has dinophysis, which is unknown. Declare it"),
        ({"sources": {"modis": SATELLITE}}, "sources.modis.names has chlorophyll"),
    ],
)
def test_a_bad_declaration_is_named(tmp_path, settings, message):
    with pytest.raises(HabcastError, match=message):
        small_workspace(tmp_path, **settings)


def bounded():
    data = maps(STARTS + PERIOD / 2, [1, 2, 3])
    data["ends"] = ("time", "two"), np.stack([STARTS, STARTS + PERIOD], axis=1)
    data.time.attrs["bounds"], data.time.encoding["units"] = "ends", "days since 2019-01-01"
    return [data]


def without_time():
    return [
        maps([start], [value], time_coverage_start=f"{start:%F}T00:25:01Z", time_coverage_end=f"{end:%F}T02:55:00.000Z")
        .squeeze("time", drop=True)
        for value, (start, end) in enumerate(zip(STARTS, STARTS + PERIOD, strict=True), 1)
    ]  # fmt: skip


COMPOSITES = {
    "bounds": bounded,
    "coverage": without_time,
    "spacing": lambda: [maps(STARTS, [1, 2, 3])],
    "title": lambda: [maps([start], [value], title="8-Day mean") for value, start in enumerate(STARTS, 1)],
    "spacing of files": lambda: [maps([start], [value]) for value, start in enumerate(STARTS, 1)],
}


@pytest.mark.parametrize("told_by", COMPOSITES)
def test_a_composite_is_used_only_after_its_period(tmp_path, told_by):
    workspace = small_workspace(tmp_path, {"modis": SATELLITE}, variables=VARIABLES, inputs=["chlorophyll", SST])
    for number, data in enumerate(COMPOSITES[told_by]()):
        netcdf(workspace.data / f"modis/{number}.nc", data)

    def known_on(day):
        readings, losses = gather_readings(workspace, DAYS[0], DAYS[day - 1], DAYS[-1])
        assert losses.unreadable == {}
        points = readings.points("chlorophyll", [34.6], [127.6], DAYS)
        return dict(zip(points.date.dt.day, points.value.round(4), strict=True))

    first, second, third = (dict.fromkeys(range(day, min(day + 8, 32)), n) for n, day in enumerate((9, 17, 25), 1))
    assert known_on(16) == first
    assert known_on(31) == first | second | third


def test_from_files_to_the_served_model(tmp_path):
    sources, inputs = {"cells": CELLS, "modis": SATELLITE}, [SST, *VARIABLES]
    workspace = small_workspace(tmp_path, sources, variables=VARIABLES, inputs=inputs, quality={"max_bad_share": 0.1})
    params, box = workspace.params, workspace.params.box("A")
    rows = [f"{day:%F},{'2000000' if day.day == 30 else 0}" for day in DAYS] + ["2019-08-32,5", "2190-08-01,5"]
    write(workspace.data / "cells.csv", "\n".join(["date,Disp", *rows]))
    cloudy = maps(DAYS, DAYS.day)
    cloudy["chlor_a"][4] = cloudy["chlor_a"][5, 1:, 1:] = np.nan
    netcdf(workspace.data / "modis/a.nc", cloudy)

    readings = run(workspace)
    listed = pd.read_csv(tmp_path / "report/set_aside.csv").set_index("row")
    assert listed.problem.to_dict() == {
        31: "is outside 0..1e+06",
        33: "has a date that cannot be read",
        34: "is dated after today",
    }
    cells = readings.points("dinophysis", [0], [0], DAYS[27:])
    assert cells.to_numpy().tolist() == [[DAYS[day - 1], 34.2, 127.2, 0] for day in (28, 29, 31)]
    seen = readings.points("chlorophyll", [34.6, 34.6, 40], [127.6, 127.6, 127.6], DAYS[3:7])
    assert (seen.date.dt.day.tolist(), seen.value.tolist()) == ([4, 7], [4, 7])
    assert describe(workspace.data / "cells.csv").ranges[0]["units"] == "cells/L"
    assert describe(workspace.data / "modis/a.nc").ranges[0]["high"] == 32

    observations = replace(open_records(tmp_path / "daily"), inputs=readings)
    made: xr.Dataset = grid_seasons(workspace, observations, Seasons([2019], []), box, inputs, "A")
    assert (made.dinophysis.units, made.dinophysis.long_name) == ("cells/L", "Dinophysis cells")
    assert made.chlorophyll.sel(time="2019-08-05")[-1, -1] == 4

    facts = {"rules": params.rules, "uses": ["dinophysis"], "inferred_seasons": [], "thresholds": [0.5] * 7}
    design = Design(params.grid.region, None, ("dinophysis",), ())
    about = bundling.describe(workspace, "A", made, design, **facts, settings={}, key="")
    model = replace(made_model(params, "A", box, 0.3), about=About.model_validate_json(about.model_dump_json()))
    body = model.request(Observations(observations.records, observations.covered), DAYS[20], params.rules)
    flags = model.answer(body | {"chlorophyll": []})["flags"]
    assert "There is no recent Dinophysis cells, so the forecast does without it." in [f["message"] for f in flags]
    with pytest.raises(HabcastError, match=r"outside 0\.\.1e\+06. Send it in cells/L"):
        model.answer(body | {"dinophysis": np.full((14, *box.shape), -1)})
