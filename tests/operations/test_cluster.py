"""A real Dask cluster, MLflow server and PostgreSQL, all on loopback."""

import json
import os
import shutil
import signal
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

import httpx
import optuna
import psycopg
import pytest
from distributed import Client
from mlflow import MlflowClient

from tests.support import edit_params, free_port, listening, repro, run, serving, started


@pytest.fixture
def postgres():
    """The address of a new server with the databases `mlflow` and `optuna`."""
    initdb = max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None) or shutil.which("initdb")
    if not initdb:
        assert not os.environ.get("CI"), "CI must install PostgreSQL"
        pytest.skip("PostgreSQL is not installed")
    user = {"user": "postgres"} if os.geteuid() == 0 else {}  # it refuses to run as root
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, "postgres")
        port = free_port()
        address = f"habcast@127.0.0.1:{port}"
        run(folder, initdb, "--username", "habcast", "--auth", "trust", "--encoding", "UTF8", "--no-sync", "db", **user)

        def ready():
            return psycopg.pq.PGconn.ping(f"postgresql://{address}/postgres".encode()) == psycopg.pq.Ping.OK

        command = Path(initdb).with_name("postgres"), "-D", "db", "-h", "127.0.0.1", "-p", port, "-k", folder
        with started(folder, *command, ready=ready, **user) as server:
            with psycopg.connect(f"postgresql://{address}/postgres", autocommit=True) as connection:
                connection.execute("CREATE DATABASE mlflow")
                connection.execute("CREATE DATABASE optuna")
            yield f"postgresql+psycopg://{address}"
            server.send_signal(signal.SIGINT)  # without waiting for clients
            server.wait(30)


def test_a_cluster_gives_the_local_result_and_survives_a_workers_death(workspace, postgres, tmp_path, same_hindcasts):
    for folder in ("build", "reports", ".dvc/cache/runs", "mlartifacts", *workspace.glob(".cache/*/")):
        shutil.rmtree(workspace / folder)
    for file in ("mlflow.db", "dvc.lock", "registry.json"):
        (workspace / file).unlink()
    dask, web = free_port(), free_port()
    scheduler, tracking = f"tcp://127.0.0.1:{dask}", f"http://127.0.0.1:{web}"
    edit_params(
        workspace,
        {"compute": {"scheduler": scheduler, "tracking_uri": tracking, "optuna_storage": f"{postgres}/optuna"}},
    )
    with ExitStack() as stack:

        def start(*command, **options):
            return stack.enter_context(started(tmp_path, *command, **options))

        local = "--host", "127.0.0.1"
        quiet = "--no-dashboard", "--dashboard-address", "127.0.0.1:0"
        start("dask", "scheduler", *local, *quiet, "--port", dask, ready=lambda: listening(dask))
        workers = [start("dask", "worker", scheduler, *local, *quiet, "--nthreads", 1, "--no-nanny") for _ in range(2)]
        options = "--backend-store-uri", f"{postgres}/mlflow", "--port", web, "--workers", 1
        options += "--allowed-hosts", f"tracking.example:{web},127.0.0.1:{web}"
        start(
            "mlflow",
            "server",
            *local,
            *options,
            ready=lambda: listening(web),
            env=os.environ | {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"},
        )
        for name, status in (("tracking.example", 200), ("other.example", 403)):
            assert httpx.get(tracking, headers={"Host": f"{name}:{web}"}, trust_env=False).status_code == status
        client = stack.enter_context(Client(scheduler, set_as_default=False))
        client.wait_for_workers(2)

        def both_fitting():
            return any(workspace.glob(".cache/fits/pooled/*/*.npz")) and all(client.processing().values())

        with started(workspace, "dvc", "repro", ready=both_fitting) as pipeline:
            workers[0].kill()
            assert pipeline.wait(900) == 0
        same_hindcasts(workspace)
        assert any("habcast.sources.fields" in names for names in client.run(lambda: list(sys.modules)).values())
        assert len(optuna.get_all_study_names(f"{postgres}/optuna")) == 6
        assert MlflowClient(tracking, tracking).get_registered_model("habcast-demo-A").aliases == {"champion": "1"}
        assert not any((workspace / "mlartifacts").iterdir()) and repro(workspace) == []

        body = json.loads(run(workspace, "habcast", "request", "--domain", "A"))
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("MLFLOW_TRACKING_URI", tracking)
            with serving(tmp_path, "models:/habcast-demo-A@champion") as server:
                assert server.post("/invocations", json=body).json()["predictions"]["version"] == "1"
