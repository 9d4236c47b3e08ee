"""The plain record of a search, which stages store and MLflow shows."""

from typing import Any, TypedDict


class TrialRecord(TypedDict):
    params: dict[str, Any]
    scores: dict[str, float]
    curves: dict[str, list[float]]
    pruned: bool


class SearchRecord(TypedDict):
    name: str
    key: str  # the same for the same data, code and settings
    best: dict[str, Any]
    trials: list[TrialRecord]
