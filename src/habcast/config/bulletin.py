"""The `bulletin` block: the daily run and its page."""

from itertools import pairwise
from typing import Literal

from pydantic import Field, field_validator

from habcast.config.base import Block

# Official alerts go by cell density, which a forecast of presence cannot give.
OFFICIAL = ("notice", "advisory", "watch", "warning", "alert", "주의", "경보", "특보", "관심", "경계", "심각")
RESERVED = ("unknown", "not covered", "out of season")


class Band(Block):
    name: str = Field(min_length=1, max_length=20)
    korean: str = Field("", max_length=20)
    at_least: float = Field(ge=0, lt=1)

    @field_validator("name", "korean")
    @classmethod
    def _unofficial(cls, name: str) -> str:
        if any(word in name.casefold() for word in OFFICIAL + RESERVED):
            raise ValueError("this reads like an official alert level or a status; name the band for its chance")
        return name


class Bulletin(Block):
    max_report_age_days: int = Field(2, ge=0, le=60)
    recent_days: int = Field(7, ge=1, le=60)
    site_reach_km: float = Field(5, ge=0, le=50)
    bands: list[Band] = Field(
        [
            Band(name="low", korean="낮음", at_least=0),
            Band(name="moderate", korean="보통", at_least=0.05),
            Band(name="elevated", korean="다소 높음", at_least=0.2),
            Band(name="high", korean="높음", at_least=0.5),
        ],
        min_length=2,
        max_length=6,
    )
    language: Literal["en", "ko"] = "en"
    publisher: str = ""
    korean: dict[str, str] = {}

    @field_validator("bands")
    @classmethod
    def _ascending(cls, bands: list[Band]) -> list[Band]:
        if bands[0].at_least or any(lower.at_least >= upper.at_least for lower, upper in pairwise(bands)):
            raise ValueError("at_least must be 0 for the first band, and rise from each band to the next")
        if len({band.name for band in bands}) < len(bands):
            raise ValueError("give each band a name of its own")
        return bands
