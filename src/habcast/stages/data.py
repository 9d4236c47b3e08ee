"""From raw files to cubes."""

import xarray as xr

from habcast.errors import HabcastError
from habcast.files import write_json
from habcast.workspace import Workspace


def ingest(workspace: Workspace) -> None:
    from habcast.sources import ingest

    ingest.ingest(workspace, workspace.build / "ingested")


def validate(workspace: Workspace) -> None:
    from habcast.quality import validate

    validate.validate(workspace, workspace.build / "ingested", workspace.daily, workspace.reports / "validation")


def grid(workspace: Workspace, domain: str) -> None:
    from habcast.grid.cubes import domain_cube, write_netcdf
    from habcast.quality.daily import open_daily

    if not workspace.coast.sea_fraction(workspace.params.box(domain)).any():
        raise HabcastError(f"Domain {domain} holds no sea. Move domains.{domain} in params.yaml.")
    write_netcdf(domain_cube(workspace, open_daily(workspace.daily), domain), workspace.cube(domain))


def split(workspace: Workspace) -> None:
    """The paper's days depend on every domain. The forecast recipe splits by season, in the pool stage."""
    from habcast.model.splits import paper_split

    params = workspace.params
    days = {}
    if params.recipe == "paper":
        days = paper_split([xr.open_dataset(workspace.cube(domain)) for domain in params.domains], params.seed)
    write_json(workspace.build / "split.json", days)
