"""params.yaml as a whole."""

from pathlib import Path
from typing import Literal, Self

from pydantic import Field, ValidationError, model_validator
from ruamel.yaml import YAML, YAMLError

from habcast.config.base import Block, Name, VariableName
from habcast.config.bulletin import Bulletin
from habcast.config.fetch import Fetch
from habcast.config.recipes import Domain, Forecast, Paper
from habcast.config.sources import Source
from habcast.config.study import Compute, Grid, Labels, Quality, Study
from habcast.errors import HabcastError
from habcast.grid.lattice import Box


class Params(Block):
    format: Literal[1] = 1
    study: Study
    grid: Grid
    domains: dict[Name, Domain] = Field(min_length=1, max_length=500)
    labels: Labels
    inputs: list[VariableName]
    sources: dict[Name, Source] = Field(min_length=1)
    quality: Quality = Quality()
    recipe: Literal["paper", "forecast"] = "forecast"
    seed: int = Field(0, ge=0, lt=2**31)
    paper: Paper = Paper()
    forecast: Forecast = Forecast()
    bulletin: Bulletin = Bulletin()
    fetch: Fetch = Fetch()
    compute: Compute = Compute()

    def box(self, domain: str) -> Box:
        """The domain's cells: its corner moves to the nearest corner of the study's lattice."""
        if domain not in self.domains:
            raise HabcastError(f"There is no domain {domain!r}. Choose from {', '.join(self.domains)}.")
        grid, corner = self.grid, self.domains[domain]
        row, column = grid.region.offset(corner.south, corner.west)
        return grid.region.part(row, column, grid.domain_rows, grid.domain_columns)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        for name in self.domains:
            if not self.grid.region.holds(self.box(name)):
                raise ValueError(f"domain {name} reaches outside the grid; move its corner or widen the grid")
        if self.recipe == "paper" and not self.inputs:
            raise ValueError("the paper recipe needs at least one variable in inputs")
        if unlisted := set(self.forecast.inputs) - set(self.inputs):
            raise ValueError(f"forecast.inputs has {', '.join(sorted(unlisted))}, which inputs does not list")
        if unlisted := set(self.forecast.ahead) - set(self.forecast.inputs):
            raise ValueError(f"forecast.ahead has {', '.join(sorted(unlisted))}, which forecast.inputs does not list")
        return self


def load_params(path: Path) -> Params:
    try:
        return Params.model_validate(YAML(typ="safe").load(path))
    except YAMLError as error:
        raise HabcastError(f"{path.name} is not valid YAML: {error}") from error
    except ValidationError as error:
        problems = []
        for problem in error.errors():
            value = "" if isinstance(problem["input"], dict) else f" = {problem['input']!r}"
            message = "unknown setting" if problem["type"] == "extra_forbidden" else problem["msg"]
            place = ".".join(map(str, problem["loc"])) or "settings"
            problems.append(f"{path.name}, {place}{value}: {message.removeprefix('Value error, ')}.")
        raise HabcastError("\n".join([*problems, "docs/settings.md lists every setting."])) from error
