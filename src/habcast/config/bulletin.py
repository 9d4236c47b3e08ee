"""The `bulletin` block: the daily run and its page."""

from itertools import pairwise
from typing import Annotated, Literal, Self

from pydantic import Field, field_validator, model_validator

from habcast.config.base import Block

# Official alerts go by what was measured, and only an authority may give one.
OFFICIAL = ("notice", "advisory", "watch", "warning", "alert", "주의", "경보", "특보", "관심", "경계", "심각")
RESERVED = ("unknown", "not covered", "out of season")
CELLS_PER_LITRE = {"cells/L": 1, "cells/mL": 1000}

# Codes end up in file names and in the page's style sheet.
LanguageCode = Annotated[str, Field(pattern=r"^[a-z]{2,3}(-[A-Za-z0-9]{2,8}){0,2}$")]
Word = Annotated[str, Field(min_length=1, max_length=40)]


def _unofficial(name: str) -> str:
    if any(word in name.casefold() for word in OFFICIAL + RESERVED):
        raise ValueError(f"{name!r} reads like an official alert level or a status; name the band for its chance")
    return name


class Band(Block):
    name: str = Field(min_length=1, max_length=20)
    at_least: float = Field(ge=0, lt=1)

    _named_for_its_chance = field_validator("name")(_unofficial)


class Bulletin(Block):
    max_report_age_days: int = Field(2, ge=0, le=60)
    recent_days: int = Field(7, ge=1, le=60)
    site_reach_km: float = Field(5, ge=0, le=50)
    bands: list[Band] = Field(
        [
            Band(name="low", at_least=0),
            Band(name="moderate", at_least=0.05),
            Band(name="elevated", at_least=0.2),
            Band(name="high", at_least=0.5),
        ],
        min_length=2,
        max_length=6,
    )
    bloom: Word = "algal bloom"
    site: Word = "site"
    sites: Word = "sites"
    unit: Literal["cells/L", "cells/mL"] = "cells/L"
    publisher: str = ""
    languages: list[LanguageCode] = Field(["en"], min_length=1, max_length=6)
    # The texts are values, because DVC breaks a long key across lines when it rewrites params.yaml.
    translations: list[dict[Literal["text"] | LanguageCode, str]] = []

    def phrases(self, code: str) -> dict[str, str]:
        return {entry["text"]: entry[code] for entry in self.translations if code in entry}

    @field_validator("bands")
    @classmethod
    def _ascending(cls, bands: list[Band]) -> list[Band]:
        if bands[0].at_least or any(lower.at_least >= upper.at_least for lower, upper in pairwise(bands)):
            raise ValueError("at_least must be 0 for the first band, and rise from each band to the next")
        if len({band.name for band in bands}) < len(bands):
            raise ValueError("give each band a name of its own")
        return bands

    @model_validator(mode="after")
    def _sound_languages(self) -> Self:
        if len(set(self.languages)) < len(self.languages):
            raise ValueError("list each language once")
        for entry in self.translations:
            if "text" not in entry:
                raise ValueError(f"the translation {entry} needs `text`, the words that it stands for")
            if entry["text"] in {band.name for band in self.bands}:
                _unofficial(" ".join(entry.values()))
        return self
