"""Make a workspace."""

import shutil
import subprocess
import sys
from pathlib import Path

from ruamel.yaml import YAML

from habcast.errors import HabcastError
from habcast.files import atomic
from habcast.setup.plots import PLOT_TEMPLATE
from habcast.workspace import PACKAGE, TEMPLATE, Workspace

STUDIES = PACKAGE / "studies"
COPIED = ("dvc.yaml", "MLproject", ".gitignore", ".dvc/config", ".dvc/.gitignore", ".dvcignore", PLOT_TEMPLATE)


def round_trip() -> YAML:
    """Reads and writes params.yaml with its comments."""
    yaml = YAML()
    yaml.width = 4096
    yaml.indent(sequence=4, offset=2)
    return yaml


def create(target: Path, study: str, data: Path | None, recipe: str) -> None:
    known = ["demo", *sorted(path.stem for path in STUDIES.glob("*.yaml"))]
    if study not in known:
        raise HabcastError(f"There is no study {study!r}. Choose from {', '.join(known)}.")
    target = target.resolve()
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise HabcastError(f"{target} is not an empty folder. Choose a new one.")
    if data and target.is_relative_to(data.resolve()):
        raise HabcastError(f"{target} is inside {data}, which is to be copied into it. Choose another folder.")
    if data and study == "demo":
        raise HabcastError("The demo simulates its own data. With --data, give --study korea, korea-gfs or florida.")
    existed = target.exists()
    try:
        _fill(target, study, data, recipe)
    except BaseException:
        shutil.rmtree(target, ignore_errors=True)
        if existed:
            target.mkdir(exist_ok=True)
        raise


def _fill(root: Path, study: str, data: Path | None, recipe: str) -> None:
    _copy(TEMPLATE / "expectations", root / "expectations")
    for name in COPIED:
        (root / name).parent.mkdir(exist_ok=True)
        shutil.copyfile(TEMPLATE / name, root / name)
    yaml = round_trip()
    params = yaml.load(TEMPLATE / "params.yaml")
    if study != "demo":
        params.update(yaml.load(STUDIES / f"{study}.yaml"))
    params["recipe"] = recipe
    with atomic(root / "params.yaml") as path:
        yaml.dump(params, path)
    _run(root, "git", "init", "--quiet")
    if study == "demo":
        simulate_data(Workspace.open(root))
    else:
        (root / "data").mkdir()
        if data:
            _copy(data, root / "data")
        _track_data(root)
    _run(root, "git", "add", "--all")
    # Experiments and lineage need a first commit, also where git has not been told who the user is.
    known = subprocess.run(["git", "var", "GIT_COMMITTER_IDENT"], cwd=root, capture_output=True).returncode == 0
    identity = () if known else ("-c", "user.name=habcast", "-c", "user.email=habcast@localhost")
    _run(root, "git", *identity, "commit", "--quiet", "--message", f"Start the {study} study")


def simulate_data(workspace: Workspace) -> None:
    from habcast.demo import simulate

    if not workspace.params.study.simulated:
        raise HabcastError("This study is not marked as simulated. Set study.simulated in params.yaml first.")
    simulate(workspace)
    _track_data(workspace.root)


def _track_data(root: Path) -> None:
    _run(root, sys.executable, "-m", "dvc", "add", "data")


def _copy(source: Path, target: Path) -> None:
    """Contents only: a read-only archive must not make a read-only workspace."""
    shutil.copytree(
        source, target, copy_function=shutil.copyfile, dirs_exist_ok=True, ignore=shutil.ignore_patterns(".git")
    )
    for folder in (target, *filter(Path.is_dir, target.rglob("*"))):
        folder.chmod(folder.stat().st_mode | 0o700)


def _run(root: Path, *command: str) -> None:
    result = subprocess.run(command, cwd=root, capture_output=True, text=True)
    if result.returncode:
        raise HabcastError(f"`{' '.join(command)}` failed: {result.stderr.strip()}")
