"""What stretch of time an ECMWF total covers.

ERA5 sums each hour, ERA5-Land sums from midnight and forecasts sum from their start, all under the same names and
attributes. The values tell them apart, since a running total never falls. What they leave open is refused.
"""

from typing import Literal, NamedTuple, get_args

import numpy as np

from habcast.config.sources import Accumulation
from habcast.errors import HabcastError
from habcast.sources.fields.blocks import DAY, HOUR, NEVER_NEGATIVE, SECOND

ERA5_RUNS, ERA5_LONGEST_LEAD = (6, 18), 18 * HOUR
LAND_DEGREES = 0.1  # ERA5-Land's grid
SAMPLED_POINTS = 32  # along each axis
NOISE = 1e-4  # of the largest value: changes this small come from packing
FALL_SHARE = 0.02  # of all that a running total rises; packing can take it down a little
SMOOTHER = 2  # times, before one reading of a signed flux is preferred to the other
# Hourly amounts can rise for a morning by chance, but not for this many steps without one fall.
CONVINCING_RISES, CONVINCING_LENGTH = 6, 8
OTHER_RESETS = (6 * HOUR, 12 * HOUR)  # as in GFS and ERA-Interim


class Trend(NamedTuple):
    """How values move from step to step, where a running total would not start again."""

    shape: Literal["zero", "untold", "flat", "rising", "falling", "mixed"]
    rises: int = 0  # steps at which they rose
    length: int = 1  # the most steps from one start
    carried: bool = False  # they do not even fall where they should start again

    @property
    def convincing(self) -> bool:
        return self.shape == "rising" and self.rises >= CONVINCING_RISES and self.length >= CONVINCING_LENGTH


def thinned(length: int) -> slice:
    return slice(None, None, -(-length // SAMPLED_POINTS))


def is_land_grid(lon: np.ndarray) -> bool:
    return lon.ndim == 1 and len(lon) > 1 and abs(float(np.median(np.abs(np.diff(lon)))) - LAND_DEGREES) < 1e-3


def like_era5(runs: np.ndarray) -> bool:
    return bool(np.isin((runs - runs.astype("M8[D]")) // HOUR, ERA5_RUNS).all())


def last_reset(ends: np.ndarray, every: np.timedelta64) -> np.ndarray:
    """A total stamped at a reset is the whole of the stretch before."""
    before = ends - SECOND
    return before - (before - np.datetime64(0, "s")) % every


def trend(sample: np.ndarray, starts: np.ndarray, variable: str) -> Trend:
    """`sample` is (step, cell) in order of time, and `starts` is when each step's total would have begun."""
    size = np.abs(sample)
    if not (largest := np.nanmax(size, initial=0)):
        return Trend("zero")
    change = np.nan_to_num(np.diff(size, axis=0))
    change[np.abs(change) < NOISE * largest] = 0
    up, down = change.clip(0).sum(axis=1), -change.clip(None, 0).sum(axis=1)
    within = (starts[1:] == starts[:-1]) & np.isfinite(sample[1:] + sample[:-1]).any(axis=1)
    if not within.any():
        return Trend("untold")
    if not (up + down)[within].any():
        return Trend("flat")
    across = starts[1:] != starts[:-1]
    length = int(np.unique(starts, return_counts=True)[1].max())
    if down[within].sum() < FALL_SHARE * up[within].sum():
        held = np.nansum(size[:-1][across])
        return Trend("rising", int(np.count_nonzero(up[within])), length, bool(down[across].sum() < FALL_SHARE * held))
    if variable in NEVER_NEGATIVE:
        return Trend("falling")
    return _signed_trend(sample, across, length)


def _signed_trend(sample: np.ndarray, across: np.ndarray, length: int) -> Trend:
    """A flux that changes sign can take its total either way. Ask which reading runs more smoothly through a start."""
    firsts = 2 + np.flatnonzero(across[1:-1] & ~across[:-2] & ~across[2:])
    if not len(firsts):
        return Trend("untold")
    earlier, last, first, second = (sample[firsts + shift] for shift in (-2, -1, 0, 1))
    as_amounts = np.nansum(np.abs(first - last) + np.abs(second - first))
    as_running = np.nansum(np.abs(first - (last - earlier)) + np.abs(second - 2 * first))
    if SMOOTHER * as_running < as_amounts:
        return Trend("rising", len(sample), length)
    return Trend("falling" if SMOOTHER * as_amounts < as_running else "mixed")


def of_forecast(name: str, variable: str, sample: np.ndarray, runs: np.ndarray, ends: np.ndarray) -> Accumulation:
    """For totals whose runs are named."""
    found, leads = trend(sample, runs, variable), np.unique(ends - runs)
    gaps = np.diff(leads)
    hourly = len(gaps) > 0 and (gaps == HOUR).all()
    if like_era5(runs) and leads[0] >= HOUR and leads[-1] <= ERA5_LONGEST_LEAD:
        if found.convincing or leads[-1] == HOUR or (found.shape in ("rising", "zero") and not hourly):
            return "since_run"
        if hourly and found.shape != "rising":
            return "hourly"
        raise unclear(name, "could be ERA5's hourly amounts or a forecast's running totals")
    if found.shape == "falling":
        if hourly:
            return "hourly"
        raise unclear(name, "falls during a run, so it is no running total")
    if found.shape == "flat" and leads[0] <= gaps[0]:
        raise unclear(name, "is the same at every step of a run")
    return "since_run"


def of_analysis(name: str, variable: str, sample: np.ndarray, ends: np.ndarray, *, land_grid: bool) -> Accumulation:
    """For totals that name no run."""
    gaps = np.diff(ends)
    if (ends == ends.astype("M8[D]")).all() or (len(gaps) and gaps.min() == DAY):
        raise unclear(name, "has one value a day")
    found = trend(sample, last_reset(ends, DAY), variable)
    if found.shape == "rising":
        if found.carried:
            raise unclear(name, "keeps rising from a start that the file does not give")
        if land_grid or found.convincing:
            return "since_midnight"
        raise unclear(name, "rises, but for too few steps to prove it a running total")
    if found.shape in ("zero", "untold"):
        return "since_midnight" if land_grid else "hourly"
    if land_grid and found.shape in ("flat", "mixed"):
        raise unclear(name, "is on ERA5-Land's grid but does not move like its running totals")
    for every in OTHER_RESETS:
        other = trend(sample, last_reset(ends, every), variable)
        if other.rises >= CONVINCING_RISES and other.length > 2:
            raise unclear(name, f"seems to start again every {every // HOUR} hours")
    return "hourly"


def belies_its_steps(name: str, found: Trend, land_grid: bool) -> bool:
    """Whether GRIB totals that each claim one step are running totals after all."""
    if found.shape == "rising" and (land_grid or found.convincing):
        return True
    if found.shape == "rising" or (found.shape in ("untold", "mixed") and land_grid):
        raise unclear(name, "claims one step but may be a running total")
    return False


def unclear(name: str, why: str) -> HabcastError:
    return HabcastError(
        f"{name} {why}, and the file does not say what time each total covers. "
        f"Set the source's accumulation in params.yaml to one of {', '.join(get_args(Accumulation))}."
    )
