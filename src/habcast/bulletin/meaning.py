"""What the figures mean, and how far they have held, in plain sentences."""

import pandas as pd

from habcast.bulletin.words import Text, counted, density, figure, say, span
from habcast.daily.outlook import Outlook
from habcast.daily.track_record import BandTally
from habcast.grid.lattice import KM_PER_DEGREE
from habcast.targets import ANY_REPORT, WINDOWS

FEW_CASES = 20  # fewer give no frequency worth quoting


def first_window(outlook: Outlook) -> Text:
    return span(outlook.valid[0], outlook.valid[WINDOWS[0] - 1])


def peak_meaning(outlook: Outlook) -> Text:
    words = {"event": _event(outlook), "days": first_window(outlook)}
    if outlook.radius_km:
        return say(
            "Figures give the chance that {event} within {km} km of a given spot, on at least one day of {days}.",
            km=figure(outlook.radius_km),
            **words,
        )
    return say(
        "Figures give the chance that {event} in one map square, about {km} km across, on the likeliest day of {days}.",
        km=_square_km(outlook),
        **words,
    )


def peak_caption(outlook: Outlook) -> Text:
    if outlook.radius_km:
        return say("{days}: chance within {km} km", days=first_window(outlook), km=figure(outlook.radius_km))
    return say("{days}: each square's likeliest day", days=first_window(outlook))


def day_caption(outlook: Outlook, day: pd.Timestamp) -> Text:
    return say("{day} alone: chance in each {km} km square", day=day, km=_square_km(outlook))


def level_name(outlook: Outlook, level: float) -> Text:
    if level == ANY_REPORT:
        return say("Any report")
    return say("{density} or more", density=density(outlook.params.bulletin, level))


def how_often(tally: BandTally) -> Text:
    """It ends the sentence that starts "When we said high, "."""
    share = tally.blooms / tally.cases
    if tally.cases < FEW_CASES:
        return say("there are too few cases to judge.")
    if round(100 * share) < 1:
        return say("a bloom came less than once in 100.")
    # Tenths would turn a rare bloom into "never", and a likely one into "always".
    total = 10 if 0.1 <= share < 0.95 else 100
    return counted(
        "a bloom came {number} time in {total}.",
        "a bloom came {number} times in {total}.",
        round(total * share),
        total=total,
    )


def _event(outlook: Outlook) -> Text:
    labels = outlook.params.labels
    if labels.level == ANY_REPORT:
        return say("{bloom} is reported")
    words = {"density": density(outlook.params.bulletin, labels.level), "species": labels.species}
    if labels.kind == "sampled":
        return say("sampling finds {density} or more of {species}", **words)
    return say("{density} or more of {species} is reported", **words)


def _square_km(outlook: Outlook) -> Text:
    return figure(float(f"{outlook.box.cell_lat * KM_PER_DEGREE:.2g}"))
