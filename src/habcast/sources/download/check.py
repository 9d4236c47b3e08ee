"""`habcast fetch --check`: ask each address for one small piece, store nothing, and say what to change."""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import urlsplit

import httpx

from habcast.config.fetch import Endpoint
from habcast.config.params import Params
from habcast.errors import HabcastError
from habcast.sources.download import nifs
from habcast.sources.download.client import Client
from habcast.sources.download.failures import Absent, Outage, Page, Refused, Spent
from habcast.sources.download.jobs import Job
from habcast.sources.download.periods import Needs, Period
from habcast.sources.download.services import NIFS, addresses, plan

PIECE_BYTES = 50_000_000


def check(params: Params, periods: Sequence[Period], services: Sequence[str]) -> None:
    """Try the addresses that these periods use. A spare one, which is only asked after another, may fail."""
    needs, broken = Needs(params.inputs, params.inputs), 0
    with httpx.Client() as http:
        client = Client(params.fetch.model_copy(update={"attempts": 1}), http)
        for service in services:
            jobs = [job for period in periods for job in plan(service, params, period, needs).expected]
            if not any(job.endpoints for job in jobs):
                print(f"fetch.{service}: not tried, because it has nothing that the study needs on these days")
            for setting, endpoint in addresses(service, params).items():
                asked_first = [job for job in jobs if endpoint in job.endpoints[:1]]
                if not (pieces := asked_first or [job for job in jobs if endpoint in job.endpoints]):
                    continue
                title = f"{setting} ({urlsplit(endpoint.url).hostname}{'' if asked_first else ', spare'})"
                try:
                    if service == NIFS and not nifs.api_key():
                        raise Refused(f"there is no key; set the environment variable {nifs.KEY}")
                    remark = _try(client, endpoint, pieces)
                    print(f"{title}: works{remark and ', but '}{remark}", flush=True)
                except Outage as error:
                    broken += bool(asked_first)
                    print(f"{title}: FAILS: {error}", flush=True)
    if broken:
        raise HabcastError(f"{broken} address(es) that the study needs do not work. Their lines say what to change.")


def _try(client: Client, endpoint: Endpoint, jobs: Sequence[Job]) -> str:
    """Archives have gaps, so a second piece is tried before the address is blamed."""
    for position in dict.fromkeys((len(jobs) // 2, len(jobs) // 4)):
        job = jobs[position]
        client.allow_bytes(PIECE_BYTES)
        with tempfile.TemporaryDirectory() as folder:
            try:
                return job.probe(client, endpoint, Path(folder) / Path(job.path).name)
            except (Absent, Page) as error:
                lacking = f"{error}, for {job.path}"
            except Spent:
                return f"it sends over {PIECE_BYTES // 10**6} MB for one piece, so the reply was not read"
    raise Refused(f"{lacking}; check the address, and its start and end")
