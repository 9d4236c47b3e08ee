"""What was found in a file, as text or JSON."""

import io
import re
import sys
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import pandas as pd
from ruamel.yaml import YAML

from habcast.config.sources import Source
from habcast.grid.lattice import Box
from habcast.observations.screening import Checks, screen
from habcast.observations.strays import describe
from habcast.sources.tables import UnitError
from habcast.variables import VARIABLES, Variables
from habcast.workspace import Workspace

NOTHING = (
    "It holds none of the variables that habcast uses. If it is a table with other headers, name them under its "
    "source in params.yaml, as in `columns: {date: Datum, lat: Breite, count: Zellen}`. Anything else that "
    "is measured can be declared under `variables`."
)
SHOWN = 5  # stray readings
LISTED = 6  # names, days and results


@dataclass(frozen=True)
class Setting:
    """The study and source that a file belongs to, if any."""

    workspace: Workspace | None = None
    name: str = "NAME"
    source: Source | None = None

    @property
    def checks(self) -> Checks:
        return replace(Checks.of(self.workspace), kept=None) if self.workspace else Checks()

    @property
    def variables(self) -> Variables:
        return self.workspace.params.known_variables if self.workspace else VARIABLES

    @property
    def region(self) -> Box | None:
        return self.workspace.params.grid.region if self.workspace else None

    @property
    def timezone(self) -> str:
        return self.workspace.params.study.timezone if self.workspace else "UTC"


@dataclass
class Report:
    file: str
    kind: str
    facts: dict[str, Any] = field(default_factory=dict)
    ranges: list[dict[str, Any]] = field(default_factory=list)
    set_aside: list[str] = field(default_factory=list)
    refused: list[str] = field(default_factory=list)
    cautions: list[str] = field(default_factory=list)  # signs that the file is not read as its owner means it
    block: dict[str, Any] = field(default_factory=dict)  # for `sources` in params.yaml

    def add_extent(self, times: pd.Series | None, lat: pd.Series, lon: pd.Series) -> None:
        if times is not None and len(times):
            form = "%Y-%m-%d" if (times == times.dt.normalize()).all() else "%Y-%m-%d %H:%M"
            self.facts["period"] = f"{times.min():{form}} to {times.max():{form}}"
            self.facts["days"] = times.dt.normalize().nunique()
        if lat.notna().any():
            self.facts["area"] = f"latitude {lat.min():g} to {lat.max():g}, longitude {lon.min():g} to {lon.max():g}"

    def add_range(self, variable: str, units: str, values: pd.Series) -> None:
        if values.notna().any():
            spread = {"low": values.min(), "mean": values.mean(), "high": values.max()}
            row = {"variable": variable, "units": units, "readings": int(values.count())}
            self.ranges.append(row | {key: rounded(value) for key, value in spread.items()})

    def add_checks(self, kind: str, readings: pd.DataFrame, setting: Setting) -> None:
        if readings.empty:
            self.kind += ", but it holds none"
            return
        checks = setting.checks
        screened = screen(setting.name, kind, readings, checks)
        self.facts["set aside"] = len(screened.strays)
        self.set_aside = [describe(stray) for _, stray in screened.strays.head(SHOWN).iterrows()]
        self.refused += filter(None, [*screened.errors, screened.refusal(checks.quality.max_bad_share)])

    def ask_for_unit(self, error: UnitError, block: dict[str, Any]) -> None:
        if error.args[0] not in block.setdefault("units", {}):
            block["units"][error.args[0]] = "UNIT"
            self.refused.append(str(error))

    def include(self, other: Report) -> None:
        """Add what another reading of the same file found."""
        self.facts = self.facts | {name: fact for name, fact in other.facts.items() if name not in self.facts}
        if isinstance(mine := self.facts.get("unused"), str) and "unused" in other.facts:
            theirs = str(other.facts["unused"]).split(", ")
            self.facts["unused"] = ", ".join(column for column in mine.split(", ") if column in theirs) or {}
        self.ranges += other.ranges
        self.set_aside += other.set_aside
        self.refused += other.refused
        self.cautions += other.cautions

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)

    def as_text(self) -> str:
        facts = (f"  {name:<12} {_listed(value)}" for name, value in self.facts.items() if value != {})
        parts = ["\n".join([f"{self.file}: {self.kind}", *facts]), columns(self.ranges)]
        if self.set_aside:
            parts.append("\n".join(["Validation would set aside, among others:", *self.set_aside]))
        if self.cautions:
            parts.append("\n".join(["Check before you use it:", *self.cautions]))
        if self.refused:
            parts.append("\n".join(["On its own, this file would be refused:", *self.refused]))
        elif "set aside" in self.facts and not self.cautions:
            parts.append("Validation would accept it.")
        if self.block:
            yaml, stream = YAML(), io.StringIO()
            yaml.default_flow_style, yaml.width = None, sys.maxsize
            yaml.dump({"sources": self.block}, stream)
            parts.append(f"For params.yaml:\n{stream.getvalue().rstrip()}")
        return "\n\n".join(filter(None, parts))


def rounded(value: float) -> float | None:
    """To the digits that single precision holds, and None for NaN, which JSON lacks."""
    return None if pd.isna(value) else float(f"{value:.7g}") + 0.0


def columns(rows: list[dict[str, Any]]) -> str:
    return pd.DataFrame(rows).to_string(index=False, float_format="{:.7g}".format) if rows else ""


def printable(text: str) -> str:
    """A file's own text must neither steer the terminal nor fail in its encoding."""
    text = re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", " ", text)
    return text.encode(sys.stdout.encoding, "backslashreplace").decode(sys.stdout.encoding)


def _listed(value: Any) -> str:
    return ", ".join(f"{key}: {item}" for key, item in value.items()) if isinstance(value, dict) else str(value)
