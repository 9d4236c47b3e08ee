from habcast.setup.create import round_trip
from habcast.setup.plots import PLOT_TEMPLATE
from habcast.setup.upgrade import upgrade
from habcast.workspace import TEMPLATE


def test_habcasts_plots_are_renewed_and_the_users_stay(tmp_path):
    yaml = round_trip()
    params, todays = yaml.load(TEMPLATE / "params.yaml"), yaml.load(TEMPLATE / "dvc.yaml")
    own = ["mine.png", {"Catches": {"y": {"catches.csv": "tonnes"}}}]
    released = [{f"reports/plots/{name}.csv": {"template": "linear"}} for name in ("scores", "blooms")]
    yaml.dump({**params, "format": 2}, tmp_path / "params.yaml")
    yaml.dump({"stages": todays["stages"], "plots": [own[0], *released, own[1]]}, tmp_path / "dvc.yaml")
    upgrade(tmp_path)
    assert yaml.load(tmp_path / "dvc.yaml")["plots"] == [*todays["plots"], *own]
    assert (tmp_path / PLOT_TEMPLATE).read_bytes() == (TEMPLATE / PLOT_TEMPLATE).read_bytes()
