"""A study worked out from a user's files."""

import pandas as pd
import pytest

from habcast.config.params import parse_params
from habcast.errors import HabcastError
from habcast.setup.choices import worked_out
from habcast.setup.create import STATION_DEFAULTS, STATION_STUDIES, bundled_settings
from habcast.setup.survey import Wishes
from tests.stations.made import PLACES, results_table

DSP = Wishes("DSP", [160, 80])


def chosen(data, wishes=DSP):
    settings, lines = worked_out(data / "2 my coast", data, wishes)
    return parse_params(settings, data / "params.yaml"), "\n".join(lines)


def test_it_works_out_the_study_and_says_why(tmp_path):
    table = results_table(range(2015, 2023))
    for year, part in table.groupby(table.date.str[:4]):
        part.to_csv(tmp_path / f"toxins_{year}.csv", index=False)
    (tmp_path / "weather.csv").write_text("date,wind\n2020-01-01,3")
    params, said = chosen(tmp_path)
    assert (params.study.name, params.study.timezone) == ("my-coast", "Europe/London")
    assert params.study.months == [4, 5, 6, 7, 8, 9] and params.forecast.test_from == 2020
    assert (params.labels.unit, params.labels.level, params.labels.all_levels) == (
        "\N{GREEK SMALL LETTER MU}g/kg",
        160,
        (80, 160),
    )
    assert params.sources["results"].files == "toxins_*.csv" and not params.domains
    assert params.grid.region.locate(*zip(*PLACES.values(), strict=True))[2].all()
    assert "Stations: 3" in said and "every 7 days" in said and "Not used: weather.csv" in said


def test_a_southern_programme_across_the_date_line(tmp_path):
    table = results_table().assign(lat=lambda rows: 16 - rows.lat, lon=lambda rows: (rows.lon + 365) % 360 - 180)
    table.assign(date=pd.to_datetime(table.date) + pd.DateOffset(months=6)).to_csv(tmp_path / "a.csv", index=False)
    params, _ = chosen(tmp_path)
    assert params.study.months == [10, 11, 12, 1, 2, 3] and params.forecast.test_from is None
    assert 178 < params.grid.west < 180 < params.grid.east < 182


@pytest.mark.parametrize(
    ("change", "wishes", "message"),
    [
        (lambda table: table, Wishes("PSP", [80]), "(?s)--column.*site, lat"),
        (lambda table: table, Wishes("DSP", [160_000]), "0 of 312 results reach"),
        (lambda table: table[table.date > "2021"], DSP, "seasons 2021, 2022"),
        (lambda table: table.drop(columns=["lat", "lon"]), DSP, "--positions"),
        (lambda table: table.assign(lat=6e5, lon=2e5), DSP, "--crs"),
        (lambda table: table.assign(site="raft"), DSP, "km apart.*--station"),
        (lambda table: table.rename(columns={"date": "taken"}), DSP, "--date-column"),
        (lambda table: table.replace({"DSP (µg/kg)": {0: -999}}), DSP, "negative.*--missing"),
        (lambda table: table.assign(date="03/04/2020"), DSP, "--date-order"),
        (lambda table: table.assign(**{"DSP (mg/kg)": 1}), DSP, "could each hold DSP. Choose one in --column"),
        (lambda table: table.rename(columns={"DSP (µg/kg)": "Karenia"}), Wishes("Karenia", [160]), "--unit"),
    ],
)
def test_what_is_ambiguous_names_the_flag_that_settles_it(tmp_path, change, wishes, message):
    change(results_table()).to_csv(tmp_path / "a.csv", index=False)
    with pytest.raises(HabcastError, match=message):
        chosen(tmp_path, wishes)


def test_the_bundled_studies_share_the_recipes_defaults():
    names = [path.stem for path in STATION_STUDIES.glob("*.yaml") if path != STATION_DEFAULTS]
    recipes = [parse_params(bundled_settings(name, "forecast"), STATION_DEFAULTS).forecast for name in names]
    shared = [recipe.model_dump(exclude={"inputs", "test_from", "windows"}) for recipe in recipes]
    assert len(shared) == 5 and all(settings == shared[0] for settings in shared)
