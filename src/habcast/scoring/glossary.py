"""What the report's columns and forecasts mean. A report defines those that its tables use."""

from collections.abc import Iterable, Mapping

from habcast.scoring.findings import Row
from habcast.scoring.hindcasts import (
    CLIMATOLOGY,
    FROM_TEXT,
    LOGISTIC,
    MODEL,
    PERSISTENCE,
    PERSISTENCE_DAYS,
    SEASONAL,
    TREES,
)

HEADINGS = {
    "blooms": "events",
    "lead_days": "lead in days",
    "days": "window in days",
    "csi": "CSI",
    "f1": "F1",
    "f1_within_one_cell": "F1 within one cell",
    "mean_iu": "mean IU",
    "frequency_weighted_iu": "frequency-weighted IU",
}
COLUMNS = {
    "cases": "The number of forecasts that were scored. Each is for one place and time, and has a known outcome.",
    "blooms": "The cases in which the event happened. One bloom gives many events, in neighbouring places and on "
    "successive days, so they are not independent.",
    "lead_days": "How many days after the day of issue the forecast is for.",
    "days": "The forecast is for any of this many days, from the day after it is issued.",
    "average_precision": "How well the chances rank the cases. For each event, take the share of events among the "
    "cases rated at least as high, and average those shares. 1 is perfect, and guessing gives events / cases.",
    "onset_precision": "Average precision over the places that were under the level on the day of issue. It shows "
    "whether new events are foreseen.",
    "brier_skill": "1 minus the ratio of the chances' mean squared error to that of a climatology. 1 is perfect, 0 is "
    "no better than that climatology, and below 0 is worse.",
    "hit_rate": "The share of the events that had a warning.",
    "false_alarm_ratio": "The share of the warnings that no event followed. Lower is better.",
    "csi": "The critical success index: hits / (hits + misses + false alarms). 1 is perfect.",
    "fractions_skill": "How well warnings and events agree over blocks of 3 x 3 cells, so that a near miss earns "
    "credit (Roberts and Lean 2008). 1 is perfect.",
    "pixel_accuracy": "The share of all cases that were called rightly. It is high whenever blooms are rare.",
    "mean_accuracy": "The mean of two shares called rightly: of the cases with a bloom, and of those without.",
    "mean_iu": "Intersection over union: for bloom and for no bloom, the cases both called and observed as a share of "
    "those either called or observed. This is the mean of the two.",
    "frequency_weighted_iu": "The same two shares, each weighted by how often its class was observed.",
    "f1": "The harmonic mean of precision, the share of inferred cells that were reported, and recall, the share of "
    "reported cells that were inferred. Within one cell, any of the eight neighbours also counts.",
}
FORECASTS = {
    MODEL: "The CONV2D model under test.",
    FROM_TEXT: "The same model, given only the records that name places and have no positions.",
    CLIMATOLOGY: "A baseline: each place's frequency of events in the training seasons. It never warns.",
    SEASONAL: "A baseline: the frequency of events at that place and time of year in the training seasons.",
    PERSISTENCE: f"A baseline: the place stays as it was last seen, if that was within {PERSISTENCE_DAYS} days.",
    LOGISTIC: "A baseline: logistic regression on the model's own features of recent records and of habitat.",
    TREES: "A baseline: gradient-boosted trees on the model's own features of recent records and of habitat.",
}


def heading(column: str) -> str:
    words = HEADINGS.get(column, column.replace("_", " "))
    return words[:1].upper() + words[1:]


def glossary(tables: Iterable[list[Row]], own: Mapping[str, str]) -> dict[str, str]:
    """Definitions by column or forecast: those that the tables use, and all of a study's `own`."""
    used = {word for table in tables for row in table for word in (*row, row.get("forecast"))}
    return {word: meaning for word, meaning in (COLUMNS | FORECASTS).items() if word in used} | dict(own)
