"""`habcast fetch`: plan the files, get them and say what happened."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence

from habcast.errors import HabcastError
from habcast.sources.download import details, nifs, sizes
from habcast.sources.download.fetcher import Fetcher, open_fetcher
from habcast.sources.download.jobs import JOURNAL, Job, Journal
from habcast.sources.download.periods import Needs, Period
from habcast.sources.download.services import GFS, HYCOM, NIFS, Plan, plan
from habcast.workspace import Workspace

REASONS_SHOWN = 5


def estimate(
    workspace: Workspace, period: Period, services: Sequence[str], needs: Needs, *, retry_gaps: bool = False
) -> None:
    journal = Journal(workspace.data, period.now, retry_gaps=retry_gaps)
    for service in services:
        print(sizes.describe(service, plan(service, workspace.params, period, needs).expected, journal))


def fetch(
    workspace: Workspace,
    period: Period,
    services: Sequence[str],
    needs: Needs,
    *,
    retry_gaps: bool = False,
    consent: sizes.Consent = lambda: False,
) -> None:
    """`consent` is called before a large download, once its size has been printed."""
    params, problems = workspace.params, []
    with open_fetcher(workspace, Journal(workspace.data, period.now, retry_gaps=retry_gaps)) as fetcher:
        for service in services:
            if service == NIFS and not nifs.api_key():
                print(f"nifs: skipped, because {nifs.KEY} is not set")
                # Training can take its labels from workbooks, but an issue day needs the feed.
                if period.issue or len(services) == 1:
                    problems.append(f"NIFS needs its key in the environment variable {nifs.KEY}.")
                continue
            planned = plan(service, params, period, needs)
            fetcher.client.allow_bytes(math.inf)
            fetcher.client.allow_seconds(60 * params.fetch.issue_day_minutes if period.issue else math.inf)
            if service == HYCOM and period.issue:
                jobs = _ocean_for_issue_day(fetcher, planned, period)
            elif sizes.agree(fetcher, service, planned.past, consent):
                jobs = _in_order(fetcher, service, planned, period)
            else:
                problems.append(f"The large download from {service} was not made. To agree to it, add --yes.")
                continue
            _summarise(service, jobs, fetcher)
    if fetcher.failed:
        problems.append(
            f"{len(fetcher.failed):,} file(s) could not be fetched, and are not recorded as gaps. "
            "Everything else is kept: run the same command again to get them."
        )
    if problems:
        raise HabcastError("\n".join(problems))


def _in_order(fetcher: Fetcher, service: str, planned: Plan, period: Period) -> list[Job]:
    """Fetch the plan. Returns the jobs to report on."""
    gfs = fetcher.client.settings.gfs
    connections = gfs.connections if service == GFS and gfs else 1
    fetcher.run(planned.past, service, connections)
    if service == NIFS:
        details.share_details(fetcher.journal.data / nifs.FOLDER)
    if service == GFS and period.issue and planned.past:
        return planned.past + _newest_complete(fetcher, planned.forecasts, connections)
    return planned.past


def _ocean_for_issue_day(fetcher: Fetcher, planned: Plan, period: Period) -> list[Job]:
    """Requests are slow, so the forecast goes first, none goes past the end of the run, and no day comes twice."""
    tried: list[Job] = []
    ended: set[str] = set()
    for job in next(iter(planned.forecasts), []):
        if not ended.issuperset(job.variables):
            fetcher.run([job], f"hycom forecast {job.time:%Y-%m-%d}")
            tried.append(job)
            if not fetcher.holds(job) and job.path not in fetcher.failed and job.time > period.now:
                ended.update(job.variables)
    if planned.past and not planned.forecasts:
        print("hycom: no forecast is kept for this day, so only the days up to it are fetched")
    elif ended:
        print("hycom: the newest run ends before the last day of the forecast")
    whole = [job for job in tried if fetcher.holds(job) and not fetcher.journal.gap(job)]
    fed = {(job.time, name) for job in whole for name in job.variables}
    past = [job for job in reversed(planned.past) if not all((job.time, name) in fed for name in job.variables)]
    fetcher.run(past, HYCOM)
    return past + tried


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
