import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.lib.stride_tricks import sliding_window_view

from habcast.grid.lattice import Box
from habcast.serving.features import FORCING_DAYS, MARGIN, Design, features
from habcast.serving.history import WINDOW, Reports
from habcast.serving.scaling import Scaler, taper

REGION = Box(34, 127, 0.03, 0.03, 30, 30)
BOX = REGION.part(10, 10, 6, 7)
DAYS = np.arange(18_000, 18_005)
WINDS = ("eastward_wind", "northward_wind")
kinds = pytest.mark.parametrize("threshold", [None, 1e5])


def world(seed):
    random = np.random.default_rng(seed)
    count = 10 ** random.uniform(2, 7, 300)
    place = random.uniform(34, 34.9, 300), random.uniform(127, 127.9, 300)
    reports = Reports(random.integers(17_920, 18_010, 300), *place, (count > 1e5) * 1.0, count, count % 3 < 1)
    forcing = {name: random.normal(size=(len(DAYS) + FORCING_DAYS - 1, *REGION.shape)).astype("f4") for name in WINDS}
    return reports, forcing, random.random(REGION.shape)


def by_issue_day(values):
    return np.moveaxis(sliding_window_view(values, FORCING_DAYS, axis=0), -1, 1)


def build(threshold, reports, forcing, sea, box=BOX, days=DAYS, levels=(1e5,)):
    span = slice(days[0] - DAYS[0], days[-1] - DAYS[0] + FORCING_DAYS)
    forcing = {name: by_issue_day(values[span, *REGION.window(box)]) for name, values in forcing.items()}
    return features(
        Design(REGION, threshold, WINDS, (), levels=levels),
        box,
        days,
        reports,
        forcing,
        sea[REGION.window(box.grown(MARGIN))],
    )


@kinds
@given(st.integers(0, 10_000), st.integers(0, 4))
def test_a_day_alone_with_only_its_own_past_gives_the_same_features(threshold, seed, day):
    """Training builds whole seasons at once, and the server one day from one window."""
    reports, forcing, sea = world(seed)
    known = reports.where((reports.day <= DAYS[day]) & (reports.day > DAYS[day] - WINDOW))
    season, alone = build(threshold, reports, forcing, sea), build(threshold, known, forcing, sea, days=DAYS[day:][:1])
    np.testing.assert_allclose(season.cells[day], alone.cells[0], atol=1e-5)
    np.testing.assert_allclose(season.maps[day], alone.maps[0], atol=1e-5)
    assert season.named[day] == pytest.approx(alone.named[0], abs=1e-5)


@kinds
def test_features_do_not_depend_on_where_a_domain_ends(threshold):
    large = REGION.part(4, 6, 15, 14)
    wide, narrow = build(threshold, *world(1), box=large), build(threshold, *world(1))
    np.testing.assert_allclose(wide.cells[:, *large.window(BOX)], narrow.cells, atol=1e-5)
    share = taper(12, 13)
    assert share[6, 6] == 1 and not share[[0, -1]].any() and not share[:, [0, -1]].any()


@kinds
def test_no_reports_at_all(threshold):
    reports, forcing, sea = world(0)
    found = build(threshold, reports.where(reports.day < 0), forcing, sea)
    assert np.isfinite(found.cells).all() and not found.cells[..., np.array(found.groups) == "sightings"].any()


def test_valid_day_inputs_are_read_only_when_asked_for():
    reports, _, sea = world(0)
    wind = np.zeros((FORCING_DAYS + 7, *BOX.shape), "f4")
    wind[FORCING_DAYS - 1 + 3] = 5
    design = Design(REGION, None, WINDS[:1], WINDS[:1])
    found = features(design, BOX, DAYS[:1], reports, {WINDS[0]: wind[None]}, sea[REGION.window(BOX.grown(MARGIN))])
    assert found.cells[0, 0, 0, np.array(found.groups) == "forcing"].tolist() == [0, 0, 0, 0, 5, 0, 0, 0, 0]


@pytest.mark.parametrize(("threshold", "expected"), [(None, (1.59835, 3554.952)), (1e5, (2.011866, 3679.374))])
def test_the_features_of_model_format_1_stay_as_they_are(threshold, expected):
    """Registered models were fitted to these. A change needs a new format that still opens the old."""
    found = build(threshold, *world(7), levels=())
    signature = [float(array.mean(axis=(0, 1, 2)) @ np.arange(1, array.shape[-1] + 1)) for array in found[:2]]
    assert signature == pytest.approx(expected, rel=1e-5)


def test_scaling_silences_gaps_and_channels_that_never_varied():
    scaler = Scaler.fit(np.array([[1, 5, np.nan], [3, 5, np.nan], [np.nan, 5, np.nan]]))
    assert scaler.apply(np.array([[3, 9, 4], [np.nan, 5, np.nan], [100, 5, 0]])).tolist() == [
        [1, 0, 0],
        [0, 0, 0],
        [6, 0, 0],
    ]
