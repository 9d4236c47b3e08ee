"""What a day's bulletin says. The page, the SMS, the files and the Python interface all take it from here."""

from dataclasses import dataclass

from habcast.bulletin import summary
from habcast.bulletin.cautions import Caution, cautions, origins
from habcast.bulletin.languages import Language
from habcast.bulletin.scale import Band, bands
from habcast.bulletin.waters import Water, find_waters
from habcast.bulletin.words import Text
from habcast.daily.outlook import Outlook
from habcast.daily.sites import RankedArea, Site, rank_areas, rank_sites
from habcast.sources.place_lists import Places


@dataclass(frozen=True)
class Content:
    outlook: Outlook
    bands: list[Band]
    sites: list[Site]
    areas: list[RankedArea]
    waters: list[Water]
    headline: summary.Headline
    origins: list[Caution]
    cautions: list[Caution]

    @classmethod
    def of(cls, outlook: Outlook, given: Places) -> Content:
        scale, sites = bands(outlook.params.bulletin), rank_sites(outlook, given.sites)
        areas, waters = rank_areas(outlook, given.areas), find_waters(outlook, given.areas)
        headline = summary.headline(outlook, waters, sites, scale)
        return cls(outlook, scale, sites, areas, waters, headline, list(origins(outlook)), cautions(outlook))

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
