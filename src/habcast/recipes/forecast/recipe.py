"""The forecast recipe, stage by stage."""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Executor
from typing import TYPE_CHECKING, Any

import xarray as xr

from habcast.files import read_json
from habcast.observations.truth import Seasons
from habcast.recipes.base import Recipe
from habcast.tracking.searches import SearchRecord

if TYPE_CHECKING:
    from habcast.scoring.figures import Maps
    from habcast.scoring.sections import Findings


class ForecastRecipe(Recipe):
    def domain_seasons(self, labelled: Seasons) -> Seasons:
        """A domain is corrected and scored on given positions only."""
        return labelled._replace(named=[])

    def region_seasons(self, labelled: Seasons) -> Seasons:
        return labelled

    def pool(self) -> dict[str, Any]:
        from habcast.recipes.forecast.pooling import train_pooled

        return train_pooled(self.workspace)

    def search(self, executor: Executor, domains: Sequence[str]) -> Iterator[tuple[str, SearchRecord]]:
        from habcast.recipes.forecast.domain import train_domain

        for domain in domains:
            yield domain, train_domain(self.workspace, executor, domain)

    def findings(self, hindcasts: Mapping[str, xr.Dataset], maps: "Maps") -> "Findings":
        from habcast.recipes.forecast.findings import forecast_findings

        groups = read_json(self.workspace.pool / "pool.json")["groups"]
        return forecast_findings(self.workspace.params, hindcasts, groups, maps)


RECIPE = ForecastRecipe
