"""Whether a new version may replace the champion. It compares plain tables of cases, whatever their places are."""

from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd

from habcast.scoring.cases import Cases

KEYS = ["place", "level", "lead", "day"]  # `day` is the one on which the outcome is known
NEWEST_SEASONS = 3  # on which the models are run as they would be served
FEWEST_BLOOM_DAYS = 10  # below which served forecasts are not scored
# How much worse a score may be. Any retraining moves held-out scores a little, and new seasons move them more.
SAME_RECORDS_MARGIN, MARGIN = 0.01, 0.1
LEAST_SKILL_KEPT = 1 / 3

Tables = dict[str, pd.DataFrame]  # for each kind of place: KEYS, `probability` and `outcome`, where both are known


class GateCases(NamedTuple):
    served: Tables  # the model's own forecasts of the newest seasons, beside today's records
    held_out: Tables  # the hindcasts that it carries, beside the records of its time


class Verdict(NamedTuple):
    passed: bool
    reason: str


class Comparison(NamedTuple):
    words: str
    passed: bool


def verdict(new: GateCases, champion: GateCases, last_day: pd.Timestamp, outdated: str = "") -> Verdict:
    """`last_day` ends the champion's labels. `outdated` names a setting that it was trained with another value of."""
    held_out, served = _shared(new.held_out, champion.held_out), _shared(new.served, champion.served)
    revised = {day for both in held_out.values() for day in both.day[both.outcome != both.their_outcome].unique()}

    def unseen(table: pd.DataFrame) -> pd.Series:
        return (table.day > last_day) | table.day.isin(revised)

    has_news = any(unseen(table).any() for table in new.served.values())
    margin = MARGIN if has_news or revised or outdated else SAME_RECORDS_MARGIN
    found: list[Comparison] = []
    for kind, table in champion.served.items():
        if kind in champion.held_out:
            found += _foreseen(kind, table[unseen(table)], champion.held_out[kind])
    for kind, both in held_out.items():
        found += _compare(f"held-out {kind}", both, margin)
    for kind, both in served.items():
        for days, part in (("new", both[unseen(both)]), ("earlier", both[~unseen(both)])):
            if _bloom_days(part) >= FEWEST_BLOOM_DAYS:
                found += _compare(f"served {kind} on {days} days", part, MARGIN)
    if failed := [one.words for one in found if not one.passed]:
        return Verdict(False, f"Held back. {' '.join(failed)}")
    lead = f"The champion was trained with another {outdated}. " if outdated else ""
    if not found:
        return Verdict(bool(outdated), f"{lead}It shares no case with the champion, so the two cannot be compared.")
    return Verdict(True, f"{lead}As good as the champion. {' '.join(one.words for one in found)}")


def _shared(ours: Tables, theirs: Tables) -> Tables:
    """Both are judged by today's records, which are in `outcome`."""
    names = {"probability": "their_probability", "outcome": "their_outcome"}
    return {kind: ours[kind].merge(theirs[kind].rename(columns=names), on=KEYS) for kind in ours if kind in theirs}


def _bloom_days(table: pd.DataFrame) -> int:
    return table.day[table.outcome > 0].nunique()


def _compare(what: str, both: pd.DataFrame, margin: float) -> Iterator[Comparison]:
    ours, theirs = (Cases.of(both[column], both.outcome) for column in ("probability", "their_probability"))
    passed, scores = True, []
    for name, score, sign in (("Brier score", Cases.brier, -1), ("average precision", Cases.average_precision, 1)):
        if (mine := score(ours)) is not None and (other := score(theirs)) is not None:
            passed &= sign * (mine - other) >= -margin * other
            scores.append(f"{name} {mine:.4g} against {other:.4g}")
    if scores:
        yield Comparison(f"For {what} ({both.day.nunique()} days): {', '.join(scores)}.", passed)


def _foreseen(kind: str, unseen: pd.DataFrame, held_out: pd.DataFrame) -> Iterator[Comparison]:
    """A new version has learnt the new days, faulty or not. Only the champion's forecasts of them are a fair test."""
    leads = set(unseen.lead.unique()) & set(held_out.lead.unique()) - {0}
    new, usual = (table[table.lead == min(leads, default=-1)] for table in (unseen, held_out))
    if _bloom_days(new) >= FEWEST_BLOOM_DAYS and (expected := _skill(usual)) > 0:
        passed = (skill := _skill(new)) >= LEAST_SKILL_KEPT * expected
        words = (
            f"On {new.day.nunique()} days that it never saw, the champion's Brier skill for {kind} is {skill:.2f}, "
            f"and in its own hindcasts {expected:.2f}."
        )
        yield Comparison(words if passed else f"{words} Check the dates and positions of the new records.", passed)


def _skill(table: pd.DataFrame) -> float:
    """Against a forecast that knows only how common blooms were at each level."""
    usual = table.outcome.groupby(table.level).transform("mean")
    return Cases.of(table.probability, table.outcome).brier_skill(Cases.of(usual, table.outcome)) or 0
