"""Gridded fields: GRIB and NetCDF files to readings, and readings to daily means."""

from habcast.sources.fields.archive import ingest_fields
from habcast.sources.fields.daily import daily_fields, open_daily_fields
from habcast.sources.fields.formats import is_gridded
from habcast.sources.fields.reader import read_fields
from habcast.sources.fields.store import summarise, summarise_fields

__all__ = [
    "daily_fields",
    "ingest_fields",
    "is_gridded",
    "open_daily_fields",
    "read_fields",
    "summarise",
    "summarise_fields",
]
