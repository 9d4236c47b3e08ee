"""Register a domain's model, and let the gate give it an alias."""

import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

import xarray as xr
from mlflow import MlflowClient
from mlflow.entities.model_registry import ModelVersion
from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository

from habcast.files import write_json, write_text
from habcast.serving.bundle import open_model, read_about
from habcast.serving.model import Model
from habcast.tracking.card import model_card
from habcast.tracking.gate import verdict
from habcast.tracking.packaging import log_bundle
from habcast.tracking.runs import lineage
from habcast.tracking.versions import BUNDLE, CHALLENGER, CHAMPION, Registered
from habcast.workspace import Workspace


def register(workspace: Workspace, client: MlflowClient, folder: Path, run_id: str, scores: dict[str, Any]) -> str:
    """A line that says what happened. Safe to repeat after a kill, since the tag `settled` is written last."""
    built = open_model(folder / "bundle")
    model = Registered(client, workspace, built.about.domain)
    about = built.about.model_copy(update={"name": model.name, "lineage": lineage(workspace), "scores": scores})
    built = replace(built, about=about)
    same = [found for found in model.versions() if found.tags.get("key") == about.key]
    version = next((found for found in same if model.has_files(str(found.version))), None)
    if version and "settled" in version.tags:
        aliases = [alias for alias, number in model.aliases().items() if number == str(version.version)]
        return f"{model.name} version {version.version} is already registered ({', '.join(aliases) or 'no alias'})."
    version = version or _create(client, folder, built, run_id)
    number = about.version = str(version.version)
    _stamp(client, built, workspace.params.study.credit)

    passed, reason = True, "The first version."
    if (champion := model.aliases().get(CHAMPION, number)) != number:
        reason = "The champion's files are gone."
        if model.has_files(champion):
            with model.folder(champion) as theirs:
                passed, reason = _judge(folder / "bundle", theirs)
    tags = {"gate": version.tags.get("gate", reason), "beats_baselines": str(scores["beats_baselines"]).lower()}
    for key, value in tags.items():
        client.set_model_version_tag(model.name, number, key, value)
    if passed:
        model.promote(number)
    else:
        client.set_registered_model_alias(model.name, CHALLENGER, number)
    client.set_model_version_tag(model.name, number, "settled", "true")
    weak = "" if scores["beats_baselines"] else " It does not beat the baselines."
    return f"{model.name} version {number} is {CHAMPION if passed else CHALLENGER}. {reason}{weak}"


def _judge(new: Path, champion: Path) -> tuple[bool, str]:
    ours, theirs = (read_about(folder).design for folder in (new, champion))
    if ours.levels and theirs.levels and (ours.levels, ours.radius_km) != (theirs.levels, theirs.radius_km):
        return True, "The champion forecasts other levels, or another radius, than params.yaml asks for."
    return verdict(*(xr.load_dataset(folder / "hindcast.nc") for folder in (new, champion)))


def _create(client: MlflowClient, folder: Path, built: Model, run_id: str) -> ModelVersion:
    about, model_id = built.about, log_bundle(folder / "bundle", built, run_id)
    if not client.search_registered_models(f"name = '{about.name}'"):
        client.create_registered_model(about.name)
    tags = {"key": about.key, "recipe": about.recipe, "simulated": str(about.simulated).lower(), **about.lineage}
    return client.create_model_version(about.name, f"models:/{model_id}", run_id, tags=tags, model_id=model_id)


def _stamp(client: MlflowClient, built: Model, credit: str) -> None:
    """A version has no number until it exists, so its description of itself is completed afterwards."""
    about, card = built.about, model_card(built, credit)
    artifacts = get_artifact_repository(client.get_model_version_download_uri(about.name, about.version))
    with tempfile.TemporaryDirectory() as scratch:
        write_json(Path(scratch) / BUNDLE / "model.json", about.model_dump(mode="json"))
        write_text(Path(scratch) / "MODEL_CARD.md", card)
        artifacts.log_artifacts(scratch)
    client.update_model_version(about.name, about.version, card)
