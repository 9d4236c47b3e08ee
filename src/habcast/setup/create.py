"""Make a workspace."""

import shutil
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from habcast.config.params import parse_params
from habcast.errors import HabcastError
from habcast.files import atomic
from habcast.setup.plots import PLOT_TEMPLATE
from habcast.workspace import PACKAGE, TEMPLATE, Workspace

STUDIES = PACKAGE / "studies"
STATION_STUDIES = STUDIES / "stations"
STATION_DEFAULTS = STATION_STUDIES / "defaults.yaml"
COPIED = ("dvc.yaml", "MLproject", ".gitignore", ".dvc/config", ".dvc/.gitignore", ".dvcignore", PLOT_TEMPLATE)


def round_trip() -> YAML:
    """Reads and writes params.yaml with its comments."""
    yaml = YAML()
    yaml.width = 4096
    yaml.indent(sequence=4, offset=2)
    return yaml


def bundled_settings(study: str, recipe: str) -> Any:
    """The params.yaml of a study that comes with habcast."""
    maps, stations = ([path.stem for path in sorted(folder.glob("*.yaml"))] for folder in (STUDIES, STATION_STUDIES))
    stations.remove(STATION_DEFAULTS.stem)
    if study not in (known := ["demo", *maps, *stations]):
        raise HabcastError(f"There is no study {study!r}. Choose from {', '.join(known)}.")
    if study in stations:
        params = station_settings(round_trip().load(STATION_STUDIES / f"{study}.yaml"))
    else:
        params = round_trip().load(TEMPLATE / "params.yaml")
        params.update({} if study == "demo" else round_trip().load(STUDIES / f"{study}.yaml"))
    params["recipe"] = recipe
    return params


def station_settings(own: Mapping[str, Any]) -> Any:
    """The params.yaml of a study of stations: the shared defaults, with its own settings in their blocks."""
    params = round_trip().load(STATION_DEFAULTS)
    for block, settings in own.items():
        if params[block]:
            params[block].update(settings)
        else:
            params[block] = settings
    return params


def check_folder(target: Path, data: Path | None) -> None:
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise HabcastError(f"{target.resolve()} is not an empty folder. Choose a new one.")
    if data and target.resolve().is_relative_to(data.resolve()):
        raise HabcastError(f"{target} is inside {data}, which is to be copied into it. Choose another folder.")


def create(target: Path, params: Any, data: Path | None) -> None:
    check_folder(target := target.resolve(), data)
    if parse_params(params, Path("params.yaml")).study.simulated and data:
        raise HabcastError("The demo simulates its own data. With --data, give --target and --level, or a --study.")
    existed = target.exists()
    try:
        _fill(target, params, data)
    except BaseException:
        shutil.rmtree(target, ignore_errors=True)
        if existed:
            target.mkdir(exist_ok=True)
        raise


def _fill(root: Path, params: Any, data: Path | None) -> None:
    _copy(TEMPLATE / "expectations", root / "expectations")
    for name in COPIED:
        (root / name).parent.mkdir(exist_ok=True)
        shutil.copyfile(TEMPLATE / name, root / name)
    with atomic(root / "params.yaml") as path:
        round_trip().dump(params, path)
    _run(root, "git", "init", "--quiet")
    if params["study"]["simulated"]:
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
    _run(root, "git", *identity, "commit", "--quiet", "--message", f"Start the {params['study']['name']} study")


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
