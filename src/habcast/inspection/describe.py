"""Choose how to inspect a file."""

from contextlib import suppress
from pathlib import Path

from habcast.errors import HabcastError, NoWorkspace
from habcast.inspection.gridded import describe_fields
from habcast.inspection.report import Report, Setting
from habcast.inspection.tabular import describe_table
from habcast.sources.fields import is_gridded
from habcast.sources.listing import list_source
from habcast.workspace import Workspace


def describe(path: Path) -> Report:
    setting = setting_of(path)
    report = (describe_fields if is_gridded(path) else describe_table)(path, setting)
    if setting.source:
        report.facts["source"], report.block = f"{setting.name} in params.yaml", {}
    return report


def setting_of(path: Path) -> Setting:
    """A file that the current workspace ingests is read with its source's settings; any other with none."""
    with suppress(NoWorkspace):
        workspace = Workspace.open()
        for name, source in workspace.params.sources.items():
            with suppress(HabcastError):  # another source may lack its files
                if any(map(path.samefile, list_source(workspace, name).paths)):
                    return Setting(workspace, name, source)
    return Setting()
