"""Why the page says that a place is unknown."""

from habcast.bulletin.words import Text, figure, say, verbatim
from habcast.daily.champions import Fault
from habcast.daily.sites import Remark, Site
from habcast.evidence.doubt import Doubt

REASONS: dict[Doubt | Fault | Remark, Text] = {
    Doubt.UNPLACED: say("A bloom was reported at an unknown place."),
    Doubt.UNREADABLE: say("A record that may be a bloom cannot be read."),
    Doubt.CALLED_OFF: say("Today's bulletin reports no survey."),
    Doubt.STALE: say("There are no recent bloom records."),
    Doubt.SILENCE: say("No survey has followed up the last bloom."),
    Doubt.PARTLY_OUTSIDE: say("Part of it lies outside the forecast's waters."),
    Doubt.SAME_SPOT: say("Another recent sample from this spot reached the level."),
    Doubt.UNSAMPLED: say("No recent sample was taken nearby."),
    Doubt.UNCALIBRATED: say("This model cannot rule out a bloom."),
    Fault.NO_MODEL: say("No model is in service."),
    Fault.OTHER_SETTINGS: say("The model was trained with other settings."),
    Fault.DOES_NOT_RUN: say("The model does not run."),
    Remark.NO_POSITION: say("No position is given."),
    Remark.INLAND: say("The position is inland."),
    Remark.OUTSIDE: say("Outside the forecast areas."),
    Remark.OUT_OF_SEASON: say("Out of the model's season."),
}


def site_note(site: Site) -> Text:
    if site.reason:
        return REASONS[site.reason]
    if site.moved_km:
        return say("Forecast for the sea {km} km away.", km=figure(round(site.moved_km, 1)))
    return verbatim("")
