"""`habcast fetch`: plan the files, get them and say what happened."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from rich.filesize import decimal

from habcast.config.params import Params
from habcast.errors import HabcastError
from habcast.sources.download import gfs, hycom, nifs
from habcast.sources.download.fetcher import Fetcher, open_fetcher
from habcast.sources.download.jobs import JOURNAL, Job, Journal
from habcast.sources.download.periods import Period
from habcast.workspace import Workspace

PLANS = {"nifs": nifs.plan, "gfs": gfs.plan, "hycom": hycom.plan}
REASONS_SHOWN = 5


def choose_services(params: Params, only: Sequence[str]) -> list[str]:
    configured = [name for name in PLANS if getattr(params.fetch, name)]
    if lacking := [name for name in only if name not in configured]:
        raise HabcastError(f"params.yaml has no fetch.{lacking[0]} block. docs/fetch.md shows how to add one.")
    if not configured:
        raise HabcastError(
            f"The {params.study.name} study has no service in the fetch block of params.yaml, so there is nothing to "
            "download. `habcast init DIR --study korea-gfs` makes one that has; docs/fetch.md shows how to add them."
        )
    return [name for name in configured if not only or name in only]


def estimate(workspace: Workspace, period: Period, services: Sequence[str], *, retry_gaps: bool = False) -> None:
    journal = Journal(workspace.data, period.now, retry_gaps=retry_gaps)
    for service in services:
        jobs = PLANS[service](workspace.params, period)
        if service == "gfs":
            jobs += next(iter(gfs.forecast_runs(workspace.params, period)), [])
        costs = [job.cost() for job in jobs if job.endpoints and journal.lacks(job)]
        requests, downloaded, stored = (int(sum(cost[part] for cost in costs)) for part in range(3))
        print(
            f"{service}: {len(costs):,} of {len(jobs):,} files to fetch in about {requests:,} requests, "
            f"{decimal(downloaded)} to download, {decimal(stored)} to store"
        )
    if "gfs" in services:
        print("A GFS file without a usable index is downloaded whole, which at 0.25 degrees is 55 times as much.")


def fetch(workspace: Workspace, period: Period, services: Sequence[str], *, retry_gaps: bool = False) -> None:
    params, problems = workspace.params, []
    with open_fetcher(workspace, Journal(workspace.data, period.now, retry_gaps=retry_gaps)) as fetcher:
        for service in services:
            if service == "nifs" and not nifs.api_key():
                print(f"nifs: skipped, because {nifs.KEY} is not set")
                # Training can take its labels from workbooks, but an issue day needs the feed.
                if period.issue or len(services) == 1:
                    problems.append(f"NIFS needs its key in the environment variable {nifs.KEY}.")
                continue
            jobs = PLANS[service](params, period)
            connections = params.fetch.gfs.connections if service == "gfs" and params.fetch.gfs else 1
            fetcher.run(jobs, service, connections)
            if period.issue and jobs and service == "gfs":
                jobs += _newest_complete(fetcher, gfs.forecast_runs(params, period), connections)
            if period.issue and jobs and service == "hycom" and not hycom.forecast(params, period):
                print("hycom: no forecast is kept for this day, so only the days up to it are fetched")
            _summarise(service, jobs, fetcher)
    if fetcher.failed:
        problems.append(
            f"{len(fetcher.failed):,} file(s) could not be fetched, and are not recorded as gaps. "
            "Everything else is kept: run the same command again to get them."
        )
    if problems:
        raise HabcastError("\n".join(problems))


def _newest_complete(fetcher: Fetcher, runs: Sequence[list[Job]], connections: int) -> list[Job]:
    """Fetch runs, newest first, until one is complete. Returns the jobs to report on."""
    tried: list[Job] = []
    for *earlier, last in runs:
        title = f"gfs run {last.time:%Y-%m-%d %HZ}"
        fetcher.run([last], title)  # a run is published in order, so its last file shows whether to go on
        tried.append(last)
        if fetcher.holds(last):
            fetcher.run(earlier, title, connections)
            tried += earlier
            if all(map(fetcher.holds, earlier)):
                print(f"{title} is the newest complete one")
                return tried
            if all(fetcher.holds(job) or job.path in fetcher.failed for job in earlier):
                break  # an outage: resuming this run beats starting an older one
    print("gfs: no complete forecast run was found for this day")
    return tried


def _summarise(service: str, jobs: Sequence[Job], fetcher: Fetcher) -> None:
    failed = {job.path: fetcher.failed[job.path] for job in jobs if job.path in fetcher.failed}
    gaps = {job.path: gap for job in jobs if (gap := fetcher.journal.gap(job)) and job.path not in failed}
    new = sum(job.path in fetcher.fetched for job in jobs)
    held = sum(map(fetcher.holds, jobs))
    print(f"{service}: {new:,} fetched, {held - new:,} already held, {len(gaps):,} gaps, {len(failed):,} failed")
    _list("gap", gaps)
    _list("failed", failed)
    if gaps:
        print(f"  data/{JOURNAL} lists every gap." + ("" if held else f" Nothing was found: check fetch.{service}."))


def _list(kind: str, reasons: Mapping[str, str]) -> None:
    paths = defaultdict(list)
    for path, reason in reasons.items():
        paths[reason].append(path)
    for reason, (first, *rest) in sorted(paths.items(), key=lambda item: -len(item[1]))[:REASONS_SHOWN]:
        print(f"  {kind}: {first}{f' and {len(rest):,} more' if rest else ''}: {reason}")
