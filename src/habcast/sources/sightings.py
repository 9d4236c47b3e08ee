"""Read bloom records: a position on each row, a bulletin's list of points, or only a place's name."""

import re

import numpy as np
import pandas as pd

from habcast.config.study import Labels
from habcast.evidence.findings import believed_none, findings, taxa
from habcast.evidence.records import NOT_FOUND, Bound, Finding, Placement, as_records, may_be_bloom
from habcast.evidence.taxa import Taxon
from habcast.grid.lattice import Box
from habcast.sources.bounds import FLAGGED
from habcast.sources.counts import read_counts
from habcast.sources.names import read_names
from habcast.sources.positions import read_positions, refuse_misplaced
from habcast.sources.quantities import keep_results, read_quantity
from habcast.sources.samples import by_sample
from habcast.sources.station_places import sample_places
from habcast.sources.tables import Table
from habcast.sources.tables.clocks import read_periods
from habcast.sources.toxins import refuse_toxins

PAIR = r"[\[(]\s*(?P<lon>-?\d{1,9}(?:\.\d+)?)\s*,\s*(?P<lat>-?\d{1,9}(?:\.\d+)?)\s*[\])]"
YES = ("1", "yes", "y", "true", "present", "detected", "o", "유", "있음")
NO = ("0", "no", "n", "false", "absent", "not detected", "notdetected", "x", "무", "없음")
NOT_MEASURED = r"0(\.0*)?( ?~ ?0(\.0*)?)?"  # as NIFS writes a temperature that nobody took
LONGEST_INTERVAL = pd.Timedelta(days=31)  # a longer one says too little about any day
YEAR = pd.Timedelta(days=365.25)
GARBLED, HALVED = "has a position that is not a number", "has only half a position"
NO_PLACE = "is from a station without a position"
CALLED_OFF = re.compile(
    r"태풍|풍랑|기상 ?악화|미실시|(예찰|조사) ?(중단|불가)|called off|cancel|not surveyed", re.IGNORECASE
)


def read_sightings(
    table: Table,
    labels: Labels,
    timezone: str,
    region: Box | None = None,
    *,
    from_text: bool = False,
    places: pd.DataFrame | None = None,
) -> pd.DataFrame:
    """The table as RECORDS. A row that cannot be read in full stays, with its `problem`.

    A table that is read `from_text` needs no coordinates, and gives one unplaced record for each row and day.
    `places` is from `station_places`.
    """
    if labels.quantity:
        keep_results(table, labels.quantity)
    rows = _read_rows(table, labels, timezone)
    listed = not from_text and not (table.find("lat") or table.find("lon")) and bool(table.find("points"))
    if from_text or listed:
        rows = rows.assign(lat=np.nan, lon=np.nan, report=_report(table))
    else:
        if labels.at_stations or places is not None:
            rows = rows.join(sample_places(table, rows.date, places, region))
            rows.loc[rows.lat.isna() & (rows.problem == ""), "problem"] = NO_PLACE
        else:
            rows = rows.join(read_positions(table, region, strays=True))
        garbled = np.isinf(rows.lat + rows.lon)
        rows.loc[garbled, ["lat", "lon", "problem"]] = np.nan, np.nan, GARBLED
        rows.loc[rows.pop("halved"), "problem"] = HALVED
        rows = by_sample(table, rows, labels.species)
    if listed:
        rows = _with_points(table, rows, region)
    positioned = rows.lat.notna()

    if from_text and table.find("count"):  # bulletins also name the species for waters that were only surveyed
        rows["stated"] = False
    rows["finding"] = findings(rows.taxon, rows.value, stated=rows.stated, positioned=positioned, level=labels.level)
    # Without its position, a clear sample would pass for a "none" about the whole coast.
    rows.loc[rows.problem.isin([GARBLED, HALVED, NO_PLACE]) & rows.finding.isin(NOT_FOUND), "finding"] = (
        Finding.UNCOUNTED
    )
    if listed:
        _heed_the_list(rows, labels)
    if from_text or listed:
        rows.loc[_called_off(table, rows), "finding"] = Finding.CALLED_OFF
    undated = may_be_bloom(rows[rows.undated], labels.level)
    rows.loc[rows.undated, "finding"] = np.where(undated, Finding.UNDATED, Finding.UNCOUNTED)
    if (flagged := rows.problem == FLAGGED).any():  # it casts doubt, but is no fault of the file
        table.skipped["flagged values"] += int(flagged.sum())
        rows.loc[flagged, "problem"] = ""
    rows["placement"] = np.where(positioned, Placement.GIVEN, Placement.UNPLACED)
    rows["value"] = rows.value.mask(rows.finding == Finding.CLEAR, 0).where(rows.finding != Finding.OTHER_TAXON)
    return as_records(_each_day(rows).assign(from_text=from_text, file=table.name))


def _each_day(rows: pd.DataFrame) -> pd.DataFrame:
    """A row that is dated by an interval speaks for each of its days."""
    rows = rows.reset_index(drop=True)
    rows = rows.loc[rows.index.repeat(rows.days)]
    return rows.assign(date=rows.date + pd.to_timedelta(rows.groupby(level=0).cumcount().to_numpy(), "D"))


def _read_rows(table: Table, labels: Labels, timezone: str) -> pd.DataFrame:
    """Each row's date, taxon and count, by row number."""
    if labels.species:
        refuse_toxins(table, labels.species)
    first, last = read_periods(table, timezone)
    length = last.dt.normalize() - first.dt.normalize()
    dated = length.between(pd.Timedelta(0), LONGEST_INTERVAL)
    # Beside a toxin, a species is the shellfish that held it.
    counts = read_quantity(table, labels) if labels.quantity else read_counts(table, labels)
    names = None if labels.quantity else read_names(table, labels.species)
    slipped = _years_behind(first.where(dated), any_year=labels.at_stations) & (counts is None or counts.value != 0)
    dated &= ~slipped
    dates = first.dt.normalize().where(dated)
    if counts is None and labels.level:
        raise table.lacks("count")
    rows = pd.DataFrame({"row": dates.index, "time": first, "undated": ~dated, "problem": ""}, dates.index)
    rows["date"] = np.fmax(dates.ffill(), dates.bfill()).fillna(last.dt.normalize()).fillna(first.dt.normalize())
    rows["days"] = length.dt.days.where(dated, 0).astype(int) + 1
    rows["value"] = np.nan if counts is None else counts.value
    rows["bound"] = Bound.EXACT if counts is None else counts.bound
    rows["host"] = table.text("species") if labels.quantity and table.find("species") else ""
    rows["name"] = "" if names is None else names
    rows["taxon"] = Taxon.TARGET if names is None else taxa(names, labels.species)
    if counts is not None:
        unsound = (counts.problem != "") & (rows.taxon != Taxon.OTHER)
        rows["taxon"], rows["problem"] = rows.taxon.mask(unsound, Taxon.DOUBTFUL), counts.problem.where(unsound, "")
    # In a column of the species' own counts, a blank cell states nothing.
    rows["stated"] = counts is None or names is not None or bool(table.find("bloom"))
    if table.find("bloom") and not labels.quantity:
        answer = table.text("bloom").str.lower().str.removesuffix(".0")
        ours = rows.taxon != Taxon.OTHER
        denied = answer.isin(NO) & believed_none(rows.value, labels.level)
        rows.loc[ours & denied, ["taxon", "value"]] = (
            Taxon.NONE,
            np.nan,
        )
        rows.loc[ours & ~answer.isin(YES + NO), ["taxon", "problem"]] = Taxon.DOUBTFUL, "says neither yes nor no"
    garbled = np.isinf(rows.value)
    rows.loc[garbled, ["value", "problem"]] = np.nan, "has a count that is not a number"
    rows.loc[garbled & rows.taxon.isin([Taxon.NONE, Taxon.BLANK]), "taxon"] = Taxon.DOUBTFUL
    ragged = rows.index.isin(table.ragged)
    rows.loc[ragged, ["taxon", "value", "problem"]] = Taxon.DOUBTFUL, np.nan, "has more cells than there are headers"
    rows.loc[rows.undated, "problem"] = "has no readable date"
    rows.loc[slipped, "problem"] = "is dated a year before the rows around it, or more"
    return rows


def _years_behind(times: pd.Series, *, any_year: bool) -> pd.Series:
    """In a table that is otherwise in order of date, the rows that were typed with last year's number.

    With `any_year`, an earlier one counts too. A routine programme adds no old samples among its new ones.
    """
    before, after = times.ffill().shift(), times.bfill().shift(-1)
    years = ((before - times) / YEAR).round()
    fits = (years >= 1 if any_year else years == 1) & ((times + years * YEAR - before).abs() <= LONGEST_INTERVAL)
    slipped = fits & ~((after - before).abs() > LONGEST_INTERVAL)
    return slipped & times[~slipped].dropna().is_monotonic_increasing


def _with_points(table: Table, rows: pd.DataFrame, region: Box | None) -> pd.DataFrame:
    """A row for each point of each list. A list that is empty or cut short leaves a row without a position."""
    lists = table.text("points")
    points = lists.str.extractall(PAIR).astype(float).droplevel("match")
    refuse_misplaced(table.name, points, region)
    broken = lists.str.replace(PAIR, "", regex=True).str.contains(r"[^\s,;\[\]]")
    rest = rows.assign(problem=rows.problem.mask(broken, "has a list of points that is cut short or damaged"))
    located = rows.drop(columns=["lat", "lon"]).join(points, how="inner")
    return pd.concat([located, rest[broken | ~rows.index.isin(points.index)]]).sort_index(
        kind="stable", ignore_index=True
    )


def _heed_the_list(rows: pd.DataFrame, labels: Labels) -> None:
    """A list belongs to its whole bulletin, so a marked point stands for a bloom, but no density is tied to it."""
    ours, marked = rows.taxon == Taxon.TARGET, rows.lat.notna()
    rows.loc[ours & marked & (not labels.level or rows.value >= labels.level), "finding"] = Finding.PRESENT
    # Such a feed marks every bloom. Waters that it names with neither a point nor a count were only surveyed.
    surveyed = ours & ~marked & rows.value.isna() & (rows.report != "") & (rows.problem == "")
    rows.loc[surveyed, "finding"] = Finding.UNCOUNTED


def _report(table: Table) -> pd.Series | str:
    """The letters of each row's place names, which stay the same in every feed."""
    return table.text("place").str.replace(r"[^0-9A-Za-z가-힣]", "", regex=True) if table.find("place") else ""


def _called_off(table: Table, rows: pd.DataFrame) -> pd.Series:
    """Rows that found nothing, where the text or a temperature of zero shows that no boat went out."""
    off = pd.Series(False, table.cells.index)
    if table.find("place"):
        off |= table.text("place").map(lambda text: bool(CALLED_OFF.search(text))).astype(bool)
    if table.find("temperature"):
        zero = table.text("temperature").str.fullmatch(NOT_MEASURED)
        says_none = off.index.isin(rows.row[rows.taxon == Taxon.NONE])
        off |= zero & ~(says_none & zero.all())  # a table that never gives a temperature can still say "none"
    return rows.row.isin(off.index[off]) & rows.finding.isin([Finding.CLEAR, Finding.UNCOUNTED])
