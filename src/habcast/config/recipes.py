"""The domains, and the search spaces of the two recipes."""

from typing import Annotated

from pydantic import AfterValidator, Field

from habcast.config.base import Block, Latitude, Longitude, VariableName
from habcast.targets import LONGEST_LEAD, STATION_WINDOWS


def _in_order(window: tuple[int, int]) -> tuple[int, int]:
    if window[0] > window[1]:
        raise ValueError("give the first lead and then the last, as in [4, 10]")
    return window


Lead = Annotated[int, Field(ge=1, le=LONGEST_LEAD)]
Window = Annotated[tuple[Lead, Lead], AfterValidator(_in_order)]
Layers = Annotated[list[Annotated[int, Field(ge=1, le=8)]], Field(min_length=1, max_length=8)]
Epochs = Annotated[list[Annotated[int, Field(ge=1, le=5000)]], Field(min_length=1, max_length=20)]


class Domain(Block):
    name: str = ""
    south: Latitude
    west: Longitude
    layers: Layers | None = None
    epochs: Epochs | None = None
    tune: bool = True


class PaperSettings(Block):
    layers: Layers = [1, 2, 3]
    epochs: Epochs = [50, 100, 150, 200, 250, 300]
    inferred: bool = False


class LocalSettings(Block):
    layers: Layers = [1, 2, 3]
    epochs: Epochs = [2, 4, 8]


class ForecastSettings(Block):
    inputs: list[VariableName] = []
    ahead: list[VariableName] = []
    windows: list[Window] = Field([], max_length=4)  # of a study of stations. The first ranks them.
    test_from: int | None = None
    folds: int = Field(4, ge=2, le=10)
    trials: int = Field(12, ge=1, le=500)
    members: int = Field(3, ge=1, le=10)
    layers: Layers = [1, 2]
    filters: list[Annotated[int, Field(ge=1, le=256)]] = Field([24], min_length=1, max_length=8)
    epochs: Epochs = [10, 5, 20]
    weight_decay: list[Annotated[float, Field(ge=0, le=1)]] = Field([3e-4, 1e-3], min_length=1, max_length=8)
    inferred_weight: float = Field(0.3, gt=0, le=1)
    local: LocalSettings = LocalSettings()

    @property
    def station_windows(self) -> tuple[tuple[int, int], ...]:
        return tuple(self.windows or STATION_WINDOWS)
