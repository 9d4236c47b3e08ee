"""Register a domain's model, and let the gate give it an alias."""

import shutil
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd
from mlflow.entities.model_registry import ModelVersion
from mlflow.store.artifact.artifact_repo import ArtifactRepository

from habcast.errors import HabcastError
from habcast.files import fingerprint, read_json, write_json, write_text
from habcast.fingerprints import served_code
from habcast.serving.bundle import open_model, read_about
from habcast.serving.model import Model
from habcast.tracking.card import model_card
from habcast.tracking.gate import GateCases, Verdict, verdict
from habcast.tracking.ledger import BUNDLE, CARD, ROLLED_BACK, read_ledger, record, refill
from habcast.tracking.lineage import lineage
from habcast.tracking.packaging import log_bundle
from habcast.tracking.runs import link_version, log_scores, log_search
from habcast.tracking.settings import changed_setting, outdated_setting
from habcast.tracking.store import experiment
from habcast.tracking.versions import CHALLENGER, CHAMPION, Registered

KEPT_WITH_A_VERSION = "params.yaml", "dvc.lock"


@dataclass
class Candidate:
    """The model that the pipeline built in `folder`."""

    model: Registered
    folder: Path
    scores: dict[str, Any]
    gate_cases: Callable[[Path], GateCases]  # of a bundle

    def __post_init__(self) -> None:
        self.client, self.workspace = self.model.client, self.model.workspace
        self.search = read_json(self.folder / "search.json")
        self.run = log_search(self.workspace, self.client, self.search)

    @cached_property
    def built(self) -> Model:
        built = open_model(self.folder / "bundle")
        facts = {"name": self.model.name, "lineage": lineage(self.workspace), "scores": self.scores}
        return replace(built, about=built.about.model_copy(update=facts))

    @property
    def key(self) -> str:
        """The same networks make a new version if the code that serves them has changed."""
        return fingerprint(self.built.about.key, served_code())

    def version(self) -> ModelVersion | None:
        same = (found for found in self.model.versions() if found.tags.get("key") == self.key)
        return next((found for found in same if self.model.has_files(str(found.version))), None)

    def try_out(self) -> str:
        """Log an experiment's model with the gate's verdict. It gets no version and no alias."""
        if version := self.version():
            return f"{self.model.name} version {version.version} is the same model. An experiment moves no alias."
        passed, reason = self._verdict()
        where = experiment(self.workspace, self.client)
        if not self.client.search_logged_models([where], f"tags.key = '{self.key}'"):
            logged = self.client.get_logged_model(self._log())
            self._describe(self.model.repository(logged.artifact_location))
            self.client.set_logged_model_tags(logged.model_id, {"gate": reason, "key": self.key})
        return (
            f"{self.model.name} would be {CHAMPION if passed else CHALLENGER}. {reason} An experiment moves no alias. "
            "To adopt it, run `dvc repro` with it applied."
        )

    def register(self) -> str:
        """A line that says what happened. Safe to repeat after a kill, since the tag `settled` is written last."""
        model, client = self.model, self.client
        refill(model)
        if (version := self.version()) and self._is_settled(version):
            record(model)
            aliases = [alias for alias, number in model.aliases().items() if number == str(version.version)]
            return f"{model.name} version {version.version} is already registered ({', '.join(aliases) or 'no alias'})."
        if version and model.aliases().get(CHAMPION) == str(version.version):
            passed, reason = True, version.tags.get("gate", "It was made champion by hand.")
        else:
            passed, reason = self._verdict()
        version = version or self._create()
        number = self.built.about.version = str(version.version)
        if "settled" not in version.tags:
            client.update_model_version(model.name, number, self._describe(model.files(number)))
            link_version(client, str(version.source).removeprefix("models:/"), model.name, number)
        client.set_model_version_tag(model.name, number, "gate", reason)
        if passed:
            model.promote(number)
        else:
            client.set_registered_model_alias(model.name, CHALLENGER, number)
        client.set_model_version_tag(model.name, number, "settled", "true")
        record(model, number)
        weak = "" if self.scores["beats_baselines"] else " It does not beat the baselines."
        return f"{model.name} version {number} is {CHAMPION if passed else CHALLENGER}. {reason}{weak}"

    def _is_settled(self, version: ModelVersion) -> bool:
        """It is judged again if it was made on another commit, or if the settings have gone back to its own."""
        model, number = self.model, str(version.version)
        entry, champion = read_ledger(model.root).get(model.name), model.aliases().get(CHAMPION)
        if "settled" not in version.tags or (entry and number not in entry["versions"]):
            return False
        if not champion or not model.has_files(champion):
            return False
        with model.folder(champion) as theirs:
            return champion == number or not changed_setting(read_about(theirs), self.workspace.params)

    def _verdict(self) -> Verdict:
        model, about = self.model, self.built.about
        if not (champion := model.aliases().get(CHAMPION)):
            return Verdict(True, "There was no champion." if model.versions() else "The first version.")
        if not model.has_files(champion):
            return Verdict(True, "The champion's files are gone.")
        ours = self.gate_cases(self.folder / "bundle")  # first, so that a fault in the data is not the champion's
        with model.folder(champion) as folder:
            try:
                if changed := changed_setting(theirs := read_about(folder), self.workspace.params):
                    return Verdict(True, f"The champion cannot be used, since {changed} has changed.")
                if number := self._rolled_back():
                    return Verdict(False, f"It has the networks of version {number}, which was rolled back.")
                their_cases = self.gate_cases(folder)
            except (HabcastError, OSError) as error:
                return Verdict(True, f"The champion does not run. {str(error)[:300]}")
        last_day, outdated = pd.Timestamp(theirs.last_day), outdated_setting(theirs, about)
        return verdict(ours, their_cases, last_day, outdated)

    def _rolled_back(self) -> str | None:
        """A fix to the code alone must not bring back what was taken out of service."""
        aliases, listed = self.model.aliases(), self.model.listed(ROLLED_BACK)
        for found in self.model.versions():
            number, tags = str(found.version), found.tags
            # An older version may also have been promoted by hand, or an alias moved in MLflow's own pages.
            passed_over = int(number) > int(aliases[CHAMPION]) and "settled" in tags and number not in aliases.values()
            if "networks" in tags:
                same = tags["networks"] == self._networks
            else:  # an earlier release's, which names only its data
                same = tags.get("data_hash") == self.built.about.lineage["data_hash"]
                passed_over &= tags.get("gate", "").startswith("No worse")
            if same and (number in listed or (passed_over and tags.get("key") != self.key)):
                return number
        return None

    @cached_property
    def _networks(self) -> str:
        """The same for the same training data and chosen settings, whatever code trained or serves them."""
        return fingerprint(self.search["datasets"], self.search["networks"], self.workspace.params.seed)

    def _log(self) -> str:
        ended = self.client.get_run(self.run).info.end_time
        model_id = log_bundle(self.folder / "bundle", self.built, self.run)
        self.client.set_terminated(self.run, end_time=ended)  # logging a model reopens the search's run
        log_scores(self.client, self.run, model_id, self.built.about)
        return model_id

    def _create(self) -> ModelVersion:
        about, model_id = self.built.about, self._log()
        self.model.create()
        flags = {"simulated": about.simulated, "beats_baselines": self.scores["beats_baselines"]}
        tags = {"key": self.key, "networks": self._networks, "recipe": about.recipe, **about.lineage}
        tags |= {name: str(flag).lower() for name, flag in flags.items()}
        return self.client.create_model_version(about.name, f"models:/{model_id}", self.run, tags, model_id=model_id)

    def _describe(self, files: ArtifactRepository) -> str:
        """A version has no number until it exists, so its files are completed afterwards. Returns the card."""
        root = self.workspace.root
        card = model_card(self.built, self.search["networks"], self.workspace.params.study.credit)
        with tempfile.TemporaryDirectory() as scratch:
            write_json(Path(scratch) / BUNDLE / "model.json", self.built.about.model_dump(mode="json"))
            write_text(Path(scratch) / CARD, card)
            (kept := Path(scratch) / "lineage").mkdir()
            for name in KEPT_WITH_A_VERSION:
                if (root / name).exists():
                    shutil.copyfile(root / name, kept / name)
            files.log_artifacts(scratch)
        return card
