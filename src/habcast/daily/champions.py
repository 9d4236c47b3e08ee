"""Each domain's model in service, or the reason why it has none."""

from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path
from typing import Any

import pandas as pd

from habcast.config.params import Params
from habcast.errors import HabcastError
from habcast.evidence.rules import Rules
from habcast.scoring.place_hindcasts import PEAKS
from habcast.scoring.station_cases import STATION_HINDCASTS, station_peaks
from habcast.serving.bundle import open_model
from habcast.serving.model import About, Model
from habcast.targets import COAST
from habcast.tracking.in_service import CHAMPION, local_champions
from habcast.tracking.settings import changed_setting
from habcast.workspace import Workspace


class Fault(StrEnum):
    NO_MODEL = "No model is in service."
    OTHER_SETTINGS = "The model was trained with other settings."
    DOES_NOT_RUN = "The model does not run."


class Unusable(HabcastError):
    """`fault` is for the bulletin's readers, and `remedy` for whoever runs it."""

    def __init__(self, fault: Fault, remedy: str) -> None:
        super().__init__(f"{fault} {remedy}")
        self.fault = fault


@dataclass(frozen=True)
class Champion[Kind: Model = Any]:
    model: Kind
    tested: (
        pd.DataFrame | None
    )  # the peaks of its hindcasts for sites or stations, if it is the model of the whole coast


def load_champions(workspace: Workspace) -> dict[str, Champion | Unusable]:
    params = workspace.params
    domains = [*params.domains, COAST]
    if len(folders := local_champions(workspace, domains)) < len(domains):
        return _from_registry(workspace, domains)
    return {domain: _load(nullcontext(folder), params) for domain, folder in folders.items()}


def champion_model(workspace: Workspace, domain: str) -> Model:
    """The model that a server of the domain has, whether or not it still fits params.yaml."""
    workspace.params.box(domain)
    if folder := local_champions(workspace, [domain]).get(domain):
        return open_model(folder)
    from habcast.tracking.versions import registered

    with registered(workspace, domain) as versions:
        return versions.champion()


def rules_in_force(about: About, params: Params) -> Rules:
    """The model's own rules, with the settings that may change without training."""
    return replace(params.rules, region=about.rules.region, recent_days=about.rules.recent_days)


def _from_registry(workspace: Workspace, domains: list[str]) -> dict[str, Champion | Unusable]:
    from habcast.tracking.store import read_store
    from habcast.tracking.versions import Registered

    champions: dict[str, Champion | Unusable] = {}
    with read_store(workspace) as client:
        for domain in domains:
            registered = Registered(client, workspace, domain)
            if version := registered.aliases().get(CHAMPION):
                champions[domain] = _load(registered.folder(version), workspace.params)
            # The paper's recipe has no model of the whole coast, nor had release 0.1.0.
            elif domain != COAST or not workspace.params.domains or registered.versions():
                champions[domain] = Unusable(Fault.NO_MODEL, "Run `dvc repro`.")
    return champions


def _load(bundle: AbstractContextManager[Path], params: Params) -> Champion | Unusable:
    try:
        with bundle as folder:
            model = open_model(folder)
            if changed := changed_setting(model.about, params):
                remedy = "Run `dvc repro`, and `habcast models promote` if the new version is a challenger."
                return Unusable(Fault.OTHER_SETTINGS, f"{changed} has changed in params.yaml. {remedy}")
            if programme := model.about.programme:
                tested = station_peaks(folder / STATION_HINDCASTS, params.labels.level, programme.shown_lead)
                return Champion(model, tested)
            return Champion(model, pd.read_parquet(path) if (path := folder / PEAKS).exists() else None)
    except (HabcastError, OSError) as error:
        remedy = f"{str(error).rstrip('.')}. Try `habcast models rollback`, or `dvc repro`."
        return Unusable(Fault.DOES_NOT_RUN, remedy)
