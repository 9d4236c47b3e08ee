"""What a day's bulletin says. The page, the SMS, the files and the Python interface all take it from here."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property

from habcast.bulletin import summary
from habcast.bulletin.cautions import Caution, cautions, origins
from habcast.bulletin.languages import Language
from habcast.bulletin.scale import Band, bands
from habcast.bulletin.waters import Water, find_waters
from habcast.bulletin.words import Text
from habcast.daily.day import DayOutlook
from habcast.daily.outlook import Outlook
from habcast.daily.sites import RankedArea, Site, rank_areas, rank_sites
from habcast.sources.place_lists import Places


@dataclass(frozen=True)
class DayContent(ABC):
    """What every bulletin says, whether its places are cells or stations."""

    outlook: DayOutlook

    @property
    @abstractmethod
    def headline(self) -> summary.Headline: ...

    @property
    @abstractmethod
    def cautions(self) -> list[Caution]: ...

    @cached_property
    def bands(self) -> list[Band]:
        return bands(self.outlook.params.bulletin)

    @cached_property
    def origins(self) -> list[Caution]:
        return list(origins(self.outlook))

    @property
    def flags(self) -> list[str]:
        return [caution.flag.en for caution in self.origins + self.cautions]

    @property
    def sms(self) -> Text:
        return summary.sms(self.outlook, self.headline, self.origins, self.cautions)

    @property
    def summary(self) -> str:
        """The SMS in English, whatever the study's languages."""
        return self.sms.spoken(Language(settings=self.outlook.params.bulletin))


@dataclass(frozen=True)
class Content(DayContent):
    outlook: Outlook
    sites: list[Site]
    areas: list[RankedArea]
    waters: list[Water]

    @classmethod
    def of(cls, outlook: Outlook, given: Places) -> Content:
        sites, areas = rank_sites(outlook, given.sites), rank_areas(outlook, given.areas)
        return cls(outlook, sites, areas, find_waters(outlook, given.areas))

    @cached_property
    def headline(self) -> summary.Headline:
        return summary.headline(self.outlook, self.waters, self.sites, self.bands)

    @cached_property
    def cautions(self) -> list[Caution]:
        return cautions(self.outlook)
