"""A version's model card."""

from habcast.scoring.cases import shown
from habcast.serving.model import Model


def model_card(model: Model, credit: str) -> str:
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
    lines = [
        f"# {about.name}, version {about.version}",
        "\n## Data\n",
        f"- Recipe `{about.recipe}`, with {', '.join(f'{key} {value}' for key, value in about.settings.items())}.",
        f"- {box.rows} x {box.columns} cells from {box.south:g}, {box.west:g} to {box.north:g}, {box.east:g}.",
        f"- Seasons {', '.join(about.calendar.season(year).name for year in about.seasons)}, to {about.last_day}.",
        f"- Months {', '.join(map(str, about.months))}.",
        f"- Seasons from place names: {', '.join(map(str, about.inferred_seasons)) or 'none'}.",
        f"- Forcing: {', '.join(about.uses) or 'none'}.",
        f"- Commit {about.lineage['git_commit']}, data {about.lineage['data_hash']}. {credit}",
        "\n## Scores\n",
        f"{method}\n",
        f"| {' | '.join(column.replace('_', ' ') for column in columns)} |",
        "|---" * len(columns) + "|",
        *(f"| {' | '.join(shown(row[column]) for column in columns)} |" for row in rows),
        "\n## Limits\n",
        *(f"- {text}" for applies, text in limits if applies),
    ]
    return "\n".join(lines) + "\n"
