"""Set aside the readings that Great Expectations finds unexpected, in training, the morning run and `habcast inspect`.

A reading's fate depends on itself and on earlier readings only, so that hindcasts cannot leak.
"""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from habcast.config.study import CELLS_PER_LITRE, Quality
from habcast.grid.lattice import Box
from habcast.observations import suites
from habcast.observations.batches import make_batch, variable_columns, with_variables
from habcast.observations.strays import BLOOM_RECORD, CORRECT_IT, LISTED, describe, place_of, tally, words
from habcast.observations.verdicts import SOUND, UNSEEN, Ledger, Outcome, Verdict, ask, kept_at
from habcast.variables import VARIABLES, Variables
from habcast.workspace import TEMPLATE, Workspace

UNDATED = "has a date that cannot be read"


@dataclass(frozen=True)
class Checks:
    """What readings are judged by. The defaults are for a file outside any study."""

    folder: Path = TEMPLATE / "expectations"
    region: Box | None = None
    variables: Variables = field(default_factory=VARIABLES.copy)
    quality: Quality = field(default_factory=Quality)
    record_unit: str = CELLS_PER_LITRE
    kept: Path | None = None  # the folder of earlier verdicts
    afresh: bool = False  # judge every reading, and replace the earlier verdicts

    @classmethod
    def of(cls, workspace: Workspace, *, afresh: bool = False) -> Checks:
        params, kept = workspace.params, workspace.cache / "verdicts"
        study = params.grid.region, params.known_variables, params.quality, params.labels.unit
        return cls(workspace.expectations, *study, kept, afresh)

    def label(self, variable: str) -> str:
        return "bloom records" if variable == BLOOM_RECORD else self.variables[variable].label

    def unit(self, variable: str) -> str:
        return self.record_unit if variable == BLOOM_RECORD else self.variables[variable].units

    def expectations(self, kind: str, batch: pd.DataFrame) -> list[suites.Expectation]:
        return suites.applying(self.folder, kind, self.variables, [*batch.columns, *variable_columns(batch)])

    def ask(self, batch: pd.DataFrame, expectations: list[suites.Expectation]) -> Verdict:
        batch = with_variables(batch, suites.mentioned(expectations, self.variables))
        return ask(batch, expectations, self.quality.model_dump())


@dataclass(frozen=True)
class Screened:
    source: str
    kind: str  # the name of its suite
    readings: pd.DataFrame
    batch: pd.DataFrame
    strays: pd.DataFrame  # LISTED, indexed like the readings
    verdicts: dict[str, Verdict]  # by variable, on the readings that were judged just now

    @property
    def tally(self) -> pd.DataFrame:
        return tally(self.readings.variable, self.strays).assign(source=self.source)

    @property
    def errors(self) -> list[str]:
        """A sentence for each expectation that could not be run."""
        outcomes = [outcome for verdict in self.verdicts.values() for outcome in verdict.outcomes]
        return list(dict.fromkeys(outcome.sentence(self.source) for outcome in outcomes if outcome.error))

    def refusal(self, max_bad_share: float) -> str:
        """Why the source is too bad to use, or nothing."""
        reasons, counts = [], self.tally
        for row in counts[counts.bad_share > max_bad_share].to_dict("records"):
            strays = self.strays[self.strays.variable == row["variable"]]
            worst = strays.groupby(["file", "problem"], observed=True).value.transform("size").idxmax()
            reasons.append(
                f"{describe(strays.loc[worst])}\n{row['set_aside']:,} of {row['readings']:,} such readings in "
                f"{self.source} are bad ({row['bad_share']:.1%}), and quality.max_bad_share allows "
                f"{100 * max_bad_share:g}%. {strays.remedy[worst]}"
            )
        return "\n".join(reasons)

    def judge_whole(self, checks: Checks) -> Verdict:
        """On all the readings together."""
        return checks.ask(self.batch, list(filter(suites.judges_whole, checks.expectations(self.kind, self.batch))))

    def failures(self, whole: Verdict) -> list[str]:
        """A sentence for each outcome that makes the source unusable."""
        return [self.sentence(outcome) for outcome in whole.outcomes if outcome.stops]

    def sentence(self, outcome: Outcome) -> str:
        """For an expectation that the whole source does not meet."""
        first = place_of(self.readings.loc[self.batch.index[outcome.rows[0]]]) if len(outcome.rows) else ""
        return outcome.sentence(self.source, first)


def suite_of(kind: str) -> str:
    """The suite for a kind of source."""
    return kind if kind in ("stations", "fields") else "sightings"


def screen(
    source: str, kind: str, readings: pd.DataFrame, checks: Checks, since: pd.Timestamp = pd.Timestamp.min
) -> Screened:
    """Judge station readings, a summary of fields, or bloom records.

    Readings before `since` only show how long a later value has stood unchanged.
    """
    if (kind := suite_of(kind)) == "sightings":
        readings = readings.assign(variable=BLOOM_RECORD, time=readings.date)
    elif kind == "fields":
        readings = readings[(readings.valid_cells > 0) | readings.variable.isin(VARIABLES)]  # clouds are no fault
    batch = make_batch(kind, readings, checks.region)
    if (earlier := readings.time < since).any():
        batch, readings = batch[~(batch.time < since)], readings[~earlier]

    found = [_own_problems(readings, batch)]
    verdicts: dict[str, Verdict] = {}
    for variable in map(str, sorted(batch.variable.unique())):
        part = batch[batch.variable == variable]
        expectations = list(filter(suites.sets_aside, checks.expectations(kind, part)))
        failed, verdict = _first_failed(part, expectations, checks, Path(source, variable))
        verdicts |= {variable: verdict} if verdict else {}
        for number in np.unique(failed[failed != SOUND]):
            reason = words(source, variable, expectations[number], checks.variables)
            found.append(part.loc[failed == number, ["value"]].assign(**reason))
    strays = pd.concat(found)
    strays = strays[~strays.index.duplicated()].sort_index()
    about = readings.loc[strays.index]
    strays = strays.assign(source=source, file=about.file.astype(str), row=about.get("row"), time=about.time)
    names = about.variable.astype(str)
    strays = strays.assign(variable=names, unit=names.map(checks.unit), label=names.map(checks.label))
    return Screened(source, kind, readings, batch, strays[LISTED], verdicts)


def _own_problems(readings: pd.DataFrame, batch: pd.DataFrame) -> pd.DataFrame:
    """Rows that could not be read in full, whatever the suites make of the rest of them."""
    problems = readings.problem if "problem" in readings else pd.Series("", readings.index)
    problems = problems.mask(readings.time.isna(), UNDATED)
    problems = problems[problems != ""].astype(str)
    return (
        batch.loc[batch.index.isin(problems.index), ["value"]]
        .join(problems.rename("problem"))
        .assign(remedy=CORRECT_IT)
    )


def _first_failed(
    batch: pd.DataFrame, expectations: list[suites.Expectation], checks: Checks, name: Path
) -> tuple[np.ndarray, Verdict | None]:
    """The first expectation that each row fails, or SOUND. The verdict is None if no row had to be judged."""
    grounds = expectations, checks.quality.model_dump()
    ledger = Ledger(kept_at(checks.kept / name, ".npy", *grounds)) if checks.kept else None
    keys = Ledger.keys(batch)
    failed = ledger.look_up(keys) if ledger and not checks.afresh else np.full(len(batch), UNSEEN)
    if not (new := failed == UNSEEN).any():
        return failed, None
    verdict = checks.ask(batch[new], expectations)
    failed[new] = verdict.first_failed(new.sum())
    if ledger and not any(outcome.error for outcome in verdict.outcomes):
        ledger.enter(keys[new], failed[new], replace=checks.afresh)
    return failed, verdict
