"""Fingerprints of habcast's own code, by which DVC, the kept fits and the registry notice an upgrade."""

from fnmatch import fnmatch
from functools import cache
from pathlib import Path

from habcast.files import file_hash, fingerprint

PACKAGE = Path(__file__).parent
STEPS = READ, CHECK, TRAIN, REPORT, REGISTER = "read", "check", "train", "report", "register"

NO_STAGE = "api.py cli/* bulletin/* daily/* demo/* inspection/* setup/* sources/download/* studies/* template/*"
REPORT_SCORING = "domains figures findings glossary page place_names plots reliability skill verdict"
# The first step that uses a file is the first here that matches it. A file that is not listed counts from the start.
FIRST_USED = {
    None: NO_STAGE.split(),
    REGISTER: ["tracking/*", "stages/register.py", "recipes/*gate_cases.py"],
    REPORT: [
        *("stages/evaluate.py", "recipes/*findings.py", "recipes/*verdict.py", "scoring/templates/*"),
        *(f"scoring/{name}.py" for name in REPORT_SCORING.split()),
    ],
    CHECK: ["observations/*", "recipes/__init__.py", "recipes/base.py", "recipes/*/recipe.py"],
    TRAIN: ["recipes/*", "registry/*", "scoring/*", "serving/*", "stages/training.py"],
    READ: ["*"],
}
FITTING = "recipes/*", "scoring/cases.py", "serving/history.py", "serving/scaling.py", "serving/station_*", "targets.py"


def code_through(step: str) -> str:
    """Of the code that a step and those before it use."""
    return fingerprint(_files_through(step))


def fitting_code() -> str:
    """Of the code that turns training rows into a network."""
    files = _files_through(TRAIN)
    return fingerprint({name: files[name] for name in files if any(fnmatch(name, pattern) for pattern in FITTING)})


def served_code() -> str:
    """Of the code that decides what a registered version answers."""
    return fingerprint(code_through(TRAIN), _files()["tracking/packaging.py"])


def _files_through(step: str) -> dict[str, str]:
    def first_used(name: str) -> str | None:
        return next(key for key, patterns in FIRST_USED.items() if any(fnmatch(name, pattern) for pattern in patterns))

    return {name: digest for name, digest in _files().items() if first_used(name) in STEPS[: STEPS.index(step) + 1]}


@cache
def _files() -> dict[str, str]:
    found = (path.relative_to(PACKAGE) for path in PACKAGE.rglob("*") if path.is_file())
    kept = (path for path in found if not any(part.startswith((".", "__pycache__")) for part in path.parts))
    return {path.as_posix(): file_hash(PACKAGE / path) for path in kept}
