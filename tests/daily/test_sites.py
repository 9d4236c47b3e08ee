import numpy as np
import pytest

from tests.mornings import DAY, Written, forecast


def test_sites_are_ranked_and_each_has_a_status(issued):
    sites = issued.sites.set_index("name")
    assert sites.status.tolist() == ["ok"] * 5 + ["unknown"] + ["not covered"] * 2
    assert sites["rank"][:5].tolist() == [1, 2, 3, 4, 5] and sites["rank"][5:].isna().all()
    assert sites.peak_probability[:5].is_monotonic_decreasing
    assert sites.status["No position"] == "unknown"
    assert (sites.status["Between domains"], sites.domain["Between domains"]) == ("ok", "coast")
    outside = sites.loc[["Open sea", "Inland"]]
    assert outside.filter(like="probability").isna().all(axis=None)
    assert (outside.filter(like="band") == "not covered").all(axis=None)


def test_the_peak_is_the_three_day_chance_and_any_change_is_from_yesterdays(issued):
    sites, places = issued.sites.set_index("name").query("status == 'ok'"), issued.places.query("place == 'site'")
    ranking = places.query("level == 0 and last_lead == 3").set_index("site").probability
    assert sites.peak_probability.tolist() == ranking[sites.index].tolist()
    assert len(places) == len(issued.sites) * 3 * 2
    before = Written(issued.folder.with_name("2023-09-14")).sites.set_index("name").peak_probability
    changed = sites.change_since_yesterday.dropna()
    assert len(changed) and changed.tolist() == pytest.approx(
        (sites.peak_probability - before)[changed.index], abs=1e-7
    )


def test_a_site_takes_its_cells_daily_probabilities(issued):
    site = issued.sites.set_index("name").loc["돌산 가두리"]
    today = issued.maps.probability.sel(lat=site.lat, lon=site.lon, method="nearest").values
    assert site.filter(like="probability_day").tolist() == today.tolist()
    names = np.array(["low", "moderate", "elevated", "high"])
    assert site.filter(like="band_day").tolist() == names[np.digitize(today, [0.05, 0.2, 0.5])].tolist()


def test_a_site_on_land_takes_the_nearest_sea_cell(issued):
    site, first = issued.sites.set_index("name").loc["Ashore"], issued.maps.probability.sel(lead=1)
    assert first.sel(lat=site.lat, lon=site.lon, method="nearest").isnull()
    sea = first.to_series().dropna().reset_index()
    nearest = np.hypot(sea.lat - site.lat, (sea.lon - site.lon) * np.cos(np.radians(site.lat))).idxmin()
    assert site.probability_day1 == sea.probability[nearest]
    assert site.note.startswith("Forecast for the sea")


def test_the_users_columns_are_kept_and_suit_excel(issued):
    assert (issued.folder / "sites.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    sites = issued.sites.set_index("name")
    assert sites.phone["'=1+2"] == "010-0000-0001"
    assert sites.your_status["돌산 가두리"] == "resting"
    assert "010-0000-0001" not in issued.text()


@pytest.mark.parametrize("content", ["", "name,lat,lon\n"])
def test_an_empty_site_list(workspace, content):
    (workspace / "none.csv").write_text(content)
    written = forecast(workspace, DAY, "--sites", "none.csv")
    assert written.code == 0
    assert written.sites.empty and "probability_day7" in written.sites
    assert "No farms are listed." in written.text()
