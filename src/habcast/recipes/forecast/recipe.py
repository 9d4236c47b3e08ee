"""The forecast recipe, stage by stage."""

from collections.abc import Mapping
from concurrent.futures import Executor
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from habcast.observations.truth import Seasons
from habcast.recipes.base import Recipe
from habcast.targets import COAST

if TYPE_CHECKING:
    from habcast.scoring.findings import Findings


class ForecastRecipe(Recipe):
    worker_modules = tuple(f"{__package__}.{name}" for name in ("local_fits", "domain_model", "coast_hindcast"))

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

    def train(self, executor: Executor, targets: Mapping[str, Path]) -> None:
        from habcast.recipes.forecast.coast import train_coast
        from habcast.recipes.forecast.domain import training_domains

        domains = {domain: target for domain, target in targets.items() if domain != COAST}
        with training_domains(self.workspace, executor, domains):
            if COAST in targets:
                train_coast(self.workspace, executor, targets[COAST])

    def findings(self) -> Findings:
        from habcast.recipes.forecast.findings import forecast_findings

        return forecast_findings(self.workspace)


RECIPE = ForecastRecipe
