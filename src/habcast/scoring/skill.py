"""The forecast recipe's tables of skill."""

from typing import Any

import numpy as np
import pandas as pd

from habcast.model.hindcast import BASELINES, FROM_TEXT, MODEL
from habcast.scoring.cases import Cases
from habcast.scoring.scores import level_counts, precision_from_counts, ratio

Row = dict[str, Any]
BLOCK_DAYS, RESAMPLES = 14, 400
THRESHOLDS = (0.05, 0.1, 0.2, 0.3, 0.5)


def skill_table(cases: Cases, names: tuple[str, ...] = (MODEL, *BASELINES)) -> list[Row]:
    return [{"lead_days": lead, "forecast": name, **cases.scores(name, lead)} for lead in cases.leads for name in names]


def beats_baselines(table: list[Row]) -> bool:
    """Higher mean average precision and Brier skill, over the leads, than every baseline."""
    means = (
        pd.DataFrame(table)
        .groupby("forecast")[["average_precision", "brier_skill"]]
        .agg(lambda x: x.astype(float).mean())
    )
    return bool((means.loc[MODEL] > means.drop(MODEL).max()).all())


def from_text(cases: Cases) -> list[Row]:
    """The same models given place names in place of positions, in the seasons that have both."""
    if FROM_TEXT not in cases.names:
        return []
    made = ~np.isnan(cases.probability[cases.at(FROM_TEXT, cases.leads[0])])
    return skill_table(cases.part(seasons=set(cases.facts.date[made].dt.year)), (MODEL, FROM_TEXT, "persistence"))


def intervals(cases: Cases, lead: int, *, seed: int) -> list[Row]:
    """90% intervals from resampling blocks of BLOCK_DAYS days, all domains together, since blooms last for weeks."""
    block = pd.factorize(cases.facts.date.to_numpy().astype("datetime64[D]").astype(int) // BLOCK_DAYS)[0]
    count, bloom = block.max(initial=0) + 1, cases.bloom
    draws = np.random.default_rng(seed).multinomial(count, np.full(count, 1 / count), RESAMPLES).astype("f8")

    def total(values: np.ndarray) -> np.ndarray:
        return draws @ np.bincount(block, values, count)

    def resampled(name: str) -> dict[str, np.ndarray]:
        probability, warning = cases.probability[cases.at(name, lead)], cases.warning[cases.at(name, lead)]
        level, levels, _ = level_counts(probability, bloom)
        cell, size = block * len(levels) + level, count * len(levels)
        blooms, seen = (draws @ np.bincount(cell, weights, size).reshape(count, -1) for weights in (bloom, None))
        error = total((cases.probability[cases.at("climatology", lead)] - bloom) ** 2)
        with np.errstate(divide="ignore", invalid="ignore"):
            return {
                "average_precision": np.array(list(map(precision_from_counts, blooms, seen)), float),
                "brier_skill": 1 - total((probability - bloom) ** 2) / error,
                "csi": total(warning & bloom) / total(warning | bloom),
            }

    def interval(values: np.ndarray) -> list[float] | None:
        defined = values[np.isfinite(values)]
        return np.quantile(defined, [0.05, 0.95]).tolist() if len(defined) >= 0.9 * RESAMPLES else None

    ours = resampled(MODEL)
    rows = [{"lead_days": lead, "forecast": MODEL, **{key: interval(values) for key, values in ours.items()}}]
    for name in ("persistence", "logistic"):
        gains = {key: interval(ours[key] - values) for key, values in resampled(name).items()}
        rows.append({"lead_days": lead, "forecast": f"gain over {name}", **gains})
    return rows


def onsets(cases: Cases) -> list[Row]:
    """An onset is caught if any lead warned of it. Its notice is the longest lead that did."""
    rows = []
    for name in (MODEL, *BASELINES[1:]):
        warned = cases.warning[cases.names.index(name)][:, cases.facts.onset.to_numpy()]
        notice = (warned * np.array(cases.leads)[:, None]).max(axis=0)
        caught = np.count_nonzero(notice)
        counts = {"forecast": name, "onsets": len(notice), "caught": int(caught)}
        rows.append(
            counts | {"share_caught": ratio(caught, len(notice)), "mean_days_of_notice": ratio(notice.sum(), caught)}
        )
    return rows


def false_alarms(cases: Cases, lead: int) -> list[Row]:
    """What each threshold would cost and catch: cell-days per season."""
    probability, bloom, seasons = cases.probability[cases.at(MODEL, lead)], cases.bloom, len(cases.seasons)
    return [
        {
            "lead_days": lead,
            "threshold": f"{threshold:.0%}",
            "false_alarms_per_season": round(np.sum((probability >= threshold) & ~bloom) / seasons),
            "hits_per_season": round(np.sum((probability >= threshold) & bloom) / seasons),
            "hit_rate": ratio(np.sum((probability >= threshold) & bloom), bloom.sum()),
        }
        for threshold in THRESHOLDS
    ]
