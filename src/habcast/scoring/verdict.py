"""Scores put into words, by fixed rules."""

from collections.abc import Iterable, Mapping, Sequence
from enum import StrEnum
from typing import NamedTuple

from habcast.scoring.cases import shown
from habcast.scoring.findings import Row
from habcast.scoring.hindcasts import FROM_TEXT, MODEL

FEW_EVENTS = 30  # one bloom of a few days can give this many, so scores on fewer say nothing


class Standing(StrEnum):
    CLEARLY_AHEAD = "clearly ahead of every baseline"
    PERHAPS_AHEAD = "ahead by a margin that could be chance"
    AHEAD = "ahead of every baseline"  # where no interval was worked out
    NOT_AHEAD = "no better than the best baseline"
    UNTESTED = "tested on too few events to judge"


class Comparison(NamedTuple):
    standing: Standing
    ours: float | None
    rival: str  # the best baseline
    theirs: float | None

    def __str__(self) -> str:
        return f"{shown(self.ours)} against {shown(self.theirs)} for {self.rival or 'the baselines'}"


def compare(rows: Iterable[Row], score: str, gains: Sequence[Sequence[float] | None] = ()) -> Comparison:
    """From a row for each `forecast` of the same cases. `gains` are the intervals of the gain over each baseline."""
    by_name = {row["forecast"]: row for row in rows}
    ours = by_name[MODEL][score]
    rivals = {name: row[score] for name, row in by_name.items() if name not in (MODEL, FROM_TEXT)}
    rival = max((name for name in rivals if rivals[name] is not None), key=rivals.__getitem__, default="")
    if ours is None or not rival or by_name[MODEL]["blooms"] < FEW_EVENTS:
        standing = Standing.UNTESTED
    elif ours <= rivals[rival]:
        standing = Standing.NOT_AHEAD
    elif not gains:
        standing = Standing.AHEAD
    else:
        standing = Standing.CLEARLY_AHEAD if all(gain and gain[0] > 0 for gain in gains) else Standing.PERHAPS_AHEAD
    return Comparison(standing, ours, rival, rivals.get(rival))


def standings(comparisons: Mapping[str, Comparison], phrase: str = "{}") -> str:
    """Words to follow "habcast is". The labels that share a standing are listed together in `phrase`."""
    labels = {kind: [label for label, found in comparisons.items() if found.standing == kind] for kind in Standing}
    return ", and ".join(f"{kind} {phrase.format(listed(some))}" for kind, some in labels.items() if some)


def listed(words: Iterable[object]) -> str:
    *others, last = map(str, words)
    return f"{', '.join(others)} and {last}" if others else last


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def percent(share: float) -> str:
    """With two significant digits, since the chances that matter span several powers of ten."""
    return f"{share:.0%}" if share >= 0.1 else f"{float(f'{100 * share:.2g}'):.6f}".rstrip("0").rstrip(".") + "%"
