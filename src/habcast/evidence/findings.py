"""What a row found. Water is clear only by an explicit zero or "none", or by a plainly different taxon."""

from typing import Any

import numpy as np
import pandas as pd

from habcast.evidence.records import Finding
from habcast.evidence.rules import STRONG_VALUE
from habcast.evidence.taxa import Taxon, identify


def taxa(names: pd.Series, species: str) -> pd.Series:
    return names.map({name: identify(name, species) for name in names.unique()})


def believed_none(value: Any, level: float) -> Any:
    """Whether "no bloom" on a row is believed. With a level any count decides instead, and otherwise a strong one."""
    return np.isnan(value) if level else ~(value >= STRONG_VALUE)


def findings(taxon: Any, value: Any, *, stated: Any, positioned: Any, level: float) -> np.ndarray:
    """Each row's finding.

    `stated` marks the rows that say, apart from any count, that their taxon was seen. Such a row needs no count
    unless the study has a level to reach.
    """
    counted, target = ~np.isnan(value), taxon == Taxon.TARGET
    cases = {
        Finding.OTHER_TAXON: taxon == Taxon.OTHER,
        Finding.CLEAR: (value == 0) | ((taxon == Taxon.NONE) & ~counted),
        # Under the level, it is no bloom whatever was counted.
        Finding.VALUE: counted & (target | (value < level)),
        Finding.PRESENT: target & stated & (not level),
        Finding.CALLED_OFF: (taxon == Taxon.BLANK) & ~counted & ~positioned,
    }
    return np.select(list(cases.values()), list(cases), Finding.UNREADABLE)
