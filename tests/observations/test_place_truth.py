"""What counts as a bloom near a site or in an area."""

import numpy as np
import pandas as pd
import shapely

from habcast.evidence.areas import area_days
from habcast.evidence.records import Finding, Placement, Records
from habcast.grid.places import Area, Sites
from habcast.observations.gather import gather_records
from habcast.observations.truth import area_truth, over_windows, site_truth
from habcast.seasons import day_numbers
from tests.evidence.bay import DAY, FAR, FARM, HEADER, SAMPLED, bay, none, row, write

LEVELS, DAYS = (0, 1e5, 1e6), pd.date_range(end=DAY, periods=4)
AROUND_FARM = shapely.box(127.1, 34.1, 127.4, 34.4)
NAN = np.nan


def at_sites(workspace, *positions, levels=LEVELS):
    sites = Sites(*np.transpose(positions), radius_km=5)
    return site_truth(workspace.params, gather_records(workspace)[0], sites, levels, DAYS, np.zeros(len(DAYS), bool))


def test_a_site_takes_the_highest_level_within_its_radius(tmp_path):
    workspace = bay(tmp_path)
    near, beyond = (FARM[0] + 0.044, FARM[1]), (FARM[0] + 0.046, FARM[1])  # 4.9 and 5.1 km
    rows = row(3, at=near, count=50), row(2, at=near, count=100), row(2, at=beyond), row(1, at=("", "")), row(0, at=FAR)
    write(workspace, "reports/a.csv", HEADER, *none(9), *rows)
    found = at_sites(workspace, FARM, FAR)
    np.testing.assert_array_equal(found[..., 0], [[1, 0, 0], [1, 1, 0], [NAN] * 3, [0, 0, 0]])
    np.testing.assert_array_equal(found[..., 1], [[0, 0, 0], [0, 0, 0], [NAN] * 3, [1, 1, 1]])
    in_area = area_truth(workspace.params, gather_records(workspace)[0], [Area("Bay", AROUND_FARM)], LEVELS, DAYS)
    np.testing.assert_array_equal(in_area[..., 0], [[1, 0, 0], [1, 1, 1], [NAN] * 3, [0, 0, 0]])


def test_a_sampled_site_is_known_only_on_days_with_a_sample_near_it(tmp_path):
    workspace, species = bay(tmp_path, labels=SAMPLED), SAMPLED["species"]
    write(workspace, "reports/a.csv", HEADER, row(3, species, count=20), row(1, species, count=0), row(0, species, FAR))
    found = at_sites(workspace, FARM, levels=(1e4, 1e5))[..., 0]
    np.testing.assert_array_equal(found, [[1, 0], [NAN, NAN], [0, 0], [NAN, NAN]])


def test_a_window_needs_all_its_days_unless_they_are_samples():
    daily = np.array([0, 1, NAN, 0, 0, 0, 0, 0, 0, 0])[:, None]
    np.testing.assert_array_equal(over_windows(daily, sampled=False), [[NAN, NAN]] * 3 + [[0, 0]])
    np.testing.assert_array_equal(over_windows(daily, sampled=True), [[1, 1], [1, 1], [0, 0], [0, 0]])


def test_a_bulletin_is_about_the_counties_that_it_names_and_not_about_their_namesake_sea(tmp_path):
    texts = ["남해군상주면", "남해안여수", "남해동부해역통영", "통영남해"]
    columns = {"date": DAYS, "report": texts, "value": [5e4, 2e5, 2e6, NAN]}
    records = Records.of(pd.DataFrame(columns).assign(placement=Placement.UNPLACED, finding=Finding.PRESENT))
    areas = [Area(name, AROUND_FARM, name) for name in ("남해", "여수", "통영")]
    found = area_days(records, areas, bay(tmp_path).params.grid.region, day_numbers(DAYS))
    assert found.reach(0).T.tolist() == [[1, 0, 0, 1], [0, 1, 0, 0], [0, 0, 1, 1]]
    np.testing.assert_array_equal(found.reach(1e5).T, [[0, 0, 0, NAN], [0, 1, 0, 0], [0, 0, 1, NAN]])
