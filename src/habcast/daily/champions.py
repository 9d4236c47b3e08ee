"""Each domain's model in service, or the reason why it has none."""

from dataclasses import dataclass, replace
from enum import StrEnum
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
from habcast.tracking.settings import changed_setting
from habcast.tracking.store import read_store
from habcast.tracking.versions import CHAMPION, Registered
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
    champions: dict[str, Champion | Unusable] = {}
    with read_store(workspace) as client:
        for domain in (*workspace.params.domains, COAST):
            registered = Registered(client, workspace, domain)
            # The paper's recipe has no model of the whole coast, nor had release 0.1.0.
            if domain == COAST and workspace.params.domains and not registered.versions():
                continue
            try:
                champions[domain] = _champion(registered, workspace.params)
            except Unusable as problem:
                champions[domain] = problem
            except (HabcastError, OSError) as error:
                remedy = f"{str(error).rstrip('.')}. Try `habcast models rollback`, or `dvc repro`."
                champions[domain] = Unusable(Fault.DOES_NOT_RUN, remedy)
    return champions


def rules_in_force(about: About, params: Params) -> Rules:
    """The model's own rules, with the settings that may change without training."""
    return replace(params.rules, region=about.rules.region, recent_days=about.rules.recent_days)


def _champion(registered: Registered, params: Params) -> Champion:
    if not (version := registered.aliases().get(CHAMPION)):
        raise Unusable(Fault.NO_MODEL, "Run `dvc repro`.")
    with registered.folder(version) as folder:
        model = open_model(folder)
        if changed := changed_setting(model.about, params):
            remedy = "Run `dvc repro`, and `habcast models promote` if the new version is a challenger."
            raise Unusable(Fault.OTHER_SETTINGS, f"{changed} has changed in params.yaml. {remedy}")
        if model.about.programme:
            tested = station_peaks(folder / STATION_HINDCASTS, params.labels.level, model.about.programme.shown_lead)
            return Champion(model, tested)
        return Champion(model, pd.read_parquet(path) if (path := folder / PEAKS).exists() else None)
