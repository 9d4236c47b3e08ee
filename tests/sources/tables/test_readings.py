"""Depths, flags, units and intervals of station readings."""

import pandas as pd
import pytest

from habcast.errors import HabcastError
from habcast.observations.completeness import completeness
from habcast.observations.readings import Readings, station_days
from habcast.sources.stations import WIND
from tests.sources.small import DAYS, SST, small_workspace
from tests.sources.tables.readers import stations

AIR = "air_temperature"


def hourly(header, *rows):
    return "\n".join([f"time,{header}", *(f"2021-06-01 0{row[0]}:00{row[1:]}" for row in rows)])


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        (["1,30,15", "1,1,25", "1,2,24", "2,1,", "2,30,15", "3,0.5,26"], [25, 26]),
        (["1,-30,15", "1,-1,25"], [25]),
        (["1,bottom,15", "1,surface,25"], [25]),
        (["1,1,", "1,30,15"], []),
        (["1,1,25", "2,6,24"], [25, 24]),
    ],
    ids=["mooring", "heights", "layers", "dead top sensor", "tide"],
)
def test_the_shallowest_reading_counts(rows, expected):
    assert stations(hourly("depth,sst (C)", *rows)).value.tolist() == expected


def test_a_deep_reading_never_replaces_a_flagged_one():
    assert stations(hourly("depth,sst (C),flag", "1,1,5,4", "1,30,15,1", "2,1,25,1")).value.tolist() == [25]


@pytest.mark.parametrize(
    ("header", "good", "bad", "settings"),
    [
        ("water_temp_qc_agg", "1", "4", {}),
        ("temp_flag", "2.0", "3.0", {}),
        ("Quality", "Good", "Suspect", {}),
        ("QC플래그", "", "1", {}),
        ("flag", "0", "1", {"bad_flags": [1]}),
    ],
)
def test_flagged_readings_are_left_out(header, good, bad, settings):
    text = hourly(f"water_temp (C),{header}", f"1,25,{good}", f"2,5,{bad}")
    assert stations(text, **settings).value.tolist() == [25]


def test_a_flag_belongs_to_its_own_column():
    text = hourly("sst (C),flag,atmp (C),flag,wspd (m/s),wd,wd_qc", "1,25,4,20,1,5,270,4", "2,26,1,21,4,5,270,1")
    assert stations(text, [SST, AIR, WIND[0]]).value.tolist() == [26, 20, 5]


@pytest.mark.parametrize(("flags", "cause"), [("01", "good or bad"), ("XY", "not a known quality flag")])
def test_unclear_flags_are_refused(flags, cause):
    with pytest.raises(HabcastError, match=f"{cause}.*bad_flags"):
        stations(hourly("sst (C),flag", f"1,25,{flags[0]}", f"2,5,{flags[1]}"))


@pytest.mark.parametrize(
    ("variable", "day", "value", "proven"),
    [
        (AIR, "03-01", 41, False),
        (AIR, "01-15", 20, False),
        (AIR, "07-15", 20, True),
        (AIR, "07-15", 68, False),
        (SST, "01-15", 12, True),
        (SST, "02-15", 35, False),
        (SST, "07-15", 290, False),
        ("relative_humidity", "07-15", 0.8, False),
        ("relative_humidity", "07-15", 80, True),
        ("sea_water_salinity", "07-15", 0.035, False),
    ],
)
def test_a_unit_is_never_guessed(variable, day, value, proven):
    text = f"date,{variable}\n2021-{day},{value}"
    if proven:
        assert stations(text, [variable], positions=(44, -69)).value.tolist() == [value]
    else:
        with pytest.raises(HabcastError, match=f"has no unit.*units.{variable}"):
            stations(text, [variable], positions=(44, -69))


def test_units_in_a_column():
    assert stations(hourly("sst,sst_unit", "1,50,degF", "2,11,degC")).value.tolist() == pytest.approx([10, 11])


def test_variables_named_in_a_column():
    rows = ["1,water temperature,50,degF", "1,wind speed,10,knots", "1,wind direction,270,deg", "1,pH,8,"]
    readings = stations(hourly("parameter,value,unit", *rows), [SST, WIND[0]])
    assert readings.value.tolist() == pytest.approx([10, 5.14444], abs=1e-4)


@pytest.mark.parametrize(
    "text",
    [
        "#YY  MM DD hh mm WDIR WSPD  PRES WTMP\n#yr  mo dy hr mn degT m/s hPa degC\n"
        "1998 06 01 15 00  99  4.0 999.0 21.5\n1998 06 01 16 00 999 99.0 9999.0 MM\n",
        "YY MM DD hh WD WSPD BAR WTMP\n98 06 01 15  99  4.0 999.0 21.5\n98 06 01 16 999 99.0 9999.0 999.0\n",
    ],
)
def test_noaa_buoy_files(text):
    readings = stations(text, [SST, "surface_air_pressure", WIND[0]])
    assert readings.value.tolist() == pytest.approx([21.5, 999, -3.95075], abs=1e-4)
    assert set(readings.time) == {pd.Timestamp("1998-06-02")}


@pytest.mark.parametrize(
    ("days", "given"),
    [([1, 8, 15, 22, 29], 31), ([1, 8, 15, 22], 28), ([*range(1, 11), 31], 11), ([1, 16], 2)],
    ids=["weekly", "a missed week", "daily with a gap", "too few to tell"],
)
def test_an_input_is_judged_by_its_own_interval(tmp_path, days, given):
    params = small_workspace(tmp_path).params
    text = "date,sst\n" + "\n".join(f"2019-08-{day:02},20" for day in days)
    daily, _ = station_days(stations(text), min_quarters=3)
    readings = Readings(params.grid, daily, [])
    assert completeness(DAYS, readings, params).days_given[0] == given
    assert (readings.values(SST, params.grid.region, DAYS) == 20).any(axis=(1, 2)).sum() == given


def test_a_weekly_sample_stands_for_its_day_whatever_its_hour():
    text = "time,sst\n2019-08-01 09:10,20\n2019-08-08 14:00,21\n2019-08-15 11:30,22"
    assert station_days(stations(text), min_quarters=3)[0].value.tolist() == [20, 21, 22]
