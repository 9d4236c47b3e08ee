"""What the report says of sites and areas."""

from collections.abc import Sequence
from dataclasses import replace

import xarray as xr

from habcast.config.params import Params
from habcast.scoring.findings import Findings, Row, Section
from habcast.scoring.hindcasts import FROM_TEXT, MODEL
from habcast.scoring.place_hindcasts import band_scores, peaks, place_scores, place_table
from habcast.scoring.skill import beats_baselines
from habcast.scoring.verdict import Standing, compare, counted, listed, standings
from habcast.targets import ANY_REPORT, COAST, WINDOWS

SCORES = "average_precision", "onset_precision", "brier_skill"
METHOD = (
    "Here a case is one place and one issue day, and an onset is an event at a place that was under the level on that "
    "day. Brier skill is against the seasonal climatology."
)


def with_places(found: Findings, params: Params, tested: Sequence[xr.Dataset]) -> Findings:
    """`tested` holds the sites, and then any areas."""
    labels, tables = params.labels, [place_scores(places) for places in tested]

    def section(title: str, text: str, table: list[Row]) -> Section:
        rows = {level: [_shown(row) for row in table if row["level"] == level] for level in labels.all_levels}
        more = {f"At {_level(level)}": part for level, part in rows.items() if level != labels.level}
        return Section(title, f"{text} {METHOD}", table=rows[labels.level], more=more)

    near = f"within {labels.site_radius_km:g} km of each of {tested[0].sizes['site']:,} sites"
    sections = [
        section("Sites", f"The chance of {_level(labels.level)} {near}, on any of the next days.", tables[0]),
        Section(
            "Bands",
            f"The sites' {WINDOWS[0]}-day chances, in the bulletin's bands. A band is true to its word if a bloom came "
            "as often as its range says.",
            table=band_scores(peaks(tested[0], labels.level), params.bulletin.bands),
        ),
    ]
    if tested[1:]:
        text = f"The chance of {_level(labels.level)} in each of {tested[1].sizes['site']:,} areas."
        sections.append(section("Areas", text, tables[1]))
    rows = [row for table in tables for row in table]
    metrics = {
        f"{row['place']}_{row['days']}_days": {score: row[score] for score in SCORES}
        for row in rows
        if row["forecast"] == MODEL and row["level"] == labels.level
    }
    own = [row for row in tables[0] if row["level"] == labels.level]
    coast = {
        "table": list(map(_shown, own)),
        "beats_baselines": beats_baselines([row for row in own if row["forecast"] != FROM_TEXT]),
    }
    points = [
        _in_words(table, places.sizes["site"], labels.level) for table, places in zip(tables, tested, strict=True)
    ]
    return replace(
        found,
        verdict=found.verdict._replace(points=[*found.verdict.points, *points]),
        sections=[*found.sections, *sections],
        metrics=found.metrics | metrics,
        domains=found.domains | {COAST: coast},
        place_scores=rows,
        place_hindcasts={forecast: place_table(tested, forecast) for forecast in (MODEL, FROM_TEXT)},
    )


def _in_words(table: list[Row], places: int, own_level: float) -> str:
    """The study's own level in the first window, and then every level and window in which habcast is not ahead."""
    found = {
        (level, days): compare([row for row in table if (row["level"], row["days"]) == (level, days)], SCORES[0])
        for level, days in dict.fromkeys((row["level"], row["days"]) for row in table)
    }
    weak = {}
    for (level, _), one in found.items():
        if one.standing != Standing.AHEAD:
            alike = [days for days in WINDOWS if found[level, days].standing == one.standing]
            weak[f"{_level(level)} in {listed(alike)} days"] = one
    rest = standings(weak, "for {}") if weak else f"{Standing.AHEAD} at each level and window"
    return (
        f"Over {counted(places, table[0]['place'])}, its average precision for {_level(own_level)} in {WINDOWS[0]} "
        f"days is {found[own_level, WINDOWS[0]]}. It is {rest}. No intervals were worked out for these."
    )


def _level(level: float) -> str:
    return "any report" if level == ANY_REPORT else f"{level:,.0f} cells/L or more"


def _shown(row: Row) -> Row:
    return {name: value for name, value in row.items() if name not in ("place", "level")}
