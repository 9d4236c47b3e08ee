"""Each domain's champion, and its forecast or the reason why there is none."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import xarray as xr

from habcast.config.params import Params
from habcast.errors import HabcastError
from habcast.files import fingerprint
from habcast.forecast.morning import REPORTS, Morning, Unusable
from habcast.forecast.words import Text, label, named, position, say
from habcast.grid.lattice import Box, distance_km
from habcast.model.samples import design_of
from habcast.registry.answers import answer
from habcast.registry.bundle import Bundle
from habcast.registry.request import MissingInput
from habcast.registry.store import open_store
from habcast.registry.versions import CHAMPION, Registered
from habcast.workspace import Workspace

COMPASS = {"north": "북", "north-east": "북동", "east": "동", "south-east": "남동"}
COMPASS |= {"south": "남", "south-west": "남서", "west": "서", "north-west": "북서"}


@dataclass(frozen=True)
class Champion:
    bundle: Bundle
    hindcast: xr.Dataset  # its warnings on held-out seasons, and what was observed


@dataclass(frozen=True)
class Area:
    domain: str
    name: Text
    box: Box
    champion: Champion | None = None
    problem: Unusable | None = None
    answer: dict[str, Any] = field(default_factory=dict)  # empty if there is a problem
    hashes: dict[str, str] = field(default_factory=dict)  # of each input, as the model got it


def load_champions(workspace: Workspace) -> dict[str, Champion | Unusable]:
    params = workspace.params
    champions: dict[str, Champion | Unusable] = {}
    with open_store(workspace) as client:
        for domain in params.domains:
            try:
                champions[domain] = _champion(Registered(client, params.study.name, domain), params)
            except Unusable as problem:
                champions[domain] = problem
            except Exception as error:
                champions[domain] = _broken(error)
    return champions


def _broken(error: Exception) -> Unusable:
    """A model can break in any way, and the other domains must still go on."""
    reason = Text("The model does not run.", "모델을 실행할 수 없습니다.")
    return Unusable(reason, f"{error!r}. Try `habcast models rollback`, or `dvc repro`.")


def _champion(model: Registered, params: Params) -> Champion:
    if not (version := model.aliases().get(CHAMPION)):
        raise Unusable(Text("No model is in service.", "운영 중인 모델이 없습니다."), "Run `dvc repro`.")
    with model.folder(version) as folder:
        bundle = Bundle(folder)
        box, design, region = bundle.about.box, bundle.about.design, params.grid.region
        if bundle.about.recipe == "paper":
            raise Unusable(
                Text("The model in service does not forecast ahead.", "운영 중인 모델은 예보용이 아닙니다."),
                "It is of the paper recipe. Train with `recipe: forecast`, and promote that version.",
            )
        fitted = region.part(*region.offset(box.south, box.west), *box.shape)
        matches = {
            "grid": fitted == box and region.holds(box),
            "labels.species": bundle.about.species == params.labels.species,
            "labels.threshold_cells_per_litre": design.threshold == design_of(params).threshold,
            "inputs": set(design.inputs) <= set(params.inputs),
        }
        if changed := [name for name, same in matches.items() if not same]:
            raise Unusable(
                Text("The model was trained with other settings.", "다른 설정으로 학습한 모델입니다."),
                f"{changed[0]} has changed in params.yaml. Run `dvc repro`, and `habcast models promote` if the new "
                "version is a challenger.",
            )
        with xr.open_dataset(folder / "hindcast.nc", engine="netcdf4") as hindcast:
            return Champion(bundle, hindcast[["warning", "bloom", "observed"]].load())


def forecast_area(morning: Morning, domain: str, champion: Champion | Unusable) -> Area:
    params = morning.params
    name = _name(params, domain)
    if isinstance(champion, Unusable):
        return Area(domain, name, params.box(domain), problem=champion)
    bundle = champion.bundle
    try:
        inputs = morning.inputs(bundle)
        hashes = {key: fingerprint(value) for key, value in inputs.items() if key != "issue_date"}
        return Area(domain, name, bundle.about.box, champion, None, answer(bundle, inputs), hashes)
    except Exception as error:
        return Area(domain, name, bundle.about.box, champion, _explained(morning, error))


def _explained(morning: Morning, error: Exception) -> Unusable:
    if isinstance(error, Unusable):
        return error
    if not isinstance(error, HabcastError):
        return _broken(error)
    if not isinstance(error, MissingInput):
        return Unusable(
            Text("The inputs fail the model's checks.", "입력 자료가 검사를 통과하지 못했습니다."), str(error)
        )
    reason = say("No recent, sound {name} data.", "쓸 수 있는 최근 {name} 자료가 없습니다.", name=label(error.name))
    broken = [why for name, why in morning.left_out.items() if morning.params.sources[name].kind not in REPORTS]
    return Unusable(reason, " ".join(broken) or str(error))


def _name(params: Params, domain: str) -> Text:
    """A tile has no name, so it is described from the nearest domain that has one."""
    if name := params.domains[domain].name:
        return named(params.bulletin, name)

    def centre(key: str) -> tuple[float, float]:
        box = params.box(key)
        return (box.south + box.north) / 2, (box.west + box.east) / 2

    lat, lon = centre(domain)
    distances = {key: float(distance_km(lat, lon, *centre(key))) for key, other in params.domains.items() if other.name}
    if not distances:
        return Text(position(lat, lon), position(lat, lon))
    nearest = min(distances, key=distances.__getitem__)
    north, east = np.subtract((lat, lon), centre(nearest))
    point = round(np.arctan2(east * np.cos(np.radians(lat)), north) / (np.pi / 4)) % 8
    words = {"km": round(distances[nearest]), "way": Text(*list(COMPASS.items())[point])}
    return say("{km} km {way} of {name}", "{name} {way}쪽 {km} km", name=_name(params, nearest), **words)
