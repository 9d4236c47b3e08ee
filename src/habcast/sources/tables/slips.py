"""Tell a few bad rows from a table that is read wrongly."""

import pandas as pd

STRAY_SHARE = 0.1  # more unreadable rows than this show a wrong setting, not a slip


def few(rows: pd.Series) -> bool:
    """Whether the marked rows are slips in a table that is otherwise sound."""
    return not rows.all() and rows.sum() <= max(1, STRAY_SHARE * len(rows))
