"""The joined map and its wording, from made-up networks on an open sea."""

import numpy as np
import pandas as pd
import pytest
from pydantic import ValidationError

from habcast.bulletin import summary
from habcast.bulletin.cautions import cautions
from habcast.bulletin.chart import Chart
from habcast.bulletin.scale import bands
from habcast.bulletin.words import KOREAN_LABELS, percent
from habcast.config.bulletin import Bulletin
from habcast.config.params import load_params
from habcast.config.recipes import Domain
from habcast.daily.bands import UNKNOWN
from habcast.daily.champions import Fault, Unusable
from habcast.daily.morning import Morning
from habcast.daily.outlook import DomainOutlook, Outlook
from habcast.evidence.coverage import Stretch
from habcast.evidence.merging import mark_superseded
from habcast.evidence.records import Records, as_records
from habcast.observations.view import Observations
from habcast.variables import VARIABLES
from habcast.workspace import TEMPLATE
from tests.serving.made import Steady, made_model
from tests.sources.small import open_sea

PARAMS = load_params(TEMPLATE / "params.yaml")
DOMAINS = {name: Domain(name=name, south=34.4, west=127) for name in "ABC"}
PARAMS = PARAMS.model_copy(update={"bulletin": Bulletin(), "domains": DOMAINS})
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
        DomainOutlook(model.about.domain, model.about.box, forecast=model.forecast(known, pd.DatetimeIndex([DAY])))
        for model in models
    ]
    return Outlook.join(Morning(PARAMS, DAY, known, {}, [], []), open_sea(REGION), [*parts, *down])


def message(outlook):
    return summary.sms(outlook, summary.headline(outlook, [], BANDS), [], cautions(outlook))


def test_the_first_listed_wins_where_domains_overlap():
    outlook = join(area("A", 12, 0.3), area("B", 10, 0.1), area("C", 17, 0.6))
    np.testing.assert_array_equal(outlook.probability[0, 0], [0.1, 0.1, *[0.3] * 4, np.nan, *[0.6] * 4])
    assert outlook.warning[0, 0].tolist() == [0, 0, 1, 1, 1, 1, 0, 1, 1, 1, 1]


def test_tile_edges_do_not_show():
    whole = area("A", 10, 0.3, columns=8)
    assert list(Chart(join(area("A", 10, 0.3), area("B", 14, 0.3))).layers(0)) == list(Chart(join(whole)).layers(0))


def test_the_headline_names_the_areas_in_the_highest_band():
    text = message(join(area("A", 0, 0.21), area("B", 4, 0.06), area("C", 8, 0.4)))
    assert text.en == "15 Aug. Elevated chance of red tide: C and A. Up to 40% on 16-18 Aug."
    assert text.ko == "8월 15일 C, A 적조 발생 가능성 ‘다소 높음’. 8월 16일~18일 최고 40%."


def test_a_quiet_headline_never_hides_a_doubt_or_a_later_rise():
    quiet = area("A", 0, 0.01)
    down = DomainOutlook("B", REGION.part(10, 4, 4, 4), problem=Unusable(Fault.NO_MODEL, ""))
    assert "Low chance of red tide in all forecast areas" in message(join(quiet)).en
    assert "unknown in others" in message(join(quiet, down=[down])).en
    for unplaced in (records((2, None, True)), records((2, None, False))):
        assert "Red tide was reported, but its place is unknown" in message(join(quiet, sightings=unplaced)).en
        assert join(quiet, area("B", 4, 0.1), sightings=unplaced).band[0, 0].tolist() == [UNKNOWN] * 4 + [1] * 4
    rising = area("A", 0, [0.01] * 5 + [0.3, 0.01])
    assert "Rising to elevated on 21 Aug" in message(join(rising)).en


def test_after_late_reports_each_day_takes_a_longer_lead():
    outlook = join(area("A", 0, np.arange(1, 8) / 10), through=DAY - pd.Timedelta(days=2))
    assert outlook.probability[:, 0, 0].tolist() == [0.3, 0.4, 0.5, 0.6, 0.7, 0.7, 0.7]
    assert message(outlook).en.endswith("Reports up to 13 Aug.")


def test_unusual_inputs_and_place_names_are_flagged():
    def flags(*areas, **more):
        return [caution.flag.en for caution in cautions(join(*areas, **more))]

    assert flags(area("A", 0, 0.1), temperature=39) == ["Unusual conditions"]
    assert flags(area("A", 0, 0.1), temperature=np.nan) == ["Missing input"]
    assert flags(area("A", 0, 0.1), sightings=records((1, 2, True))) == ["Positions from place names"]
    assert flags(area("A", 0, 0.1), sightings=records((1, 2, True), (1, 2, False))) == []


def test_changes_list_rises_before_falls():
    outlook = join(area("A", 0, 0.01), area("B", 4, 0.6), area("C", 8, 0.1))
    changes = summary.changes(outlook, np.full(outlook.box.shape, 0.1), [], BANDS)
    assert [text.en for text in changes] == ["▲ Up to high: B.", "▼ Down to low: A."]


def test_a_shown_percentage_stays_in_its_band():
    assert [percent(p) for p in (0, 0.0099, 0.0499, 0.05, 0.29, 1)] == ["<1%", "<1%", "4%", "5%", "29%", "99%"]


def test_every_variable_has_a_korean_label():
    assert set(KOREAN_LABELS) == {variable.label for variable in VARIABLES.values()}


@pytest.mark.parametrize("upper", [{"name": "Warning"}, {"korean": "주의보"}, {"at_least": 0}, {"name": "low"}])
def test_bands_must_rise_and_not_sound_official(upper):
    with pytest.raises(ValidationError):
        Bulletin(bands=[{"name": "low", "at_least": 0}, {"name": "high", "at_least": 0.5} | upper])
