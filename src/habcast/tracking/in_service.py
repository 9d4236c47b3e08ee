"""Where the champions' files are, found without MLflow, which takes longer to start than a forecast takes to make."""

import sqlite3
from contextlib import closing
from pathlib import Path

from filelock import FileLock

from habcast.files import read_json
from habcast.tracking.experiments import home
from habcast.workspace import Workspace
from habcast_mlflow import DATABASE, LEDGER, LOCK, RECORDED, digest

CHAMPION = "champion"
BUNDLE = "data/bundle"  # among a version's files
# MLflow's own tables. If they ever change, the query fails and MLflow is asked instead.
CHAMPIONS = """
    SELECT name, tags.value, versions.storage_location
    FROM registered_model_aliases AS aliases
    JOIN model_versions AS versions USING (workspace, name, version)
    JOIN registered_model_tags AS tags USING (workspace, name)
    WHERE workspace = 'default' AND aliases.alias = ? AND tags.key = ?
"""


def model_name(study: str, domain: str) -> str:
    return f"habcast-{study}-{domain}"


def local_champions(workspace: Workspace, domains: list[str]) -> dict[str, Path]:
    """The bundle of each domain whose champion is on this disk, in a store that agrees with `registry.json`.

    `Registered` answers for the others, and restores the store.
    """
    root = home(workspace.root)
    if workspace.params.compute.tracking_uri:
        return {}
    try:
        with (
            FileLock(root / LOCK),
            closing(sqlite3.connect(f"{(root / DATABASE).as_uri()}?mode=ro", uri=True)) as store,
        ):
            entries = read_json(root / LEDGER)["models"]
            folders = {
                name: (root / location).resolve() / BUNDLE
                for name, agreed, location in store.execute(CHAMPIONS, (CHAMPION, RECORDED))
                if agreed == digest(entries.get(name))
            }
    except sqlite3.Error, OSError, ValueError, KeyError, TypeError, AttributeError:
        return {}
    found = {domain: folders.get(model_name(workspace.params.study.name, domain)) for domain in domains}
    return {domain: folder for domain, folder in found.items() if folder and folder.is_dir()}
