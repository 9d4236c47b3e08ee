"""The Data Docs: Great Expectations' results, beside the files and rows that they are about. They need no network."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from habcast.config.study import Study
from habcast.files import atomic
from habcast.observations.judge import as_html
from habcast.observations.screening import Checks, Screened
from habcast.observations.verdicts import SOUND, Verdict

MOST_LINES = 100  # of a variable's table. set_aside.csv has every reading.
MOST_RUNS = 8  # of consecutive rows, in one line

Facts = dict[str, Any]


@dataclass
class DataDocs:
    study: Study
    checks: Checks
    sources: list[Facts] = field(default_factory=list)
    tables: dict[str, Facts] = field(default_factory=dict)

    def add_source(self, screened: Screened, whole: Verdict | None) -> None:
        variables = []
        for counts in screened.tally.to_dict("records"):
            name = counts["variable"]
            strays = screened.strays[screened.strays.variable == name]
            groups = sorted(strays.groupby(["file", "problem"]), key=lambda group: -len(group[1]))
            facts = {
                "label": self.checks.label(name),
                "unit": self.checks.unit(name),
                "too_many": counts["bad_share"] > self.checks.quality.max_bad_share,
                "lines": [_line(rows) for _, rows in groups[:MOST_LINES]],
                "more": sum(len(rows) for _, rows in groups[MOST_LINES:]),
                "remedies": list(strays.remedy.unique()),
                "results": as_html(screened.verdicts[name]),
            }
            variables.append(counts | facts)
        unmet = [screened.sentence(outcome) for outcome in whole.outcomes if not outcome.met] if whole else []
        about = {"name": screened.source, "kind": screened.kind, "unmet": [*screened.errors, *unmet]}
        self.sources.append(about | {"variables": variables, "results": as_html(whole) if whole else ""})

    def add_table(self, name: str, table: pd.DataFrame, verdict: Verdict) -> None:
        unexpected = verdict.first_failed(len(table)) != SOUND
        self.tables[name] = {
            "rows": table.assign(unexpected=unexpected).to_dict("records"),
            "results": as_html(verdict),
        }

    def write(self, folder: Path, reasons: list[str], left_out: pd.DataFrame) -> None:
        """`reasons` are those for which validation stops. `left_out` has the `file` and `problem` of unread files."""
        pages = Environment(loader=PackageLoader(__package__), autoescape=True, undefined=StrictUndefined)
        pages.filters |= {"count": "{:,}".format, "percent": _percent}
        common = {"study": self.study, "quality": self.checks.quality, "tables": self.tables}
        variables = [variable for source in self.sources for variable in source["variables"]]
        index = {"sources": self.sources, "variables": variables, "reasons": reasons}
        with atomic(folder) as scratch:
            scratch.mkdir()

            def write(name: str, template: str, **facts: Any) -> None:
                (scratch / name).write_text(pages.get_template(template).render(common | facts), encoding="utf-8")

            write("index.html", "index.html", **index, left_out=left_out.to_dict("records"))
            for source in self.sources:
                write(f"source-{source['name']}.html", "source.html", source=source)


def _line(strays: pd.DataFrame) -> Facts:
    """The readings of one file that have one problem."""
    times, values = strays.time.dropna(), strays.value.dropna()
    days = [f"{time:%Y-%m-%d}" for time in (times.min(), times.max())] if len(times) else []
    ends = [f"{value:,.7g}" for value in (values.min(), values.max())] if len(values) else []
    return {
        "file": strays.file.iloc[0],
        "problem": strays.problem.iloc[0],
        "readings": len(strays),
        "rows": _runs(np.unique(strays.row.dropna().to_numpy(int))),
        "days": " to ".join(dict.fromkeys(days)),
        "ends": " to ".join(dict.fromkeys(ends)),
    }


def _runs(rows: np.ndarray) -> str:
    """Row numbers, as in `4-9, 12`."""
    runs = np.split(rows, np.flatnonzero(np.diff(rows) > 1) + 1) if len(rows) else []
    shown = ", ".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs[:MOST_RUNS])
    return f"{shown} and {sum(map(len, runs[MOST_RUNS:])):,} more" if runs[MOST_RUNS:] else shown


def _percent(share: float) -> str:
    return "under 0.1%" if 0 < share < 0.001 else f"{share:.1%}".replace(".0%", "%")
