"""What shows only when a source's files are compared with each other."""

import numpy as np
import pandas as pd

from habcast.sources.fields.blocks import DAY, NO_MEMBER, Span
from habcast.sources.fields.grib_tables import FIELDS


def settle_dates(table: pd.DataFrame) -> pd.DataFrame:
    """A reading presumed to be a date's mean is a snapshot after all if the source has others within a day of it."""
    if not table["presumed"].any():
        return table
    snapshots = []
    for _, rows in table.groupby(["variable", "grid"], observed=True):
        presumed = rows[rows["presumed"]]
        stamps = np.unique(rows["time"][rows["presumed"] | (rows["start"] == rows["end"])])
        times = presumed["time"].to_numpy()
        near = np.searchsorted(stamps, times + DAY) - np.searchsorted(stamps, times - DAY, "right")
        snapshots += presumed.index[near > 1].tolist()
    table = table.copy()
    for edge in ("start", "end"):
        table.loc[snapshots, edge] = table.loc[snapshots, "time"]
    table.loc[snapshots, "daily"] = False
    return table


def other_members(table: pd.DataFrame) -> dict[str, str]:
    """Files with another ensemble member than the one used for their run: the mean if there is one, or the first."""
    if (table["member"] == NO_MEMBER).all():
        return {}
    used = table.groupby(["variable", "issued", "end"], observed=True)["member"].transform("min")
    others = table[table["member"] > used]
    return {
        file: f"it is ensemble member {member}, and another file has the same run. Keep the mean, or one member."
        for file, member in zip(others["file"], others["member"], strict=True)
    }


def incomplete(table: pd.DataFrame, span: Span | None) -> dict[str, str]:
    """Forecast files that lack a field which files otherwise like them have.

    Files of one variable each are not alike. Another file may supply the field for the same run and step.
    """
    fields = {field.variable: field for field in FIELDS}
    steps = table[table["issued"].notna() & table["variable"].isin(fields)]
    if span:  # beyond it, a file is read only in part
        steps = steps[steps["end"].between(*span)]
    codes = steps["variable"].cat.codes.astype(int)
    steps = steps.assign(bit=2**codes, lead=steps["end"] > steps["issued"])

    def held(keys: list[str]) -> pd.Series:
        return steps.drop_duplicates([*keys, "bit"]).groupby(keys, observed=True)["bit"].sum()

    names, own = list(table["variable"].cat.categories), held(["file"])
    averaged = sum(2**code for code, name in enumerate(names) if name in fields and fields[name].averaged)
    kinds = own.unique().tolist()
    if len(kinds) < 2:
        return {}
    alike = {kind: np.bitwise_or.reduce([other for other in kinds if other & kind == kind]) for kind in kinds}
    suspects = steps[steps["file"].isin(own.index[own != own.map(alike)])]
    suspects = suspects.join(held(["issued", "end"]).rename("supplied"), on=["issued", "end"])
    expected = suspects["file"].astype(str).map(own.map(alike).to_dict()).to_numpy(int)
    lacking = expected & ~np.where(suspects["lead"], 0, averaged) & ~suspects["supplied"].to_numpy(int)

    def reason(bits: int) -> str:
        missing = [f"{fields[name].name} ({name})" for code, name in enumerate(names) if bits >> code & 1]
        return (
            f"it lacks {', '.join(missing)}, which other files of its source have, so only its other fields are "
            "used. Download it again, or take the field out of inputs in params.yaml."
        )

    return {file: reason(bits) for file, bits in zip(suspects["file"], lacking, strict=True) if bits}
