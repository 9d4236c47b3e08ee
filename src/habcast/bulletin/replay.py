"""The morning run, for one day or for each day of a replay."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from math import ceil
from pathlib import Path

import numpy as np
import pandas as pd

from habcast.bulletin.content import Content
from habcast.bulletin.issuing import Issued
from habcast.bulletin.publish import publish
from habcast.bulletin.stations.publish import publish_stations
from habcast.daily.champions import Champion, Unusable, load_champions
from habcast.daily.morning import Mornings, mornings
from habcast.daily.outlook import Outlook, coast_of
from habcast.daily.stations import StationOutlook
from habcast.errors import HabcastError
from habcast.grid.coast import Coast
from habcast.seasons import DAY
from habcast.sources.place_lists import Places, load_place_lists
from habcast.targets import COAST
from habcast.workspace import Workspace

# The days that a process takes at a time. It forecasts the day before them again, to say what has changed since.
FEWEST_DAYS, MOST_DAYS = 4, 12


@dataclass(frozen=True)
class Replay:
    """Iterating issues each day's forecast, and gives them in order."""

    mornings: Mornings
    given: Places
    champions: dict[str, Champion | Unusable]

    @classmethod
    def of(
        cls, workspace: Workspace, first: date | None, last: date | None, sites: Path | None, areas: Path | None
    ) -> Replay:
        return cls(
            mornings(workspace, first, last), load_place_lists(workspace, sites, areas), load_champions(workspace)
        )

    def __len__(self) -> int:
        return len(self.mornings.days)

    def __iter__(self) -> Iterator[Issued]:
        days = self.mornings.days
        if len(days) <= 2 * FEWEST_DAYS:
            yield from self._issue(days)
            return
        from habcast.daily.forks import fork_count, map_forked

        if (count := min(fork_count(self.mornings.workspace.params.compute), len(days) // FEWEST_DAYS)) == 1:
            yield from self._issue(days)
            return
        yield from self._issue(days[:1])  # which loads, once for all processes, whatever every day needs
        parts = np.array_split(np.arange(1, len(days)), count * ceil(len(days) / (count * MOST_DAYS)))
        for issued, error in map_forked(lambda part: self._issue_until_error(days[part]), parts, count):
            yield from issued
            if error:
                raise error

    def _issue_until_error(self, days: pd.DatetimeIndex) -> tuple[list[Issued], HabcastError | OSError | None]:
        """The days before an error are archived, so their warnings must still be told."""
        issued: list[Issued] = []
        try:
            issued.extend(self._issue(days))
        except (HabcastError, OSError) as error:
            return issued, error
        return issued, None

    def _issue(self, days: pd.DatetimeIndex) -> Iterator[Issued]:
        workspace, given = self.mornings.workspace, self.given
        if workspace.params.labels.at_stations:
            for morning in map(self.mornings.on, days):
                yield publish_stations(
                    workspace, StationOutlook.make(morning, given.sites, self.champions[COAST]), given
                )
            return
        before = self._content(days[0] - DAY) if days[0] > self.mornings.days[0] else None
        for content in map(self._content, days):
            yield publish(workspace, content, given, before)
            before = content

    @cached_property
    def _coast(self) -> Coast:
        return coast_of(self.mornings.workspace.coast, self.champions)

    def _content(self, day: pd.Timestamp) -> Content:
        return Content.of(Outlook.make(self.mornings.on(day), self._coast, self.champions), self.given)
