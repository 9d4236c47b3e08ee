"""What every block of params.yaml shares."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field


class Block(BaseModel):
    """Unknown keys are refused, so that a misspelt setting never passes as its default."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


VariableName = str  # `Params` checks it, since a study may declare its own
# Names end up in file names, DVC stage names, shell commands and model names.
Name = Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9_-]{0,39}$")]
Latitude = Annotated[float, Field(ge=-90, le=90)]
Longitude = Annotated[float, Field(ge=-180, le=360)]
