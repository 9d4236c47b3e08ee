"""The validate stage: judge raw readings, report, and write daily values if all is well."""

import shutil
from pathlib import Path

import pandas as pd

from habcast.errors import HabcastError
from habcast.files import atomic, read_json, write_json
from habcast.observations import suites
from habcast.observations.checked import Checker
from habcast.observations.completeness import completeness, shortfalls, training_days
from habcast.observations.judge import Judge
from habcast.observations.screening import Screened
from habcast.observations.view import Observations
from habcast.sources.ingest import RECEIPTS, Receipt
from habcast.sources.listing import unmatched_files
from habcast.sources.tables.writing import write_csv
from habcast.workspace import Workspace


def validate(workspace: Workspace, ingested: Path, target: Path, report_folder: Path) -> None:
    """Write daily values to `target`, or raise. The report is written either way."""
    params, quality = workspace.params, workspace.params.quality
    receipts: dict[str, Receipt] = read_json(ingested / RECEIPTS)
    if not receipts.keys() & params.feeds:
        raise HabcastError(
            "No file of bloom records was read. Add a source of kind sightings or places to params.yaml."
        )
    judge = Judge(quality)
    problems, verdicts, strays, tallies = [], [], [], []
    summary: dict[str, float] = {}
    with atomic(target) as scratch:
        checker = Checker(workspace, ingested, scratch)
        for name, receipt in receipts.items():
            screened = checker.screen(name)
            readings = screened.readings
            counts = {**receipt["counts"], "readings": len(readings), "set aside": len(screened.strays)}
            if len(readings) or not params.sources[name].optional:
                verdicts += judge.failures(f"source-{name}", screened.batch, _tolerant(screened, quality.max_bad_share))
            problems.append(screened.refusal(quality.max_bad_share))
            counts |= checker.add(screened, receipt)
            if not len(readings) and not params.sources[name].optional:
                problems.append(f"The files of sources.{name} hold no record for this study. Try `habcast inspect`.")
            strays += [screened.strays, _files_left_out(name, receipt)]
            tallies.append(screened.tally)
            summary |= {f"{name}_{reason.replace(' ', '_')}": count for reason, count in counts.items()}
        observations, inputs = checker.observations(), checker.readings()
        checker.store(observations, inputs)

        tally = pd.concat(tallies, ignore_index=True)
        verdicts += judge.failures("strays", tally, suites.load(workspace.expectations, "strays"))
        try:
            days = completeness(training_days(observations, params), inputs, params)
        except HabcastError as error:
            problems.append(str(error))
        else:
            verdicts += judge.failures("coverage", days, suites.load(workspace.expectations, "coverage"))
            problems += shortfalls(days, quality.max_missing_share)
            summary |= dict(zip("missing_share_" + days.variable, days.missing_share.round(4), strict=True))
        inputs.close()

        shutil.rmtree(report_folder / "data_docs", ignore_errors=True)
        judge.write_docs(report_folder / "data_docs")
        strays += [_repeats(observations), _unmatched(workspace)]
        write_csv(
            report_folder / "set_aside.csv",
            pd.concat(strays).drop(columns=["remedy", "label"]).astype({"row": "Int64"}),
        )
        totals = {"readings": int(tally.readings.sum()), "set_aside": int(tally.set_aside.sum())}
        write_json(report_folder / "summary.json", totals | summary)
        # Our own sentences name the file and date, so they go first. The rest come from checks that a user added.
        if message := "\n".join(filter(None, problems)) or "\n".join(verdicts):
            raise HabcastError(f"{message}\nSee set_aside.csv and data_docs/index.html in {report_folder}.")


def _files_left_out(source: str, receipt: Receipt) -> pd.DataFrame:
    problems = dict.fromkeys(receipt["skipped"], "is no data file, and was skipped") | receipt["unreadable"]
    return pd.DataFrame({"source": source, "file": list(problems), "problem": list(problems.values())})


def _unmatched(workspace: Workspace) -> pd.DataFrame:
    files = list(map(workspace.label, unmatched_files(workspace)))
    return pd.DataFrame({"file": files, "problem": "matches no source"})


def _repeats(observations: Observations) -> pd.DataFrame:
    records = observations.records.to_frame()
    records = records[~records.from_text & records.lat.notna()]
    again = records[records.duplicated(["date", "lat", "lon", "finding", "value"])]
    return again[["file", "row", "value"]].assign(time=again.date, problem="repeats another record, and counts once")


def _tolerant(screened: Screened, max_bad_share: float) -> list[suites.Expectation]:
    """The checks that set readings aside pass as long as few readings fail them."""
    return [
        {**item, "kwargs": {"mostly": 1 - max_bad_share, **item["kwargs"]}}
        if item["type"] in (suites.BETWEEN, suites.NOT_NULL)
        else item
        for item in screened.expectations
    ]
