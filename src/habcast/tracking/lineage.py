"""Where a run or a version came from. This needs no MLflow."""

import subprocess

from ruamel.yaml import YAML

from habcast.fingerprints import served_code
from habcast.tracking.experiments import dvc_experiment
from habcast.workspace import Workspace

NONE = "none"
RESULTS = "dvc.lock", "registry.json"  # a run writes these, so they cannot be committed before it
SOURCES = "params.yaml", "dvc.yaml", "data.dvc", "expectations"


def lineage(workspace: Workspace) -> dict[str, str]:
    """The commit, whether the workspace differed from it, the DVC hash of data/ and the fingerprint of habcast."""

    def git(*arguments: str) -> str:
        done = subprocess.run(["git", *arguments], cwd=workspace.root, capture_output=True, text=True)
        return "" if done.returncode else done.stdout.strip()

    commit, tracked = git("rev-parse", "HEAD"), workspace.root / "data.dvc"
    changed = git("diff", "HEAD", "--name-only", "--", ".", *(f":!{name}" for name in RESULTS))
    added = git("ls-files", "--others", "--exclude-standard", "--", *SOURCES)
    data = YAML(typ="safe").load(tracked)["outs"][0].get("md5") if tracked.exists() else None
    return {
        "git_commit": commit or NONE,
        "git_dirty": str(bool(changed or added or not commit)).lower(),
        "data_hash": data or NONE,
        "habcast_code": served_code(),
        **({"dvc_experiment": name} if (name := dvc_experiment()) else {}),
    }
