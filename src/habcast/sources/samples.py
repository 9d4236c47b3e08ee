"""Long tables, in which one sample of water has a row for each taxon."""

import numpy as np
import pandas as pd

from habcast.evidence.records import Bound
from habcast.evidence.taxa import Taxon
from habcast.sources.bounds import OTHER_UNIT
from habcast.sources.names import TOTAL, is_genus, may_be_of_genus, part_of_genus
from habcast.sources.tables import Table, headers

# Rows that differ in such a column are different samples, even at one time and place.
SAMPLE = "|".join(
    ["(sample|event|bottle)(id|no|number|code)|rep(licate)?|method", *headers.ROLES["depth"], *headers.ROLES["station"]]
)
FRACTION = "size(class|fraction)?|(life)?stage"  # rows of one name that differ in these count different cells


def by_sample(table: Table, rows: pd.DataFrame, species: str) -> pd.DataFrame:
    """Read each row with the rest of its sample. Samples stay apart, and the highest of a place and day counts."""
    if not (rows.name != "").any():
        return rows
    chosen = [table.column("depth")] if table.find("depth") else []
    keys = [table.cells[column].str.strip() for column in {*table.matching(SAMPLE), *chosen}]
    keys += [rows.station] if "station" in rows else []
    sample = rows.groupby([rows.time, rows.lat, rows.lon, *keys]).ngroup()  # NaN without a time or a position
    counted = (rows.taxon == Taxon.TARGET) & (rows.value >= 0) & (rows.problem == "") & sample.notna()

    # Whoever counted the target apart meant something else by a vague name.
    unclear = rows.taxon == Taxon.DOUBTFUL
    members = [name for name in rows.name[unclear].unique() if may_be_of_genus(name, species)]
    vague = unclear & (rows.problem == "") & ~rows.name.isin(members)
    rows.loc[vague & sample.isin(sample[counted]), "taxon"] = Taxon.OTHER
    # A row that gives the same cells as biomass adds nothing to their count.
    named = pd.MultiIndex.from_arrays([sample, rows.name])
    restated = (rows.problem == OTHER_UNIT) & named.isin(named[counted])
    table.skipped["rows of another quantity"] += int(restated.sum())

    added = _sum_genus(table, rows, sample[counted], species) if is_genus(species) else pd.Index([])
    table.skipped["rows added to their sample"] += len(added)
    table.skipped = +table.skipped
    return rows[~restated].drop(added)


def _sum_genus(table: Table, rows: pd.DataFrame, sample: pd.Series, genus: str) -> pd.Index:
    """Give each sample's first row the sum, and return the other rows. A name that is repeated counts once."""
    sample = sample[sample.duplicated(keep=False)]
    if sample.empty:
        return sample.index
    names, values = rows.name[sample.index], rows.value[sample.index]
    part = names.map({name: part_of_genus(name, genus) for name in names.unique()})
    total = names.map(lambda name: bool(TOTAL.search(name)))
    fractions = [table.cells[column][sample.index] for column in table.matching(FRACTION)]
    summed = values.mask(total, 0).groupby([sample, part, *fractions]).max().groupby(level=0).sum()
    first = sample.drop_duplicates()
    rows.loc[first.index, "value"] = first.map(np.maximum(summed, values.groupby(sample).max()))
    rows.loc[first.index, "bound"] = Bound.EXACT
    return sample.index.difference(first.index)
