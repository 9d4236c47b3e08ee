"""The names in a table of counts: each row's taxon, and the parts of a genus."""

import re

import pandas as pd
from rapidfuzz.distance import OSA

from habcast.errors import HabcastError
from habcast.evidence.taxa import NONE, QUALIFIERS, RESEMBLANCE, is_species
from habcast.sources.tables import Table, headers
from habcast.sources.tables.table import BLANKS

SHELLFISH = re.compile(
    r"(?i)\b(?:mytilus|perna|(?:crass|sacc)?ostrea|magallana|pecten|siliqua|mya|ensis|cerastoderma|ruditapes|mercenaria"
    r"|mussels?|oysters?|clams?|scallops?|cockles?|crabs?|moules?|hu[iî]tres?|홍합|담치|굴|바지락)\b"
)
TOTAL = re.compile(r"(?i)(?<![a-z])(totale?|sum|all|genus)(?![a-z])|합계")
# Words that tell two counts of the same cells apart, and words that say nothing.
NO_PART = re.compile(
    r"\b(surf(ace)?|bottom|mid(dle)?|deep|표층|저층|\d+(\.\d+)? ?m|min(imum)?|max(imum)?|mean|average|rep(licate)? ?\w?"
    rf"|abundance|counts?|density|cells|{'|'.join(QUALIFIERS)})\b"
)


def read_names(table: Table, species: str) -> pd.Series | None:
    """Each row's taxon as typed, with its genus where that has a column. None if rows name no taxa."""
    parts = [table.typed(role) for role in ("genus", "species") if table.find(role)]
    if not parts:
        return None
    names = parts[0] if len(parts) == 1 else _joined(*parts)
    if any(is_species(name, species) for name in names.unique()):
        return names
    hosts = names.str.contains(SHELLFISH)
    of_shellfish = hosts.sum() > len(names) / 2
    # Counts under the target's own name are the target's, whatever else a row names.
    if is_species(table.found.get("count", ""), species) and is_genus(species) and not of_shellfish:
        return _joined(pd.Series(species, names.index), names).mask((table.text("count") == "") & ~_none(names), "")
    if any(is_species(column, species) for column in (table.found.get("count", ""), *table.consulted)):
        return None
    if of_shellfish:
        raise HabcastError(
            f"{table.name}, row {hosts.idxmax()}: {names[hosts].iloc[0]!r} is a shellfish, not an alga. If every row "
            f"is about {species}, set {table.setting('columns.species')} to []."
        )
    return names


def _joined(genus: pd.Series, epithet: pd.Series) -> pd.Series:
    none = _none(epithet)
    genus, rest = (part.mask(part.str.casefold().isin(BLANKS), "") for part in (genus, epithet))
    whole = [name.casefold().startswith(first.casefold()) for first, name in zip(genus, rest, strict=True)]
    return (genus + " " + rest).str.strip().mask(pd.Series(whole, genus.index, bool), rest).mask(none, epithet)


def _none(names: pd.Series) -> pd.Series:
    return names.isin([name for name in names.unique() if NONE.fullmatch(name.casefold())])


def is_genus(species: str) -> bool:
    return len([word for word in species.split() if word.strip(".") not in QUALIFIERS]) == 1


def part_of_genus(name: str, genus: str) -> str:
    """What tells this name's cells from the others of its genus. It is empty for the genus alone."""
    words = re.findall(r"[<>]|[^\W_]+", NO_PART.sub(" ", headers.plain(name).casefold().replace("_", " ")))
    own = "".join(word for word in words if not is_species(word, genus))
    return own.replace(headers.squeezed(genus.split()[0]), "")


def may_be_of_genus(name: str, species: str) -> bool:
    """Whether a name looks like a misspelt or shortened member of the genus that a study forecasts."""
    genus, first = headers.squeezed(species.split()[0]), re.split(r"[\s_.]", name.strip().casefold())[0]
    alike = first == genus[:1] or OSA.normalized_similarity(headers.squeezed(first), genus) >= RESEMBLANCE
    return is_genus(species) and alike
