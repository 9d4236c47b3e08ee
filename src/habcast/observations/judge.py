"""Run expectations with Great Expectations, and render its results. The only module that imports it."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import great_expectations as gx
import numpy as np
import pandas as pd
from great_expectations.core.expectation_validation_result import ExpectationValidationResult
from great_expectations.data_context.types.base import (
    DataContextConfig,
    InMemoryStoreBackendDefaults,
    ProgressBarsConfig,
)
from great_expectations.exceptions import GreatExpectationsError
from great_expectations.expectations.expectation import Expectation as Built
from great_expectations.expectations.expectation_configuration import ExpectationConfiguration
from great_expectations.render.renderer import ValidationResultsPageRenderer
from great_expectations.render.view import DefaultJinjaPageView

from habcast.observations.suites import Expectation
from habcast.observations.verdicts import Outcome, Verdict

EVERY_ROW = {"result_format": "COMPLETE", "return_unexpected_index_query": False}
PLACE = "habcast_place"  # of an expectation in its suite, since results come in another order
SETTINGS = ("type", "kwargs", "description", "notes", "severity")
# Bare values and positions in a batch tell a reader nothing. The pages name the file and row in their place.
SAMPLES = ("unexpected_list", "unexpected_index_list", "partial_unexpected_list", "partial_unexpected_index_list")
LONGEST_ERROR = 300


def judge(batch: pd.DataFrame, expectations: list[Expectation], parameters: Mapping[str, Any]) -> Verdict:
    """An expectation that Great Expectations refuses or cannot run fails, with its error."""
    outcomes, built = {}, []
    for place, item in enumerate(expectations):
        try:
            built.append(_build(item, place))
        except (GreatExpectationsError, ValueError, TypeError) as error:
            outcomes[place] = Outcome(item, met=False, rows=np.array([], int), error=_brief(error.__cause__ or error))
    report = (
        _frames()
        .get_batch({"dataframe": batch.reset_index(drop=True)})
        .validate(gx.ExpectationSuite("habcast", built), result_format=EVERY_ROW, expectation_parameters=parameters)
    )
    for result in report.results:
        place = result.expectation_config.meta[PLACE]
        rows = np.array(result.result.get("unexpected_index_list") or [], int)
        outcomes[place] = Outcome(expectations[place], bool(result.success), rows, _error(result))
        for key in (*SAMPLES, "partial_unexpected_counts"):
            result.result.pop(key, None)
    return Verdict([outcomes[place] for place in range(len(expectations))], report)


def as_html(verdict: Verdict) -> str:
    """The tables of Great Expectations' Data Docs, without its overview and the scripts that it loads from the web."""
    document = ValidationResultsPageRenderer().render(verdict.report)
    return _view().render(document, template="results.j2")


def _build(item: Expectation, place: int) -> Built:
    settings = {key: item[key] for key in SETTINGS if item.get(key) is not None}
    # The rows that fail are needed as positions, whatever form of result a suite asks for.
    settings["kwargs"] = {key: value for key, value in item["kwargs"].items() if key != "result_format"}
    return ExpectationConfiguration(**settings, meta={PLACE: place}).to_domain_obj()


def _error(result: ExpectationValidationResult) -> str:
    """It has one record of an exception, or one for each metric."""
    info = result.exception_info or {}
    records = [info] if "raised_exception" in info else info.values()
    return next((_brief(record["exception_message"]) for record in records if record["raised_exception"]), "")


def _brief(error: object) -> str:
    return " ".join(str(error).split())[:LONGEST_ERROR].rstrip(".") or "no reason is given"


@cache
def _frames() -> Any:
    config = DataContextConfig(
        store_backend_defaults=InMemoryStoreBackendDefaults(init_temp_docs_sites=False),
        analytics_enabled=False,
        progress_bars=ProgressBarsConfig(globally=False),
    )
    source = gx.get_context(project_config=config, mode="ephemeral").data_sources.add_pandas("habcast")
    return source.add_dataframe_asset("readings").add_batch_definition_whole_dataframe("readings")


@cache
def _view() -> DefaultJinjaPageView:
    return DefaultJinjaPageView(custom_views_directory=Path(__file__).parent / "templates")
