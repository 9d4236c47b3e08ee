"""Cut a bulletin's text into words, each with how it joins the word before."""

import re
import unicodedata
from collections.abc import Container, Iterator
from typing import Literal, NamedTuple

MAX_CHARACTERS = 1000  # a longer text is left unplaced; real ones stay near 100
LONGEST_NAME = 12

# "within" narrows the place before (a space or an opening bracket), "to" ends a stretch, "and" starts afresh.
Joint = Literal["within", "to", "and"]

_TILDES = "~∼∽〜〰⁓˜∿≈-‐‒–—―−→↔"
_TOKEN = re.compile(rf"[a-z]+|[^\W\d_a-z\u119e]+|[{re.escape(_TILDES)}]|[,;/·・•\u119e.&+\n()\[\]{{}}]")
_DISTANCE = re.compile(r"(?<![\d.])\d[\d.]*\s?(?:마일|해리|km|nm|m)(?![a-z])")
_FILLER = re.compile(
    "(?<=외해)역|(?<=측)바다|(?<!외)해역|연안|지선|주변|일원|부근|인근|일대|수역|전역|해상|앞바다|마을|혼합적조"
    "|(?<![가-힣])(?:전해역|등|앞|내|간|약|전체)$"
)
_SIDE = re.compile("([동서남북]{1,3})(?:측|쪽|방|부|안|편|단)끝?")
_COMPASS = {"동": 1, "서": -1, "남": -1j, "북": 1j}
_PARTS = {
    **dict.fromkeys(["상", "상부", "상단", "상류", "내측", "내만", "안쪽"], "inner"),
    **dict.fromkeys(["중", "중부", "중앙", "중앙부"], "middle"),
    **dict.fromkeys(["하", "하부", "하단", "하류", "하구", "입구", "초입", "외측", "바깥"], "outer"),
    **dict.fromkeys(["외해", "먼바다", "외양"], "offshore"),
}
_WORD_JOINTS: dict[str, Joint] = {"및": "and", "또는": "and", "에서": "to", "부터": "to"}


class Term(NamedTuple):
    joint: Joint
    word: str


def normalise(text: str) -> str:
    # The small tilde would otherwise decompose into a space and an accent.
    return unicodedata.normalize("NFKC", text.replace("˜", "~")).casefold().strip()


def qualifier(word: str) -> str | complex | None:
    """The part of a place that a word picks: a name from `_PARTS`, or a direction as east + i north."""
    if side := _SIDE.fullmatch(word):
        return complex(sum(_COMPASS[letter] for letter in side[1])) or None
    return _PARTS.get(word)


def terms(text: str, names: Container[str]) -> list[Term]:
    """The words of a text. `names` serves to part words that were run together."""
    found = []
    joint: Joint = "and"
    for token in _TOKEN.findall(_DISTANCE.sub(" ", normalise(text))):
        if token in _WORD_JOINTS:
            joint = _WORD_JOINTS[token]
        elif token in _TILDES:
            joint = "to"
        elif token.isalpha():
            for word in _words(token, names):
                found.append(Term(joint, word))
                joint = "within"
        elif token not in "([{" and joint != "to":
            joint = "and"
    return found


def _words(token: str, names: Container[str]) -> Iterator[str]:
    for word in [token] if token in names and not _FILLER.fullmatch(token) else _FILLER.split(token):
        if word:
            yield from _parted(word, names)


def _parted(word: str, names: Container[str]) -> list[str]:
    """A run-on word as known words, longest first; else parted at a trailing qualifier or a long unknown rest."""
    if word in names or qualifier(word):
        return [word]
    if word in ("중하부", "상중부", "중상부"):
        return [word[0], word[1:]]
    parts, rest = [], word
    while rest:
        heads = (rest[:size] for size in range(min(len(rest), LONGEST_NAME), 1, -1))
        if not (head := next((head for head in heads if head in names or qualifier(head)), "")):
            break
        parts.append(head)
        rest = rest[len(head) :]
    if not rest:
        return parts
    for size in (3, 2):
        if len(word) >= size + 2 and qualifier(word[-size:]):
            return [word[:-size], word[-size:]]
    return [*parts, rest] if len(rest) > 3 else [word]
