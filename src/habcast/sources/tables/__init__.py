"""Tables as people save them: CSV, TSV, xls, xlsx and Parquet."""

from habcast.sources.tables.reading import read_table
from habcast.sources.tables.table import Table

__all__ = ["Table", "read_table"]
