"""The track record: how often a bloom came after each band, counting only outcomes dated up to the issue day."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from habcast.daily.archive import KINDS, Archive, read_versioned, readable
from habcast.daily.bands import rate
from habcast.daily.day import DayOutlook
from habcast.daily.outlook import Outlook
from habcast.daily.stations import StationOutlook
from habcast.scoring.cases import Cases
from habcast.scoring.hindcasts import FROM_TEXT, MODEL
from habcast.scoring.place_hindcasts import PEAKS
from habcast.targets import WINDOWS

HINDCAST = "hindcast"
SCORES, TALLIES = "scores.json", "tallies.csv"


class BandTally(NamedTuple):
    band: int
    cases: int  # site-days that were given the band
    blooms: float  # of those, the ones whose window then had a bloom


@dataclass(frozen=True)
class TrackRecord:
    """Of sites' peaks, as readers saw them."""

    kind: str  # one of the archive's KINDS, or HINDCAST
    first: pd.Timestamp  # issue day
    last: pd.Timestamp
    bands: list[BandTally]  # those that were ever given, highest first
    from_text: bool  # the forecasts rested on place names alone, as today's does
    estimated: bool  # some outcomes are estimates from place names


def verified_records(archive: Archive, outlook: DayOutlook, days: int = WINDOWS[0]) -> list[TrackRecord]:
    """What `habcast verify` last found, for each kind of issue. An outcome is known `days` after its issue."""
    if not (archive.verification / PEAKS).exists():
        return []
    with readable(archive.verification):
        read_versioned(archive.verification / SCORES)
        cases = pd.read_parquet(archive.verification / PEAKS)
        return [record for kind in KINDS for record in _record(kind, cases[cases.kind == kind], outlook, MODEL, days)]


def hindcast_records(outlook: Outlook) -> list[TrackRecord]:
    """The whole coast's test on held-out seasons, from the kind of feed that is in use today. One record, or none."""
    tested = outlook.whole.champion.tested if outlook.whole and outlook.whole.champion else None
    if tested is None:
        return []
    name = FROM_TEXT if outlook.from_text and FROM_TEXT in tested else MODEL
    return _record(HINDCAST, tested, outlook, name, WINDOWS[0])


def station_records(outlook: StationOutlook, archive: Archive | None = None) -> list[TrackRecord]:
    """What the archive's issues scored, and then the model's test on held-out seasons."""
    days, tested = outlook.windows[0][1], outlook.champion.tested if outlook.champion else None
    records = verified_records(archive, outlook, days) if archive else []
    return records if tested is None else records + _record(HINDCAST, tested, outlook, MODEL, days)


def _record(kind: str, cases: pd.DataFrame, outlook: DayOutlook, name: str, wait: int) -> list[TrackRecord]:
    days, chance, outcome = (cases[column].to_numpy() for column in ("issue_date", name, "outcome"))
    known = (days <= (outlook.day - pd.Timedelta(days=wait)).to_datetime64()) & ~np.isnan(chance) & ~np.isnan(outcome)
    if not known.any():
        return []
    days, chance, outcome = days[known], chance[known], outcome[known]
    band, tallies = rate(outlook.params.bulletin, chance, np.True_), []
    for number in np.unique(band)[::-1].tolist():
        given = Cases.of(chance, outcome, weight=band == number)
        tallies.append(BandTally(number, round(given.size), given.blooms))
    first, last = pd.Timestamp(days.min()), pd.Timestamp(days.max())
    return [TrackRecord(kind, first, last, tallies, name == FROM_TEXT, bool((outcome % 1).any()))]
