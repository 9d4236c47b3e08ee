"""Registered versions and their aliases."""

import json
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

from mlflow import MlflowClient
from mlflow.entities.model_registry import ModelVersion
from mlflow.exceptions import MlflowException
from mlflow.store.artifact.artifact_repo import ArtifactRepository
from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository

from habcast.errors import HabcastError
from habcast.serving.bundle import open_model
from habcast.serving.model import Model
from habcast.tracking.store import read_store
from habcast.workspace import Workspace

CHAMPION, CHALLENGER = "champion", "challenger"
HISTORY = "former_champions"  # a tag of the registered model, oldest first
BUNDLE = "data/bundle"


def model_name(study: str, domain: str) -> str:
    return f"habcast-{study}-{domain}"


class Registered:
    """One domain's registered model."""

    def __init__(self, client: MlflowClient, workspace: Workspace, domain: str) -> None:
        self.client, self.root = client, workspace.root
        self.name = model_name(workspace.params.study.name, domain)

    def versions(self) -> list[ModelVersion]:
        return sorted(self.client.search_model_versions(f"name = '{self.name}'"), key=lambda found: int(found.version))

    def aliases(self) -> dict[str, str]:
        try:
            return {alias: str(number) for alias, number in self.client.get_registered_model(self.name).aliases.items()}
        except MlflowException as error:
            if error.error_code != "RESOURCE_DOES_NOT_EXIST":
                raise
            return {}

    def _location(self, version: str) -> str:
        location = self.client.get_model_version_download_uri(self.name, version)
        return location if urlsplit(location).scheme else str(self.root / location)

    def _files(self, version: str) -> ArtifactRepository:
        return get_artifact_repository(self._location(version), tracking_uri=self.client.tracking_uri)

    def has_files(self, version: str) -> bool:
        return bool(self._files(version).list_artifacts(BUNDLE))

    @contextmanager
    def folder(self, version: str) -> Iterator[Path]:
        """The version's bundle: in place if the store is local, else downloaded."""
        location = self._location(version)
        if Path(location).is_dir():
            yield Path(location).resolve() / BUNDLE
            return
        if not self.has_files(version):
            raise HabcastError(f"The files of {self.name} version {version} are gone. Run `dvc repro`.")
        with tempfile.TemporaryDirectory() as scratch:
            yield Path(self._files(version).download_artifacts(BUNDLE, scratch))

    def champion(self) -> Model:
        if not (version := self.aliases().get(CHAMPION)):
            raise HabcastError(f"{self.name} has no champion. Run `dvc repro` first.")
        with self.folder(version) as folder:
            return open_model(folder)

    def promote(self, version: str | None = None) -> str:
        """Make a version, by default the challenger, the champion."""
        aliases = self.aliases()
        version = version or aliases.get(CHALLENGER)
        ready = [str(found.version) for found in self.versions() if "gate" in found.tags]
        if version not in ready:
            wanted = f"version {version}" if version else "challenger"
            raise HabcastError(f"{self.name} has no {wanted}. Its versions are: {', '.join(ready) or 'none'}.")
        if aliases.get(CHAMPION) not in (None, version):
            self._remember([*self._history(), aliases[CHAMPION]])
        self._crown(version)
        return version

    def rollback(self) -> str:
        """Give `champion` back to the version that held it before."""
        usable = {str(found.version) for found in self.versions()} - {self.aliases().get(CHAMPION)}
        history = [version for version in self._history() if version in usable] if usable else []
        if not history:
            raise HabcastError(f"{self.name} has no earlier champion. Use `habcast models promote` with a version.")
        self._crown(history[-1])
        self._remember(history[:-1])
        return history[-1]

    def _crown(self, version: str) -> None:
        self.client.set_registered_model_alias(self.name, CHAMPION, version)
        if self.aliases().get(CHALLENGER) == version:
            self.client.delete_registered_model_alias(self.name, CHALLENGER)

    def _history(self) -> list[str]:
        return json.loads(self.client.get_registered_model(self.name).tags.get(HISTORY, "[]"))

    def _remember(self, history: list[str]) -> None:
        self.client.set_registered_model_tag(self.name, HISTORY, json.dumps(history[-200:]))


@contextmanager
def registered(workspace: Workspace, domain: str) -> Iterator[Registered]:
    workspace.params.box(domain)
    with read_store(workspace) as client:
        yield Registered(client, workspace, domain)
