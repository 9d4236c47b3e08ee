"""The registry as git and DVC keep it: `registry.json` lists versions and aliases, and `build/versions/` has the files.

The MLflow store is a working copy. What changes in it is recorded here, and a ledger that has changed, as by a
checkout, is restored to it.
"""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, TypedDict
from uuid import uuid4
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

from habcast.errors import HabcastError
from habcast.files import atomic, fingerprint, read_json, write_json
from habcast.serving.bundle import read_about
from habcast.tracking.experiments import holds_experiment
from habcast.tracking.in_service import BUNDLE, CHAMPION
from habcast.tracking.runs import link_version, log_scores
from habcast.tracking.store import experiment, remote_uri
from habcast_mlflow import LEDGER, RECORDED, digest

if TYPE_CHECKING:
    from habcast.tracking.versions import Registered

FORMAT = 1
CHALLENGER = "challenger"
VERSIONS = "build/versions"
CARD = "MODEL_CARD.md"  # among a version's files
LISTS = HISTORY, ROLLED_BACK = "former_champions", "rolled_back"  # tags of a registered model, oldest first


class Entry(TypedDict):
    aliases: dict[str, str]
    lists: dict[str, list[str]]
    versions: dict[str, dict[str, str]]  # each one's tags


class NumberTaken(Exception):
    """The store has given a version's number to another model, as when two clones each trained one."""


def read_ledger(root: Path) -> dict[str, Entry]:
    if not (path := root / LEDGER).exists():
        return {}
    try:
        stored = read_json(path)
        if stored["format"] > FORMAT:
            raise HabcastError(f"{path} has format {stored['format']}. Install a newer habcast to open it.")
        return stored["models"]
    except (ValueError, KeyError, TypeError) as error:
        raise HabcastError(
            f"{path} cannot be read ({error}). Restore it from git; after a merge, take one side."
        ) from error


def write_ledger(root: Path, entries: dict[str, Entry]) -> None:
    write_json(root / LEDGER, {"format": FORMAT, "models": dict(sorted(entries.items()))})


def entry_digests(root: Path) -> list[str]:
    return list(map(digest, read_ledger(root).values()))


def record(model: Registered, *added: str) -> None:
    """Write down a model's aliases and versions. Those that the store has from other commits are left out."""
    entries, stored = read_ledger(model.root), {str(found.version): found.tags for found in model.versions()}
    aliases, lists = model.aliases(), {name: model.listed(name) for name in LISTS}
    known = entries[model.name]["versions"] if model.name in entries else stored
    versions = {}
    for number in sorted({*known, *added, *aliases.values(), *lists[HISTORY]} & {*known, *stored}, key=int):
        tags = dict(sorted((stored[number] if number in stored else known[number]).items()))
        if not (archive := _archive(model, number, tags)).exists() and number in stored and model.has_files(number):
            _pack(model, number, archive)
        if archive.exists():
            versions[number] = tags
    entry = Entry(aliases=dict(sorted(aliases.items())), lists=lists, versions=versions)
    write_ledger(model.root, entries | {model.name: entry})
    model.client.set_registered_model_tag(model.name, RECORDED, digest(entry))


def restore(model: Registered, *, force: bool = False) -> None:
    """Make the store agree with a ledger that has changed. A tracking server is shared, so it waits for `force`."""
    entry, agreed = read_ledger(model.root).get(model.name), model.tags().get(RECORDED)
    if not entry or (not force and agreed and (agreed == digest(entry) or remote_uri(model.workspace))):
        return
    held = {str(found.version): found.tags.get("key") for found in model.versions()}
    # `dvc exp apply` puts back the entry that its experiment began with, which knows of no later rollback.
    if agreed and not force and holds_experiment(model.root, digest(entry)):
        record(model, *held)
        return
    lacking = [number for number, tags in entry["versions"].items() if held.get(number) != tags.get("key")]
    # A rollback must not wait for the files of some other version.
    if (champion := entry["aliases"].get(CHAMPION)) in entry["versions"] and champion not in lacking:
        model.client.set_registered_model_alias(model.name, CHAMPION, champion)
    _require_archives(model, entry, lacking)
    try:
        _restore_versions(model, entry)
    except NumberTaken:
        _require_archives(model, entry, list(entry["versions"]))
        model.client.rename_registered_model(model.name, f"{model.name}-set-aside-{uuid4().hex[:6]}")
        _restore_versions(model, entry)
    aliases = {alias: number for alias, number in entry["aliases"].items() if number in entry["versions"]}
    for alias, number in aliases.items():
        model.client.set_registered_model_alias(model.name, alias, number)
    for alias in model.aliases().keys() - aliases.keys():
        model.client.delete_registered_model_alias(model.name, alias)
    for name, numbers in entry["lists"].items():
        model.set_listed(name, numbers)
    model.client.set_registered_model_tag(model.name, RECORDED, digest(entry))


def refill(model: Registered) -> None:
    """Give back their files to versions that have lost them."""
    for found in model.versions():
        number = str(found.version)
        if (archive := _archive(model, number, found.tags)).exists() and not model.has_files(number):
            with _unpacked(archive) as folder:
                model.files(number).log_artifacts(str(folder))


def _archive(model: Registered, number: str, tags: dict[str, str]) -> Path:
    return model.root / VERSIONS / model.name / f"{int(number)}-{fingerprint(tags.get('key'))[:8]}.zip"


def _require_archives(model: Registered, entry: Entry, numbers: list[str]) -> None:
    if lacking := [number for number in numbers if not _archive(model, number, entry["versions"][number]).exists()]:
        raise HabcastError(
            f"{LEDGER} lists {model.name} version {', '.join(lacking)}, and {VERSIONS} lacks the files. "
            "Run `dvc pull`. If that does not bring them, run `dvc repro` and `dvc push` where the version was made, "
            f"and commit. If they are lost, delete {LEDGER} to go on with what the MLflow store has."
        )


def _pack(model: Registered, number: str, target: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch, atomic(target) as path, ZipFile(path, "w", ZIP_DEFLATED) as archive:
        folder = Path(model.files(number).download_artifacts("", scratch))
        for file in sorted(folder.rglob("*")):
            if file.is_file() and "__pycache__" not in file.parts:
                archive.write(file, file.relative_to(folder))


@contextmanager
def _unpacked(path: Path) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as scratch:
        try:
            with ZipFile(path) as archive:
                archive.extractall(scratch)
        except BadZipFile as error:
            raise HabcastError(f"{path} is damaged. Delete it, and run `dvc pull`.") from error
        yield Path(scratch)


def _restore_versions(model: Registered, entry: Entry) -> None:
    """MLflow never gives a number twice, so a deleted version stays so unless an alias or a rollback needs it."""
    model.create()
    held = {str(found.version): found.tags.get("key") for found in model.versions()}
    for number, tags in sorted(entry["versions"].items(), key=lambda item: int(item[0])):
        if number in held and held[number] != tags.get("key"):
            raise NumberTaken
        was_skipped = int(number) < max(map(int, held), default=0)
        is_there = number in held or (not was_skipped and _restore_version(model, number, tags))
        if not is_there and number in (*entry["aliases"].values(), *entry["lists"][HISTORY]):
            raise NumberTaken


def _restore_version(model: Registered, number: str, tags: dict[str, str]) -> bool:
    """Whether it got its own number."""
    client, where = model.client, experiment(model.workspace, model.client)
    with _unpacked(_archive(model, number, tags)) as folder:
        about, card = read_about(folder / BUNDLE), (folder / CARD).read_text("utf-8")
        run = client.create_run(where, run_name=f"{about.domain}: version {number}, restored").info.run_id
        logged = client.create_logged_model(where, model.name, run, about.lineage)
        model.repository(logged.artifact_location).log_artifacts(str(folder))
    client.finalize_logged_model(logged.model_id, "READY")
    log_scores(client, run, logged.model_id, about)
    client.set_terminated(run)
    while True:  # a gap in the numbers is made by deleting
        made = client.create_model_version(
            model.name, logged.artifact_location, run, model_id=logged.model_id, tags=tags
        )
        if str(made.version) == number:
            client.update_model_version(model.name, number, card)
            link_version(client, logged.model_id, model.name, number)
            return True
        client.delete_model_version(model.name, made.version)
        if int(made.version) > int(number):
            return False
