"""Tell whether a name is the study's species."""

import re

from rapidfuzz.distance import OSA

from habcast.sources.tables.headers import plain

SYNONYMS = {
    r"margalefidinium|코클로디[니늄]움?|마갈레피디니움": "cochlodinium",
    r"\b[cm]\.? ?(?=polykrikoides)": "cochlodinium ",
    r"(gymnodinium|\bg\.?) ?breve|ptychodiscus brevis|\bk\.? ?brevis": "karenia brevis",
}


def is_species(name: str, species: str) -> bool:
    """Whether `name` mentions `species`, a genus or a binomial, allowing for synonyms and a slip of the keys."""
    words, wanted = _words(name), _words(species)
    for start in range(len(words) - len(wanted) + 1):
        genus, *rest = words[start : start + len(wanted)]
        initial = bool(rest) and genus == wanted[0][0]
        if (initial or _alike(genus, wanted[0])) and all(map(_alike, rest, wanted[1:])):
            return True
    return False


def _words(name: str) -> list[str]:
    text = plain(name).casefold().replace("_", " ")
    for pattern, accepted in SYNONYMS.items():
        text = re.sub(pattern, f" {accepted} ", text)
    return [word for word in re.findall(r"[^\W\d]+", text) if word not in ("sp", "spp", "cf")] or [""]


def _alike(word: str, wanted: str) -> bool:
    return OSA.distance(word, wanted) <= (len(wanted) > 8)
