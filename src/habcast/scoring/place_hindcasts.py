"""Hindcasts for sites or for areas, beside their baselines and outcomes, and their scores."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from habcast.config.bulletin import Band
from habcast.observations.truth import over_windows
from habcast.scoring.cases import Cases, ratio
from habcast.scoring.hindcasts import FROM_TEXT, MODEL, PERSISTENCE, PERSISTENCE_DAYS, SEASONAL, persistence, scorable
from habcast.seasons import DAY, Season, days_from
from habcast.targets import COAST, LEADS, WINDOWS, Target
from habcast.workspace import Workspace

Row = dict[str, Any]
SITE_HINDCASTS, AREA_HINDCASTS = "sites.nc", "areas.nc"  # beside the bundle of the whole coast
PEAKS = "peaks.parquet"  # in it
TABLE = {"site": "str", "issue_date": "datetime64[us]", "first_lead": "int64", "last_lead": "int64"}
TABLE |= {"level": "float64", "probability": "float32", "place": "str"}
DIMS = "forecast", "issue_date", "target", "site"


class Outcomes(NamedTuple):
    """Of a season. The arrays are (issue day, target, place)."""

    issued: pd.DatetimeIndex  # every day whose first lead is in the season
    reached: np.ndarray  # NaN where unknown
    persisted: np.ndarray  # whether the level was reached when the place was last seen

    @staticmethod
    def days(season: Season) -> pd.DatetimeIndex:
        return days_from(season.first - (PERSISTENCE_DAYS + 1) * DAY, season.last + (LEADS[-1] - 1) * DAY)

    @classmethod
    def of(cls, season: Season, daily: np.ndarray, *, sampled: bool) -> Outcomes:
        """From the truth on `days`. A window that runs into the next season is that season's business."""
        issued, levels = days_from(season.first - DAY, season.last - DAY), daily.shape[1]
        reached = over_windows(daily[PERSISTENCE_DAYS + 1 :], sampled=sampled)
        reached[(season.last - issued).days.to_numpy()[:, None] < np.tile(WINDOWS, levels)] = np.nan
        last_seen = persistence(np.nan_to_num(daily), ~np.isnan(daily))[PERSISTENCE_DAYS:][: len(issued)]
        return cls(issued, reached, last_seen.repeat(len(WINDOWS), axis=1))


def make_place_hindcast(
    names: Sequence[str],
    targets: Sequence[Target],
    outcomes: Outcomes,
    forecasts: Mapping[str, np.ndarray],
    doubted: Mapping[str, np.ndarray],
) -> xr.Dataset:
    """`doubted` is (issue day, place), for the forecasts that know doubt."""
    forecasts = {**forecasts, PERSISTENCE: outcomes.persisted}
    marks = [np.broadcast_to(doubted.get(name, False), outcomes.reached[:, 0].shape) for name in forecasts]
    facts = {name: ("target", [getattr(target, name) for target in targets]) for name in ("level", "last_lead")}
    return xr.Dataset(
        {
            "probability": (DIMS, np.stack(list(forecasts.values()), dtype="f4")),
            "doubted": (("forecast", "issue_date", "site"), np.stack(marks).astype("i1")),
            "outcome": (DIMS[1:], outcomes.reached.astype("f4")),
        },
        {"forecast": list(forecasts), "issue_date": outcomes.issued, "name": ("site", list(names)), **facts},
        {"place": str(targets[0].place)},
    )


def open_place_hindcasts(workspace: Workspace) -> list[xr.Dataset]:
    """Those of sites, and then those of areas, as far as there are any."""
    paths = (workspace.model(COAST) / name for name in (SITE_HINDCASTS, AREA_HINDCASTS))
    return [xr.load_dataset(path) for path in paths if path.exists()]


def place_table(tested: Sequence[xr.Dataset], forecast: str) -> pd.DataFrame:
    """A row for each place, issue day and target that has a chance."""
    parts = [pd.DataFrame(columns=list(TABLE))]
    for places in tested:
        chances = places.probability.reindex(forecast=[forecast]).values[0]
        at = day, target, site = np.nonzero(~np.isnan(chances))
        columns = {"site": places["name"].values.astype(object)[site], "issue_date": places.issue_date.values[day]}
        columns |= {"first_lead": LEADS[0], **{name: places[name].values[target] for name in ("last_lead", "level")}}
        parts.append(pd.DataFrame(columns).assign(probability=chances[at], place=places.place))
    return pd.concat([part.astype(TABLE) for part in parts], ignore_index=True)


def place_scores(tested: xr.Dataset) -> list[Row]:
    """Each forecast is scored where the model had no doubt. An onset is a place that was under the level at issue."""
    rows, tested = [], scorable(tested)
    for number in range(tested.sizes["target"]):
        one = tested.isel(target=number)
        chances, outcome = dict(zip(one.forecast.values.tolist(), one.probability.values, strict=True)), one.outcome
        for name, chance in chances.items():
            known = ~np.isnan(chances[MODEL] + chance)
            cases, usual = (Cases.of(given, outcome.values, weight=known) for given in (chance, chances[SEASONAL]))
            onsets = Cases.of(chance, outcome.values, weight=known & (chances[PERSISTENCE] == 0))
            rows.append(
                {"place": tested.place, "level": float(one.level), "days": int(one.last_lead), "forecast": name}
                | {**cases.tally(), "onsets": round(onsets.blooms)}
                | {"average_precision": cases.average_precision(), "onset_precision": onsets.average_precision()}
                | {"brier_skill": cases.brier_skill(usual)}
            )
    return rows


def peaks(tested: xr.Dataset, level: float) -> pd.DataFrame:
    """The chances that rank and band, without names: `issue_date`, `outcome`, and a column for each kind of feed."""
    one = scorable(tested).isel(target=tested.level.values.tolist().index(level))
    day, _ = at = np.nonzero(one.outcome.notnull().values)
    ours = {name: one.probability.sel(forecast=name).values[at] for name in (MODEL, FROM_TEXT) if name in one.forecast}
    return pd.DataFrame({"issue_date": one.issue_date.values[day], "outcome": one.outcome.values[at], **ours})


def band_scores(cases: pd.DataFrame, bands: Sequence[Band]) -> list[Row]:
    """Of `peaks`: how often a bloom followed each band, and each band's share of the blooms and of the rest."""
    rows = []
    for name in cases.columns.intersection([MODEL, FROM_TEXT]):
        number = np.searchsorted([band.at_least for band in bands], cases[name], side="right") - 1
        every = Cases.of(cases[name], cases.outcome)
        for rank, band in enumerate(bands):
            given = Cases.of(cases[name], cases.outcome, weight=number == rank)
            rows.append(
                {"forecast": name, "band": band.name, "from": band.at_least, **given.tally()}
                | {
                    "a_bloom_came": ratio(given.blooms, given.size),
                    "share_of_blooms": ratio(given.blooms, every.blooms),
                }
                | {"share_of_the_rest": ratio(given.size - given.blooms, every.size - every.blooms)}
            )
    return rows
