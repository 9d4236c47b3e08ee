"""Run suites with Great Expectations and build its Data Docs. The only module that imports it."""

from pathlib import Path

import great_expectations as gx
import pandas as pd
from great_expectations.data_context.types.base import (
    DataContextConfig,
    InMemoryStoreBackendDefaults,
    ProgressBarsConfig,
)
from great_expectations.exceptions import GreatExpectationsError

from habcast.config.study import Quality
from habcast.errors import HabcastError
from habcast.observations.suites import Expectation


class Judge:
    def __init__(self, quality: Quality) -> None:
        self.limits = quality.model_dump()
        config = DataContextConfig(
            store_backend_defaults=InMemoryStoreBackendDefaults(init_temp_docs_sites=False),
            analytics_enabled=False,
            progress_bars=ProgressBarsConfig(globally=False),
        )
        self.context = gx.get_context(project_config=config, mode="ephemeral")
        self.frames = self.context.data_sources.add_pandas("habcast")

    def failures(self, name: str, batch: pd.DataFrame, expectations: list[Expectation]) -> list[str]:
        """A sentence for each expectation that the batch does not meet."""
        try:
            suite = self.context.suites.add(gx.ExpectationSuite(name, expectations=expectations))
        except (GreatExpectationsError, ValueError, TypeError) as error:
            raise HabcastError(f"Great Expectations refuses the suites in expectations/ for {name}: {error}") from error
        data = self.frames.add_dataframe_asset(name).add_batch_definition_whole_dataframe(name)
        definition = self.context.validation_definitions.add(gx.ValidationDefinition(name=name, data=data, suite=suite))
        outcome = definition.run(batch_parameters={"dataframe": batch}, expectation_parameters=self.limits)
        return [
            f"{name} fails {config.type} on {config.kwargs.get('column', 'the table')}. "
            "Correct the data, or the suite in expectations/."
            for result in outcome.results
            if not result.success and (config := result.expectation_config)
        ]

    def write_docs(self, folder: Path) -> None:
        site = {
            "class_name": "SiteBuilder",
            "show_how_to_buttons": False,
            "store_backend": {"class_name": "TupleFilesystemStoreBackend", "base_directory": str(folder.resolve())},
            "site_index_builder": {"class_name": "DefaultSiteIndexBuilder"},
        }
        self.context.add_data_docs_site("habcast", site)  # type: ignore[arg-type]
        self.context.build_data_docs()
