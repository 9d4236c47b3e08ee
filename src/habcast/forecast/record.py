"""The track record: warnings against persistence, counting only outcomes dated up to the issue day."""

from dataclasses import dataclass
from itertools import product

import pandas as pd

from habcast.forecast.archive import KINDS, Archive, read_versioned, readable
from habcast.forecast.outlook import Outlook
from habcast.scoring.scores import Counts, warning_scores

RIVALS = "habcast", "persistence"
SHOWN_LEADS = 1, 3, 7
HINDCAST = "hindcast"
SCORES, TALLIES = "scores.json", "tallies.csv"
COUNTS = list(Counts._fields)


@dataclass(frozen=True)
class Record:
    kind: str
    first: pd.Timestamp
    last: pd.Timestamp
    blooms: int  # cell-days, at the shortest lead
    by_place_names: bool  # some outcomes are estimates
    scores: dict[int, list[dict[str, float | None]]]  # per lead, in the order of RIVALS


def verified_records(archive: Archive, day: pd.Timestamp) -> list[Record]:
    """What `habcast verify` last found, for each kind of issue."""
    if not archive.verification.exists():
        return []
    with readable(archive.verification):
        read_versioned(archive.verification / SCORES)
        tallies = pd.read_csv(archive.verification / TALLIES)
        tallies = tallies.assign(valid_date=pd.to_datetime(tallies["valid_date"]))
        known = tallies[(tallies.valid_date <= day) & tallies["lead_days"].isin(SHOWN_LEADS)]
        kinds = dict(list(known.groupby("kind")))
        return [_record(kind, kinds[kind], kinds[kind].valid_date) for kind in KINDS if kind in kinds]


def hindcast_records(outlook: Outlook) -> list[Record]:
    """The champions' tests on held-out seasons, each over the cells that it answers for. One record, or none."""
    rows, dates = [], []
    for number, area in enumerate(outlook.areas):
        if not area.champion:
            continue
        tested = area.champion.hindcast
        days, names, leads = (tested.indexes[name] for name in ("time", "forecast", "lead"))
        mine = outlook.owner[outlook.box.window(area.box)] == number
        known = (tested.observed.values > 0) & mine & (days <= outlook.day)[:, None, None]
        bloom = tested.bloom.values[known] > 0
        dates.append(days[known.any(axis=(1, 2))].to_series())
        for name, lead in product(RIVALS, SHOWN_LEADS):
            warning = tested.warning.values[names.get_loc(name), leads.get_loc(lead)][known] > 0
            rows.append((name, lead, *Counts.of(warning, bloom)))
    if not any(map(len, dates)):
        return []
    return [_record(HINDCAST, pd.DataFrame(rows, columns=["forecast", "lead_days", *COUNTS]), pd.concat(dates))]


def _record(kind: str, tallies: pd.DataFrame, dates: pd.Series) -> Record:
    sums = tallies.groupby(["lead_days", "forecast"])[COUNTS].sum()
    counts = {key: Counts(*row) for key, row in zip(sums.index, sums.to_numpy().tolist(), strict=True)}
    scores = {lead: [warning_scores(counts[lead, name]) for name in RIVALS] for lead, _ in counts}
    shortest = next(iter(counts.values()))
    estimated = "by_place_names" in tallies and bool(tallies.by_place_names.any())
    return Record(kind, dates.min(), dates.max(), round(shortest.hits + shortest.misses), estimated, scores)
