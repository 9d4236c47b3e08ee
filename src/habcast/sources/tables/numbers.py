"""Numbers as people write them. Each parser takes one cell, and gives None for text that it cannot read."""

import math
import re
from collections.abc import Iterable

MARKS = {"point": (".", ","), "comma": (",", ".")}  # decimal, thousands
FORMS = {
    name: re.compile(
        rf"[-+]?(?=\{decimal}?\d)([1-9]\d{{0,2}}([{thousands} '’]\d{{3}})+|\d*)(\{decimal}\d*)?([eE][-+]?\d{{1,3}})?",
        re.ASCII,
    )
    for name, (decimal, thousands) in MARKS.items()
}
NONE_FOUND = re.compile(
    r"n\.?d\.?|no[tn][ -]?(present|detect(ed)?|found|observed)|absent|없음|불검출|미검출|b\.?d\.?l\.?|bld|lod"
    r"|(<|below|less than) ?(the )?(l\.?o?\.?[dq]\.?|m?dl|rl|(limit of )?detection( limit)?)",
    re.IGNORECASE,
)
ANGLE = re.compile(
    r"([-+]?[\d.,]+) ?(?:(?:[°o도 ]|[-:](?=\d)) ?"
    r"(?:([\d.,]+) ?(?:['′’분]|[-:](?=\d))? ?(?:([\d.,]+) ?(?:[\"”초]|′′|'')?)?)?)?"
)
MAX_LENGTH = 60


def number(text: str, decimal: str) -> float | None:
    if len(text) > MAX_LENGTH:
        return None
    text = re.sub(r"^\((.+)\)$|^(.+)-$", r"-\1\2", text.replace("−", "-").replace("–", "-"))
    if not FORMS[decimal].fullmatch(text):
        return None
    mark, thousands = MARKS[decimal]
    value = float(re.sub(f"[{thousands} '’]", "", text).replace(mark, "."))
    return value if math.isfinite(value) else None


def count(text: str, decimal: str) -> float | None:
    """A cell count. A range gives its top, `>x` gives x, and `<x` half of x."""
    if NONE_FOUND.fullmatch(text):
        return 0
    if (value := number(text.lstrip("<>≤≥= "), decimal)) is not None:
        return value / 2 if text[0] in "<≤" else value
    ends = [number(end.strip(), decimal) for end in re.split("[~∼〜–-]", text, maxsplit=1) if end.strip()]
    return None if None in ends else max(filter(None, ends), default=0 if ends else math.nan)


def degrees(text: str, decimal: str) -> float | None:
    """Decimal degrees, or degrees, minutes and seconds, with a sign or a compass letter."""
    del decimal  # no angle reaches a thousand, so either mark is a decimal one
    bare = text.strip("NSEWnsew ").replace("−", "-")
    if len(text) > MAX_LENGTH or not (match := ANGLE.fullmatch(bare)):
        return number(text, "point")
    parts = [number(part.replace(",", "."), "point") for part in match.groups("0")]
    whole, minutes, seconds = (math.nan if part is None else abs(part) for part in parts)
    if not (whole >= 0 and minutes < 60 and seconds < 60) or (minutes and not whole.is_integer()):
        return None
    negative = bare.startswith("-") or re.search("[SWsw]", text)
    return (whole + minutes / 60 + seconds / 3600) * (-1 if negative else 1)


def marks_shown(texts: Iterable[str]) -> set[str]:
    """The decimal marks that some text proves, by being a number with that mark only."""
    shown = set()
    for text in texts:
        readable = [mark for mark in MARKS if count(text, mark) is not None]
        if len(readable) == 1:
            shown.add(readable[0])
    return shown
