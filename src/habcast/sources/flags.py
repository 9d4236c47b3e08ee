"""Quality flags: the values that their own provider does not trust."""

import pandas as pd

from habcast.sources.tables import Table, headers
from habcast.sources.tables.slips import few
from habcast.sources.tables.table import BLANKS

WORDS = (
    "(data)?(q[acf]|qaqc|quality|qartod)(agg(regate)?|rollup|flags?|code|control|level)?(flag)?|flags?"
    "|(niveaude)?qualit[eé]|qc플래그|품질(코드|플래그)?"
)
# The numbers are those of QARTOD, Argo and SeaDataNet: 3 is suspect, 4 bad and 9 missing.
BAD = r"[349]|bad|fail(ed)?|suspect|questionable|doubtful|reject(ed)?|invalid|error|missing|faux|douteux|불량|오류"
GOOD = r"[01258]|good|ok|pass(ed)?|valid|accepted|approved|provisional|not evaluated|bon|non qualifié|정상|양호"
KMA_WORD, KMA_BAD = "플래그", ["1", "9"]


def flagged(table: Table, column: str) -> pd.Series:
    """The rows whose value in `column` is flagged as bad, suspect or missing."""
    if (own := table.about(column, WORDS)) is None:
        return pd.Series(False, table.cells.index)
    flags = table.cells[own].str.strip().str.casefold().str.removesuffix(".0")
    given = table.layout.bad_flags
    if given is not None or headers.squeezed(own).endswith(KMA_WORD):
        return flags.isin([flag.casefold() for flag in (KMA_BAD if given is None else given)])
    blank, bad = flags.isin(BLANKS), flags.str.fullmatch(BAD)
    unknown = ~(blank | bad | flags.str.fullmatch(GOOD))
    remedy = f"List the flags that mark bad values in {table.setting('bad_flags')}, or [] for none."
    if unknown.any() and not few(unknown):
        raise table.error(unknown, own, f"is not a known quality flag. {remedy}")
    if set(flags[~blank]) == {"0", "1"}:
        raise table.error(flags == "1", own, f"could mean good or bad, as the only other flag is 0. {remedy}")
    return bad | unknown
