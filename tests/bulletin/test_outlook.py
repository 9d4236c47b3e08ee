"""The joined map and its wording, from made-up networks on an open sea."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pydantic import ValidationError

from habcast.bulletin import summary
from habcast.bulletin.cautions import cautions
from habcast.bulletin.changes import Move, Yesterday, changes
from habcast.bulletin.chart import Chart
from habcast.bulletin.languages import load_languages
from habcast.bulletin.meaning import how_often, peak_meaning
from habcast.bulletin.reports import last_report, nearest_reports
from habcast.bulletin.scale import bands
from habcast.bulletin.waters import find_waters
from habcast.bulletin.words import percent
from habcast.config.bulletin import Bulletin
from habcast.config.params import load_params
from habcast.config.recipes import Domain
from habcast.daily.bands import UNKNOWN
from habcast.daily.champions import Champion, Fault, Unusable
from habcast.daily.morning import Morning
from habcast.daily.outlook import DomainOutlook, Outlook
from habcast.daily.sites import rank_sites
from habcast.daily.track_record import BandTally
from habcast.evidence.coverage import Stretch
from habcast.evidence.merging import mark_superseded
from habcast.evidence.records import Records, as_records
from habcast.observations.view import Observations
from habcast.workspace import TEMPLATE
from tests.serving.made import Steady, made_model
from tests.sources.small import open_sea

PARAMS = load_params(TEMPLATE / "params.yaml")
DOMAINS = {name: Domain(name=name, south=34.4, west=127) for name in "ABC"}
PARAMS = PARAMS.model_copy(update={"domains": DOMAINS})
(ENGLISH, KOREAN), _ = load_languages(TEMPLATE, PARAMS.bulletin)
REGION, BANDS, DAY = PARAMS.grid.region, bands(PARAMS.bulletin), pd.Timestamp("2023-08-15")


def area(name, column, probability, columns=4):
    return made_model(PARAMS, name, REGION.part(10, column, 4, columns), probability)


def records(*rows):
    """Weak blooms of one report a day, as (days ago, column or None, whether from text)."""
    table = pd.DataFrame(
        {"date": DAY - pd.Timedelta(days=ago), "from_text": from_text, "placement": "unplaced"}
        | ({} if column is None else {"lat": REGION.lats[10], "lon": REGION.lons[column]})
        | ({} if column is None else {"placement": "named" if from_text else "given"})
        for ago, column, from_text in rows
    )
    return mark_superseded(as_records(table.assign(finding="value", value=1000, report="Yeosu")), PARAMS.rules)


def join(*models, sightings=None, through=DAY, temperature=25, down=()):
    covered = [Stretch(pd.Timestamp("2023-01-01"), through)]
    known = Observations(Records.of(as_records(sightings)), covered, Steady(temperature))
    parts = [
        DomainOutlook(
            model.about.domain, model.about.box, Champion(model, None), model.forecast(known, pd.DatetimeIndex([DAY]))
        )
        for model in models
    ]
    return Outlook.join(Morning(PARAMS, DAY, known, {}, [], []), open_sea(REGION), [*parts, *down])


def message(outlook, language=ENGLISH):
    headline = summary.headline(outlook, find_waters(outlook, []), [], BANDS)
    return summary.sms(outlook, headline, [], cautions(outlook)).spoken(language)


def site_in(outlook, column):
    given = pd.DataFrame({"name": ["pen"], "lat": REGION.lats[10], "lon": REGION.lons[column]})
    return rank_sites(outlook, given)[0]


def after(outlook, peak, same_days):
    shape = outlook.box.shape
    return Yesterday(outlook, np.full(shape, peak), np.full((3, *shape), same_days), {"pen": peak})


def test_the_first_listed_wins_where_domains_overlap():
    outlook = join(area("A", 12, 0.3), area("B", 10, 0.1), area("C", 17, 0.6))
    np.testing.assert_array_equal(outlook.probability[0, 0], [0.1, 0.1, *[0.3] * 4, np.nan, *[0.6] * 4])
    assert outlook.warning[0, 0].tolist() == [0, 0, 1, 1, 1, 1, 0, 1, 1, 1, 1]


def test_tile_edges_do_not_show():
    parts, whole = join(area("A", 10, 0.3), area("B", 14, 0.3)), join(area("A", 10, 0.3, columns=8))
    assert list(Chart(parts).paths(parts.band[0])) == list(Chart(whole).paths(whole.band[0]))


def test_the_headline_names_the_areas_in_the_highest_band():
    outlook = join(area("A", 0, 0.21), area("B", 4, 0.06), area("C", 8, 0.4))
    assert message(outlook) == "15 Aug. Elevated chance of red tide: C and A. Up to 40% on 16-18 Aug."
    assert message(outlook, KOREAN) == "8월 15일 C, A 적조 발생 가능성 ‘다소 높음’. 8월 16~18일 최고 40%."


def test_a_quiet_headline_never_hides_a_doubt_or_a_later_rise():
    quiet = area("A", 0, 0.01)
    down = DomainOutlook("B", REGION.part(10, 4, 4, 4), problem=Unusable(Fault.NO_MODEL, ""))
    assert "Low chance of red tide in all forecast areas" in message(join(quiet))
    assert "unknown in others" in message(join(quiet, down=[down]))
    for unplaced in (records((2, None, True)), records((2, None, False))):
        assert "Red tide was reported, but its place is unknown" in message(join(quiet, sightings=unplaced))
        assert join(quiet, area("B", 4, 0.1), sightings=unplaced).band[0, 0].tolist() == [UNKNOWN] * 4 + [1] * 4
    rising = area("A", 0, [0.01] * 5 + [0.3, 0.01])
    assert "Rising to elevated on 21 Aug" in message(join(rising))


def test_after_late_reports_each_day_takes_a_longer_lead():
    outlook = join(area("A", 0, np.arange(1, 8) / 10), through=DAY - pd.Timedelta(days=2))
    assert outlook.probability[:, 0, 0].tolist() == [0.3, 0.4, 0.5, 0.6, 0.7, 0.7, 0.7]
    assert message(outlook).endswith("Reports up to 13 Aug.")


def test_unusual_inputs_and_place_names_are_flagged():
    def flags(*areas, **more):
        return [caution.flag.en for caution in cautions(join(*areas, **more))]

    assert flags(area("A", 0, 0.1), temperature=39) == ["Unusual conditions"]
    assert flags(area("A", 0, 0.1), temperature=np.nan) == ["Missing input"]
    assert flags(area("A", 0, 0.1), sightings=records((1, 2, True))) == ["Positions from place names"]
    assert flags(area("A", 0, 0.1), sightings=records((1, 2, True), (1, 2, False))) == []


def test_changes_list_rises_before_falls():
    outlook = join(area("A", 0, 0.01), area("B", 4, 0.6), area("C", 8, 0.1))
    told = changes(after(outlook, 0.1, 0.1), find_waters(outlook, []), [], BANDS)
    assert [text.en for text in told] == ["▲ Up to high: B.", "▼ Down to low: A."]


def test_a_fall_is_claimed_only_if_the_same_days_fell():
    outlook = join(area("A", 0, 0.3))
    site = site_in(outlook, 1)
    assert after(outlook, 0.4, same_days=0.35).of_site(site) == Move(0.4, 0.3)
    assert after(outlook, 0.4, same_days=0.25).of_site(site) is None


def test_no_fall_is_claimed_beside_an_unplaced_bloom_but_a_rise_is():
    outlook = join(area("A", 0, 0.3), sightings=records((1, 2, False), (0, None, False)))
    site = site_in(outlook, 1)
    assert after(outlook, 0.6, 0.6).of_site(site) is None and after(outlook, 0.1, 0.1).of_site(site).way == 1
    assert last_report(outlook).en == "A bloom was last reported on 15 Aug, at an unknown place."


def test_a_mark_agrees_with_the_figures_shown():
    assert [Move(*pair).way for pair in [(0.0601, 0.0699), (0.0699, 0.0701), (0.07, 0.0699)]] == [0, 1, -1]


def test_a_site_is_told_of_its_nearest_recent_bloom():
    outlook = join(area("A", 0, 0.3), sightings=records((9, 1, False), (3, 3, False), (0, 9, False)))
    assert nearest_reports(outlook, [site_in(outlook, 1)])[0].en == "Bloom 6 km away on 12 Aug"


def test_a_model_without_a_radius_claims_none():
    told = peak_meaning(join(area("A", 0, 0.3))).en
    assert told.endswith("in one map square, about 3 km across, on the likeliest day of 16-18 Aug.")


def test_the_event_of_a_sampled_study_gives_its_threshold():
    outlook = join(area("A", 0, 0.3))
    labels = PARAMS.labels.model_copy(update={"kind": "sampled", "threshold": 1e5})
    params = PARAMS.model_copy(update={"labels": labels, "bulletin": Bulletin()})
    sampled = replace(outlook, morning=replace(outlook.morning, params=params))
    assert "sampling finds 100,000 cells/L or more of Cochlodinium" in peak_meaning(sampled).en


@pytest.mark.parametrize(
    ("cases", "blooms", "told"),
    [
        (50, 41, "8 times in 10"),
        (100, 97, "97 times in 100"),
        (100, 1, "1 time in 100"),
        (900, 1, "less than once"),
        (5, 5, "too few cases"),
    ],
)
def test_a_bands_record_is_never_rounded_to_always_or_never(cases, blooms, told):
    assert told in how_often(BandTally(0, cases, blooms)).en


def test_a_shown_percentage_stays_in_its_band():
    assert [percent(p) for p in (0, 0.0099, 0.0499, 0.05, 0.29, 1)] == ["<1%", "<1%", "4%", "5%", "29%", "99%"]


def test_a_band_must_not_sound_official_in_translation():
    with pytest.raises(ValidationError, match="official"):
        Bulletin(translations=[{"text": "high", "ko": "주의보"}])


@pytest.mark.parametrize("upper", [{"name": "Warning"}, {"at_least": 0}, {"name": "low"}])
def test_bands_must_rise_and_not_sound_official(upper):
    with pytest.raises(ValidationError):
        Bulletin(bands=[{"name": "low", "at_least": 0}, {"name": "high", "at_least": 0.5} | upper])
