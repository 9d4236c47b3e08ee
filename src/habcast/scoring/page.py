"""A report as one self-contained HTML file."""

import base64
import io
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.figure import Figure

from habcast.config.study import Study
from habcast.files import write_text
from habcast.scoring.cases import shown


@dataclass(frozen=True)
class Section:
    title: str
    text: str
    figure: Figure | None = None
    table: list[dict[str, Any]] = field(default_factory=list)
    more: dict[str, list[dict[str, Any]]] = field(default_factory=dict)  # tables that start folded
    digits: int = 3


def write_report(target: Path, study: Study, summary: str, sections: list[Section]) -> None:
    def picture(figure: Figure) -> str:
        if study.simulated:
            figure.suptitle("Simulated data", color="#b5361c", fontsize=9, x=0.99, ha="right")
        figure.savefig(stream := io.BytesIO(), format="png", dpi=110)
        return "data:image/png;base64," + base64.b64encode(stream.getvalue()).decode()

    def cell(value: Any, digits: int) -> str:
        return " to ".join(shown(end, digits) for end in value) if isinstance(value, list) else shown(value, digits)

    pages = Environment(loader=PackageLoader(__package__), autoescape=True, undefined=StrictUndefined)
    page = pages.get_template("report.html").render(
        study=study, summary=summary, sections=sections, picture=picture, cell=cell
    )
    write_text(target, page)
