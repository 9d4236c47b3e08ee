"""Whether a new version may replace the champion."""

import numpy as np
import xarray as xr

from habcast.scoring.cases import Cases
from habcast.scoring.hindcasts import MODEL, cases_of, scorable

TOLERANCE = 1e-6  # rounding, not skill


def verdict(new: xr.Dataset, champion: xr.Dataset) -> tuple[bool, str]:
    """No worse in Brier score and average precision, on the observed cell-days and leads that both forecast."""
    ours, theirs = xr.align(*(scorable(data.sel(forecast=[MODEL])) for data in (new, champion)), join="inner")
    known = ours.observed.values > 0
    if not theirs.probability.size or not known.any():
        return False, "It shares no hindcast day, lead and cell with the champion, so the two cannot be compared."
    if any(theirs.sizes[axis] < champion.sizes[axis] for axis in ("lat", "lon")):
        return False, "It does not cover all of the champion's cells."
    both = ours.probability.notnull() & theirs.probability.notnull()
    # Both are judged by today's records.
    rivals = [ours.assign(probability=data.probability.where(both)) for data in (ours, theirs)]
    cases = [[cases_of(rival, MODEL, lead) for lead in ours.lead.values] for rival in rivals]
    passed, findings = True, []
    for name, score, sign in (("Brier score", Cases.brier, -1), ("average precision", Cases.average_precision, 1)):
        mine, other = np.array([list(map(score, by_lead)) for by_lead in cases], float).mean(axis=1)
        if not np.isnan(mine):
            passed &= bool(sign * (mine - other) >= -TOLERANCE)
            findings.append(f"{name} {mine:.5f} against {other:.5f}")
    if not findings:
        return False, "On some lead it and the champion share no known forecast, so the two cannot be compared."
    outcome = "No worse" if passed else "Worse"
    return passed, f"{outcome} than the champion on {known.any(axis=(1, 2)).sum()} shared days: {'; '.join(findings)}."
