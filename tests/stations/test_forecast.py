"""A station's chances, and when they are unknown, from the model and through a request."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from habcast.errors import HabcastError
from habcast.evidence.stations import Results, Stations
from habcast.observations.view import Observations
from habcast.serving.station_features import Asked, Neighbours, Usual, station_features
from tests.stations.made import PLACES, model, records

MODEL, DAY = model(), pd.Timestamp("2021-06-20")
PIER, LOCH, LAGOON = PLACES
CALM = [(name, "2021-06-15", 0) for name in PLACES]


def peaks(*rows, day=DAY, **columns):
    """Each station's band or reason. A request must give the same."""
    observations = Observations(records(*rows).assign(**{key: np.array(own) for key, own in columns.items()}), [])
    rows = MODEL.forecast(observations, day).rows()
    body = json.loads(json.dumps(MODEL.request(observations, day, MODEL.about.rules)))
    assert [row for row in MODEL.answer(body)["places"] if "level" in row] == rows
    chosen = (row for row in rows if (row["level"], row["first_lead"], row["last_lead"]) == (160, 4, 10))
    return {row["site"]: row.get("reason") or ("low" if row["probability"] < 0.05 else "raised") for row in chosen}


def test_a_result_vouches_for_its_own_station_and_only_for_a_while():
    found = peaks((PIER, "2021-06-15", 0), (LOCH, "2021-06-05", 0), (LAGOON, "2018-06-19", 0))
    assert found == {PIER: "low", LOCH: "no recent sample", LAGOON: "no recent sample"}
    assert set(peaks(*CALM, day=pd.Timestamp("2021-07-20")).values()) == {"stale records"}


def test_doubt_takes_away_low_and_never_a_warning():
    assert peaks(*CALM, (PIER, "2021-06-17", None)) == {PIER: "unreadable record", LOCH: "low", LAGOON: "low"}
    assert peaks(*CALM, (PIER, "2021-06-14", None))[PIER] == "low"
    found = peaks(*CALM, (LOCH, "2021-06-16", 400), ("Nowhere", "2021-06-17", 900))
    assert found == {PIER: "unplaced bloom", LOCH: "raised", LAGOON: "unplaced bloom"}


def test_a_clean_result_settles_no_high_one_in_another_shellfish_or_under_another_name():
    high, clean = (PIER, "2021-06-16", 400), (PIER, "2021-06-17", 0)
    assert peaks(high, clean, host=["mussel", "Mussel"]) == {PIER: "low"}
    assert peaks(high, clean, host=["mussel", "clam"]) == {PIER: "high result at the same spot"}
    assert peaks(high, clean, station=["N. Pier", PIER]) == {"N. Pier": "raised", PIER: "high result at the same spot"}


def test_a_window_that_leaves_the_season_is_never_low():
    found = peaks((PIER, "2021-09-22", 0), (LOCH, "2021-09-22", 400), day=pd.Timestamp("2021-09-25"))
    assert found == {PIER: "out of season", LOCH: "raised"}


def test_a_window_is_no_less_likely_than_its_days_nor_a_level_more_than_a_lower_one():
    forecast = MODEL.forecast(Observations(records((PIER, "2021-06-15", 120)), []), DAY)
    (chances,) = forecast.probability
    assert forecast.spans[0] == (4, 10) and (chances[:, 0] == chances[:, 4:].max(axis=1)).all()
    assert (chances[0] > chances[1]).all() and chances[1, 1] < chances[1, -1]


def test_a_request_may_name_known_stations_alone_and_add_places():
    samples = [{"station": "north  pier", "date": "2021-06-15", "value": 400}]
    sites = [{"name": "Farm", "lat": 56.4, "lon": -5.5}, {"name": "Far", "lat": 10, "lon": 10}]
    rows = MODEL.answer({"issue_date": "2021-06-20", "samples": samples, "sites": sites})["places"]
    assert {row["site"]: row["status"] for row in rows} == {
        "north  pier": "ok",
        "Farm": "unknown",
        "Far": "not covered",
    }
    assert MODEL.answer({"issue_date": "2021-06-20", "samples": []})["status"] == "unknown"
    slipped = MODEL.answer({"issue_date": "2021-06-20", "samples": [samples[0] | {"lat": 56.5, "lon": 5.5}]})
    assert slipped["places"][0]["probability"] > 0.5
    with pytest.raises(HabcastError, match=r"samples\.0\.value"):
        MODEL.answer({"issue_date": "2021-06-20", "samples": [samples[0] | {"value": -1}]})


@given(st.integers(0, 2**16), st.integers(0, 400))
def test_features_depend_on_no_later_record_nor_on_what_else_is_asked(seed, cut):
    random, first = np.random.default_rng(seed), 18_000
    stations = Stations.at(list("abcd"), 56 + random.random(4) / 2, -5 + random.random(4) / 2)
    station, day = np.nonzero(random.random((4, 420)) < 0.1)
    results, neighbours = Results(station, day + first, random.lognormal(3, 2, len(day))), Neighbours(stations)
    points = pd.DataFrame({"date": results.day.astype("datetime64[D]"), "lat": stations.lat[station], "lon": -5.0})
    points["value"], usual = random.normal(size=len(day)), Usual.of(random.random((3, 366, 4), "f4"), neighbours)
    issued = np.repeat([cut, max(cut - 100, 0), 410], 4) + first
    asked, known = Asked(np.tile(np.arange(4), 3), issued, random.integers(1, 15, 12)), day <= cut
    whole = station_features(neighbours, results, usual, {"x": points}, asked, 100)
    alone = station_features(neighbours, results.where(known), usual, {"x": points[known]}, asked.where(slice(4)), 100)
    np.testing.assert_allclose(alone.cells, whole.cells[:4], atol=1e-4)
    np.testing.assert_allclose(alone.maps, whole.maps[:4], atol=1e-4)
