import numpy as np
import pandas as pd

from habcast.config.params import load_params
from habcast.config.study import Labels
from habcast.grid.labels import best_records, inferred_seasons, labelled_seasons, labels
from habcast.sources.feeds import Stretch
from habcast.workspace import TEMPLATE

PARAMS = load_params(TEMPLATE / "params.yaml")
BOX = PARAMS.box("A")
LAT, LON = BOX.lats[2], BOX.lons[3]
DAYS = pd.date_range("2019-07-31", "2019-08-03", unit="us")


def sightings(*rows):
    table = pd.DataFrame(rows, columns=["date", "lat", "bloom", "inferred", "confidence"])
    return table.assign(date=pd.to_datetime(table.date), lon=table.lat * 0 + LON)


def test_a_season_without_positions_is_not_bloom_free():
    records = sightings(
        ("2017-08-01", np.nan, False, False, 1),
        ("2017-08-02", LAT, True, True, 0.3),
        ("2018-08-01", LAT, False, False, 1),
    )
    assert (labelled_seasons(PARAMS, records), inferred_seasons(PARAMS, records)) == ([2018], [])
    asked = PARAMS.model_copy(update={"labels": PARAMS.labels.model_copy(update={"inferred_years": [2017, 2018]})})
    assert inferred_seasons(asked, records) == [2017]


def test_presence_only_days_are_unknown_out_of_season_unplaced_or_after_the_feed_ends():
    records = sightings(("2019-08-01", LAT, True, False, 1), ("2019-08-02", np.nan, True, True, 0))
    bloom, observed = labels(PARAMS, records, BOX, DAYS, [Stretch(DAYS[0], DAYS[2], False)])
    assert np.argwhere(bloom).tolist() == [[1, 2, 3]]
    assert observed.sum(axis=(1, 2)).tolist() == [0, 156, 0, 0]


def test_sampled_cells_are_unknown_unless_sampled():
    sampled = PARAMS.model_copy(update={"labels": Labels(kind="sampled", species="K", threshold_cells_per_litre=1)})
    records = sightings(
        *(("2019-08-0" + day, LAT, found, False, 1) for day, found in (("1", True), ("1", False), ("2", False)))
    )
    bloom, observed = labels(sampled, records, BOX, DAYS, [Stretch(DAYS[0], DAYS[-1], False)])
    assert (bloom[:, 2, 3].tolist(), observed[:, 2, 3].tolist(), observed.sum()) == ([0, 1, 0, 0], [0, 1, 1, 0], 2)


def test_text_stands_in_only_where_positions_are_lacking():
    records = sightings(
        ("2019-08-01", LAT, True, False, 1), ("2019-08-01", LAT, True, True, 0.3), ("2019-08-02", LAT, True, True, 0.2)
    )
    assert best_records(records).confidence.tolist() == [1, 0.2]
    records.loc[0, "lat"] = np.nan
    assert best_records(records).confidence.tolist() == [0.3, 0.2]
