"""An MLflow plugin that finds a workspace's models from any folder, as the present commit lists them.

A workspace's store holds paths relative to its own folder, so that it can be moved. MLflow would look for them in the
working folder. This package is apart from `habcast`, so that a served model still imports the code that it carries.
"""

import hashlib
import json
from typing import Any

DATABASE, ARTIFACTS, LEDGER, LOCK = "mlflow.db", "mlartifacts", "registry.json", ".cache/store.lock"
RECORDED = "recorded"  # a tag of each registered model: the digest of the ledger's entry that it last agreed with


def digest(entry: Any) -> str:
    return hashlib.sha256(json.dumps(entry, sort_keys=True).encode()).hexdigest()[:20]


def sqlite_store(store_uri: str, **_: object) -> Any:
    from habcast_mlflow.store import open_sqlite

    return open_sqlite(store_uri)
