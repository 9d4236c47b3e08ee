"""The forecast recipe for stations, stage by stage. There are no domains, so the pooled model is the one in service."""

from collections.abc import Mapping
from concurrent.futures import Executor
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from habcast.recipes.forecast.recipe import ForecastRecipe
from habcast.targets import COAST

if TYPE_CHECKING:
    from habcast.scoring.findings import Findings
    from habcast.tracking.gate import GateCases


class StationRecipe(ForecastRecipe):
    def pool(self) -> dict[str, Any]:
        from habcast.observations.checked import open_readings, open_records
        from habcast.recipes.forecast.pooling import train_pooled
        from habcast.recipes.stations.rows import write_rows
        from habcast.recipes.stations.search import StationSearch

        checked, params = self.workspace.checked, self.workspace.params
        write = partial(write_rows, self.workspace, open_records(checked).records, open_readings(checked, params))
        return train_pooled(self.workspace, write, StationSearch)

    def train(self, executor: Executor, targets: Mapping[str, Path]) -> None:
        from habcast.recipes.stations.coast import train_stations

        train_stations(self.workspace, executor, targets[COAST])

    def findings(self) -> Findings:
        from habcast.recipes.stations.findings import station_findings

        return station_findings(self.workspace)

    def gate_cases(self, bundle: Path) -> GateCases:
        from habcast.recipes.stations.gate_cases import sample_cases

        return sample_cases(self.workspace, bundle)


RECIPE = StationRecipe
