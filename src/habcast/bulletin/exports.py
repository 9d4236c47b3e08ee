"""The forecast for other programs: forecast.nc, sites.csv, places.csv and issue.json."""

from dataclasses import asdict
from functools import lru_cache
from importlib.metadata import version
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from habcast.bulletin.changes import Yesterday
from habcast.bulletin.content import Content
from habcast.bulletin.languages import capitalised
from habcast.bulletin.reasons import site_note
from habcast.daily.archive import FORMAT, REAL_TIME, REPLAY, TRAINING
from habcast.daily.champions import Champion, Unusable
from habcast.daily.day import DayOutlook
from habcast.daily.outlook import NOBODY, DomainOutlook, Outlook
from habcast.daily.sites import RankedArea, Site
from habcast.files import fingerprint
from habcast.grid.cubes import cell_centres
from habcast.grid.lattice import Box
from habcast.observations.truth import reported
from habcast.serving.forecast import DIGITS, NO_DOUBT, Flag, Status
from habcast.serving.inputs import input_days, reports_of
from habcast.targets import LEADS, NO_FORECAST, NOT_COVERED, OK, WINDOWS

KNOWN_DAYS = 15  # of reports kept with a forecast: all that persistence may look at


def issue_record(
    outlook: DayOutlook, box: Box, number: int, flags: list[str], notes: list[str], files: dict[str, str]
) -> dict[str, Any]:
    study, through = outlook.params.study, outlook.morning.observations.reported_through
    return {
        "format": FORMAT,
        "habcast": version("habcast"),
        "study": study.name,
        "simulated": study.simulated,
        "issue_date": f"{outlook.day:%Y-%m-%d}",
        "issue": number,
        "made_at": pd.Timestamp.now(study.timezone).isoformat(timespec="seconds"),
        "kind": REAL_TIME if not outlook.replay else TRAINING if outlook.trained_on else REPLAY,
        "state": outlook.state,
        "flags": flags,
        "notes": notes,
        "box": asdict(box),
        "bands": {band.name: band.at_least for band in outlook.params.bulletin.bands},
        "reported_through": through.date().isoformat() if through else None,
        "feeds_through": {feed: f"{day:%Y-%m-%d}" for feed, day in outlook.morning.observations.feeds_through.items()},
        "sources_left_out": outlook.morning.left_out,
        "file_hashes": files,
    }


def map_record(
    outlook: Outlook, number: int, flags: list[str], notes: list[str], files: dict[str, str]
) -> dict[str, Any]:
    domains = {part.domain: _domain(outlook, part) for part in outlook.domains}
    record = issue_record(outlook, outlook.box, number, flags, notes, files)
    return record | {"site_radius_km": outlook.radius_km, "domains": domains}


def model_facts(
    status: Status, flags: list[Flag], problem: Unusable | None, champion: Champion | None
) -> dict[str, Any]:
    facts: dict[str, Any] = {"status": status, "flags": [flag.as_json() for flag in flags]}
    if status != Status.OK:
        facts["reason"] = str(problem or (flags[0].message if flags else "There is nothing to forecast."))
    if champion:
        about = champion.model.about
        facts |= {"model": about.name, "version": about.version, "trained_through": about.last_day, **about.lineage}
    return facts


def global_attributes(outlook: DayOutlook, record: dict[str, Any]) -> dict[str, Any]:
    params = outlook.params
    models = [f"{facts['model']}/{facts['version']}" for facts in record["domains"].values() if "model" in facts]
    subject = params.labels.quantity or capitalised(params.bulletin.bloom)
    return {
        **params.study.provenance,
        "title": f"{subject} forecast, {params.study.title or params.study.name}",
        "history": f"{record['made_at']} habcast {record['habcast']}, issue {record['issue']}, {record['kind']}",
        "models": " ".join(models),
        "flags": "; ".join(record["flags"]),
        "habcast_format": FORMAT,
    }


def _domain(outlook: Outlook, part: DomainOutlook) -> dict[str, Any]:
    facts = model_facts(part.status, part.flags, part.problem, part.champion)
    if part.champion:
        about, observations = part.champion.model.about, outlook.morning.observations
        days = {name: input_days(about.design, name, pd.DatetimeIndex([outlook.day])) for name in about.uses}
        inputs = {name: observations.inputs.values(name, about.box, days[name]) for name in about.uses}
        inputs["sightings"] = np.stack(list(vars(reports_of(observations.evidence, about.rules)).values()))
        facts["input_hashes"] = {name: _hash(values.tobytes()) for name, values in inputs.items()}
    return facts


@lru_cache(1)
def _hash(content: bytes) -> str:
    """The domains share their sightings."""
    return fingerprint(content.hex())


def maps(outlook: Outlook, record: dict[str, Any]) -> xr.Dataset:
    params, observations, box, cell = outlook.params, outlook.morning.observations, outlook.box, ("lat", "lon")
    past = pd.date_range(end=outlook.day, periods=KNOWN_DAYS, unit="us")
    sea = outlook.coast.sea_fraction(box) > 0
    status = np.select([~sea, outlook.owner == NOBODY, np.isnan(outlook.peak)], [0, 1, 2], 3)
    return xr.Dataset(
        {
            "probability": (
                ("lead", *cell),
                outlook.probability,
                {"long_name": f"probability of a bloom of {params.labels.species}", "units": "1"},
            ),
            "peak_probability": (
                cell,
                outlook.peak,
                {
                    "long_name": f"probability within {outlook.radius_km:g} km in the next {WINDOWS[0]} days",
                    "units": "1",
                },
            ),
            "warning": _flags(("lead", *cell), outlook.warning, "at or above the model's threshold", "no yes"),
            "in_season": _flags(("lead",), outlook.in_season, "the model was trained on this month", "no yes"),
            "status": _flags(cell, status, "whether the cell has a forecast", "land not_covered unknown ok"),
            "doubted": _flags(cell, outlook.doubt != NO_DOUBT, "the records are too weak for low", "no yes"),
            "domain": _flags(
                cell,
                outlook.owner,
                "domain that answers",
                " ".join(["none", *(part.domain for part in outlook.domains)]),
                NOBODY,
            ),
            "reported": (
                ("report_time", *cell),
                reported(params, observations, box, past),
                {"long_name": "bloom as known at issue; below 1, the confidence of a place name", "units": "1"},
            ),
        },
        {
            "lead": ("lead", np.array(LEADS, "i4"), {"standard_name": "forecast_period", "units": "days"}),
            "valid_time": ("lead", outlook.valid, {"standard_name": "time"}),
            "issue_time": ((), outlook.day, {"standard_name": "forecast_reference_time"}),
            "report_time": ("report_time", past, {"standard_name": "time", "long_name": "day of the reports"}),
            **cell_centres(box),
        },
        global_attributes(outlook, record),
    )


def _flags(dims: tuple[str, ...], values: np.ndarray, long_name: str, meanings: str, first: int = 0) -> xr.Variable:
    numbers = np.arange(len(meanings.split()), dtype="i2") + first
    attrs = {"long_name": long_name, "flag_values": numbers, "flag_meanings": meanings}
    return xr.Variable(dims, values.astype("i2"), attrs)


def sites_table(content: Content, given: pd.DataFrame, yesterday: Yesterday) -> pd.DataFrame:
    """sites.csv. A column of the user's that has one of our names keeps its values under `your_NAME`."""
    outlook, sites, bands = content.outlook, content.sites, content.bands
    moves = map(yesterday.of_site, sites)

    def rated(site: Site, band: int) -> str:
        return NOT_COVERED if site.status == NOT_COVERED else bands[band].name.en

    columns = {
        "rank": [rank if site.status == OK else "" for rank, site in enumerate(sites, 1)],
        "name": [site.name for site in sites],
        "lat": [site.lat for site in sites],
        "lon": [site.lon for site in sites],
        "status": [site.status for site in sites],
        "domain": ["" if site.owner == NOBODY else outlook.domains[site.owner].domain for site in sites],
        "issue_date": f"{outlook.day:%Y-%m-%d}",
        "peak_probability": [site.peak for site in sites],
        "peak_band": [rated(site, site.peak_band) for site in sites],
        "change_since_yesterday": [round(move.now - move.before, DIGITS) if move else np.nan for move in moves],
    }
    for n, lead in enumerate(LEADS):
        columns[f"probability_day{lead}"] = [site.probability[n] for site in sites]
        columns[f"band_day{lead}"] = [rated(site, site.band[n]) for site in sites]
    columns |= {"note": [site_note(site).en for site in sites], "flags": "; ".join(content.flags)}
    if outlook.params.study.simulated:
        columns["simulated_data"] = "yes"
    own = given.iloc[[site.row for site in sites], 3:].reset_index(drop=True)
    own = own.rename(columns=lambda name: f"your_{name}" if name in columns else name)
    table = pd.DataFrame(columns)
    return pd.concat([table.iloc[:, :4], own, table.iloc[:, 4:]], axis="columns")


def places_table(content: Content) -> pd.DataFrame:
    """places.csv: a row for each site or area, level and window."""
    outlook, bands = content.outlook, content.bands
    places: list[Site | RankedArea] = [*content.sites, *content.areas]
    rows = [
        (place.name, target.first_lead, target.last_lead, target.level, chance, str(target.place), place.status)
        + ("yes" if place.doubted else "no",)
        + ((place.lat, place.lon) if isinstance(place, Site) else (np.nan, np.nan))
        for place in places
        for target, chance in place.chances.items()
    ]
    table = pd.DataFrame(
        rows,
        columns=["site", "first_lead", "last_lead", "level", "probability", "place", "status", "doubted", "lat", "lon"],
    )
    table.insert(1, "issue_date", f"{outlook.day:%Y-%m-%d}")
    chances = table.probability.to_numpy(float)
    rated = np.select(
        [table.last_lead == last for last in WINDOWS], [outlook.rate_peak(chances, last) for last in WINDOWS]
    )
    table["probability"] = table.probability.where(rated >= 0)
    covered = table.status != NOT_COVERED
    table["band"] = np.where(covered, np.array([band.name.en for band in bands])[rated], NOT_COVERED)
    table["status"] = np.where(covered, np.where(rated >= 0, OK, NO_FORECAST), NOT_COVERED)
    return table.assign(simulated_data="yes") if outlook.params.study.simulated else table
