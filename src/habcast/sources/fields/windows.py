"""The stretch of time that each reading of a NetCDF variable stands for."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from habcast.config.sources import Accumulation, Hints
from habcast.errors import HabcastError
from habcast.sources.fields import composites, totals
from habcast.sources.fields.blocks import DAY, HOUR, LONGEST_TOTAL, SECOND
from habcast.sources.fields.names import COPERNICUS, Meaning
from habcast.variables import Variable

SAYINGS = ("title", "long_name", "cell_methods", "field_type", "type")  # attributes that describe the time steps
SNAPSHOTS = re.compile(r"hourly|x ?daily|instantaneous|time: point|history file")
MONTHLY_STEPS = ("avgua", "avgad", "avgid", "avgas", "avgfc")  # how ECMWF's means of many runs are marked
SHORTEST_MONTH = 28 * DAY
GFS_RESET = 6 * HOUR
# The Climate Data Store says which daily statistic a file holds in its name alone.
STATISTIC = re.compile(r"daily[-_ ]?(sum|mean|max|min)", re.IGNORECASE)


class Clues(NamedTuple):
    """What a file tells of one variable's times."""

    name: str
    meaning: Meaning
    ours: Variable
    attrs: dict[str, Any]  # the file's, then the time's, then the variable's
    bounds: np.ndarray | None
    file_name: str
    land_grid: bool
    sample: Callable[[], tuple[np.ndarray, np.ndarray]]  # some steps in order of time, and their values (step, cell)

    @property
    def words(self) -> str:
        return " ".join(str(self.attrs.get(key, "")) for key in SAYINGS).lower()

    @property
    def is_era5(self) -> bool:
        """The Climate Data Store gives ERA5 an `expver` coordinate."""
        said = (self.file_name, *(self.attrs.get(key, "") for key in ("coordinates", "title", "source", "history")))
        return bool(re.search(r"expver|era-?5", " ".join(map(str, said)), re.IGNORECASE))

    @property
    def statistic(self) -> str | None:
        if said := re.search(r"time\w*: (sum|mean)", self.words) or STATISTIC.search(f"{self.words} {self.file_name}"):
            return said[1].lower()
        return None


def set_windows(rows: np.ndarray, clues: Clues, hints: Hints) -> np.ndarray:
    """Widen instants to their windows. Returns what to divide each reading by: for a total, the seconds summed."""
    if clues.ours.own and _set_periods(rows, clues, hints.period_days):
        return np.ones(len(rows))
    _check_not_monthly(rows["time"], clues)
    if "time_shift" in clues.attrs and clues.statistic in ("max", "min"):
        raise HabcastError(f"by the file's name, {clues.name} is a daily extreme. Download the daily mean.")
    if clues.meaning.accumulated:
        return _set_totals(rows, clues, hints.accumulation or _accumulation(rows, clues))
    if clues.bounds is not None and "time: point" not in clues.words:
        _set_bounds(rows, clues.bounds, clues.name, DAY)
    elif _is_daily(rows["time"], clues):
        _set_dates(rows)
    elif clues.meaning.hourly:
        runs = rows["issued"][rows["issued"] < rows["time"] - HOUR]
        if not totals.like_era5(runs):
            raise HabcastError(f"{clues.name} is a forecast's mean rate over an unstated time. Add time bounds.")
        rows["start"] -= HOUR
    elif (clues.attrs.get("GRIB_centre"), clues.attrs.get("GRIB_stepType")) == ("kwbc", "avg"):
        rows["start"] = totals.last_reset(rows["time"], GFS_RESET)  # conversion from GRIB drops the window
    elif _may_be_dates(rows, clues):
        _set_dates(rows)
        rows["presumed"] = True
    return np.ones(len(rows))


def _set_periods(rows: np.ndarray, clues: Clues, period_days: int | None) -> bool:
    """Whether a study's own variable is known to come as maps of whole days, which then get their windows."""
    periods = composites.periods(rows, clues.bounds, clues.attrs, clues.file_name, period_days)
    if periods is None:
        rows["unstated"] = clues.bounds is None and np.isnat(rows["issued"]).all()
        return False
    rows["start"], rows["end"], rows["composite"] = composites.dates_served(periods)
    rows["daily"] = True
    return True


def _check_not_monthly(times: np.ndarray, clues: Clues) -> None:
    gaps = np.diff(np.unique(times))
    said = "monthly mean" in clues.words and not (gaps < SHORTEST_MONTH).any()
    firsts = len(gaps) > 1 and (times == times.astype("M8[M]")).all()
    if said or firsts or str(clues.attrs.get("GRIB_stepType")) in MONTHLY_STEPS:
        raise HabcastError("it holds monthly means. Use a daily or finer product.")


def _is_daily(times: np.ndarray, clues: Clues) -> bool:
    """Daily products seldom have time bounds, so go by their spacing and what they say of themselves."""
    gaps = np.diff(np.unique(times))
    if (gaps < DAY).any():
        return False
    if "time_shift" in clues.attrs:  # ERA5's daily statistics
        return True
    if SNAPSHOTS.search(clues.words):
        return False
    if re.search(r"daily|time: mean", clues.words):
        return True
    dates_only = DAY in gaps and (times == times.astype("M8[D]")).all()
    return bool(dates_only) and not clues.meaning.hourly and "GRIB_paramId" not in clues.attrs


def _may_be_dates(rows: np.ndarray, clues: Clues) -> bool:
    """A day cut from a daily ocean product may have nothing left to say so but its stamp, at midnight or noon."""
    hours = (rows["time"] - rows["time"].astype("M8[D]")) / HOUR
    stamped = (hours == 0).all() or ((hours == 12).all() and clues.name.lower() in COPERNICUS)
    snapshot = SNAPSHOTS.search(clues.words) or "GRIB_paramId" in clues.attrs or not np.isnat(rows["issued"]).all()
    return bool(stamped) and not snapshot and clues.ours.ocean


def _accumulation(rows: np.ndarray, clues: Clues) -> Accumulation | None:
    """None where the time bounds tell."""
    gaps, name = np.diff(np.unique(rows["time"])), clues.name
    daily = not (gaps < DAY).any()
    if daily and clues.statistic == "mean" and not clues.land_grid:
        return "daily_mean"
    if clues.statistic == "mean":
        raise totals.unclear(name, "is a mean of totals")
    if clues.bounds is not None and (clues.bounds[:, 0] != clues.bounds[:, 1]).all():
        # CDO bounds a day's sum by the first and last of its hourly stamps.
        return "daily_sum" if daily and (np.ptp(clues.bounds, axis=1) == DAY - HOUR).all() else None
    if clues.statistic == "sum" and daily:
        return "daily_sum"
    if "time_shift" in clues.attrs:
        raise totals.unclear(name, "is a daily sum or a daily mean")
    steps, sample = clues.sample()
    runs, ends, variable = rows["issued"][steps], rows["time"][steps], clues.meaning.variable
    if not np.isnat(runs).any() and (runs < ends).any():
        return totals.of_forecast(name, variable, sample, runs, ends)
    found = totals.of_analysis(name, variable, sample, ends, land_grid=clues.land_grid)
    if found == "hourly" and not (gaps == HOUR).any():
        if clues.statistic == "sum":
            return "per_step"
        if clues.attrs.get("GRIB_dataType") == "em" or clues.attrs.get("GRIB_totalNumber"):
            raise totals.unclear(name, "is from an ensemble, whose steps are longer than ERA5's")
        if len(gaps) and np.nan_to_num(sample).any() and not clues.is_era5:
            raise totals.unclear(name, "has steps of over an hour")
    return found


def _set_totals(rows: np.ndarray, clues: Clues, accumulation: Accumulation | None) -> np.ndarray:
    rows["total"] = True
    if accumulation == "hourly":
        rows["start"] -= HOUR
    elif accumulation == "per_step":
        rows["start"] = _steps_before(rows, clues.name)
    elif accumulation == "since_midnight":
        rows["start"], rows["issued"] = totals.last_reset(rows["time"], DAY), np.datetime64("NaT")
    elif accumulation == "since_run":
        if not (rows["issued"] <= rows["time"]).all():
            raise HabcastError(f"{clues.name} names no run to sum from. Add a forecast_reference_time coordinate.")
        rows["start"] = rows["issued"]
    elif accumulation in ("daily_sum", "daily_mean"):
        if (np.diff(np.unique(rows["time"])) < DAY).any():
            raise totals.unclear(clues.name, f"has several values a day, so it is no {accumulation}")
        _set_dates(rows)
    elif clues.bounds is not None:
        _set_bounds(rows, clues.bounds, clues.name, LONGEST_TOTAL)
    return np.full(len(rows), HOUR / SECOND) if accumulation == "daily_mean" else (rows["end"] - rows["start"]) / SECOND


def _steps_before(rows: np.ndarray, name: str) -> np.ndarray:
    """A run's steps lengthen as it goes. Other series have one length of step, and may have gaps."""
    if np.isnat(rows["issued"]).any():
        if not len(gaps := np.diff(np.unique(rows["time"]))):
            raise HabcastError(f"{name} has one step, of unknown length. Add time bounds, or join the files.")
        return rows["time"] - gaps.min()
    leads, which = np.unique(rows["time"] - rows["issued"], return_inverse=True)
    gaps = np.diff(leads)
    return rows["time"] - np.concatenate([[gaps[:1].min(initial=leads[0])], gaps])[which]


def _set_bounds(rows: np.ndarray, bounds: np.ndarray, name: str, longest: np.timedelta64) -> None:
    rows["start"], rows["end"] = bounds.min(axis=1), bounds.max(axis=1)
    if (rows["end"] - rows["start"] > longest).any():
        raise HabcastError(f"{name} holds means of more than a day. Use a daily or finer product.")
    # A running total passes through a length of one day without being the mean of a date.
    rows["daily"] = (rows["end"] - rows["start"] == DAY).all()


def _set_dates(rows: np.ndarray) -> None:
    rows["start"] = rows["time"].astype("M8[D]")
    rows["end"], rows["daily"] = rows["start"] + DAY, True
