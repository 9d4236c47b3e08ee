import shutil

import numpy as np
import optuna
import pytest

from habcast.recipes.search import Outcome, Search
from habcast.tracking.store import read_store
from habcast.workspace import TEMPLATE, Workspace

SPACE, TRIALS = {"layers": [1, 2, 3, 4], "epochs": [1, 2, 3, 4, 5]}, 9


def test_a_killed_search_leaves_its_trials_and_goes_on_as_if_unbroken(tmp_path):
    shutil.copy(TEMPLATE / "params.yaml", tmp_path)
    workspace, tried = Workspace.open(tmp_path), []

    def searched(name, killed_at=None):
        def objective(trial):
            if trial.number == killed_at:
                raise KeyboardInterrupt
            tried.append(trial.number)
            trial.report(loss := abs(trial.params["layers"] - 2) + 1 / trial.params["epochs"], 0)
            return Outcome(str(trial.params), None if trial.should_prune() else loss, {}, {}, 2.5)

        search = Search(workspace, name, "A", "data", {})
        sampler, pruner = optuna.samplers.TPESampler(n_startup_trials=2, seed=0), optuna.pruners.MedianPruner(2)
        search.run(objective, SPACE, [{"layers": 1, "epochs": 1}], TRIALS, lambda: None, sampler=sampler, pruner=pruner)
        search.finish([search.ranked()[0].number], [], "")
        return search.record["trials"]

    def logged():
        with read_store(workspace) as client:
            return {run.data.tags["trial"]: run.info for run in client.search_runs(["1"])}

    with pytest.raises(KeyboardInterrupt):
        searched("broken", killed_at=5)
    before = logged()
    assert (
        before.pop("all").status == "RUNNING"
        and [run.end_time - run.start_time for run in before.values()] == [2500] * 5
    )
    with next(tmp_path.glob(".cache/optuna/*/*.log")).open("a") as journal:
        journal.write('{"op_code":4,"wor')
    resumed, after = searched("broken"), logged()
    assert tried == list(range(TRIALS)) and len(after) == TRIALS + 1 and after["all"].status == "FINISHED"
    assert all(after[number].run_id == run.run_id for number, run in before.items())
    assert resumed == searched("unbroken") and any(trial["pruned"] for trial in resumed)


@pytest.mark.xdist_group("tensorflow")
@pytest.mark.parametrize(("layers", "wanted"), [(1, 3), (3, 1), (2, 2)])
def test_a_network_of_another_depth_starts_with_nearly_the_same_answers(layers, wanted):
    from habcast.recipes.forecast.local_fits import with_depth
    from habcast.recipes.forecast.network import forecast_network

    random, (first, second) = np.random.default_rng(0), (forecast_network(6, 2, n, 4) for n in (layers, wanted))
    first.set_weights([random.normal(0, 0.1, weight.shape) for weight in first.weights])
    first.get_layer("logits").kernel.assign(random.normal(size=(1, 1, 10, 2)) * (np.arange(10) >= 6)[:, None])
    weights = with_depth({weight.path: weight.numpy() for weight in first.weights}, layers, wanted)
    second.set_weights([weights[weight.path] for weight in second.weights])
    inputs = [random.normal(size=shape).astype("f4") for shape in ((50, 5, 5, 3), (50, 1, 1, 6))]
    ours, theirs = second(inputs).numpy(), first(inputs).numpy()
    assert np.abs(ours - theirs).mean() < 0.1 * theirs.std()
