"""The archive's chances for stations, beside the samples that were then taken."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from habcast.daily.archive import Issue
from habcast.daily.verify_places import COLUMNS, joined_cases
from habcast.evidence.stations import Results, Stations
from habcast.observations.view import Observations
from habcast.scoring.hindcasts import MODEL
from habcast.seasons import day_numbers


def sampled_cases(issues: Sequence[Issue], observations: Observations) -> pd.DataFrame:
    """A case for each sample, lead and level that was forecast in season and without doubt."""
    stations = Stations.of(observations.records)
    results = Results.of(observations.records, stations)

    def judged() -> Iterator[pd.DataFrame]:
        for issue in issues:
            if (table := issue.places()) is None:
                continue
            table = table[(table.first_lead == table.last_lead) & (table.doubted == "no")]
            # Out of season only the high chances are known, and they alone would flatter any score.
            table = table[~table.last_lead.isin(table.last_lead[table.probability.isna()])]
            valid = day_numbers([issue.day])[0] + table.last_lead.to_numpy()
            day, value = results.latest(stations.numbers(table.site.to_numpy(object)), valid)
            outcome = np.where(day == valid, value >= table.level, np.nan)
            cases = table.assign(kind=issue.kind, issue_date=issue.day, outcome=outcome, **{MODEL: table.probability})
            yield cases[COLUMNS].dropna()

    return joined_cases(list(judged()))
