"""Whether a new version may replace the champion."""

import xarray as xr

from habcast.model.hindcast import MODEL
from habcast.scoring.scores import average_precision, brier

TOLERANCE = 1e-6  # rounding, not skill


def verdict(new: xr.Dataset, champion: xr.Dataset) -> tuple[bool, str]:
    """No worse in Brier score and average precision, on the observed cell-days and leads that both hindcasts hold."""
    ours, theirs = xr.align(new, champion.probability.sel(forecast=MODEL), join="inner", exclude=["forecast"])
    known = ours.observed.values > 0
    if not theirs.size or not known.any():
        return False, "It shares no hindcast day, lead and cell with the champion, so the two cannot be compared."
    if any(theirs.sizes[axis] < champion.sizes[axis] for axis in ("lat", "lon")):
        return False, "It does not cover all of the champion's cells."
    bloom = ours.bloom.values[known] > 0
    passed, findings = True, []
    for name, score, sign in (("Brier score", brier, -1), ("average precision", average_precision, 1)):
        by_lead = [
            [score(lead[known], bloom) for lead in model.values]
            for model in (ours.probability.sel(forecast=MODEL), theirs)
        ]
        if None in by_lead[0]:
            continue
        mine, other = (sum(filter(None, scores)) / len(scores) for scores in by_lead)
        passed &= sign * (mine - other) >= -TOLERANCE
        findings.append(f"{name} {mine:.5f} against {other:.5f}")
    outcome = "No worse" if passed else "Worse"
    return passed, f"{outcome} than the champion on {known.any(axis=(1, 2)).sum()} shared days: {'; '.join(findings)}."
