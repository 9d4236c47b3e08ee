"""The tables of a forecast's skill."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from habcast.scoring.cases import Cases, precision_by_rank, ratio
from habcast.scoring.hindcasts import BASELINES, CLIMATOLOGY, FROM_TEXT, LOGISTIC, MODEL, PERSISTENCE, TREES, Hindcasts
from habcast.seasons import day_numbers

Row = dict[str, Any]
BLOCK_DAYS, RESAMPLES = 14, 400
THRESHOLDS = (0.05, 0.1, 0.2, 0.3, 0.5)


def skill_table(tested: Hindcasts, names: tuple[str, ...] = (MODEL, *BASELINES)) -> list[Row]:
    return [
        {"lead_days": lead, "forecast": name, **tested.scores(name, lead)} for lead in tested.leads for name in names
    ]


def beats_baselines(table: list[Row]) -> bool:
    """Higher mean average precision and Brier skill, over the leads, than every baseline."""
    means = (
        pd.DataFrame(table)
        .groupby("forecast")[["average_precision", "brier_skill"]]
        .agg(lambda x: x.astype(float).mean())
    )
    return bool((means.loc[MODEL] > means.drop(MODEL).max()).all())


def from_text(tested: Hindcasts) -> list[Row]:
    """The same models given place names in place of positions, on the cell-days that both forecast."""
    if FROM_TEXT not in tested.names:
        return []
    unknown = np.isnan(tested.probability[tested.names.index(FROM_TEXT)])
    both = replace(tested, probability=np.where(unknown, np.nan, tested.probability))
    seasons = set(tested.facts.season[~unknown.all(axis=0)])
    return skill_table(both.part("season", seasons), (MODEL, FROM_TEXT, PERSISTENCE))


def intervals(tested: Hindcasts, lead: int, *, seed: int) -> list[Row]:
    """All domains together."""
    forecasts = {name: tested.cases(name, lead) for name in (MODEL, *BASELINES)}
    rows = gain_intervals(forecasts, day_numbers(tested.facts.date[tested.scored(lead)]), CLIMATOLOGY, seed=seed)
    return [{"lead_days": lead} | row for row in rows]


def gain_intervals(forecasts: Mapping[str, Cases], days: np.ndarray, usual: str, *, seed: int) -> list[Row]:
    """90% intervals of the model's scores, and of its gains over the other forecasts of the same cases.

    Blocks of BLOCK_DAYS days are resampled, since blooms last for weeks. Brier skill is against the forecast `usual`.
    """
    block = pd.factorize(days // BLOCK_DAYS)[0]
    count = block.max(initial=0) + 1
    draws = np.random.default_rng(seed).multinomial(count, np.full(count, 1 / count), RESAMPLES).astype("f8")

    def total(values: np.ndarray) -> np.ndarray:
        return draws @ np.bincount(block, values, count)

    reference = total(forecasts[usual].squared_errors())

    def resampled(name: str) -> dict[str, np.ndarray]:
        cases = forecasts[name]
        (rank, ranks), bloom = cases.ranks(), cases.outcome > 0
        slot, slots = block * ranks + rank, count * ranks
        blooms, seen = (draws @ np.bincount(slot, weights, slots).reshape(count, -1) for weights in (bloom, None))
        with np.errstate(divide="ignore", invalid="ignore"):
            return {
                "average_precision": np.array(list(map(precision_by_rank, blooms, seen, strict=True)), float),
                "brier_skill": 1 - total(cases.squared_errors()) / reference,
                "csi": total(cases.warning & bloom) / total(cases.warning | bloom),
            }

    def interval(values: np.ndarray) -> list[float] | None:
        defined = values[np.isfinite(values)]
        return np.quantile(defined, [0.05, 0.95]).tolist() if len(defined) >= 0.9 * RESAMPLES else None

    ours = resampled(MODEL)
    scores = {MODEL: ours}
    for name in (name for name in forecasts if name != MODEL):
        scores[f"gain over {name}"] = {key: ours[key] - values for key, values in resampled(name).items()}
    events = round(forecasts[MODEL].blooms)
    return [
        {"forecast": name, "blooms": events} | {key: interval(one) for key, one in found.items()}
        for name, found in scores.items()
    ]


def onsets(tested: Hindcasts) -> list[Row]:
    """An onset is caught if any lead warned of it. Its notice is the longest lead that did."""
    rows = []
    for name in (MODEL, PERSISTENCE, LOGISTIC, TREES):
        warned = tested.warning[tested.names.index(name)][:, tested.facts.onset.to_numpy()]
        notice = (warned * np.array(tested.leads)[:, None]).max(axis=0)
        caught = np.count_nonzero(notice)
        counts = {"forecast": name, "onsets": len(notice), "caught": int(caught)}
        rows.append(
            counts | {"share_caught": ratio(caught, len(notice)), "mean_days_of_notice": ratio(notice.sum(), caught)}
        )
    return rows


def false_alarms(tested: Hindcasts, lead: int) -> list[Row]:
    """What each threshold would cost and catch: cell-days per season."""
    cases, seasons, rows = tested.cases(MODEL, lead), len(tested.seasons), []
    for threshold in THRESHOLDS:
        counts = replace(cases, warning=cases.probability >= threshold).counts()
        rows.append(
            {
                "lead_days": lead,
                "warning_from": f"{threshold:.0%}",
                "blooms": round(cases.blooms),
                "false_alarms_per_season": round(counts.false_alarms / seasons),
                "hits_per_season": round(counts.hits / seasons),
                "hit_rate": counts.warning_scores()["hit_rate"],
            }
        )
    return rows
