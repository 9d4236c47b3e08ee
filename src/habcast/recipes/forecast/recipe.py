"""The forecast recipe, stage by stage."""

from collections.abc import Sequence
from concurrent.futures import Executor
from functools import partial
from typing import TYPE_CHECKING, Any

from habcast.observations.truth import Seasons
from habcast.recipes.base import Recipe
from habcast.recipes.jobs import load_tensorflow
from habcast.workers import workers

if TYPE_CHECKING:
    from habcast.scoring.findings import Findings


class ForecastRecipe(Recipe):
    def domain_seasons(self, labelled: Seasons) -> Seasons:
        """A domain is tuned and scored on given positions only."""
        return labelled._replace(named=[])

    def region_seasons(self, labelled: Seasons) -> Seasons:
        return labelled

    def pool(self) -> dict[str, Any]:
        from habcast.observations.checked import open_records
        from habcast.recipes.forecast.baselines import Baselines
        from habcast.recipes.forecast.pooling import train_pooled
        from habcast.recipes.forecast.rows import write_rows

        return train_pooled(
            self.workspace,
            partial(write_rows, self.workspace, open_records(self.workspace.checked)),
            fit_baselines=lambda fold, ensemble: Baselines.fit(fold).save(Baselines.beside(ensemble)),
        )

    def search(self, executor: Executor, domains: Sequence[str]) -> None:
        from habcast.recipes.forecast.domain import train_domain

        for domain in domains:
            train_domain(self.workspace, executor, domain)

    def coast(self) -> None:
        from habcast.recipes.forecast.coast import train_coast

        with workers(self.workspace.params.compute, prepare=load_tensorflow) as executor:
            train_coast(self.workspace, executor)

    def findings(self) -> Findings:
        from habcast.recipes.forecast.findings import forecast_findings

        return forecast_findings(self.workspace)


RECIPE = ForecastRecipe
