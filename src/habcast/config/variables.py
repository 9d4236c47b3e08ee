"""The `variables` block: inputs that a study declares for itself."""

from typing import Annotated

from pydantic import AfterValidator, ConfigDict, Field, field_validator

from habcast.config.base import Block, Name
from habcast.config.tables import SightingsSource, StationsSource
from habcast.variables import VARIABLES, Variable

# A variable's name becomes a column's role, a column that the suites see, a layer of a cube and a key of a request.
TAKEN = {
    *SightingsSource.roles,
    *StationsSource.roles,
    *("name", "from"),
    *("variable", "file", "row", "speed", "swapped", "days_unchanged", "constant", "confidence"),
    *("credence", "observed", "near", "level", "sea_fraction"),
    *("issue_date", "sightings", "sites", "areas", "bulletins", "max_report_age_days", "low_below"),
    *("samples", "habitat", "places"),
}
TAKEN_ENDINGS = ("_filled", "_covered", "_issued")


def _free(name: str) -> str:
    if name in VARIABLES:
        raise ValueError("habcast has this variable already, so list it under inputs alone")
    if name in TAKEN or name.endswith(TAKEN_ENDINGS):
        raise ValueError("habcast uses this name for something else; choose another, and give its column in `columns`")
    return name


OwnName = Annotated[Name, AfterValidator(_free)]


class OwnVariable(Block):
    model_config = ConfigDict(coerce_numbers_to_str=True)  # the unit of a pure number is 1

    unit: str = Field(min_length=1, max_length=40)
    range: tuple[float, float]
    label: str = Field("", max_length=80)

    def named(self, name: str) -> Variable:
        return Variable(name, self.unit, self.label or name.replace("_", " "), ocean=True, limits=self.range)

    @field_validator("range")
    @classmethod
    def _ascending(cls, ends: tuple[float, float]) -> tuple[float, float]:
        if ends[0] >= ends[1]:
            raise ValueError("give the lowest possible value and then the highest, as in [0, 500]")
        return ends
