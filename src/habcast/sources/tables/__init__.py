"""Tables as people save them: CSV, TSV, xls, xlsx and Parquet."""

from habcast.sources.tables.reading import read_table
from habcast.sources.tables.table import Table, UnitError

__all__ = ["Table", "UnitError", "read_table"]
