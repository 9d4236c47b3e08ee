"""What the pipeline asks of a recipe."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from habcast.files import atomic, write_json
from habcast.observations.truth import Seasons
from habcast.targets import COAST
from habcast.workspace import Workspace

if TYPE_CHECKING:
    from habcast.scoring.findings import Findings
    from habcast.tracking.gate import GateCases


@dataclass(frozen=True)
class Recipe(ABC):
    """The methods are in the order of the stages. A recipe that has no use for a stage keeps its empty default.

    Each stage is a process of its own, so methods import what is slow to load when they are called.
    """

    workspace: Workspace

    @abstractmethod
    def domain_seasons(self, labelled: Seasons) -> Seasons:
        """Those that a domain's cube holds."""

    def region_seasons(self, labelled: Seasons) -> Seasons:
        """Those that are gridded over the whole region."""
        return Seasons([], [])

    def split(self) -> dict[str, list[str]]:
        """The days of each part, where all domains share one split."""
        return {}

    def pool(self) -> dict[str, Any]:
        """Train what all domains start from. The result's `searches` are their records."""
        return {}

    @abstractmethod
    def search(self, executor: Executor, domains: Sequence[str]) -> None:
        """Search, test and export each domain's model."""

    def coast(self) -> None:
        """Make the model of the whole grid, and test it on sites and areas."""
        with atomic(self.workspace.model(COAST)) as folder:
            write_json(folder / "search.json", {})

    @abstractmethod
    def findings(self) -> Findings:
        """What the report says."""

    def gate_cases(self, bundle: Path) -> GateCases:
        """The cases by which the gate judges a model that fits today's settings. It may be another recipe's."""
        from habcast.recipes.gate_cases import map_cases

        return map_cases(self.workspace, bundle)
