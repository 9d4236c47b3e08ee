"""What every trained model is, whatever its recipe."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd
from pydantic import BaseModel

from habcast.errors import HabcastError
from habcast.evidence.rules import Rules
from habcast.grid.lattice import Box
from habcast.observations.view import Observations
from habcast.seasons import Calendar
from habcast.serving.features import Design
from habcast.serving.forecast import Flag, Forecast, Notice
from habcast.serving.place_forecast import PlaceForecast
from habcast.variables import VARIABLES, Variable, Variables

if TYPE_CHECKING:
    from habcast.grid.places import Area

FORMAT = 3
WEEK = 7
UNUSUAL_MARGIN = 0.25  # of an input's range in training

Network = Callable[[dict[str, np.ndarray]], np.ndarray]


class Programme(BaseModel):
    """What a model of stations has in place of a map."""

    unit: str
    windows: tuple[tuple[int, int], ...]  # first and last leads
    outputs: tuple[float, ...]  # the levels that the network was taught, lowest first. The design's are among them.
    input_scales: dict[str, float]

    @property
    def last_lead(self) -> int:
        return max(last for _, last in self.windows)

    @property
    def shown_lead(self) -> int:
        """The lead that stands for the first window wherever one must: the nearest to a week."""
        return min(max(WEEK, self.windows[0][0]), self.windows[0][1])


class About(BaseModel):
    """model.json. A change to this, to the arrays or to the features needs a new FORMAT that still opens the old."""

    format: int = FORMAT
    recipe: Literal["paper", "forecast"]
    study: str
    domain: str
    simulated: bool
    box: Box
    design: Design
    programme: Programme | None = None  # if its places are stations
    rules: Rules
    uses: list[str]  # those of the design's inputs that can change a forecast
    variables: dict[str, Variable] = {}  # the study's own
    fill_days: int
    months: list[int]
    seasons: list[int]  # with given positions
    inferred_seasons: list[int]  # with positions read from place names
    last_day: str  # of the labels that it was fitted to
    bounds: dict[str, tuple[float, float]]  # physical ranges
    seen: dict[str, tuple[float, float]]  # ranges in training
    thresholds: list[float]  # per lead
    text_thresholds: list[float] = []  # the same, where they differ for forecasts from place names
    settings: dict[str, Any]
    key: str
    # Added at registration.
    name: str = ""
    version: str = ""
    lineage: dict[str, str] = {}
    scores: dict[str, Any] = {}

    @property
    def calendar(self) -> Calendar:
        return Calendar(tuple(self.months))

    @property
    def known_variables(self) -> Variables:
        return VARIABLES | self.variables


@dataclass(frozen=True)
class Model(ABC):
    about: About
    arrays: Mapping[str, np.ndarray]
    network: Network
    area_network: Network | None = None  # only the whole coast has one

    @abstractmethod
    def request(self, observations: Observations, day: pd.Timestamp, rules: Rules) -> dict[str, Any]:
        """The inputs of a REST request for a day."""

    @abstractmethod
    def reply(self, given: Any) -> dict[str, Any]:
        """The recipe's own part of the answer to a request."""

    @abstractmethod
    def example(self) -> dict[str, Any]:
        """Made-up inputs of the right form. `habcast request` gives real ones."""

    @abstractmethod
    def schemas(self) -> tuple[list[Any], dict[str, Any]]:
        """For MLflow's signature: the specifications of the inputs, and the types in `reply`."""

    @abstractmethod
    def caveats(self) -> list[str]:
        """For the model card: how it was tested, and then its limits."""

    def flag(self, kind: Notice, name: str) -> Flag:
        """A notice about an input."""
        return Flag(kind, input=name, label=self.about.known_variables[name].label)

    def answer(self, given: Any) -> dict[str, Any]:
        about = self.about
        return {"model": about.name, "version": about.version, "simulated": about.simulated, **self.reply(given)}


class MapModel(Model):
    """One whose places are the cells of a box."""

    @abstractmethod
    def forecast(self, observations: Observations, days: pd.DatetimeIndex, rules: Rules | None = None) -> Forecast:
        """The forecasts issued on consecutive days, each from the records dated up to it. `rules` replace its own."""

    def at_sites(self, forecast: Forecast, lat: np.ndarray, lon: np.ndarray) -> PlaceForecast:
        return forecast.at_sites(lat, lon, exact=bool(self.about.design.levels))

    def at_areas(
        self, forecast: Forecast, observations: Observations, areas: Sequence[Area], rules: Rules
    ) -> PlaceForecast:
        raise HabcastError(f"{self.about.name} has no forecasts for areas. Ask the model of the whole coast.")

    @property
    def sea(self) -> np.ndarray:
        return self.arrays["sea_fraction"] > 0

    def answer(self, given: Any) -> dict[str, Any]:
        box = self.about.box
        return super().answer(given) | {
            "lat": box.lats.tolist(),
            "lon": box.lons.tolist(),
            "land": (~self.sea).tolist(),
        }

    def unusual(self, name: str, values: np.ndarray) -> np.ndarray:
        """Where an input is far beyond its range in training."""
        low, high = self.about.seen[name]
        margin = UNUSUAL_MARGIN * (high - low)
        return (values < low - margin) | (values > high + margin)

    def typical(self, name: str, days: int) -> np.ndarray:
        return np.full((days, *self.about.box.shape), float(f"{np.mean(self.about.seen[name]):.4g}"))
