"""The files of a source."""

import re
from pathlib import Path
from typing import NamedTuple

from habcast.config.places import Gazetteers
from habcast.config.tables import Files
from habcast.errors import HabcastError
from habcast.sources.place_lists import AREA_FILES, SITE_FILES
from habcast.sources.tables import read_table
from habcast.workspace import Workspace

DOCUMENT_NAMES = re.compile(r"(?i)_?(read[ _-]?me|licen[cs]e|changelog|thumbs\.db|desktop\.ini).*")
DOCUMENT_SUFFIXES = re.compile(r"(?i)\.(md|rst|pdf|docx?|odt|rtf|hwpx?|pptx?|png|jpe?g|gif|svg|py|r|sh|ipynb|lnk|url)")
NUMBERS = re.compile(rb"(?m)^\W*\d.*[,;\t|].*\d|\d[ ,;\t|]+[-+]?[\d.]+[ ,;\t|]+[-+]?\d")  # as in a table's row
EVERY_FILE = ["*", "*/**/*"]  # `**` alone would not enter a folder that is linked into data/
HEAD_BYTES = 20_000
NO_SOURCE_NEEDED = (*SITE_FILES, *AREA_FILES, "SIMULATED.txt")


class Listing(NamedTuple):
    paths: list[Path]  # in order of name
    skipped: list[Path]  # plainly no data


def list_source(workspace: Workspace, name: str) -> Listing:
    """Hidden files, and the lock files that Excel leaves, are in neither list."""
    source, data = workspace.params.sources[name], workspace.data
    patterns, positions = _patterns(source), getattr(source, "positions", None)
    found = sorted(path for path in _visible(data, patterns) if path.relative_to(data).as_posix() != positions)
    documents = {path for path in found if _is_document(path)}
    listing = Listing([path for path in found if path not in documents], sorted(documents))
    if not listing.paths and not source.optional:
        raise HabcastError(
            f"No file in data/ matches {' or '.join(patterns)}. Add the files, correct sources.{name}.files in "
            f"params.yaml, or set sources.{name}.optional to true."
        )
    return listing


def data_files(data: Path) -> list[Path]:
    """Every file that could hold records, in order of name."""
    return sorted(path for path in _visible(data, EVERY_FILE) if not _is_document(path))


def unmatched_files(workspace: Workspace) -> list[Path]:
    """The files in data/ that nothing reads, in order of name."""
    data, patterns = workspace.data, [*NO_SOURCE_NEEDED]
    positions = set()
    for source in workspace.params.sources.values():
        patterns += [*_patterns(source), *dict(getattr(source, "gazetteers", Gazetteers())).values()]
        if isinstance(table := getattr(source, "positions", None), str):
            positions.add(data / table)
    return sorted(_visible(data, EVERY_FILE) - _visible(data, patterns) - positions)


def _patterns(source: Files) -> list[str]:
    return [source.files] if isinstance(source.files, str) else source.files


def _visible(data: Path, patterns: list[str]) -> set[Path]:
    return {
        path
        for pattern in patterns
        for path in data.glob(pattern)
        if path.is_file() and not any(part.startswith((".", "~$")) for part in path.relative_to(data).parts)
    }


def _is_document(path: Path) -> bool:
    if DOCUMENT_NAMES.fullmatch(path.name) or DOCUMENT_SUFFIXES.fullmatch(path.suffix):
        return True
    if path.suffix.lower() != ".txt":
        return False
    with path.open("rb") as stream:
        head = stream.read(HEAD_BYTES).replace(b"\0", b"").strip()
    # An empty file or an error page is a download that failed, and should have held records.
    if not head or head.startswith(b"<") or NUMBERS.search(head):
        return False
    try:
        table = read_table(path, strays=True)
    except HabcastError:
        return True
    return not (table.find("date") or table.find("time"))
