import numpy as np
import pytest

from tests.mornings import DAY, Written, forecast


def test_sites_are_ranked_and_each_has_a_status(issued):
    sites = issued.sites.set_index("name")
    assert sites.status.tolist() == ["ok"] * 4 + ["unknown"] + ["not covered"] * 3
    assert sites["rank"][:4].tolist() == [1, 2, 3, 4] and sites["rank"][4:].isna().all()
    assert sites.peak_probability[:4].is_monotonic_decreasing
    assert sites.status["No position"] == "unknown"
    outside = sites.loc[["Open sea", "Between domains", "Inland"]]
    assert outside.filter(like="probability").isna().all(axis=None)
    assert (outside.filter(like="band") == "not covered").all(axis=None)


def test_a_site_takes_its_cells_probabilities_and_the_change_since_yesterday(issued):
    site = issued.sites.set_index("name").loc["돌산 가두리"]
    today, yesterday = (
        written.maps.probability.sel(lat=site.lat, lon=site.lon, method="nearest").values
        for written in (issued, Written(issued.folder.with_name("2023-09-14")))
    )
    assert site.filter(like="probability_day").tolist() == today.tolist()
    assert site.change_since_yesterday == pytest.approx(today[:3].max() - yesterday[:3].max(), abs=1e-7)
    names = np.array(["low", "moderate", "elevated", "high"])
    assert site.filter(like="band_day").tolist() == names[np.digitize(today, [0.05, 0.2, 0.5])].tolist()


def test_a_site_on_land_takes_the_nearest_sea_cell(issued):
    site, first = issued.sites.set_index("name").loc["Ashore"], issued.maps.probability.sel(lead=1)
    assert first.sel(lat=site.lat, lon=site.lon, method="nearest").isnull()
    sea = first.to_series().dropna().reset_index()
    nearest = np.hypot(sea.lat - site.lat, (sea.lon - site.lon) * np.cos(np.radians(site.lat))).idxmin()
    assert site.probability_day1 == sea.probability[nearest]
    assert site.note.startswith("Nearest sea cell")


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
    assert "No sites are listed." in written.text()
