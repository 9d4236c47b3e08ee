"""Workspaces of real studies. Each side trains a study once, and later benchmarks work on copies of it."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.sides import Cost, Side, kept_folder, records, scratch
from habcast.files import read_json, write_json

RECORDS = {"korea": "korea", "florida": "florida", "scotland-toxin": "scotland"}


def create(side: Side, study: str, root: Path) -> None:
    side.run(root.parent, "habcast", "init", root, "--study", study, "--data", records(RECORDS[study]))


def kept(side: Side, study: str) -> Path:
    return kept_folder() / f"{study}-{side.name}"


def train(side: Side, study: str) -> Cost:
    """The first `dvc repro` of a new workspace, which is then kept."""
    root = kept(side, study)
    root.with_suffix(".json").unlink(missing_ok=True)
    shutil.rmtree(root, ignore_errors=True)
    create(side, study, root)
    cost = side.run(root, "dvc", "repro")
    write_json(root.with_suffix(".json"), cost._asdict())
    return cost


def training_cost(side: Side, study: str) -> Cost:
    """What the kept workspace cost. It is trained now if there is none."""
    note = kept(side, study).with_suffix(".json")
    return Cost(**read_json(note)) if note.exists() else train(side, study)


@contextmanager
def copy_of(side: Side, study: str) -> Iterator[Path]:
    """Caches may know a file by its inode, so run something untimed in the copy first."""
    training_cost(side, study)
    with scratch() as folder:
        yield shutil.copytree(kept(side, study), folder / study, symlinks=True)
