"""Whether a model still fits params.yaml."""

from habcast.config.params import Params
from habcast.serving.model import About


def changed_setting(about: About, params: Params) -> str | None:
    """One whose change has made the model unusable."""
    box, ours, region = about.box, params.rules, params.grid.region
    level_is_known = about.format > 1 or ours.sampled
    same_cells = region.part(*region.offset(box.south, box.west), *box.shape) == box
    matches = {
        "labels.kind": (about.rules.sampled, bool(about.programme)) == (ours.sampled, params.labels.at_stations),
        "grid": params.labels.at_stations or (same_cells and region.holds(box)),
        "labels.quantity" if params.labels.quantity else "labels.species": about.rules.species == ours.species,
        "labels.unit": not about.programme or about.programme.unit == params.labels.unit,
        "labels.threshold": about.rules.level == ours.level or not level_is_known,
    }
    for name in set(about.uses) & about.variables.keys() & params.variables.keys():
        matches[f"variables.{name}.unit"] = about.variables[name].units == params.variable(name).units
    return next((name for name, same in matches.items() if not same), None)


def outdated_setting(champion: About, new: About) -> str:
    """One that the champion can still be served without, though it no longer forecasts what is asked for."""
    if champion.recipe != new.recipe:
        return "" if new.recipe == "paper" else "recipe"  # the paper's network cannot say "low", so it must be promoted
    windows = [about.programme and about.programme.windows for about in (champion, new)]
    matches = {
        "box of cells": champion.box == new.box or bool(new.programme),
        "labels.levels": champion.design.levels == new.design.levels,
        "labels.site_radius_km": champion.design.radius_km == new.design.radius_km,
        "forecast.windows": windows[0] == windows[1],
    }
    return next((name for name, same in matches.items() if not same), "")
