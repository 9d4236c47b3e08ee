"""Decide which place each word means, carrying the province, county and township along."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cache

from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from habcast.grid.lattice import Box
from habcast.sources.places.gazetteer import COUNTY, LAYERS, TOWNSHIP, Place, apart_km, stem, touches
from habcast.sources.places.parse import LONGEST_NAME, MAX_CHARACTERS, Joint, qualifier, terms

NEIGHBOUR_KM = 25  # bulletins often list another county's islands under their own heading


@dataclass(frozen=True)
class Mention:
    place: Place
    part: str | complex | None = None  # see parse.qualifier
    side: str = ""  # for a bay: the county whose side of it is meant
    stretch: bool = False  # joined to the mention before by a tilde
    partial: bool = False  # stands in for an unknown place within it


@dataclass
class Reading:
    """What has been made of a text so far."""

    mentions: list[Mention] = field(default_factory=list)
    unknown: list[str] = field(default_factory=list)
    headings: list[Place] = field(default_factory=list)  # the provinces and counties named
    names: int = 0
    province: str = ""
    county: Place | None = None
    area: Place | None = None  # the last place that others can lie in
    parted: Mention | None = None  # the last that had a part: a bare "하부" is another part of it

    @property
    def last(self) -> Place | None:
        return self.mentions[-1].place if self.mentions else None


class Resolver:
    def __init__(self, places: Iterable[Place], region: Box) -> None:
        self.region = region
        self.index: dict[str, list[Place]] = defaultdict(list)
        self.counties: dict[tuple[str, str], Place] = {}
        for place in places:
            if place.kind == "county":
                self.counties.setdefault((place.province, place.county), place)
            keys = {place.name, stem(place.name)}
            for key in keys | {place.province} if place.rank < COUNTY and place.province else keys:
                self.index[key].append(place)
        # Distances count letters, not syllables: 곡용포 is one from 곡룡포.
        self._spellings = {name: unicodedata.normalize("NFD", name) for name in self.index}
        self._similar = cache(self._near_spellings)

    def __contains__(self, word: object) -> bool:
        return word in self.index

    def read(self, text: str) -> Reading:
        if len(text) > MAX_CHARACTERS:
            return Reading()
        words = terms(text, self)
        reading = self._implied([term.word for term in words])
        lost = nested = stretch = False
        for joint, word in words:
            part = qualifier(word)
            place = self._choose(word, reading)
            # 동부 is a township of Geoje, and elsewhere just "the east".
            if part and not (place and place.kind == "township" and _in_county(place, reading)):
                if not lost or joint != "within":
                    _qualify(reading, part, joint)
                    lost = False
                continue
            if lost:  # this word takes the place of the unknown one before it
                stretch = stretch if joint == "within" else joint == "to" and (stretch or nested)
            else:
                nested, stretch = joint == "within", joint == "to"
            reading.names += 1
            lost = place is None
            if place:
                _add(reading, place, nested, stretch)
            else:
                reading.unknown.append(word)
                if nested and reading.mentions:
                    reading.mentions[-1] = replace(reading.mentions[-1], partial=True)
        return reading

    def _implied(self, words: list[str]) -> Reading:
        """The start of a reading. A text that names no county is in the one that holds more of its words than any."""
        meanings = [self.index[word] for word in set(words) if word in self]
        if not any(place.rank <= COUNTY and place.layer == "shipped" for places in meanings for place in places):
            votes = Counter(key for places in meanings for key in {(p.province, p.county) for p in places})
            leaders = [key for key, count in votes.items() if count == max(2, votes.most_common(1)[0][1])]
            if len(leaders) == 1 and (county := self.counties.get(leaders[0])):
                return Reading(province=county.province, county=county)
        return Reading()

    def _choose(self, word: str, reading: Reading) -> Place | None:
        if len(word) > LONGEST_NAME and word not in self:
            return None
        # 산양면 may stand for 산양읍 and 남해도 for 남해군, but 금산면 is not 금산군.
        restyled = [p for p in self.index.get(stem(word), ()) if p.rank > COUNTY or word[-1] not in "읍면동리"]
        found = [place for place in [*self.index.get(word, ()), *restyled] if _plausible(place, reading)]
        if not found and not qualifier(word):
            found = [p for p in self._similar(word) if _plausible(p, reading) and self._misspelt(word, p, reading)]
        if not found:
            return None
        best = min(found, key=lambda place: self._cost(place, word, reading))
        anchored = reading.county or (reading.last and reading.last.rank > COUNTY)
        if not (anchored or best.trusted or best.rank <= COUNTY) and any(
            apart_km(best, p) > NEIGHBOUR_KM for p in found
        ):
            return None  # a common village name, and nothing to tell which is meant
        return best

    def _near_spellings(self, word: str) -> list[Place]:
        if len(word) < 2:
            return []
        letters = unicodedata.normalize("NFD", word)
        matches = process.extract(letters, self._spellings, scorer=Levenshtein.distance, score_cutoff=1, limit=None)
        return [place for *_, name in matches for place in self.index[name]]

    def _misspelt(self, word: str, place: Place, reading: Reading) -> bool:
        """Whether a word may be a slip for a place. Most short hamlet names are one letter from some other name."""
        if place.rank <= COUNTY:
            first = reading.last is None or reading.last.rank < COUNTY
            # A guess never moves a report out of the study.
            return place.trusted and touches(place, self.region) and (first or word[2:3] == place.name[2:] != "")
        if len(word) == 2:
            return place.kind == "township" and reading.last == reading.county and _in_county(place, reading)
        return place.trusted or _in_county(place, reading)

    def _cost(self, place: Place, word: str, reading: Reading) -> float:
        """Lower for the likelier meaning; a unit is worth 10 km from the place named before."""
        if place.layer == "names" and word in (place.name, stem(place.name)):
            cost = -100.0
        else:
            cost = 0.2 * LAYERS.index(place.layer) + {place.name: 0, stem(place.name): 1}.get(word, 3)
        if place.rank <= COUNTY:
            return cost - 1 + 0.1 * (not touches(place, self.region))
        if place.kind == "township" and place.name[-1] in "읍면":
            cost -= 0.5
        elif place.kind in ("bay", "township") and word != place.name and place.name[-1] in "만동":
            cost += 1  # bays and city wards seldom lose their suffix
        if reading.county and not _in_county(place, reading):
            cost += 1.5
        if reading.last and reading.last.rank > COUNTY:
            cost += min(apart_km(place, reading.last) / 10, 2) * (place.rank > TOWNSHIP)
        return cost


def _in_county(place: Place, reading: Reading) -> bool:
    return reading.county is not None and stem(place.county) == stem(reading.county.county)


def _plausible(place: Place, reading: Reading) -> bool:
    in_province = not reading.province or place.province in (reading.province, "")
    if place.rank < COUNTY or (place.layer == "names" and not place.county and in_province):
        return True
    if place.rank == COUNTY:
        if place.layer == "villages":  # most of these lie inland, under names that hamlets share
            return in_province and (not reading.county or not reading.county.trusted or place.name[-1] == "구")
        # Lists run on into the next province without naming it.
        return in_province or reading.county is not None
    if reading.county and _in_county(place, reading) and in_province:
        return True
    if not (anchors := [near for near in (reading.county, reading.last) if near and near.rank >= COUNTY]):
        return in_province
    if place.trusted:
        return any(apart_km(place, near) < near.radius_km + place.radius_km + NEIGHBOUR_KM for near in anchors)
    # The gazetteers hold the same village name in county after county: only a close one will do.
    return any(apart_km(place, near) < NEIGHBOUR_KM / 2 + near.radius_km for near in anchors if near.rank > COUNTY)


def _holds(outer: Place, inner: Place) -> bool:
    if outer.rank >= inner.rank:
        return False
    if outer.rank < COUNTY:
        return True
    if outer.rank == COUNTY or outer.to:
        return apart_km(outer, inner) < outer.radius_km + NEIGHBOUR_KM
    if outer.kind == "township" and inner.township:
        return outer.township == inner.township
    return apart_km(outer, inner) < outer.radius_km + 2


def _add(reading: Reading, place: Place, nested: bool, stretch: bool) -> None:
    side = reading.county.county if reading.county and place.kind == "bay" and reading.last == reading.county else ""
    if nested and reading.last and _holds(reading.last, place):
        stretch = reading.mentions.pop().stretch
    reading.mentions.append(Mention(place, side=side, stretch=stretch and bool(reading.mentions)))
    if place.rank <= COUNTY:
        reading.headings.append(place)
        reading.province = place.province
        reading.county, reading.parted = place if place.rank == COUNTY else None, None
    if place.rank <= TOWNSHIP:
        reading.area = place


def _qualify(reading: Reading, part: str | complex, joint: Joint) -> None:
    if not reading.mentions:
        return
    last = reading.mentions[-1]
    if joint == "within" and last.part is None:
        reading.mentions[-1] = reading.parted = replace(last, part=part)
    elif joint != "within":
        subject = reading.parted or (Mention(reading.area) if reading.area else last)
        reading.mentions.append(replace(subject, part=part, stretch=joint == "to"))
