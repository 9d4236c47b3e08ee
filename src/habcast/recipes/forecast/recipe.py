"""The forecast recipe, stage by stage."""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Executor
from typing import TYPE_CHECKING, Any

import xarray as xr

from habcast.files import read_json
from habcast.observations.truth import Seasons
from habcast.recipes.base import Recipe
from habcast.recipes.jobs import load_tensorflow
from habcast.targets import COAST
from habcast.tracking.searches import SearchRecord
from habcast.workers import workers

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

    def coast(self) -> None:
        from habcast.recipes.forecast.coast import train_coast

        with workers(self.workspace.params.compute, prepare=load_tensorflow) as executor:
            train_coast(self.workspace, executor)

    def findings(self, hindcasts: Mapping[str, xr.Dataset], maps: Maps) -> Findings:
        from habcast.recipes.forecast.findings import forecast_findings, on_inferred_maps
        from habcast.recipes.forecast.place_findings import with_places
        from habcast.scoring.paper_table import TABLE_4
        from habcast.scoring.place_hindcasts import open_place_hindcasts

        groups = read_json(self.workspace.pool / "pool.json")["groups"]
        found = forecast_findings(self.workspace.params, hindcasts, groups, maps)
        if (table := self.workspace.model(COAST) / TABLE_4).exists():
            found.sections.append(on_inferred_maps(read_json(table)))
        return with_places(found, self.workspace.params, open_place_hindcasts(self.workspace))


RECIPE = ForecastRecipe
