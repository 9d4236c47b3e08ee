import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from habcast.sources.fields import summarise_fields
from habcast.sources.fields.weights import HOUR, Piece, plan_averages, undo_running
from tests.sources.fields.made import AIR, SEA, SUN, cube, grib, means, message, netcdf, on, workspace

DAY = "2020-08-02"  # in Korea, 15Z on the 1st to 15Z on the 2nd
CYCLES = pd.date_range("2020-08-01 12:00", periods=5, freq="6h")
STEPS = pd.date_range("2020-08-01 15:00", periods=8, freq="3h")
# The true 3-hour means of each cycle. Those inside the Korean day are 10 to 80.
TRUE = [(900, 10), (20, 30), (40, 50), (60, 70), (80, 900)]


def cycles(root, leads=(3, 6)):
    return [
        grib(root / f"{run:%d%H}_{lead}", message("DSWRF", run, (0, lead), np.mean(true[: lead // 3])))
        for run, true in zip(CYCLES, TRUE, strict=True)
        for lead in leads
    ]


def test_running_averages_are_undone_on_the_local_day(tmp_path):
    (daily,) = means(workspace(tmp_path), cycles(tmp_path))
    assert on(daily, SUN, DAY) == (45, 1)
    assert on(daily, SUN, "2020-08-01") == pytest.approx((np.nan, 0.125), nan_ok=True)


def test_f003_alone_is_marked_as_half_a_day(tmp_path):
    assert on(means(workspace(tmp_path), cycles(tmp_path, [3]))[0], SUN, DAY) == (50, 0.5)


def test_a_missing_cycle_leaves_sunlight_unknown(tmp_path):
    paths = [path for path in cycles(tmp_path) if not path.name.startswith("0200")]
    assert on(means(workspace(tmp_path), paths)[0], SUN, DAY) == pytest.approx((np.nan, 0.75), nan_ok=True)


def test_duplicates_count_once(tmp_path):
    paths = cycles(tmp_path) + cycles(tmp_path / "again", [6])
    assert on(means(workspace(tmp_path), paths)[0], SUN, DAY) == (45, 1)


def test_rounding_in_a_difference_never_gives_negative_rain(tmp_path):
    rain = [message("PRATE", "2020-08-01 12:00", (0, hours), rate) for hours, rate in ((3, 1e-4), (27, 1e-5))]
    assert on(means(workspace(tmp_path), [grib(tmp_path / "a", *rain)])[0], "precipitation_flux", DAY) == (0, 1)


@pytest.mark.parametrize(
    ("issued_by", "sun", "air"),
    [(None, 137.5, 13.75), ("2020-08-02 06:00", 137.5, 13.75), ("2020-08-02 14:59+09:00", 100, 10)],
)
def test_the_newest_run_issued_in_time_wins(tmp_path, issued_by, sun, air):
    def run(name, start, hours, value):
        averages = [message("DSWRF", start, (lead - 3, lead), value) for lead in range(3, hours, 3)]
        instants = [message("TMP", start, lead, 273.15 + value / 10) for lead in range(0, hours, 3)]
        return grib(tmp_path / name, *averages, *instants)

    paths = [run("a", CYCLES[0], 30, 100), run("b", "2020-08-02 06:00", 12, 200), run("c", "2020-08-01 06:00", 36, 0)]
    (daily,) = means(workspace(tmp_path), paths, issued_by=issued_by and pd.Timestamp(issued_by))
    assert (*on(daily, SUN, DAY), *on(daily, AIR, DAY)) == pytest.approx((sun, 1, air, 1), rel=1e-5)


def test_each_day_names_the_newest_run_in_it(tmp_path):
    paths = [*cycles(tmp_path), netcdf(tmp_path / "a.nc", cube(STEPS, 20))]
    (daily,) = means(workspace(tmp_path), paths)
    assert daily[SUN].sel(time=DAY)[f"{SUN}_issued"] == pd.Timestamp("2020-08-02 12:00")
    assert daily[f"{SUN}_issued"].sel(time="2020-08-01").isnull()  # too partial to have a value
    assert np.isnat(daily[f"{SEA}_issued"].values).all()


def test_an_average_of_several_days_gives_none_of_them(tmp_path):
    (daily,) = means(workspace(tmp_path), [grib(tmp_path / "a", message("DSWRF", "2020-08-01", (0, 72), 200))])
    assert daily[SUN].isnull().all()


@pytest.mark.parametrize(("timezone", "hour"), [("America/New_York", 0), ("Pacific/Auckland", 12)])
def test_one_untitled_day_of_an_ocean_product_keeps_its_date(tmp_path, timezone, hour):
    paths = [netcdf(tmp_path / f"{day}.nc", cube([f"2020-08-0{day} {hour}:00"], day, name="thetao")) for day in (2, 3)]
    (daily,) = means(workspace(tmp_path, timezone=timezone), paths)
    assert on(daily, SEA, DAY) == (2, 1)


def test_midnights_file_among_a_file_per_step_is_a_snapshot(tmp_path):
    paths = [netcdf(tmp_path / f"{step:%d%H}.nc", cube([step], 8 * (step.hour == 0))) for step in STEPS]
    assert on(means(workspace(tmp_path), paths)[0], SEA, DAY) == (1, 1)


def test_readings_that_name_no_run_are_unknown_before_their_time(tmp_path):
    path = netcdf(tmp_path / "a.nc", cube(pd.date_range("2020-08-01", periods=4), [1, 2, 3, 4]))
    (daily,) = means(workspace(tmp_path), [path], issued_by=pd.Timestamp("2020-08-03", tz="Asia/Seoul"))
    assert list(daily[SEA][:, 0, 0]) == [1, 2]


def test_uneven_instants_are_weighted_by_time(tmp_path):
    times = STEPS[0] + pd.to_timedelta([0, 1, 2, 6, 12, 18, 24], "h")
    path = netcdf(tmp_path / "a.nc", cube(times, [0, 24, 0, 0, 0, 0, 99]))
    assert on(means(workspace(tmp_path), [path])[0], SEA, DAY) == (1, 1)


def test_a_day_when_clocks_change_has_its_own_length(tmp_path):
    times = pd.date_range("2020-10-31", "2020-11-03", freq="h")
    local = times.tz_localize("UTC").tz_convert("America/New_York")
    path = netcdf(tmp_path / "a.nc", cube(times, 25 * (local.hour == 1)))
    (daily,) = means(workspace(tmp_path, timezone="America/New_York"), [path])
    assert on(daily, SEA, "2020-11-01") == pytest.approx((2, 1))


def test_daily_snapshots_of_the_sea_count_but_a_remnant_does_not(tmp_path):
    snapshots = cube(pd.date_range("2020-08-01 12:00", periods=3), [1, 2, 3])
    assert on(means(workspace(tmp_path), [netcdf(tmp_path / "a.nc", snapshots)])[0], SEA, DAY) == (2, 0.25)
    remnant = cube(STEPS - pd.Timedelta(hours=21), 20)
    assert np.isnan(on(means(workspace(tmp_path), [netcdf(tmp_path / "b.nc", remnant)])[0], SEA, DAY)[0])


def test_masked_cells_and_readings_set_aside(tmp_path):
    values = np.full((8, 3, 4), 20.0)
    values[0], values[1, 2, 0], values[:6, 2, 1], values[:, 2, 2] = 0, np.nan, np.nan, np.nan
    space, paths = workspace(tmp_path), [netcdf(tmp_path / "a.nc", cube(STEPS, values))]
    means(space, paths)
    zeros = summarise_fields(tmp_path / "store").query("high == 0")
    assert zeros[["variable", "time", "file", "valid_cells"]].values.tolist() == [[SEA, STEPS[0], "a.nc", 10]]
    (daily,) = means(space, paths, set_aside=set(zeros.reading))
    np.testing.assert_allclose(daily[SEA][0, 0], [20, np.nan, np.nan, 20])


def test_the_finer_grid_comes_first_and_both_conventions_are_one_grid(tmp_path):
    lon = np.array([-82.88, -82.8, -82.72])
    paths = [
        netcdf(tmp_path / "a.nc", cube(STEPS, 5, lon=[-83.0, -82.0])),
        netcdf(tmp_path / "b.nc", cube(STEPS[:4], 10, lon=lon)),
        netcdf(tmp_path / "c.nc", cube(STEPS[4:], 20, lon=(lon + 360).astype("f4"))),
    ]
    assert [on(grid, SEA, DAY) for grid in means(workspace(tmp_path, west=-83), paths)] == [(15, 1), (5, 1)]


@given(st.lists(st.floats(0, 1000), min_size=24, max_size=24), st.sets(st.integers(1, 23)))
def test_any_choice_of_running_averages_gives_the_true_mean(hourly, ends):
    ends = sorted(ends | {6, 12, 18, 24})
    starts = [(end - 1) // 6 * 6 for end in ends]
    stored = [np.mean(hourly[start:end]) for start, end in zip(starts, ends, strict=True)]
    pieces = [Piece(starts[at] * HOUR, ends[at] * HOUR, 0, ((at, 1),)) for at in range(len(ends))]
    plan = plan_averages(undo_running(pieces), 0, 24 * HOUR)
    mean = sum(weight * factor * stored[at] for piece, weight in plan.weights for at, factor in piece.terms)
    assert (mean, plan.covered) == pytest.approx((np.mean(hourly), 1), abs=1e-6)
