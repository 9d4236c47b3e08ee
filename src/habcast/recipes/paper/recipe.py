"""The paper's recipe, stage by stage."""

from collections.abc import Mapping
from concurrent.futures import Executor
from pathlib import Path
from typing import TYPE_CHECKING

import xarray as xr

from habcast.errors import HabcastError
from habcast.files import atomic, write_json
from habcast.observations.truth import Seasons
from habcast.recipes.base import Recipe
from habcast.recipes.paper.days import paper_split
from habcast.targets import COAST

if TYPE_CHECKING:
    from habcast.scoring.findings import Findings


class PaperRecipe(Recipe):
    worker_modules = ("habcast.recipes.paper.fits",)

    def domain_seasons(self, labelled: Seasons) -> Seasons:
        params = self.workspace.params
        if not params.inputs:
            raise HabcastError("The paper recipe needs at least one variable under inputs in params.yaml.")
        return labelled if params.paper.inferred else labelled._replace(named=[])

    def split(self) -> dict[str, list[str]]:
        params = self.workspace.params
        return paper_split([xr.open_dataset(self.workspace.cube(domain)) for domain in params.domains], params.seed)

    def train(self, executor: Executor, targets: Mapping[str, Path]) -> None:
        from habcast.recipes.paper.domain import export_best
        from habcast.recipes.paper.search import search_domains

        if domains := [domain for domain in targets if domain != COAST]:
            for best in search_domains(self.workspace, executor, domains):
                export_best(self.workspace, executor, best, targets[best.domain])
        if COAST in targets:  # the paper has no model of the whole coast, and DVC expects a folder
            with atomic(targets[COAST]) as folder:
                write_json(folder / "search.json", {})

    def findings(self) -> Findings:
        from habcast.recipes.paper.findings import paper_findings

        return paper_findings(self.workspace)


RECIPE = PaperRecipe
