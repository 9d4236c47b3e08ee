import os
import shutil
import sys
from contextlib import chdir
from pathlib import Path

import pytest
from filelock import FileLock
from hypothesis import settings
from playwright.sync_api import sync_playwright

from tests.mornings import DAY, FARMS, forecast
from tests.support import SMALL, edit_params, program, run

os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
os.environ |= {"MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false", "OPENBLAS_NUM_THREADS": "1"}
for role in ("AUTHOR", "COMMITTER"):
    os.environ |= {f"GIT_{role}_NAME": "habcast tests", f"GIT_{role}_EMAIL": "tests@localhost"}

settings.register_profile("quick", max_examples=40, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def own_store():
    """MLflow keeps the last store that was opened in the environment, where the next test's commands would find it."""
    yield
    for name in ("MLFLOW_TRACKING_URI", "MLFLOW_REGISTRY_URI"):
        os.environ.pop(name, None)


@pytest.fixture(scope="module")
def browser():
    chromium = program("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="session")
def shared():
    """Real records and format samples. They carry no licence to copy, so they stay beside the checkout."""
    folder = Path(__file__).parents[2] / "shared"
    if not (folder / "data").is_dir():
        pytest.skip("the real data folder ../shared/data is absent")
    return folder


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    """Builds a named folder once for all test processes. HABCAST_TEST_CACHE keeps the folders between runs."""
    base = tmp_path_factory.getbasetemp()
    base = Path(os.environ.get("HABCAST_TEST_CACHE") or (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base))
    base.mkdir(exist_ok=True)

    def build(name, make):
        with FileLock(base / f"{name}.lock"):
            if not (base / f"{name}.done").exists():
                shutil.rmtree(base / name, ignore_errors=True)
                make(base / name)
                (base / f"{name}.done").touch()
        return base / name

    return build


@pytest.fixture(scope="session")
def trained(built):
    """A small simulated workspace after a real `dvc repro`. Not to be changed."""

    def make(root):
        run(root.parent, "habcast", "init", root)
        edit_params(root, SMALL)
        run(root, "habcast", "simulate")
        run(root, "git", "commit", "--all", "--message", "Make the study small")
        run(root, "dvc", "repro")

    return built("trained", make)


@pytest.fixture
def workspace(trained, tmp_path, monkeypatch):
    """A private copy of `trained`, as the current folder."""
    root = shutil.copytree(trained, tmp_path / "workspace")
    monkeypatch.chdir(root)
    return root


@pytest.fixture(scope="session")
def issued(trained, tmp_path_factory):
    """Forecasts of two days in a row for FARMS, in a copy of the trained workspace. Gives the second."""
    root = shutil.copytree(trained, tmp_path_factory.mktemp("issued") / "workspace")
    (root / "farms.csv").write_text(FARMS, encoding="utf-8")
    with chdir(root):
        forecast(root, "2023-09-14", "--sites", "farms.csv")
        return forecast(root, DAY, "--sites", "farms.csv")
