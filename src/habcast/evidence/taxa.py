"""Tell whether a name is the study's species, plainly another, or too unclear to say."""

import re
import unicodedata
from enum import StrEnum

from rapidfuzz.distance import OSA

SYNONYMS = {
    r"margalefidinium|코클로디[니늄]움?|마갈레피디니움": "cochlodinium",
    r"\b[cm]\.? ?(?=poly[ck]r)": "cochlodinium ",
    r"(gymnodinium|\bg\.?) ?breve|ptychodiscus brevis|\bk\.? ?brevis": "karenia brevis",
    "야광충|녹티루카": "noctiluca",
    "규조류?": "diatoms",
}
# Other names that the same organisms go by. A word that is near one of these is not plainly another taxon.
ALIASES = {"cochlodinium": ("margalefidinium", "polykrikoides")}
QUALIFIERS = ("sp", "spp", "cf", "aff")
NONE = re.compile(
    r"none( found)?|nil|n\.?d\.?|no (bloom|red tide)s?|not (present|detected|found)|absent|clear|negative"
    r"|(적조 ?)?없음|불검출|미검출|미발생"
)
BLANK = re.compile(r"[\W_]*|#?n/?a|nan|null|결측")
VAGUE = re.compile(
    r"^\w+\.$|\b(un(known|id|det|spec|conf|sure|clear)|indet|not\b|pending|other|mixed|various|same|ditto|species|red\b|bloom"
    r"|harmful|toxic|hab\b|(micro)?alga|(phyto)?plankton|dino(s?\b|fl|phyc|phyt)|flagell|gymnodini(al|ac|oid)|cell)"
)
SHORTEST_GENUS = 4
RESEMBLANCE = 0.7  # Karlodinium and Cochlodinium, two real genera, score 0.67
EPITHET_RESEMBLANCE = 0.5  # for an epithet that follows the right genus


class Taxon(StrEnum):
    TARGET = "target"
    OTHER = "other"
    NONE = "none"  # the row says that nothing was found
    DOUBTFUL = "doubtful"
    BLANK = "blank"


def identify(name: str, species: str) -> Taxon:
    """What a row's name says about `species`, which is a genus or a binomial."""
    text = unicodedata.normalize("NFKC", name).casefold().strip()
    if NONE.fullmatch(text):
        return Taxon.NONE
    if BLANK.fullmatch(text):
        return Taxon.BLANK
    if is_species(name, species):
        return Taxon.TARGET
    return Taxon.OTHER if not VAGUE.search(text) and _plainly_other(_words(name), _words(species)) else Taxon.DOUBTFUL


def is_species(name: str, species: str) -> bool:
    """Whether `name` mentions `species`, allowing for synonyms and a slip of the keys."""
    words, wanted = _words(name), _words(species)
    for start in range(len(words) - len(wanted) + 1):
        genus, *rest = words[start : start + len(wanted)]
        initial = bool(rest) and genus == wanted[0][0]
        if (initial or _alike(genus, wanted[0])) and all(map(_alike, rest, wanted[1:], strict=False)):
            return True
    return False


def _plainly_other(words: list[str], wanted: list[str]) -> bool:
    """Whether the words are Latin, and none could stand for the target."""
    genus, *epithet = wanted
    if not all(map(str.isascii, words)) or max(map(len, words)) < SHORTEST_GENUS:
        return False
    for word, following in zip(words, [*words[1:], ""], strict=True):
        if any(_resembles(word, other) for other in (*epithet, *ALIASES.get(genus, ()))):
            return False
        if word == genus[0] or _resembles(word, genus):
            if not epithet or len(following) < SHORTEST_GENUS:
                return False
            if OSA.normalized_similarity(following, epithet[0]) >= EPITHET_RESEMBLANCE:
                return False
    return True


def _words(name: str) -> list[str]:
    text = unicodedata.normalize("NFKC", name).casefold().replace("_", " ")
    for pattern, accepted in SYNONYMS.items():
        text = re.sub(pattern, f" {accepted} ", text)
    return [word for word in re.findall(r"[^\W\d]+", text) if word not in QUALIFIERS] or [""]


def _alike(word: str, wanted: str) -> bool:
    return OSA.distance(word, wanted) <= (len(wanted) > 8)


def _resembles(word: str, wanted: str) -> bool:
    cut_short = len(word) >= SHORTEST_GENUS and word in wanted
    return cut_short or wanted in word or OSA.normalized_similarity(word, wanted) >= RESEMBLANCE
