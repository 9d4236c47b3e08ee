"""The table readers, on text."""

import tempfile
from pathlib import Path

from habcast.config.study import Labels
from habcast.config.tables import SightingsSource, StationsSource
from habcast.grid.lattice import Box
from habcast.sources.sightings import read_sightings
from habcast.sources.station_places import station_places
from habcast.sources.stations import read_stations
from habcast.sources.tables import read_table
from habcast.variables import VARIABLES, by_name
from tests.sources.small import SST, write

PRESENT = Labels(kind="presence-only", species="Cochlodinium")
COUNTED = Labels(kind="sampled", species="Karenia brevis", threshold_cells_per_litre=100_000)
GENUS = Labels(kind="sampled", species="Dinophysis", threshold_cells_per_litre=500)
GULF = Box(26, -83, 0.1, 0.1, 10, 10)


def table(text, source, **options):
    with tempfile.TemporaryDirectory() as folder:
        return read_table(write(Path(folder, "s"), text), source, name="s.csv", **options)


def sightings(text, labels, region=None, **settings):
    source = SightingsSource(kind="sightings", files="*", **settings)
    return read_sightings(table(text, source, strays=True), labels, "UTC", region)


def found(header, *rows, labels=COUNTED, **settings):
    """The finding and value of each record, for rows of one day and place. A clear or missing value is left out."""
    text = "\n".join([f"date,lat,lon,{header}", *(f"2021-06-01,26.5,-82.5,{row}" for row in rows)])
    records = sightings(text, labels, **settings)
    return [record.value if record.finding == "value" else record.finding for record in records.itertuples()]


def stations(text, inputs=(SST,), timezone="Asia/Seoul", data=None, **settings):
    inputs = by_name(*(VARIABLES.get(variable, variable) for variable in inputs))
    source = StationsSource(**{"kind": "stations", "files": "*", "positions": (34, 127), **settings})
    return read_stations(table(text, source), inputs, timezone, station_places(source, data, None))
