"""Registered versions and their aliases."""

import json
import logging
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

from mlflow import MlflowClient
from mlflow.entities.model_registry import ModelVersion, RegisteredModel
from mlflow.exceptions import MlflowException
from mlflow.store.artifact.artifact_repo import ArtifactRepository
from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository

from habcast.errors import HabcastError
from habcast.serving.bundle import open_model
from habcast.serving.model import Model
from habcast.tracking.experiments import dvc_experiment, home
from habcast.tracking.in_service import BUNDLE, CHAMPION, model_name
from habcast.tracking.ledger import CHALLENGER, HISTORY, ROLLED_BACK, record, restore
from habcast.tracking.store import read_store
from habcast.workspace import Workspace

LONGEST_LIST = 200


class Registered:
    """One domain's registered model, as the present commit lists it."""

    def __init__(self, client: MlflowClient, workspace: Workspace, domain: str, *, to_change: bool = False) -> None:
        """If the store cannot be brought up to date, it can still be read: a warning must not wait for `dvc pull`."""
        self.client, self.workspace, self.root = client, workspace, home(workspace.root)
        self.name = model_name(workspace.params.study.name, domain)
        try:
            if not dvc_experiment():
                restore(self)
        except HabcastError as error:
            if to_change:
                raise
            logging.getLogger(__name__).warning("%s may not be as this commit lists it. %s", self.name, error)

    def create(self) -> None:
        if not self._stored():
            self.client.create_registered_model(self.name)

    def versions(self) -> list[ModelVersion]:
        return sorted(self.client.search_model_versions(f"name = '{self.name}'"), key=lambda found: int(found.version))

    def _stored(self) -> RegisteredModel | None:
        try:
            return self.client.get_registered_model(self.name)
        except MlflowException as error:
            if error.error_code != "RESOURCE_DOES_NOT_EXIST":
                raise
            return None

    def aliases(self) -> dict[str, str]:
        return {alias: str(number) for alias, number in stored.aliases.items()} if (stored := self._stored()) else {}

    def tags(self) -> dict[str, str]:
        return stored.tags if (stored := self._stored()) else {}

    def listed(self, tag: str) -> list[str]:
        return json.loads(self.tags().get(tag, "[]"))

    def set_listed(self, tag: str, versions: list[str]) -> None:
        self.client.set_registered_model_tag(self.name, tag, json.dumps(versions[-LONGEST_LIST:]))

    def _anchored(self, location: str) -> str:
        return location if urlsplit(location).scheme else str(self.root / location)

    def _location(self, version: str) -> str:
        return self._anchored(self.client.get_model_version_download_uri(self.name, version))

    def repository(self, location: str) -> ArtifactRepository:
        return get_artifact_repository(self._anchored(location), tracking_uri=self.client.tracking_uri)

    def files(self, version: str) -> ArtifactRepository:
        return self.repository(self._location(version))

    def has_files(self, version: str) -> bool:
        return bool(self.files(version).list_artifacts(BUNDLE))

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
            yield Path(self.files(version).download_artifacts(BUNDLE, scratch))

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
            self.set_listed(HISTORY, [*self.listed(HISTORY), aliases[CHAMPION]])
        self.set_listed(ROLLED_BACK, [other for other in self.listed(ROLLED_BACK) if other != version])
        self._crown(version)
        record(self)
        return version

    def rollback(self) -> str:
        """Give `champion` back to the version that held it before."""
        champion = self.aliases().get(CHAMPION)
        usable = {str(found.version) for found in self.versions()} - {champion}
        history = [version for version in self.listed(HISTORY) if version in usable]
        if not history:
            raise HabcastError(f"{self.name} has no earlier champion. Use `habcast models promote` with a version.")
        self.set_listed(ROLLED_BACK, [*self.listed(ROLLED_BACK), *([champion] if champion else [])])
        self._crown(history[-1])
        self.set_listed(HISTORY, history[:-1])
        record(self)
        return history[-1]

    def _crown(self, version: str) -> None:
        self.client.set_registered_model_alias(self.name, CHAMPION, version)
        if self.aliases().get(CHALLENGER) == version:
            self.client.delete_registered_model_alias(self.name, CHALLENGER)


@contextmanager
def registered(workspace: Workspace, domain: str, *, to_change: bool = False) -> Iterator[Registered]:
    workspace.params.box(domain)
    with read_store(workspace) as client:
        yield Registered(client, workspace, domain, to_change=to_change)
