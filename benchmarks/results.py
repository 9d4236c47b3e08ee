"""What a benchmark finds, and what it must reach."""

from dataclasses import dataclass, field
from typing import Any

LEAST_RATIO = {
    "demo": 2,
    "korea": 2,
    "florida": 2,
    "domain": 5,
    "new_season": 2,
    "replay": 10,
    "morning": 1.5,
    "forecast_search": 3,
    "search": 45,
    "search_tuned": 7,
    "epoch": 10,
    "serve": 20,
    "serve_memory": 3.5,
    "serve_coast": 5,
    "grib": 20,
    "grib_fine": 20,
}
MOST_GROWTH, MOST_GIGABYTES = 12, 8


@dataclass(frozen=True)
class Result:
    """How many times less habcast needs than the other side."""

    key: str
    ours: float
    other: float
    against: str
    unit: str = "seconds"
    details: dict[str, Any] = field(default_factory=dict)

    @property
    def ratio(self) -> float:
        return self.other / self.ours

    @property
    def goal(self) -> str:
        return f"at least {LEAST_RATIO[self.key]}"

    @property
    def met(self) -> bool:
        return self.ratio >= LEAST_RATIO[self.key]

    def as_json(self) -> dict[str, Any]:
        found = {"ratio": self.ratio, self.unit: self.ours, f"against_{self.unit}": self.other, **self.details}
        rounded = {name: float(f"{value:.4g}") if isinstance(value, float) else value for name, value in found.items()}
        return rounded | {"against": self.against, "goal": self.goal, "met": bool(self.met)}

    def __str__(self) -> str:
        amounts = f"{self.ours:.4g} {self.unit}, against {self.other:.4g} for {self.against}"
        return f"{self.key}: {self.ratio:.2f} ({self.goal}: {'met' if self.met else 'MISSED'}). {amounts}."


class Growth(Result):
    """How many times longer a study takes at ten times its size."""

    @property
    def ratio(self) -> float:
        return self.ours / self.other

    @property
    def goal(self) -> str:
        return f"at most {MOST_GROWTH}, in under {MOST_GIGABYTES} GB"

    @property
    def met(self) -> bool:
        return self.ratio <= MOST_GROWTH and self.details["gigabytes"] < MOST_GIGABYTES
