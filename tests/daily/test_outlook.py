"""The joined map and its wording, from made-up answers on an open sea."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pydantic import ValidationError

from habcast.config.bulletin import Bulletin
from habcast.config.params import load_params
from habcast.forecast import summary
from habcast.forecast.areas import Area
from habcast.forecast.bands import UNKNOWN, bands
from habcast.forecast.chart import Chart
from habcast.forecast.morning import Morning, Unusable
from habcast.forecast.outlook import Outlook
from habcast.forecast.reports import reported
from habcast.forecast.words import KOREAN_LABELS, Text, percent
from habcast.grid.coast import MARGIN, SAMPLES, Coast
from habcast.sources import forms
from habcast.sources.feeds import Stretch
from habcast.variables import VARIABLES
from habcast.workspace import TEMPLATE

PARAMS = load_params(TEMPLATE / "params.yaml")
PARAMS = PARAMS.model_copy(update={"bulletin": Bulletin()})
REGION, BANDS, DAY = PARAMS.grid.region, bands(PARAMS.bulletin), pd.Timestamp("2023-08-15")


def area(name, column, probability, flags=()):
    answer = {"probability": np.full((7, 4, 4), probability), "warning_threshold": [0.25] * 7, "flags": flags}
    return Area(name, Text(name, name), REGION.part(10, column, 4, 4), answer=answer)


def records(*rows):
    """Blooms as (days ago, column or None, inferred, confidence)."""
    table = pd.DataFrame(
        {"date": DAY - pd.Timedelta(days=ago), "inferred": inferred, "confidence": confidence}
        | ({} if column is None else {"lat": REGION.lats[10], "lon": REGION.lons[column]})
        for ago, column, inferred, confidence in rows
    )
    return table.assign(bloom=True, row=1).reindex(columns=list(forms.SIGHTINGS)).astype(forms.SIGHTINGS)


def daily(sightings=None, through=DAY):
    covered = [Stretch(pd.Timestamp("2023-01-01"), through, False)]
    return forms.Daily(records() if sightings is None else sightings, forms.empty(forms.STATION_DAYS), [], covered)


def join(*areas, **known):
    box = REGION.grown(MARGIN)
    coast = Coast(box, np.ones(box.refined(SAMPLES).shape, bool))
    return Outlook.join(Morning(PARAMS, DAY, daily(**known), {}), coast, areas)


def message(outlook):
    return summary.sms(outlook, summary.headline(outlook, [], BANDS), [], list(summary.cautions(outlook)))


def test_the_first_listed_wins_where_domains_overlap():
    outlook = join(area("A", 12, 0.3), area("B", 10, 0.1), area("C", 17, 0.6))
    np.testing.assert_array_equal(outlook.probability[0, 0], [0.1, 0.1, *[0.3] * 4, np.nan, *[0.6] * 4])
    assert outlook.warning[0, 0].tolist() == [0, 0, 1, 1, 1, 1, 0, 1, 1, 1, 1]


def test_tile_edges_do_not_show():
    whole = replace(area("A", 10, 0), box=REGION.part(10, 10, 4, 8), answer={"probability": np.full((7, 4, 8), 0.3)})
    assert list(Chart(join(area("A", 10, 0.3), area("B", 14, 0.3))).layers(0)) == list(Chart(join(whole)).layers(0))


def test_the_headline_names_the_areas_in_the_highest_band():
    text = message(join(area("A", 0, 0.21), area("B", 4, 0.06), area("C", 8, 0.4)))
    assert text.en == "15 Aug. Elevated chance of red tide: C and A. Up to 40% on 16-18 Aug."
    assert text.ko == "8월 15일 C, A 적조 발생 가능성 ‘다소 높음’. 8월 16일~18일 최고 40%."


def test_a_quiet_headline_never_hides_a_doubt_or_a_later_rise():
    quiet = area("A", 0, 0.01)
    down = replace(area("B", 4, 0), answer={}, problem=Unusable(Text("Down.", "중단."), ""))
    assert "Low chance of red tide in all forecast areas" in message(join(quiet)).en
    assert "unknown in others" in message(join(quiet, down)).en
    for unplaced in (records((2, None, True, 0)), records((2, None, False, 1))):
        assert "Red tide was reported, but its place is unknown" in message(join(quiet, sightings=unplaced)).en
        assert join(quiet, area("B", 4, 0.1), sightings=unplaced).band[0, 0].tolist() == [UNKNOWN] * 4 + [1] * 4
    quiet.answer["probability"][5] = 0.3
    assert "Rising to elevated on 21 Aug" in message(join(quiet)).en


def test_after_late_reports_each_day_takes_a_longer_lead():
    outlook = join(area("A", 0, np.arange(1, 8)[:, None, None] / 10), through=DAY - pd.Timedelta(days=2))
    assert outlook.probability[:, 0, 0].tolist() == [0.3, 0.4, 0.5, 0.6, 0.7, 0.7, 0.7]
    assert message(outlook).en.endswith("Reports up to 13 Aug.")


def test_unusual_inputs_and_place_names_are_flagged():
    def flags(*areas, **more):
        return [caution.flag.en for caution in summary.cautions(join(*areas, **more))]

    hot = area("A", 0, 0.1, [{"kind": "unusual input", "input": "sea_water_temperature"}])
    assert flags(hot) == ["Unusual conditions"]
    assert flags(area("A", 0, 0.1), sightings=records((1, 2, True, 0.3))) == ["Positions from place names"]
    assert flags(area("A", 0, 0.1), sightings=records((1, 2, True, 0.3), (1, 2, False, 1))) == []


def test_changes_list_rises_before_falls():
    outlook = join(area("A", 0, 0.01), area("B", 4, 0.6), area("C", 8, 0.1))
    changes = summary.changes(outlook, np.full(outlook.box.shape, 0.1), [], BANDS)
    assert [text.en for text in changes] == ["▲ Up to high: B.", "▼ Down to low: A."]


def test_a_day_with_an_unplaced_bloom_or_no_reports_yet_is_unknown():
    sightings = records((3, 0, False, 1), (2, 0, True, 0.7), (2, 1, True, 0.2), (1, None, True, 0))
    sightings = pd.concat([sightings, records((1, None, False, 1), (1, 0, True, 0.5))])
    days = pd.date_range(end=DAY + pd.Timedelta(days=1), periods=5, unit="us")
    known = reported(PARAMS, daily(sightings), REGION.part(10, 0, 1, 3), days)[:, 0]
    np.testing.assert_allclose(known, [[1, 0, 0], [0.7, 0.2, 0], [np.nan] * 3, [0, 0, 0], [np.nan] * 3])


def test_a_shown_percentage_stays_in_its_band():
    assert [percent(p) for p in (0, 0.0099, 0.0499, 0.05, 0.29, 1)] == ["<1%", "<1%", "4%", "5%", "29%", "99%"]


def test_every_variable_has_a_korean_label():
    assert set(KOREAN_LABELS) == {variable.label for variable in VARIABLES.values()}


@pytest.mark.parametrize("upper", [{"name": "Warning"}, {"korean": "주의보"}, {"at_least": 0}, {"name": "low"}])
def test_bands_must_rise_and_not_sound_official(upper):
    with pytest.raises(ValidationError):
        Bulletin(bands=[{"name": "low", "at_least": 0}, {"name": "high", "at_least": 0.5} | upper])
