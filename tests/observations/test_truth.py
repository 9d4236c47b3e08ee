import numpy as np
import pandas as pd

from habcast.config.params import load_params
from habcast.config.study import Labels
from habcast.evidence.coverage import Stretch
from habcast.evidence.merging import mark_superseded
from habcast.evidence.records import Records, as_records
from habcast.observations.truth import labelled_seasons, reported, truth
from habcast.observations.view import Observations
from habcast.seasons import days_from
from habcast.workspace import TEMPLATE

PARAMS = load_params(TEMPLATE / "params.yaml")
BOX = PARAMS.box("A")
DAYS = days_from("2019-07-31", "2019-08-03")
WEAK = 1000  # cells/L: silence after such a bloom is quiet water


def record(date, column=3, **facts):
    """A bloom in row 2 of the box. With no column it is unplaced."""
    placement = "unplaced" if column is None else "named" if facts.get("from_text") else "given"
    position = {} if column is None else {"lat": BOX.lats[2], "lon": BOX.lons[column]}
    usual = {"finding": "value", "value": WEAK, "from_text": False, "confidence": 1, "report": ""}
    return {"date": pd.Timestamp(date), "placement": placement, **position, **usual, **facts}


def named(date, column, confidence, **facts):
    return record(date, column, from_text=True, confidence=confidence, **facts)


def observed(*rows, days=DAYS):
    records = mark_superseded(as_records(pd.DataFrame(rows)), PARAMS.rules)
    return Observations(Records.of(records), [Stretch(days[0], days[-1])])


def by_positions(params, observations):
    return truth(params, observations, BOX, DAYS, by_names=np.zeros(len(DAYS), bool))


def test_a_season_without_positions_is_not_bloom_free():
    clear = {"finding": "clear", "value": 0}
    rows = record("2017-08-01", None, **clear), named("2017-08-02", 3, 0.3), record("2018-08-01", **clear)
    records = observed(*rows).records
    assert labelled_seasons(PARAMS, records) == ([2018], [])
    asked = PARAMS.model_copy(update={"labels": PARAMS.labels.model_copy(update={"inferred_years": [2017, 2018]})})
    assert labelled_seasons(asked, records) == ([2018], [2017])


def test_presence_only_days_are_unknown_out_of_season_unplaced_or_after_the_feed_ends():
    found = by_positions(PARAMS, observed(record("2019-08-01"), named("2019-08-02", None, 1), days=DAYS[:3]))
    assert np.argwhere(found.bloom).tolist() == [[1, 2, 3]]
    assert found.observed.sum(axis=(1, 2)).tolist() == [0, 156, 0, 0]


def test_silence_is_unknown_after_a_strong_bloom_and_quiet_after_a_weak_one():
    for value, known in ((WEAK, [0, 156, 156, 156]), (1e6, [0, 156, 0, 0])):
        found = by_positions(PARAMS, observed(record("2019-08-01", value=value)))
        assert found.observed.sum(axis=(1, 2)).tolist() == known


def test_sampled_cells_are_unknown_unless_sampled():
    sampled = PARAMS.model_copy(update={"labels": Labels(kind="sampled", species="K", threshold_cells_per_litre=1)})
    zeros = (record(day, finding="clear", value=0) for day in DAYS[1:3])
    found = by_positions(sampled, observed(record("2019-08-01"), *zeros))
    assert found.bloom[:, 2, 3].tolist() == [0, 1, 0, 0]
    assert (found.observed[:, 2, 3].tolist(), found.observed.sum()) == ([0, 1, 1, 0], 2)
    np.testing.assert_array_equal(found.value[:, 2, 3], [np.nan, WEAK, 0, np.nan])


def test_text_stands_in_only_where_its_report_lacks_positions():
    texts = named("2019-08-01", 3, 0.3, report="Yeosu"), named("2019-08-02", 3, 0.2, report="Yeosu")
    assert observed(record("2019-08-01", report="Yeosu"), *texts).evidence.confidence.tolist() == [1, 0.2]
    assert observed(record("2019-08-01", None, report="Yeosu"), *texts).evidence.confidence.tolist() == [0.3, 0.2]
    assert observed(record("2019-08-01", report="Namhae"), *texts).evidence.confidence.tolist() == [1, 0.3, 0.2]


def test_a_day_with_an_unplaced_bloom_or_no_reports_yet_is_unknown():
    days = days_from("2019-08-12", "2019-08-16")
    rows = record(days[0], 0), named(days[1], 0, 0.7), named(days[1], 1, 0.2)
    rows += named(days[2], None, 1), record(days[2], None), named(days[2], 0, 0.5)
    known = reported(PARAMS, observed(*rows, days=days[:-1]), BOX.part(2, 0, 1, 3), days)[:, 0]
    np.testing.assert_allclose(known, [[1, 0, 0], [0.7, 0.2, 0], [np.nan] * 3, [0, 0, 0], [np.nan] * 3])


def test_a_named_cell_of_no_confidence_is_still_placed():
    days = DAYS[1:2]
    known = reported(PARAMS, observed(named(days[0], 0, 0.5), named(days[0], 1, 0)), BOX.part(2, 0, 1, 3), days)
    assert known.tolist() == [[[0.5, 0, 0]]]
