"""params.yaml as a whole."""

from pathlib import Path
from typing import Literal, Self

from pydantic import Field, ValidationError, model_validator
from ruamel.yaml import YAML, YAMLError

from habcast.config.base import Block, Name, VariableName
from habcast.config.bulletin import Bulletin
from habcast.config.fetch import Fetch
from habcast.config.recipes import Domain, ForecastSettings, PaperSettings
from habcast.config.sources import FieldsSource, Source
from habcast.config.study import Compute, Grid, Labels, Quality, Study
from habcast.config.tables import StationsSource
from habcast.config.variables import OwnName, OwnVariable
from habcast.errors import HabcastError
from habcast.evidence.rules import Rules
from habcast.grid.lattice import Box
from habcast.targets import COAST
from habcast.variables import VARIABLES, Variable, Variables

FORMAT = 3


class Params(Block):
    format: Literal[3] = 3
    study: Study
    grid: Grid
    domains: dict[Name, Domain] = Field(max_length=500)
    labels: Labels
    variables: dict[OwnName, OwnVariable] = Field({}, max_length=30)
    inputs: list[VariableName]
    sources: dict[Name, Source] = Field(min_length=1)
    quality: Quality = Quality()
    recipe: Literal["paper", "forecast"] = "forecast"
    seed: int = Field(0, ge=0, lt=2**31)
    paper: PaperSettings = PaperSettings()
    forecast: ForecastSettings = ForecastSettings()
    bulletin: Bulletin = Bulletin()
    fetch: Fetch = Fetch()
    compute: Compute = Compute()

    @property
    def rules(self) -> Rules:
        """A model also has its own `recent_days`, which it takes from the records that it is trained on."""
        return Rules(
            region=self.grid.region,
            species=self.labels.target,
            sampled=self.labels.kind != "presence-only",
            level=self.labels.level,
            timezone=self.study.timezone,
            max_report_age_days=self.bulletin.max_report_age_days,
            low_below=self.bulletin.bands[1].at_least,
        )

    @property
    def feeds(self) -> list[str]:
        """The sources that hold bloom records."""
        return [name for name, source in self.sources.items() if source.kind in ("sightings", "places")]

    @property
    def own_variables(self) -> dict[str, Variable]:
        return {name: declared.named(name) for name, declared in self.variables.items()}

    @property
    def known_variables(self) -> Variables:
        """habcast's, and the study's own."""
        return VARIABLES | self.own_variables

    @property
    def input_variables(self) -> Variables:
        return {name: self.variable(name) for name in self.inputs}

    def variable(self, name: str) -> Variable:
        return self.known_variables[name]

    def box(self, domain: str) -> Box:
        """The domain's cells: its corner moves to the nearest corner of the study's lattice."""
        if domain == COAST:
            return self.grid.region
        if domain not in self.domains:
            raise HabcastError(f"There is no domain {domain!r}. Choose from {', '.join([*self.domains, COAST])}.")
        grid, corner = self.grid, self.domains[domain]
        row, column = grid.region.offset(corner.south, corner.west)
        return grid.region.part(row, column, grid.domain_rows, grid.domain_columns)

    @model_validator(mode="after")
    def _variables_exist(self) -> Self:
        known, named = self.known_variables, {"inputs": set(self.inputs)}
        for name, source in self.sources.items():
            if isinstance(source, FieldsSource):
                named[f"sources.{name}.names"] = set(source.names)
            elif isinstance(source, StationsSource):
                named[f"sources.{name}"] = source.other_roles | set(source.blank_is_zero)
        for place, names in named.items():
            if unknown := names - known.keys():
                raise ValueError(
                    f"{place} has {', '.join(sorted(unknown))}, which is unknown. Declare it under variables, "
                    f"with a unit and a range, or choose from {', '.join(known)}"
                )
        return self

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.labels.at_stations and (self.domains or self.recipe != "forecast" or self.forecast.ahead):
            raise ValueError("a study of stations takes recipe: forecast, and neither domains nor forecast.ahead")
        if not self.labels.at_stations and not self.domains:
            raise ValueError("give at least one domain, or set labels.kind to stations")
        if not self.labels.at_stations and self.forecast.windows:
            raise ValueError("forecast.windows is for studies of stations; maps look 1 to 7 days ahead")
        if COAST in self.domains:
            raise ValueError(f"the name {COAST} now stands for the whole grid; rename domains.{COAST}")
        for name in self.domains:
            if not self.grid.region.holds(self.box(name)):
                raise ValueError(f"domain {name} reaches outside the grid; move its corner or widen the grid")
        if unlisted := set(self.forecast.inputs) - set(self.inputs):
            raise ValueError(f"forecast.inputs has {', '.join(sorted(unlisted))}, which inputs does not list")
        if unlisted := set(self.forecast.ahead) - set(self.forecast.inputs):
            raise ValueError(f"forecast.ahead has {', '.join(sorted(unlisted))}, which forecast.inputs does not list")
        return self


def load_params(path: Path) -> Params:
    try:
        document = YAML(typ="safe").load(path)
    except YAMLError as error:
        raise HabcastError(f"{path.name} is not valid YAML: {error}") from error
    written = document.get("format") if isinstance(document, dict) else None
    if isinstance(written, int) and 0 < written < FORMAT:
        raise HabcastError(
            f"{path.parent} was made by an earlier habcast. Run `habcast upgrade` there: it loses nothing."
        )
    if isinstance(written, int) and written > FORMAT:
        raise HabcastError(f"{path} has format {written}. Install a newer habcast to open it.")
    return parse_params(document, path)


def parse_params(document: object, path: Path) -> Params:
    try:
        return Params.model_validate(document)
    except ValidationError as error:
        problems = []
        for problem in error.errors():
            value = "" if isinstance(problem["input"], dict) else f" = {problem['input']!r}"
            message = "unknown setting" if problem["type"] == "extra_forbidden" else problem["msg"]
            place = ".".join(map(str, problem["loc"])) or "settings"
            problems.append(f"{path.name}, {place}{value}: {message.removeprefix('Value error, ')}.")
        raise HabcastError("\n".join([*problems, "docs/settings.md lists every setting."])) from error
