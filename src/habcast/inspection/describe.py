"""Choose how to inspect a file."""

from contextlib import suppress
from pathlib import Path

from habcast.errors import HabcastError, NoWorkspace
from habcast.inspection.gridded import describe_fields
from habcast.inspection.report import Report, Setting
from habcast.inspection.tabular import describe_table
from habcast.sources.fields import is_gridded
from habcast.sources.listing import list_source, unmatched_files
from habcast.workspace import Workspace

UNMATCHED = "No source in params.yaml matches this file, so nothing reads it. Add a source, or correct its `files`."


def describe(path: Path) -> Report:
    first, *others = (_describe(path, setting) for setting in settings_of(path))
    for other in others:  # a table of samples often feeds two sources
        first.include(other)
        first.facts["source"] = f"{first.facts['source'].removesuffix(' in params.yaml')} and {other.facts['source']}"
    return first


def _describe(path: Path, setting: Setting) -> Report:
    report = (describe_fields if is_gridded(path) else describe_table)(path, setting)
    if setting.source:
        report.facts["source"], report.block = f"{setting.name} in params.yaml", {}
    elif setting.workspace:
        report.cautions.append(UNMATCHED)
    return report


def setting_of(path: Path) -> Setting:
    return settings_of(path)[0]


def settings_of(path: Path) -> list[Setting]:
    """Those of each source that reads the file; else the study's, for a file in its data/; else none.

    A fault in params.yaml is raised, since the file would otherwise be shown as no study reads it.
    """
    in_data = [folder.parent for folder in path.absolute().parents if folder.name == "data"]
    for start in (None, *(root for root in in_data if (root / "params.yaml").is_file())):
        with suppress(NoWorkspace):
            if found := _settings_in(Workspace.open(start), path):
                return found
    return [Setting()]


def _settings_in(workspace: Workspace, path: Path) -> list[Setting]:
    found = []
    for name, source in workspace.params.sources.items():
        with suppress(HabcastError):  # another source may lack its files
            if any(map(path.samefile, list_source(workspace, name).paths)):
                found.append(Setting(workspace, name, source))
    return found or ([Setting(workspace)] if any(map(path.samefile, unmatched_files(workspace))) else [])
