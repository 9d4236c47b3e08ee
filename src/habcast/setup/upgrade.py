"""Bring a workspace of an earlier release up to date.

Only `dvc.yaml`, its plot template and `params.yaml` change.
Data, expectations, the MLflow store and the archive open as they are.
"""

import shutil
from pathlib import Path
from typing import Any

from ruamel.yaml import YAMLError

from habcast.config.params import FORMAT, parse_params
from habcast.errors import HabcastError
from habcast.files import atomic
from habcast.setup.create import STUDIES, round_trip
from habcast.setup.plots import renew_plots
from habcast.sources.download.upgrade import upgrade_fetch
from habcast.targets import WINDOWS
from habcast.workspace import TEMPLATE

BACKUP = ".before-upgrade"
RETIRED = {("evaluate", "deps", "build/ingested")}  # what earlier releases listed in their stages, and this does not
RELEASED_GRIDS = {"layers": [1], "epochs": [3]}, {"layers": [1], "epochs": [3, 10]}


def upgrade(root: Path) -> list[str]:
    """Returns what was done, in sentences. params.yaml is written last, so a killed upgrade can simply be run again."""
    params, pipeline = _load(root / "params.yaml"), _load(root / "dvc.yaml")
    written = params.get("format", 1)
    if not isinstance(written, int) or written > FORMAT:
        raise HabcastError(f"{root / 'params.yaml'} has format {written}. Install a newer habcast to open it.")
    if written == FORMAT:
        return ["The workspace is up to date."]
    params.insert(0, "format", FORMAT)
    params.setdefault("variables", {})  # dvc.yaml names it
    notes = _from_format_1(params, root) if written == 1 else []
    _renew_grid(params)
    notes += _renew_stages(pipeline)
    renew_plots(root, pipeline, _load(TEMPLATE / "dvc.yaml"))
    for name, document in (("dvc.yaml", pipeline), ("params.yaml", params)):
        if not (backup := root / f"{name}{BACKUP}").exists():
            with atomic(backup) as path:
                shutil.copyfile(root / name, path)
        with atomic(root / name) as path:
            round_trip().dump(document, path)
    return [
        f"Upgraded params.yaml and habcast's stages in dvc.yaml. The earlier files are beside them, as *{BACKUP}.",
        *notes,
        "`habcast forecast` works now, with the models that you have. Run `dvc repro` to train new ones, and commit.",
    ]


def _from_format_1(params: Any, root: Path) -> list[str]:
    notes = _renew_targets(params) + _renew_words(params)
    months = parse_params(params, root / "params.yaml").study.calendar.in_order
    return notes + _season_notes(months) + _renew_fetch(params)


def _load(path: Path) -> Any:
    try:
        document = round_trip().load(path)
    except (YAMLError, OSError) as error:
        raise HabcastError(f"{path} cannot be read. Restore it from git, then upgrade. {error}") from error
    if not isinstance(document, dict):
        raise HabcastError(f"{path} holds no settings. Restore it from git, then upgrade.")
    return document


def _renew_stages(pipeline: Any) -> list[str]:
    """habcast's stages become today's. What the user added to them stays, as do stages of the user's own."""
    ours, edited = _load(TEMPLATE / "dvc.yaml")["stages"], []
    for name, stage in (pipeline.get("stages") or {}).items():
        if name not in ours:
            ours[name] = stage
        elif not str(stage.get("do", stage).get("cmd")).count("habcast stage"):
            raise HabcastError(f"dvc.yaml has a stage {name!r} of your own, and habcast needs that name. Rename yours.")
        elif _keep_edits(name, stage.get("do", stage), ours[name].get("do", ours[name])):
            edited.append(name)
    pipeline["stages"] = ours
    return [f"Your changes to these stages in dvc.yaml were kept: {', '.join(edited)}."] * bool(edited)


def _keep_edits(name: str, theirs: Any, ours: Any) -> bool:
    """Whether there were any."""

    def path(item: Any) -> str:
        return next(iter(item)) if isinstance(item, dict) else item

    before = repr(ours)
    for key, value in theirs.items():
        if key not in ours or not isinstance(ours[key], list):
            if ours.get(key) != value:
                ours[key] = value
            continue
        for item in value:
            if path(item) not in (paths := list(map(path, ours[key]))):
                if (name, key, path(item)) not in RETIRED:
                    ours[key].append(item)
            elif isinstance(item, dict) and item not in ours[key]:
                ours[key][paths.index(path(item))] = item
    return repr(ours) != before


def _renew_grid(params: Any) -> None:
    """A domain's search that the user left as it was released becomes today's."""
    if params.get("forecast", {}).get("local") in RELEASED_GRIDS:
        params["forecast"]["local"].update(_load(TEMPLATE / "params.yaml")["forecast"]["local"])


def _renew_targets(params: Any) -> list[str]:
    """A bundled study gets today's levels, unless it now forecasts something else."""
    notes, bundled = [], STUDIES / f"{params['study']['name']}.yaml"
    if params.setdefault("bulletin", {}).pop("outlook_days", WINDOWS[0]) != WINDOWS[0]:
        notes.append(f"bulletin.outlook_days is gone: sites are ranked by their chance in the next {WINDOWS[0]} days.")
    if bundled.exists():
        ours, theirs = _load(bundled)["labels"], params["labels"]
        if all(ours.get(key) == theirs.get(key) for key in ("kind", "species", "threshold_cells_per_litre")):
            theirs.update({key: ours[key] for key in ("levels", "site_radius_km")})
    return notes


def _renew_words(params: Any) -> list[str]:
    """Korean phrases become translations. A bundled study that still has its species gets today's words."""
    block, name = params["bulletin"], params["study"]["name"]
    phrases, first = block.pop("korean", None) or {}, block.pop("language", "en")
    for band in block.get("bands", []):
        if korean := band.pop("korean", ""):
            phrases[band["name"]] = korean
    demo, path = _load(TEMPLATE / "params.yaml"), STUDIES / f"{name}.yaml"
    bundled = {**demo, **(_load(path) if path.exists() else {})}
    for key in ("site_reach_km", "bands"):  # dvc.yaml names them, so they must be written out
        block.setdefault(key, demo["bulletin"][key])
    # Every page used to have Korean. It stays, unless the bundled study has none and the user has asked for none.
    has_korean = phrases or first == "ko" or "ko" in bundled["bulletin"]["languages"]
    block["languages"] = list(dict.fromkeys([first, "en", "ko"])) if has_korean else ["en"]
    notes = [] if has_korean else ["The bulletin is now in English only. For sms.ko.txt, add ko to bulletin.languages."]
    if phrases:
        block["translations"] = [{"text": text, "ko": korean} for text, korean in phrases.items()]
    if bundled["labels"]["species"] != params["labels"]["species"]:
        return [*notes, "The bulletin now speaks of an algal bloom and of sites. See bulletin.bloom, site and sites."]
    block.update({key: bundled["bulletin"][key] for key in ("bloom", "site", "sites", "unit")})
    return notes


def _renew_fetch(params: Any) -> list[str]:
    """A bundled study that had no addresses gets today's, for the sources that it still has."""
    bundled = STUDIES / f"{params['study']['name']}.yaml"
    if "fetch" in params or not bundled.exists():
        return upgrade_fetch(params.get("fetch"))
    study = _load(bundled)
    feeds = study.get("fetch", {}).get("feeds", {})
    if (
        not feeds
        or study["grid"] != params["grid"]
        or any(params["sources"].get(n) != study["sources"][n] for n in feeds)
    ):
        return []
    params["fetch"] = study["fetch"]
    return [f"`habcast fetch` can now update {', '.join(feeds)}. Try the addresses with `habcast fetch --check`."]


def _season_notes(months: list[int]) -> list[str]:
    if months == sorted(months):
        return []
    return [
        "Your season crosses New Year, and is no longer cut in two there. It goes by the year in which it starts, "
        "so check study.years, labels.inferred_years and forecast.test_from."
    ]
