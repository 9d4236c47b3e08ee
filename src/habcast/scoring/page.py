"""A report as one self-contained HTML file, with its figures beside it too."""

import base64
import re
from collections.abc import Mapping
from datetime import datetime
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from jinja2 import Environment, PackageLoader, StrictUndefined

from habcast.config.study import Study
from habcast.files import atomic, write_text
from habcast.scoring.cases import shown
from habcast.scoring.figures import COLOURS
from habcast.scoring.findings import Findings, Row
from habcast.scoring.glossary import glossary, heading
from habcast.scoring.hindcasts import MODEL
from habcast.scoring.verdict import FEW_EVENTS, percent

SHARES = {"from", "a_bloom_came", "share_of_blooms", "share_of_the_rest", "share_caught"}  # shown in percent
SHARES |= {"mean_chance", "observed_frequency"}
SKILL = {"average_precision", "brier_skill", "mean_iu"}  # rows with these are marked if they have few events
DOTS_PER_INCH = 130
LONGEST_UNBROKEN = 26  # characters of a table's cell


def write_report(reports: Path, study: Study, findings: Findings, lineage: Mapping[str, str]) -> None:
    """Write report.html and figures/. The date and the commit are in the page alone, which no stage reads."""
    pictures = {}
    with atomic(reports / "figures") as folder:
        folder.mkdir()
        for section in findings.sections:
            if section.figure:
                if study.simulated:
                    section.figure.suptitle("Simulated data", color=COLOURS[0], fontsize=9, x=0.99, ha="right")
                section.figure.savefig(path := folder / f"{_slug(section.title)}.png", dpi=DOTS_PER_INCH)
                pictures[section.title] = base64.b64encode(path.read_bytes()).decode()
    tables = [table for section in findings.sections for table in (section.table, *section.more.values())]
    pages = Environment(loader=PackageLoader(__package__), autoescape=True, undefined=StrictUndefined)
    pages.filters |= {"slug": _slug, "heading": heading, "columns": _columns, "cell": _cell, "width": _width}
    pages.tests["thin"] = _thin
    page = pages.get_template("report.html").render(
        study=study,
        verdict=findings.verdict,
        sections=findings.sections,
        pictures=pictures,
        glossary=glossary(tables, findings.terms),
        lineage=lineage,
        written=datetime.now(ZoneInfo(study.timezone)).date(),
        model=MODEL,
        few_events=FEW_EVENTS,
        longest_unbroken=LONGEST_UNBROKEN,
    )
    write_text(reports / "report.html", page)


def _slug(title: str) -> str:
    return "-".join(re.findall(r"[^\W_]+", title.lower().replace("'", "")))


def _columns(rows: list[Row]) -> dict[str, bool]:
    """Each column, and whether it holds text. A row may lack some."""
    names = dict.fromkeys(name for row in rows for name in row)
    return {name: all(isinstance(row.get(name, ""), str) for row in rows) for name in names}


def _cell(value: Any, column: str, digits: int) -> str:
    if isinstance(value, list):
        return " to ".join(shown(end, digits) for end in value)
    if column in SHARES and isinstance(value, int | float):
        return percent(value)
    return f"{value:,}" if type(value) is int else shown(value, digits)


def _width(rows: list[Row], digits: int) -> int:
    """The fewest characters across which a table can be set, with one between its columns."""
    width = 0
    for name in _columns(rows):
        texts = [*heading(name).split(), *(_cell(row.get(name, ""), name, digits) for row in rows)]
        width += min(max(map(len, texts)), LONGEST_UNBROKEN) + 1
    return width


def _thin(row: Row) -> bool:
    return bool(SKILL & row.keys()) and row.get("blooms", FEW_EVENTS) < FEW_EVENTS
