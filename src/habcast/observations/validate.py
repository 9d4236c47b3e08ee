"""The validate stage: judge raw readings, report, and write daily values if all is well."""

from pathlib import Path

import pandas as pd

from habcast.errors import HabcastError
from habcast.files import atomic, read_json, write_json
from habcast.observations import suites
from habcast.observations.checked import Checker
from habcast.observations.completeness import completeness, shortfalls, training_days
from habcast.observations.data_docs import DataDocs
from habcast.observations.screening import Checks
from habcast.observations.verdicts import ask
from habcast.observations.view import Observations
from habcast.progress import tracked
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
    problems, failures, strays, tallies, files = [], [], [], [], []
    summary: dict[str, float] = {}
    with atomic(target) as scratch:
        checker = Checker(workspace, ingested, scratch, afresh=True)
        docs = DataDocs(params.study, checker.checks)
        for name, receipt in tracked(receipts.items(), "Sources checked"):
            screened = checker.screen(name)
            readings, whole = screened.readings, None
            counts = {**receipt["counts"], "readings": len(readings), "set aside": len(screened.strays)}
            if len(readings):
                whole = screened.judge_whole(checker.checks)
                failures += [*screened.errors, *screened.failures(whole)]
            elif not params.sources[name].optional:
                problems.append(f"The files of sources.{name} hold no record for this study. Try `habcast inspect`.")
            problems.append(screened.refusal(quality.max_bad_share))
            counts |= checker.add(screened, receipt)
            docs.add_source(screened, whole)
            strays.append(screened.strays.drop(columns=["remedy", "label"]))
            files.append(_files_left_out(name, receipt))
            tallies.append(screened.tally)
            summary |= {f"{name}_{reason.replace(' ', '_')}": count for reason, count in counts.items()}
        observations, inputs = checker.observations(), checker.readings()
        checker.store(observations, inputs)

        tally = pd.concat(tallies, ignore_index=True)
        failures += _judge_table("strays", tally, checker.checks, docs)
        try:
            days = completeness(training_days(observations, params), inputs, params)
        except HabcastError as error:
            problems.append(str(error))
        else:
            failures += _judge_table("coverage", days, checker.checks, docs)
            problems += shortfalls(days, quality.max_missing_share)
            summary |= dict(zip("missing_share_" + days.variable, days.missing_share.round(4), strict=True))
        inputs.close()

        # Our own sentences name the file and date, so they go first. The rest come from checks that a user added.
        reasons = list(filter(None, problems)) or failures
        left_out = pd.concat([*files, _unmatched(workspace)])
        docs.write(report_folder / "data_docs", reasons, left_out)
        listed = pd.concat([*strays, _repeats(observations), left_out])
        write_csv(report_folder / "set_aside.csv", listed.astype({"row": "Int64"}))
        totals = {"readings": int(tally.readings.sum()), "set_aside": int(tally.set_aside.sum())}
        write_json(report_folder / "summary.json", totals | summary)
        if reasons:
            raise HabcastError("\n".join([*reasons, f"See set_aside.csv and data_docs/index.html in {report_folder}."]))


def _judge_table(name: str, table: pd.DataFrame, checks: Checks, docs: DataDocs) -> list[str]:
    """Run a suite on a table with a row for each variable. Returns a sentence for each failure."""
    verdict = ask(table, suites.load(checks.folder, name), checks.quality.model_dump())
    docs.add_table(name, table, verdict)
    names = table.variable + " in " + table.source if "source" in table else table.variable
    return [
        outcome.sentence(name, "".join(names.iloc[outcome.rows[:1]])) for outcome in verdict.outcomes if outcome.stops
    ]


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
