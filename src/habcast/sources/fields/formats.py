"""Tell a gridded file's format by its content, and unpack it if it came compressed."""

import bz2
import gzip
import re
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import IO, Any, Literal

from habcast.errors import HabcastError

Format = Literal["grib", "netcdf"]
HEAD = 512  # bytes that tell a format
NETCDF = (b"\x89HDF", b"CDF\1", b"CDF\2", b"CDF\5")
GRIB = re.compile(rb"\AGRIB|GRIB...[\1\2]", re.DOTALL)  # a bulletin's heading may come first
ZIP = b"PK\3\4"
STREAMS: dict[bytes, Callable[[Path], Any]] = {b"\x1f\x8b\x08": gzip.open, b"BZh": bz2.open}
GRIDDED_NAME = re.compile(rb"\.(nc4?|gri?b[12]?)")
MAX_UNPACKED, CHUNK = 20_000_000_000, 1 << 20  # bytes
# RuntimeError is how zipfile reports a password, or a method that it lacks.
UNPACKING_ERRORS = (OSError, EOFError, zipfile.BadZipFile, zlib.error, RuntimeError, ValueError)


def is_gridded(path: Path) -> bool:
    """Whether the file is GRIB or NetCDF, or holds some. One that is damaged counts if its start shows as much."""
    head = _head(path)
    if _format(head):
        return True
    try:
        return any(_format(stream.read(HEAD)) for _, stream in _members(path, head))
    except UNPACKING_ERRORS:
        return bool(GRIDDED_NAME.search(head + path.name.encode(errors="replace")))


def plain_format(path: Path) -> Format | None:
    """None for a compressed file, and for one that cannot be opened."""
    with suppress(OSError):
        return _format(_head(path))
    return None


def parts(path: Path) -> Iterator[tuple[Format, Path]]:
    """The file itself, or each gridded file packed in it, on disk under its own name until the next is asked for."""
    try:
        head = _head(path)
    except OSError as error:
        raise HabcastError(f"it cannot be opened ({error.strerror}). Check its path and permissions.") from error
    if kind := _format(head):
        yield kind, path
        return
    found = False
    try:
        for name, stream in _members(path, head):
            if kind := _format(start := stream.read(HEAD)):
                with tempfile.TemporaryDirectory() as folder:
                    yield kind, _copy(start, stream, Path(folder, re.sub(r"[^\w.-]", "_", name)))
                found = True
    except UNPACKING_ERRORS as error:
        raise HabcastError(f"it cannot be unpacked ({error}). Delete the file and download it again.") from error
    if not found:
        raise HabcastError(
            "it is neither GRIB nor NetCDF. If a download failed, delete it; otherwise narrow the source's files."
        )


def _head(path: Path) -> bytes:
    with path.open("rb") as stream:
        return stream.read(HEAD)


def _format(head: bytes) -> Format | None:
    if head.startswith(NETCDF):
        return "netcdf"
    return "grib" if not head.startswith((ZIP, *STREAMS)) and GRIB.search(head) else None


def _members(path: Path, head: bytes) -> Iterator[tuple[str, IO[bytes]]]:
    if head.startswith(ZIP):
        with zipfile.ZipFile(path) as archive:
            for member in archive.infolist():
                with archive.open(member) as stream:
                    yield PurePosixPath(member.filename).name, stream
    elif opener := STREAMS.get(head[:3]):
        with opener(path) as stream:
            yield path.stem, stream


def _copy(start: bytes, stream: IO[bytes], target: Path) -> Path:
    with target.open("wb") as copy:
        copy.write(start)
        while chunk := stream.read(CHUNK):
            copy.write(chunk)
            if copy.tell() > MAX_UNPACKED:
                raise HabcastError(f"it unpacks to over {MAX_UNPACKED / 1e9:g} GB. Unpack it yourself.")
    return target
