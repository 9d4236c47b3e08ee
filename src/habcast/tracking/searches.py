"""The plain record of a search, which stages store and MLflow shows."""

from typing import Any, TypedDict

DECIDING = "deciding_loss"  # the score whose lowest wins


class TrialRecord(TypedDict):
    name: str
    params: dict[str, Any]
    scores: dict[str, float]
    curves: dict[str, list[float]]  # by epoch
    seconds: float  # that its fits took to train
    pruned: bool


class SearchRecord(TypedDict):
    name: str
    domain: str
    key: str  # the same for the same data, code and settings
    follows: str  # the key of the search whose winner it starts from, if any
    datasets: dict[str, str]  # the digest of each
    trials: list[TrialRecord]
    # These are known at its end.
    best: dict[str, Any]
    chosen: list[int]  # the trials that make up its model, the winner first
    networks: list[str]  # those of its model, in words
    why: str
