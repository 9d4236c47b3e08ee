"""The services that a study has, in the order in which they are asked."""

from collections.abc import Sequence
from typing import NamedTuple

from habcast.config.fetch import Endpoint
from habcast.config.params import Params
from habcast.errors import HabcastError
from habcast.sources.download import feeds, gfs, hycom, nifs
from habcast.sources.download.jobs import Job
from habcast.sources.download.periods import Needs, Period

NIFS, GFS, HYCOM = "nifs", "gfs", "hycom"
FEED = "feeds."  # a service's name is its place under `fetch`, so a feed's begins with this
BLOOM_RECORDS = ("sightings", "places")


class Plan(NamedTuple):
    past: list[Job]
    forecasts: list[list[Job]]  # alternatives, best first

    @property
    def expected(self) -> list[Job]:
        return [*self.past, *next(iter(self.forecasts), [])]


def choose_services(params: Params, only: Sequence[str]) -> list[str]:
    """Bloom records come first, since a forecast can do without anything else, and the slowest service last."""
    settings = params.fetch
    for name in settings.feeds:
        feeds.check_settings(params, name)
    fed = sorted(settings.feeds, key=lambda name: params.sources[name].kind not in BLOOM_RECORDS)
    configured = [NIFS] * bool(settings.nifs) + [FEED + name for name in fed]
    configured += [GFS] * bool(settings.gfs) + [HYCOM] * bool(settings.hycom)
    if not configured:
        raise HabcastError(
            f"The {params.study.name} study has no service in the fetch block of params.yaml, so there is nothing to "
            "download. `habcast init DIR --study korea-gfs` makes one that has; docs/fetch.md shows how to add them."
        )
    names = [service.removeprefix(FEED) for service in configured]
    if lacking := [name for name in only if name not in names]:
        raise HabcastError(
            f"The fetch block of params.yaml has no {lacking[0]}. Choose from {', '.join(names)}, "
            "or add it as docs/fetch.md shows."
        )
    return [service for service in configured if not only or service.removeprefix(FEED) in only]


def plan(service: str, params: Params, period: Period, needs: Needs) -> Plan:
    if service == NIFS:
        return Plan(nifs.plan(params, period), [])
    if service == GFS:
        return Plan(gfs.plan(params, period, needs), gfs.forecast_runs(params, period, needs))
    if service == HYCOM:
        forecast = hycom.forecast(params, period, needs)
        return Plan(hycom.plan(params, period, needs), [forecast] if forecast else [])
    return Plan(feeds.plan(params, period, service.removeprefix(FEED)), [])


def addresses(service: str, params: Params) -> dict[str, Endpoint]:
    """The service's addresses, by their place in params.yaml."""
    settings = params.fetch
    if service == NIFS:
        return {"fetch.nifs": settings.nifs} if settings.nifs else {}
    block = settings.feeds[service.removeprefix(FEED)] if service.startswith(FEED) else getattr(settings, service)
    named = {f"fetch.{service}.archives, entry {number}": one for number, one in enumerate(block.archives, 1)}
    forecast = getattr(block, "forecast", None)
    return named | ({f"fetch.{service}.forecast": forecast} if forecast else {})
