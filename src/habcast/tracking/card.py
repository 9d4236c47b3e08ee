"""A version's model card."""

from habcast.scoring.cases import shown
from habcast.serving.model import Model

AVERAGED = " The log odds of these CONV2Ds are averaged, and then calibrated."


def model_card(model: Model, networks: list[str], credit: str) -> str:
    about, box = model.about, model.about.box
    method, *caveats = model.caveats()
    rows = about.scores["table"]
    columns = list(rows[0])
    limits = [
        (about.simulated, "**It was trained on simulated data, and says nothing about any real sea.**"),
        (not about.scores["beats_baselines"], "It does not beat the baselines on its test days."),
        *((True, caveat) for caveat in caveats),
        (bool(about.inferred_seasons), "The positions of its place-name seasons are inferred."),
        (True, "It does not predict toxicity or fish kills, nor anything outside its cells and months."),
    ]
    ignored, origin = [name for name in about.design.inputs if name not in about.uses], about.lineage
    dirty = ", with changes that were not committed" * (origin["git_dirty"] == "true")
    lines = [
        f"# {about.name}, {f'version {about.version}' if about.version else 'an experiment'}",
        "\n## Networks\n",
        f"Recipe `{about.recipe}`.{AVERAGED * (len(networks) > 1)}\n",
        *(f"- {network}" for network in networks),
        *["\nAreas are forecast by one more, smaller CONV2D."] * bool(model.area_network),
        "\n## Data\n",
        f"- {box.rows} x {box.columns} cells from {box.south:g}, {box.west:g} to {box.north:g}, {box.east:g}.",
        f"- Seasons {', '.join(about.calendar.season(year).name for year in about.seasons)}, to {about.last_day}.",
        f"- Months {', '.join(map(str, about.months))}.",
        f"- Seasons from place names: {', '.join(map(str, about.inferred_seasons)) or 'none'}.",
        f"- Inputs that it reads: {', '.join(about.uses) or 'none'}.",
        *[f"- Offered to the search, and left out: {', '.join(ignored)}."] * bool(ignored),
        f"- Commit {origin['git_commit']}{dirty}. Data {origin['data_hash']}. {credit}",
        "- The `params.yaml` and `dvc.lock` that made it are among its files, in `lineage/`.",
        "\n## Scores\n",
        f"{method}\n",
        f"| {' | '.join(column.replace('_', ' ') for column in columns)} |",
        "|---" * len(columns) + "|",
        *(f"| {' | '.join(shown(row[column]) for column in columns)} |" for row in rows),
        "\n## Limits\n",
        *(f"- {text}" for applies, text in limits if applies),
    ]
    return "\n".join(lines) + "\n"
