"""bulletin.html: one file that needs no network and no JavaScript."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined, pass_context
from jinja2.runtime import Context
from markupsafe import Markup, escape

from habcast.bulletin import listing, meaning, reports, words
from habcast.bulletin.cautions import grounds_for_low
from habcast.bulletin.changes import Yesterday, changes
from habcast.bulletin.chart import Chart
from habcast.bulletin.conditions import LOOKBACK_DAYS, conditions
from habcast.bulletin.content import Content
from habcast.bulletin.languages import Language
from habcast.bulletin.reasons import REASONS
from habcast.bulletin.waters import area_name
from habcast.daily.bands import rate
from habcast.daily.day import DayOutlook
from habcast.daily.outlook import NOBODY, Outlook
from habcast.daily.sites import Site
from habcast.daily.track_record import TrackRecord
from habcast.evidence.records import Placement
from habcast.targets import WINDOWS

MOST_GAPS = 5


@pass_context
def _in_every_language(context: Context, value: Any) -> Any:
    """The page holds all of the study's languages, and its style sheet shows one."""
    if not isinstance(value, words.Text):
        return value
    spoken = {language.code: value.spoken(language) for language in context["languages"]}
    if len(wordings := set(spoken.values())) == 1:
        return wordings.pop()
    return Markup("".join(f'<span lang="{escape(code)}">{escape(text)}</span>' for code, text in spoken.items()))


PAGES = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    finalize=_in_every_language,
)
PAGES.globals |= {"say": words.say, "counted": words.counted, "words": words, "meaning": meaning, "isnan": np.isnan}
PAGES.globals["chance_cells"] = listing.chance_cells
PAGES.globals |= {"REASONS": REASONS, "WINDOWS": WINDOWS, "LOOKBACK_DAYS": LOOKBACK_DAYS}
PAGES.filters["area_name"] = area_name


def render(
    content: Content,
    yesterday: Yesterday,
    records: Sequence[TrackRecord],
    languages: Sequence[Language],
    issue: dict[str, Any],
) -> str:
    outlook, sites, waters = content.outlook, content.sites, content.waters
    chart, layers, sea = Chart(outlook), _layers(outlook), outlook.owner != NOBODY
    return filled(
        "bulletin.html",
        outlook,
        content=content,
        bands=content.bands,
        languages=languages,
        issue=issue,
        records=records,
        yesterday=yesterday,
        changes=list(changes(yesterday, waters, sites, content.bands)),
        last_report=reports.last_report(outlook),
        unplaced=len(outlook.recent.unplaced_blooms),
        levels=listing.shown_levels(outlook, [*sites, *content.areas]),
        groups=listing.group_sites(chart, sites, waters, yesterday),
        gaps=listing.unsurveyed(outlook, waters, MOST_GAPS),
        grounds=grounds_for_low(outlook),
        chart=chart,
        layers=layers,
        mapped_bands=np.unique(layers[:, sea]).tolist(),
        dots=_dots(chart, sites),
        conditions=conditions(outlook),
    )


def filled(template: str, outlook: DayOutlook, **values: Any) -> str:
    params = outlook.params
    html = PAGES.get_template(template).render(outlook=outlook, study=params.study, settings=params.bulletin, **values)
    return "\n".join(filter(None, map(str.strip, html.split("\n"))))


def _layers(outlook: Outlook) -> np.ndarray:
    """The bands of the peak, and then of each day. No day is low while the season's end leaves sites unknown."""
    in_season = outlook.in_season & outlook.in_season[: WINDOWS[0]].all()
    daily = rate(outlook.params.bulletin, outlook.probability, in_season[:, None, None])
    return np.concatenate([outlook.rate_peak(outlook.peak)[None], daily])


def _dots(chart: Chart, sites: Sequence[Site]) -> dict[str, str]:
    given, blooms, rules = chart.outlook.recent.surveys, chart.outlook.recent.placed_blooms, chart.outlook.params.rules
    bloom = rules.is_bloom(given)
    clear = given[~bloom & rules.sampled]
    named = blooms[blooms.placement == Placement.NAMED]
    return {
        "clear": chart.cell_dots(clear.lat, clear.lon),
        "named": chart.cell_dots(named.lat, named.lon),
        "bloom": chart.cell_dots(given.lat[bloom], given.lon[bloom]),
        "site": chart.dots([site.lat for site in sites], [site.lon for site in sites]),
    }
