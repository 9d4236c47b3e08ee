"""What every block of params.yaml shares."""

from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from habcast.variables import VARIABLES


class Block(BaseModel):
    """Unknown keys are refused, so that a misspelt setting never passes as its default."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


def _known(name: str) -> str:
    if name not in VARIABLES:
        raise ValueError(f"unknown variable; choose from {', '.join(VARIABLES)}")
    return name


VariableName = Annotated[str, AfterValidator(_known)]
# Names end up in file names, DVC stage names, shell commands and model names.
Name = Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9_-]{0,39}$")]
Latitude = Annotated[float, Field(ge=-90, le=90)]
Longitude = Annotated[float, Field(ge=-180, le=360)]
