"""What the pipeline asks of a recipe."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from habcast.observations.truth import Seasons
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
    worker_modules: ClassVar[Sequence[str]] = ()  # that hold its jobs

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
    def train(self, executor: Executor, targets: Mapping[str, Path]) -> None:
        """Search, test and export each domain's model into its folder. One of them may be the whole coast."""

    @abstractmethod
    def findings(self) -> Findings:
        """What the report says."""

    def gate_cases(self, bundle: Path) -> GateCases:
        """The cases by which the gate judges a model that fits today's settings. It may be another recipe's."""
        from habcast.recipes.gate_cases import map_cases

        return map_cases(self.workspace, bundle)
