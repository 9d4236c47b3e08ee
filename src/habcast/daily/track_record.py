"""The track record: warnings against persistence, counting only outcomes dated up to the issue day."""

from dataclasses import dataclass
from itertools import product

import pandas as pd

from habcast.daily.archive import KINDS, Archive, read_versioned, readable
from habcast.daily.outlook import Outlook
from habcast.scoring.cases import Counts
from habcast.scoring.hindcasts import MODEL, PERSISTENCE, SHOWN_LEADS, cases_of

RIVALS = MODEL, PERSISTENCE
HINDCAST = "hindcast"
SCORES, TALLIES = "scores.json", "tallies.csv"
COUNTS = list(Counts._fields)


@dataclass(frozen=True)
class TrackRecord:
    kind: str
    first: pd.Timestamp
    last: pd.Timestamp
    blooms: int  # cell-days, at the shortest lead
    by_place_names: bool  # some outcomes are estimates
    scores: dict[int, list[dict[str, float | None]]]  # per lead, in the order of RIVALS


def verified_records(archive: Archive, day: pd.Timestamp) -> list[TrackRecord]:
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


def hindcast_records(outlook: Outlook) -> list[TrackRecord]:
    """The champions' tests on held-out seasons, each over the cells that it answers for. One record, or none."""
    rows, dates = [], []
    for number, part in enumerate(outlook.domains):
        if not part.champion or PERSISTENCE not in (tested := part.champion.hindcast).indexes["forecast"]:
            continue
        days = tested.indexes["time"]
        counted = (outlook.owner[outlook.box.window(part.box)] == number) & (days <= outlook.day)[:, None, None]
        dates.append(days[((tested.observed.values > 0) & counted).any(axis=(1, 2))].to_series())
        rows += [
            (name, lead, *cases_of(tested, name, lead, counted).counts()) for name, lead in product(RIVALS, SHOWN_LEADS)
        ]
    if not any(map(len, dates)):
        return []
    return [_record(HINDCAST, pd.DataFrame(rows, columns=["forecast", "lead_days", *COUNTS]), pd.concat(dates))]


def _record(kind: str, tallies: pd.DataFrame, dates: pd.Series) -> TrackRecord:
    sums = tallies.groupby(["lead_days", "forecast"])[COUNTS].sum()
    counts = {key: Counts(*row) for key, row in zip(sums.index, sums.to_numpy().tolist(), strict=True)}
    scores = {lead: [counts[lead, name].warning_scores() for name in RIVALS] for lead, _ in counts}
    shortest = next(iter(counts.values()))
    estimated = "by_place_names" in tallies and bool(tallies.by_place_names.any())
    return TrackRecord(kind, dates.min(), dates.max(), round(shortest.hits + shortest.misses), estimated, scores)
