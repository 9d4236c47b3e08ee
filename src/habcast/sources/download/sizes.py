"""How large a download is, and the user's consent to a large one."""

from collections import defaultdict
from collections.abc import Callable, Sequence

from rich.filesize import decimal

from habcast.sources.download.fetcher import Fetcher
from habcast.sources.download.jobs import Job, Journal

Consent = Callable[[], bool]
SAMPLES = 3  # files tried, until one comes, for each year of each archive
OVERRUN = 2  # a download may grow to this many times its measured size


def describe(service: str, jobs: Sequence[Job], journal: Journal) -> str:
    """An estimate that needs no request."""
    costs = [job.cost() for job in jobs if job.endpoints and journal.lacks(job)]
    requests, downloaded, stored, worst = (int(sum(part)) for part in zip((0, 0, 0, 0), *costs, strict=True))
    return (
        f"{service}: {len(costs):,} of {len(jobs):,} files to fetch in about {requests:,} requests, "
        f"{decimal(downloaded)} to download, {decimal(stored)} to store"
        + (f"; up to {decimal(worst)} to download if files come only whole" if worst > downloaded else "")
    )


def agree(fetcher: Fetcher, service: str, jobs: Sequence[Job], consent: Consent) -> bool:
    """Measure the download, and ask if it is large. From then on, the client stops if it grows far beyond that."""
    large = fetcher.client.settings.ask_above_gigabytes * 1e9
    size = _measure(fetcher, jobs)
    if size > large:
        print(f"{service}: {len(fetcher.wanted(jobs)):,} more files would download about {decimal(int(size))}")
        if not consent():
            return False
    fetcher.client.allow_bytes(max(large, OVERRUN * size))
    return True


def _measure(fetcher: Fetcher, jobs: Sequence[Job]) -> float:
    """Only a real file shows whether an archive has indexes for a year. So fetch one, keep it, and count its bytes."""
    alike = defaultdict(list)
    for job in fetcher.wanted(jobs):
        if job.endpoints:
            alike[job.time.year, job.question].append(job)
    total = 0.0
    for group in alike.values():
        each = group[0].cost().downloaded
        for sample in group[:SAMPLES]:
            before = fetcher.client.received
            fetcher.run([sample])
            if sample.path in fetcher.fetched:
                each = fetcher.client.received - before
                break
        total += each * len(fetcher.wanted(group))
    return total
