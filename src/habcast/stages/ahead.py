"""Make several stages' outputs in one process, so that libraries load and data is read only once.

DVC runs a stage for each domain. The first of them also makes the others' outputs and keeps them in the cache, under a
key of all that they were made from. A later stage takes its output from there if the key still holds. This module
loads nothing slow, since that is all that such a stage does.
"""

import os
import shutil
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ruamel.yaml import YAML

from habcast.files import atomic, file_hash, fingerprint, write_text
from habcast.fingerprints import TRAIN, code_through
from habcast.targets import COAST

if TYPE_CHECKING:
    from habcast.workspace import Workspace

Make = Callable[[Mapping[str, Path]], None]  # writes each domain's output to its path, atomically


@dataclass(frozen=True)
class Output:
    root: Path
    domain: str
    path: str
    sources: tuple[str, ...]  # the files and folders that it is made from

    @property
    def folder(self) -> Path:
        return self.root / ".cache/ahead" / self.path

    def key(self) -> str:
        """Other domains' settings are left out, so that adding a domain puts no other out of date."""
        settings: dict[str, Any] = YAML(typ="safe").load(self.root / "params.yaml")
        own = (settings.pop("domains", None) or {}).get(self.domain)
        return fingerprint(code_through(TRAIN), str(settings), own, [_state(self.root / name) for name in self.sources])

    def is_due(self) -> bool:
        """Whether DVC is likely to ask for it. A wrong guess costs only time."""
        key, delivered = self.key(), self.folder / "delivered"
        if (self.folder / key).exists():
            return False
        return not ((self.root / self.path).exists() and delivered.exists() and delivered.read_text() == key)

    def take(self) -> bool:
        """Move it into place, if it was made ahead."""
        ready = _under_dvc() and self.folder.exists() and (self.folder / (key := self.key())).exists()
        if ready:
            self.deliver(key)
        return ready

    def deliver(self, key: str) -> None:
        with atomic(self.root / self.path) as target:
            shutil.move(self.folder / key, target)
        write_text(self.folder / "delivered", key)


def cube(root: Path, domain: str) -> Output:
    return Output(root, domain, f"build/cubes/{domain}.nc", ("build/daily",))


def model(root: Path, domain: str) -> Output:
    own = ("build/region", "data") if domain == COAST else (f"build/cubes/{domain}.nc", "build/split.json")
    return Output(root, domain, f"build/models/{domain}", ("build/pool", "build/daily", "expectations", *own))


def make_together(workspace: Workspace, wanted: Iterable[Output], others: Iterable[Output], make: Make) -> None:
    """A fault in one of the others is left for its own stage to report."""
    keys = {output: output.key() for output in wanted}
    ahead = {output: output.key() for output in others if _under_dvc() and output not in keys and output.is_due()}
    if workspace != workspace.open(workspace.root):  # the settings were edited, so the keys are not of those in use
        ahead = {}

    def run(outputs: Mapping[Output, str]) -> None:
        make({output.domain: output.folder / key for output, key in outputs.items()})

    for output in keys | ahead:
        shutil.rmtree(output.folder, ignore_errors=True)
    if ahead:
        with suppress(Exception):
            run(keys | ahead)
    if missing := {output: key for output, key in keys.items() if not (output.folder / key).exists()}:
        run(missing)
    for output, key in keys.items():
        output.deliver(key)


def _under_dvc() -> bool:
    return "DVC_STAGE" in os.environ


def _state(source: Path) -> Any:
    """A file by its content. A folder may be huge, so its files go by their sizes and times, as they do for DVC."""
    if source.is_file():
        return file_hash(source)
    files = sorted(path for path in source.rglob("*", recurse_symlinks=True) if path.is_file())
    return [(path.relative_to(source), (status := path.stat()).st_size, status.st_mtime_ns) for path in files]
