"""The model of the whole coast, as its server's users meet it."""

import json

import numpy as np
import pandas as pd
import pytest

from habcast.errors import HabcastError
from habcast.grid.lattice import distance_km
from habcast.serving.bundle import open_model
from tests.grid.test_places import feature
from tests.mornings import DAY, forecast
from tests.support import run, serving

pytestmark = pytest.mark.xdist_group("coast")
KEYS = ["site", "level", "last_lead"]


@pytest.fixture(scope="module")
def body(issued):
    root = issued.folder.parents[1]
    return json.loads(run(root, "habcast", "request", "--domain", "coast", "--date", DAY, "--sites", "farms.csv"))[
        "inputs"
    ]


@pytest.fixture(scope="module")
def model(trained):
    return open_model(trained / "build/models/coast/bundle")


def chances(model, body):
    return pd.DataFrame(model.answer(body)["places"]).set_index(KEYS).probability.astype(float)


def test_the_server_gives_the_commands_chances_and_names_a_bad_place(issued, body):
    with serving(issued.folder.parents[1], "models:/habcast-demo-coast@champion") as server:
        served = pd.DataFrame(server.post("/invocations", json={"inputs": body}).json()["predictions"]["places"])
        for change, message in (
            ({"sites": [{"lat": 127.8, "lon": 34.5}]}, "sites.0.lat"),
            ({"areas": {"features": [{}]}}, "areas, feature 1"),
            ({"bulletins": [{"date": "today", "place": "여수"}]}, "bulletins.0.date"),
        ):
            reply = server.post("/invocations", json={"inputs": body | change})
            assert reply.status_code == 400 and message in reply.text
    written = pd.read_csv(issued.folder / "places.csv", encoding="utf-8-sig").replace({"'=1+2": "=1+2"})
    both = served.merge(written, on=KEYS)
    assert len(both) == len(served) and set(both.place_x) == {"site", "area"} and both.probability_x.max() > 0.05
    np.testing.assert_array_equal(both.probability_x, both.probability_y)
    assert both.status_x.tolist() == both.status_y.tolist() and "not covered" in set(both.status_x)


def test_a_wider_window_or_place_never_has_a_lower_chance_nor_a_higher_level_a_higher_one(model, body):
    box, random = model.about.box, np.random.default_rng(0)
    rows, columns = random.permutation(np.argwhere(model.sea))[:200].T
    lat, lon = box.lats[rows] + random.uniform(-0.01, 0.01, 200), box.lons[columns] + random.uniform(-0.01, 0.01, 200)
    sites = [{"lat": north, "lon": east} for north, east in zip(lat, lon, strict=True)]
    south, west, north, east = 34.3, 127.5, 34.65, 127.95
    pen = lon[0] - 1e-3, lat[0] - 1e-3, lon[0] + 1e-3, lat[0] + 1e-3
    areas = [feature("all", box.west, box.south, box.east, box.north), feature("east", west, south, east, north)]
    asked = body | {"sites": sites, "areas": {"features": [*areas, feature("pen", *pen)]}}
    found = chances(model, asked)
    assert found.notna().all() and found.max() > 0.2
    assert (found.unstack("last_lead").diff(axis=1).iloc[:, 1:] >= 0).all(axis=None)
    assert (found.unstack("level").diff(axis=1).iloc[:, 1:] <= 0).all(axis=None)

    days = np.array(model.answer(asked)["probability"])[:3, rows, columns].max(axis=0)
    assert (found.xs((0, 3), level=KEYS[1:]).iloc[:200].to_numpy() >= days).all()
    edges = [distance_km(lat, lon, *edge) for edge in ((south, lon), (north, lon), (lat, west), (lat, east))]
    inside = (lat > south) & (lat < north) & (lon > west) & (lon < east) & (np.min(edges, axis=0) > 5)
    assert inside.sum() > 10 and all((found["east"] >= found[str(n + 1)]).all() for n in np.flatnonzero(inside))
    assert (found["all"] >= found["east"]).all() and (found["pen"] <= found["1"] + 1e-6).all()


def test_doubt_takes_low_away_from_sites_and_areas_and_leaves_their_warnings(model, body):
    sound = chances(model, body).dropna()
    doubted = chances(model, body | {"sightings": [*body["sightings"], {"date": DAY}]})[sound.index]
    assert doubted.isna().any() and doubted.min() >= 0.05 and doubted[sound > 0.1].notna().all()
    assert not (chances(model, body | {"sightings": []}) < 0.05).any()


def test_a_bloom_without_a_count_takes_low_away_from_the_higher_levels_near_it(model, body):
    near, far = {"lat": 34.5791, "lon": 127.763}, {"lat": 34.4, "lon": 127.0}
    quiet = [{"date": f"{day:%Y-%m-%d}", "bloom": False} for day in pd.date_range(end=DAY, periods=60)]
    asked = {"issue_date": DAY, "low_below": 0.5, "sites": [{"name": "near", **near}, {"name": "far", **far}]}
    bloom = {"date": DAY, "lat": near["lat"] - 0.15, "lon": near["lon"]}
    counted = chances(model, asked | {"sightings": [*quiet[:-1], bloom | {"cells_per_litre": 1000}]})
    assert counted.notna().all() and counted["near", 1e6, 3] < 0.5
    uncounted = chances(model, asked | {"sightings": [*quiet[:-1], bloom]})
    assert not (uncounted["near"].drop(0) < 0.5).any()
    assert uncounted["near"][0].notna().all() and uncounted["far"].notna().all()


def test_an_area_that_leaves_the_grid_is_never_low_and_keeps_its_warnings(model, body):
    box = model.about.box
    wide = feature("wide", box.west - 5, box.south, box.east, box.north)
    corner = feature("corner", box.west - 0.1, box.south, box.west + 0.05, box.south + 0.05)
    pen = feature("pen", 127.5, 34.3, 127.51, 34.31)
    found = chances(model, body | {"areas": {"features": [wide, corner, pen]}, "sites": []})
    assert found["wide", 0, 3] > 0.05 and found["corner"].isna().any() and not (found["corner"] < 0.05).any()
    assert len(chances(model, body | {"areas": pen, "sites": []})) == len(found["pen"])


def test_a_named_area_counts_the_sightings_that_no_bulletin_words(model, body):
    box = model.about.box
    asked = body | {"areas": feature("all", box.west, box.south, box.east, box.north, bulletin_name="Here")}
    unworded = [{key: value for key, value in row.items() if key != "worded"} for row in body["sightings"]]
    elsewhere = [{"date": max(row["date"] for row in unworded if row["bloom"]), "place": "Far away"}]

    def chance(sightings, bulletins):
        return chances(model, asked | {"sightings": sightings, "bulletins": bulletins})["all"].tolist()

    worded = [row | {"worded": True} for row in unworded]
    assert chance(worded, []) == chance(unworded, []) == chance(unworded, elsewhere) != chance(worded, elsewhere)


def test_a_bulletin_without_a_sighting_is_an_unplaced_bloom(model):
    quiet = {"issue_date": DAY, "sightings": [{"date": DAY, "bloom": False}]}

    def flags(**keys):
        answer = model.answer(quiet | {"bulletins": [{"date": DAY, "place": "여수", "cells_per_litre": 5e6, **keys}]})
        return [flag["kind"] for flag in answer["flags"]]

    assert "unplaced bloom" in flags() and "unplaced bloom" not in flags(elsewhere=True)


def test_a_broken_file_of_areas_leaves_the_sites_their_forecast(workspace):
    (workspace / "data/areas.geojson").unlink()
    (workspace / "data/areas.geojson").write_text('{"features": [{}]}')
    written = forecast(workspace)
    assert "No area is forecast" in written.errors and set(written.places.place) == {"site"}


def test_a_domain_answers_for_its_own_sites_and_for_no_area(trained, body):
    domain = open_model(trained / "build/models/B/bundle")
    sites = [{"name": "in", "lat": 34.5791, "lon": 127.763}, {"name": "out", "lat": 34.4, "lon": 127.0}]
    asked = {"issue_date": DAY, "sightings": body["sightings"], "sites": sites}
    assert chances(domain, asked).notna().groupby("site").all().to_dict() == {"in": True, "out": False}
    with pytest.raises(HabcastError, match="Ask the model of the whole coast"):
        domain.answer(asked | {"areas": body["areas"]})
