"""Choose how to inspect a file."""

from contextlib import suppress
from pathlib import Path

from habcast.errors import HabcastError
from habcast.inspection.gridded import describe_fields
from habcast.inspection.report import Report, Setting
from habcast.inspection.tabular import describe_table
from habcast.sources.fields import is_gridded
from habcast.sources.ingest import source_files
from habcast.workspace import Workspace


def describe(path: Path) -> Report:
    setting = _setting(path)
    report = (describe_fields if is_gridded(path) else describe_table)(path, setting)
    if setting.source:
        report.facts["source"], report.block = f"{setting.name} in params.yaml", {}
    return report


def _setting(path: Path) -> Setting:
    """A file that the current workspace ingests is read with its source's settings; any other with none."""
    with suppress(HabcastError):
        workspace = Workspace.open()
        for name, source in workspace.params.sources.items():
            with suppress(HabcastError):
                if any(map(path.samefile, source_files(workspace, name))):
                    return Setting(workspace, name, source)
    return Setting()
