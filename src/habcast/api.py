"""habcast from Python. Nothing here changes the working folder or MLflow's settings."""

from dataclasses import dataclass
from datetime import date
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd
import xarray as xr

from habcast.bulletin import exports
from habcast.bulletin.changes import Yesterday
from habcast.bulletin.content import Content, DayContent
from habcast.bulletin.publish import list_problems, publish
from habcast.bulletin.stations import exports as station_exports
from habcast.bulletin.stations.content import StationContent
from habcast.bulletin.stations.publish import publish_stations, station_problems, station_record
from habcast.config.params import Params
from habcast.daily.champions import load_champions
from habcast.daily.morning import mornings
from habcast.daily.outlook import Outlook
from habcast.daily.stations import StationOutlook
from habcast.errors import HabcastError
from habcast.files import read_json
from habcast.observations.gather import gather_records
from habcast.sources.place_lists import Places, load_place_lists
from habcast.targets import COAST
from habcast.workspace import Workspace

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Day = str | date


def open_workspace(path: str | PathLike[str] = ".") -> OpenWorkspace:
    """The workspace that holds `path`."""
    return OpenWorkspace(Workspace.open(Path(path).expanduser()))


@dataclass(frozen=True, repr=False)
class OpenWorkspace:
    _workspace: Workspace

    def __repr__(self) -> str:
        simulated = ", simulated data" * self.params.study.simulated
        return f"<habcast workspace {self.params.study.name}{simulated}, at {self.root}>"

    @property
    def root(self) -> Path:
        return self._workspace.root

    @property
    def params(self) -> Params:
        return self._workspace.params

    @property
    def tracking_uri(self) -> str:
        """For `mlflow.set_tracking_uri`."""
        from habcast.tracking.store import tracking_uri

        return tracking_uri(self._workspace)

    def observations(self, as_of: Day | None = None) -> pd.DataFrame:
        """Every bloom record in data/, checked and placed, with the column `bloom`. `as_of` leaves out later ones."""
        observations, losses = gather_records(self._workspace)
        if losses.unreadable:
            raise HabcastError("\n".join(losses.unreadable.values()))
        records = (observations.as_of(_day(as_of)) if as_of else observations).records.to_frame()
        return records.assign(bloom=self.params.rules.is_bloom(records))

    def cube(self, domain: str) -> xr.Dataset:
        """A domain's daily inputs and labels. That of `coast` holds the stations' results, or the grid's sea."""
        self.params.box(domain)
        return xr.load_dataset(self._built(self._workspace.cube(domain)))

    def hindcasts(self) -> pd.DataFrame:
        """The model's forecasts of the held-out days: a row per sea cell, valid day and lead."""
        return pd.read_parquet(self._built(self._workspace.reports / "hindcasts.parquet"))

    def place_hindcasts(self) -> pd.DataFrame:
        """The same for sites and areas: a row per place, issue day, level and window."""
        return pd.read_parquet(self._built(self._workspace.reports / "place_hindcasts.parquet"))

    def scores(self) -> pd.DataFrame:
        """The scores on the held-out days, of the model and its baselines, for all domains together and for each."""
        return pd.DataFrame(read_json(self._built(self._workspace.reports / "scores.json")))

    def place_scores(self) -> pd.DataFrame:
        """The same for sites and areas, at each level and in each window."""
        return pd.DataFrame(read_json(self._built(self._workspace.reports / "place_scores.json")))

    def forecast(
        self,
        day: Day | None = None,
        sites: str | PathLike[str] | pd.DataFrame | None = None,
        areas: str | PathLike[str] | None = None,
    ) -> DayForecast | StationDayForecast:
        """What `habcast forecast` would issue on a day, by default today. Nothing is written until it is published."""
        workspace = self._workspace
        given = load_place_lists(
            workspace,
            sites if sites is None or isinstance(sites, pd.DataFrame) else Path(sites),
            Path(areas) if areas else None,
        )
        (morning,) = mornings(workspace, _day(day) if day else None)
        champions = load_champions(workspace)
        if self.params.labels.at_stations:
            outlook = StationOutlook.make(morning, given.sites, champions[COAST])
            return StationDayForecast(workspace, StationContent(outlook), given)
        return DayForecast(workspace, Content.of(Outlook.make(morning, workspace.coast, champions), given), given)

    def _built(self, path: Path) -> Path:
        if not path.exists():
            raise HabcastError(f"{path} has not been made. Run `dvc repro` or `dvc pull` in {self.root}.")
        return path


@dataclass(frozen=True, repr=False)
class _Forecast[Kind: DayContent]:
    """What a day's forecast has, whether its places are cells or stations."""

    _workspace: Workspace
    _content: Kind
    _given: Places

    def __repr__(self) -> str:
        return f"<habcast forecast: {self.summary}>"

    @property
    def state(self) -> str:
        """`complete`, `partial` or `failed`."""
        return self._content.outlook.state

    @property
    def summary(self) -> str:
        """The headline and any grave caution."""
        return self._content.summary

    @property
    def flags(self) -> list[str]:
        return self._content.flags


class DayForecast(_Forecast[Content]):
    @cached_property
    def notes(self) -> list[str]:
        """What was set aside or is missing, and how to mend it."""
        return list_problems(self._content.outlook, self._given)

    @cached_property
    def maps(self) -> xr.Dataset:
        """What forecast.nc holds. `probability` is NaN wherever it is unknown."""
        outlook = self._content.outlook
        return exports.maps(outlook, exports.map_record(outlook, 0, self.flags, self.notes, {}))

    @cached_property
    def sites(self) -> pd.DataFrame:
        """What sites.csv holds, without the change since yesterday."""
        table = exports.sites_table(self._content, self._given.sites, Yesterday(self._content.outlook))
        return table.drop(columns="change_since_yesterday")

    @cached_property
    def places(self) -> pd.DataFrame:
        """What places.csv holds: each site's and area's chance of each level, in each window."""
        return exports.places_table(self._content)

    def plot(self, lead: int = 1) -> Figure:
        """A map of the chance `lead` days after the issue day."""
        from habcast.bulletin.figure import plot_outlook

        return plot_outlook(self._content.outlook, self._content.sites, lead)

    def publish(self) -> Path:
        """Write the issue to forecasts/, as the command does. Returns the bulletin's path."""
        return publish(self._workspace, self._content, self._given).bulletin


class StationDayForecast(_Forecast[StationContent]):
    """As `DayForecast`, for a study of stations."""

    @cached_property
    def notes(self) -> list[str]:
        return station_problems(self._content.outlook)

    @cached_property
    def daily(self) -> xr.Dataset:
        """What forecast.nc holds: `probability` by station, level and lead."""
        return station_exports.dataset(self._content.outlook, station_record(self._content, 0, self.notes, {}))

    @cached_property
    def sites(self) -> pd.DataFrame:
        return station_exports.sites_table(self._content)

    @cached_property
    def places(self) -> pd.DataFrame:
        return station_exports.places_table(self._content)

    def publish(self) -> Path:
        return publish_stations(self._workspace, self._content.outlook, self._given).bulletin


def _day(day: Day) -> pd.Timestamp:
    try:
        return pd.Timestamp((date.fromisoformat(day) if isinstance(day, str) else day).isoformat()[:10])
    except ValueError:
        raise HabcastError(f"{day!r} is not a day. Write it like 2019-09-02.") from None
