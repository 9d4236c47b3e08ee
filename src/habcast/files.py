"""Atomic writes and content hashes."""

import hashlib
import json
import shutil
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

PARTIAL = ".partial-"
COARSEST_CLOCK_SECONDS = 3  # within this time, a second change may leave a file's time stamps as they were


@contextmanager
def atomic(target: Path) -> Iterator[Path]:
    """Yield a scratch path, and move the file or folder written there to `target` on success.

    A folder replaces an existing one in two renames, so a kill between them leaves none, never half of one.
    A kill can leave a hidden `.partial-*` folder beside the target; nothing reads those.
    """
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = Path(tempfile.mkdtemp(prefix=PARTIAL, dir=target.parent))
    try:
        yield scratch / target.name
        if target.is_dir():
            target.rename(scratch / f"{target.name}.old")
        (scratch / target.name).replace(target)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def write_text(target: Path, text: str) -> None:
    with atomic(target) as path:
        path.write_text(text, encoding="utf-8")


def json_text(value: Any) -> str:
    return json.dumps(value, indent=1, ensure_ascii=False, allow_nan=False, default=str) + "\n"


def write_json(target: Path, value: Any) -> None:
    write_text(target, json_text(value))


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def file_hash(path: Path) -> str:
    """MD5, as DVC records it."""
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, lambda: hashlib.md5(usedforsecurity=False)).hexdigest()


def lasting_hashes(paths: Sequence[Path], kept: Path) -> list[str]:
    """`file_hash` of each. It is noted in `kept`, and a file is read again only once it has been touched."""
    try:
        known = dict(read_json(kept))
    except OSError, ValueError, TypeError:
        known = {}
    hashes, settled = [], {}
    for path in paths:
        stat = path.stat()
        state = f"{path} {stat.st_ino} {stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns}"
        is_settled = time.time() - max(stat.st_mtime, stat.st_ctime) > COARSEST_CLOCK_SECONDS
        hashes.append(known.get(state) or file_hash(path))
        if is_settled:
            settled[state] = hashes[-1]
    if settled != known:
        with suppress(OSError, UnicodeError):
            write_json(kept, settled)
    return hashes


def fingerprint(*values: Any) -> str:
    """A short, stable name for JSON-like values."""
    return hashlib.sha256(json.dumps(values, sort_keys=True, default=str).encode()).hexdigest()[:20]
