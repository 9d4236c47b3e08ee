"""A programme of fixed stations: which they are, what each found, and when its results are too weak for "low"."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from habcast.errors import HabcastError
from habcast.evidence.doubt import LONG_DOUBT_DAYS, NEVER, Doubt
from habcast.evidence.records import CONCLUSIVE, DOUBTFUL, Finding, Placement, Records, among
from habcast.evidence.rules import MISSED_VISITS, RECENT_DAYS, WEEKLY_RECENT_DAYS, Rules
from habcast.grid.lattice import distance_km
from habcast.seasons import day_numbers

MAX_STATIONS = 5000  # every station is weighed against every other
NO_STATION = -1
SPOT_KM = 0.5  # stations so close may be one, under two spellings or for two kinds of shellfish
LONGEST_TRUST = 60  # days for which a result can vouch for its station, however seldom it is sampled


def station_key(name: str) -> str:
    """The same however a name was typed. Spreadsheets drop the zeros that lead a number, and add a `.0`."""
    return re.sub(r"^0*(\d+?)(\.0)?$", r"\1", " ".join(name.split()).casefold())


@dataclass(frozen=True)
class Stations:
    name: np.ndarray  # as the data has it: a name or a code
    long_name: np.ndarray  # for readers, where the data gives one beside a code
    lat: np.ndarray
    lon: np.ndarray

    @classmethod
    def of(cls, records: Records) -> Self:
        """Those with a position in the region, by name. Each has its commonest spelling and its median position."""
        placed = records[(records.station != "") & (records.placement == Placement.GIVEN)]
        placed = placed[np.argsort(placed.date, kind="stable")]
        spelling, spellings = pd.factorize(placed.station)
        _, group = np.unique(np.array(list(map(station_key, spellings)), str), return_inverse=True)
        by_use = np.argsort(-np.bincount(spelling), kind="stable")
        names = np.array(spellings[by_use[np.unique(group[by_use], return_index=True)[1]]], str)
        lat, lon = (
            pd.Series(axis).groupby(group[spelling]).quantile(0.5, "lower") for axis in (placed.lat, placed.lon)
        )
        long_names = np.full(len(names), "", object)
        given = np.flatnonzero(placed.station_name != "")
        long_names[group[spelling[given]]] = placed.station_name[given]  # the latest stays
        return cls(names, long_names.astype(str), lat.to_numpy(float), lon.to_numpy(float))

    @classmethod
    def at(cls, names: Sequence[str], lat: np.ndarray, lon: np.ndarray) -> Self:
        """Places that may have no sample. Of those with one name, the first counts."""
        listed = cls(np.array(names, str), np.full(len(names), ""), lat, lon)
        return listed[~pd.Index(map(station_key, names)).duplicated()]

    def __post_init__(self) -> None:
        if len(self) > MAX_STATIONS:
            raise HabcastError(
                f"There are {len(self):,} stations, and the limit is {MAX_STATIONS:,}. "
                "Check that the source's columns.station names stations and not samples. "
                "Samples from changing places need a map, such as that of the study florida."
            )

    def __len__(self) -> int:
        return len(self.name)

    def __getitem__(self, chosen: np.ndarray) -> Self:
        return type(self)(self.name[chosen], self.long_name[chosen], self.lat[chosen], self.lon[chosen])

    def __or__(self, other: Stations) -> Self:
        """These, and then those of the others that are new."""
        new = other[self.numbers(other.name) == NO_STATION]
        fields = ("name", "long_name", "lat", "lon")
        return type(self)(*(np.concatenate([getattr(self, name), getattr(new, name)]) for name in fields))

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {station_key(name): number for number, name in enumerate(self.name.tolist())}

    def numbers(self, names: np.ndarray) -> np.ndarray:
        """Each name's place among these stations, or NO_STATION."""
        codes, distinct = pd.factorize(names)
        return np.array([self._numbers.get(station_key(name), NO_STATION) for name in distinct], int)[codes]

    def lacking(self, names: Iterable[str]) -> list[str]:
        """Those of the names that are of other stations, each once."""
        return list({key: name for name in names if (key := station_key(name)) and key not in self._numbers}.values())


def sound_results(records: Records) -> Records:
    """A sample from beyond the region cannot clear its namesake, nor other taxa a sample whose count was lost."""
    lost, other = records[among(records.finding, DOUBTFUL)], records.finding == Finding.OTHER_TAXON
    if len(lost) and other.any():
        visits = pd.MultiIndex.from_arrays([records.station, records.date])
        records = records[~(other & visits.isin(list(zip(lost.station, lost.date, strict=True))))]
    return records[among(records.finding, CONCLUSIVE) & (records.placement != Placement.ELSEWHERE)]


def last_results(records: Records) -> Records:
    """The highest sound result of each station's last day, whether or not the station has a position."""
    sound = sound_results(records)
    codes, names = pd.factorize(sound.station)
    station = pd.factorize(np.array([station_key(name) for name in names], object))[0][codes]
    rows = _highest_rows(station, day_numbers(sound.date), np.nan_to_num(sound.value))
    return sound[rows[np.diff(station[rows], append=NO_STATION) != 0]]


def _highest_rows(station: np.ndarray, day: np.ndarray, value: np.ndarray) -> np.ndarray:
    """The row with the highest value of each station and day, in order of station and then of day."""
    order = np.lexsort([value, day, station])
    order = order[station[order] != NO_STATION]
    last = np.ones(len(order), bool)
    last[:-1] = (np.diff(station[order]) != 0) | (np.diff(day[order]) != 0)
    return order[last]


class Results(NamedTuple):
    """The highest sound result of each station and day, in order of station and then of day."""

    station: np.ndarray
    day: np.ndarray
    value: np.ndarray

    @classmethod
    def of(cls, records: Records, stations: Stations) -> Self:
        sound = sound_results(records)
        station, day, value = stations.numbers(sound.station), day_numbers(sound.date), np.nan_to_num(sound.value)
        rows = _highest_rows(station, day, value)
        return cls(station[rows], day[rows], value[rows])

    def where(self, keep: np.ndarray) -> Self:
        return type(self)(*(column[keep] for column in self))

    def latest(self, station: np.ndarray, day: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The day and value of each station's last result up to a day: NEVER and NaN where there is none."""
        at = np.searchsorted(_keys(self.station, self.day), _keys(station, day), side="right") - 1
        at[np.append(self.station, NO_STATION)[at] != station] = -1
        return np.append(self.day, NEVER)[at], np.append(self.value, np.nan)[at]

    @property
    def usual_interval(self) -> float | None:
        """The median number of days from one sample of a station to the next."""
        steps = np.diff(self.day)[np.diff(self.station) == 0]
        return float(np.median(steps)) if len(steps) else None

    @property
    def recent_days(self) -> int:
        """For how long a result vouches for its station."""
        usual = self.usual_interval
        return min(max(round(MISSED_VISITS * usual), RECENT_DAYS), LONGEST_TRUST) if usual else WEEKLY_RECENT_DAYS


def _keys(station: np.ndarray, day: np.ndarray) -> np.ndarray:
    return station * (-4 * NEVER) + day


def station_doubts(
    records: Records, stations: Stations, rules: Rules, station: np.ndarray, day: np.ndarray
) -> dict[Doubt, np.ndarray]:
    """For pairs of a station and an issue day, the day of the record to blame where a doubt holds, and else NaN.

    A result speaks for its own station alone. Nothing that is said of a day depends on a later record.
    """
    results, own = Results.of(records, stations), stations.numbers(records.station)
    sampled, _ = results.latest(station, day)
    nameless = (records.station == "") & (records.placement != Placement.ELSEWHERE)
    astray = (own == NO_STATION) & (nameless | (records.placement == Placement.UNPLACED))
    doubtful, undated = among(records.finding, DOUBTFUL), records.finding == Finding.UNDATED

    def last(chosen: np.ndarray, lasting: int, *, anywhere: bool) -> np.ndarray:
        where, days = own[chosen] * (not anywhere), day_numbers(records.date[chosen])
        marks = Results(where, days, days).where(np.lexsort([days, where]))
        found, _ = marks.latest(station * (not anywhere), day)
        return np.where(day - found < lasting, found, np.nan)

    unsettled = last(doubtful & (own != NO_STATION), rules.recent_days, anywhere=False)
    long = max(LONG_DOUBT_DAYS, rules.recent_days)
    lost = [
        np.where(unsettled >= sampled, unsettled, np.nan),  # a later result settles it
        last(undated & (own != NO_STATION), long, anywhere=False),
        last(doubtful & astray, rules.recent_days, anywhere=True),
        last(undated & astray, long, anywhere=True),
    ]
    visits = np.append(NEVER, np.unique(results.day))
    newest = visits[np.searchsorted(visits, day, side="right") - 1]
    stale = day - newest > rules.recent_days
    return {
        Doubt.UNPLACED: last(rules.is_bloom(records) & astray, rules.recent_days, anywhere=True),
        Doubt.UNREADABLE: np.fmax.reduce(lost),
        Doubt.STALE: np.where(stale, newest, np.nan),
        Doubt.SAME_SPOT: _high_at_the_spot(records, stations, rules, station, day),
        Doubt.UNSAMPLED: np.where((day - sampled > rules.recent_days) & ~stale, NEVER, np.nan),
    }


def _high_at_the_spot(
    records: Records, stations: Stations, rules: Rules, station: np.ndarray, day: np.ndarray
) -> np.ndarray:
    """A low result does not settle a recent high one in another shellfish, or under another name at the same spot."""
    found, under = np.full(len(day), np.nan), ~(Results.of(records, stations).latest(station, day)[1] >= rules.level)
    asked_of, none = pd.Series(station).groupby(station).indices, np.empty(0, int)
    sound = sound_results(records)
    series = pd.DataFrame(
        {"station": stations.numbers(sound.station), "host": pd.Index(sound.host, dtype=str).str.casefold()}
    )
    bloom = rules.is_bloom(sound)
    lately = (np.nan_to_num(sound.value) >= rules.level) & (
        day_numbers(sound.date) >= day.min(initial=-NEVER) - rules.recent_days
    )
    for rows in series.groupby(["station", "host"]).indices.values():
        own = series.station.iloc[rows[0]]
        if own == NO_STATION or not (bloom[rows].any() and lately[rows].any()):
            continue
        near = distance_km(stations.lat[own], stations.lon[own], stations.lat, stations.lon) <= SPOT_KM
        at = np.concatenate([asked_of.get(number, none) for number in np.flatnonzero(near)])
        sampled, value = Results.of(sound[rows], stations).latest(np.full(len(at), own), day[at])
        high = under[at] & (value >= rules.level) & (day[at] - sampled <= rules.recent_days)
        found[at[high]] = np.fmax(found[at[high]], sampled[high])
    return found
