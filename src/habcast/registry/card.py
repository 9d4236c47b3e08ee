"""A version's model card."""

from habcast.registry.bundle import About
from habcast.scoring.scores import shown


def model_card(about: About, credit: str) -> str:
    design, box, paper = about.design, about.box, about.recipe == "paper"
    rows = about.scores["table"]
    columns = list(rows[0])
    limits = [
        (about.simulated, "**It was trained on simulated data, and says nothing about any real sea.**"),
        (not about.scores["beats_baselines"], "It does not beat the baselines on its test days."),
        (paper, "It maps the day of its inputs, and is no forecast. Its test days lie between its training days."),
        (bool(design.ahead), "Its scores are an upper bound: analyses stood in for forecasts of the valid days."),
        (bool(about.inferred_seasons), "The positions of its place-name seasons are inferred."),
        (not design.threshold, "It predicts where a bloom is reported. Unsurveyed water counts as bloom-free."),
        (bool(design.threshold), "It predicts the count of a sample, given that one is taken in the cell."),
        (True, "It does not predict density, toxicity or fish kills, nor anything outside its cells and months."),
    ]
    lines = [
        f"# {about.name}, version {about.version}",
        "\n## Data\n",
        f"- Recipe `{about.recipe}`, with {', '.join(f'{key} {value}' for key, value in about.settings.items())}.",
        f"- {box.rows} x {box.columns} cells from {box.south:g}, {box.west:g} to {box.north:g}, {box.east:g}.",
        f"- Seasons {', '.join(map(str, about.seasons))}, to {about.last_day}.",
        f"- Months {', '.join(map(str, about.months))}.",
        f"- Seasons from place names: {', '.join(map(str, about.inferred_seasons)) or 'none'}.",
        f"- Forcing: {', '.join(design.inputs) or 'none'}.",
        f"- Commit {about.lineage['git_commit']}, data {about.lineage['data_hash']}. {credit}",
        "\n## Scores\n",
        "On shuffled test days.\n" if paper else "From hindcasts by models that never saw the scored season.\n",
        f"| {' | '.join(column.replace('_', ' ') for column in columns)} |",
        "|---" * len(columns) + "|",
        *(f"| {' | '.join(shown(row[column]) for column in columns)} |" for row in rows),
        "\n## Limits\n",
        *(f"- {text}" for applies, text in limits if applies),
    ]
    return "\n".join(lines) + "\n"
