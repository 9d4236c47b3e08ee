"""The paper's recipe, stage by stage."""

from collections.abc import Sequence
from concurrent.futures import Executor
from typing import TYPE_CHECKING

import xarray as xr

from habcast.errors import HabcastError
from habcast.observations.truth import Seasons
from habcast.recipes.base import Recipe
from habcast.recipes.paper.days import paper_split

if TYPE_CHECKING:
    from habcast.scoring.findings import Findings


class PaperRecipe(Recipe):
    def domain_seasons(self, labelled: Seasons) -> Seasons:
        params = self.workspace.params
        if not params.inputs:
            raise HabcastError("The paper recipe needs at least one variable under inputs in params.yaml.")
        return labelled if params.paper.inferred else labelled._replace(named=[])

    def split(self) -> dict[str, list[str]]:
        params = self.workspace.params
        return paper_split([xr.open_dataset(self.workspace.cube(domain)) for domain in params.domains], params.seed)

    def search(self, executor: Executor, domains: Sequence[str]) -> None:
        from habcast.recipes.paper.domain import export_best
        from habcast.recipes.paper.search import search_domains

        for best in search_domains(self.workspace, executor, domains):
            export_best(self.workspace, executor, best)

    def findings(self) -> Findings:
        from habcast.recipes.paper.findings import paper_findings

        return paper_findings(self.workspace)


RECIPE = PaperRecipe
