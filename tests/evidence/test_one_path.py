"""A hindcast, read from the stages' files, shows the network what a request for the same day does."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from habcast.daily.morning import mornings
from habcast.grid.cubes import CubeInputs
from habcast.observations.checked import open_records
from habcast.stages import data
from tests.evidence.bay import DAY, HEADER, SAMPLED, bay, model, network, none, row, write


def records(species, random):
    """Blooms, zeros, other taxa and spoilt rows, with a hole of six days after a strong bloom."""
    rows = []
    for ago in (*range(50, 11, -1), 5, 3, 0, -1, -2):
        for _ in range(random.integers(1, 4)):
            at = round(random.uniform(34.02, 34.55), 3), round(random.uniform(127.02, 127.98), 3)
            name = random.choice([species, species, "Noctiluca sp."])
            rows.append(row(ago, name, at, random.choice([0, 5, 500, 5000])))
    odd = [
        row(11, species),
        row(11, species),
        row(18, species, ("", "")),
        row(15, "", count=900),
        row(14, species, count=""),
    ]
    return [*rows, *odd, row(4, species, (33.1, 126.2)), *none(2)]


@pytest.mark.parametrize("sampled", [False, True])
def test_a_hindcasts_inputs_equal_those_of_a_request_for_the_same_day(tmp_path, sampled):
    workspace, random = bay(tmp_path, **({"labels": SAMPLED} if sampled else {})), np.random.default_rng(0)
    species = workspace.params.labels.species
    write(workspace, "reports/a.csv", HEADER, *records(species, random))
    write(workspace, "texts/a.csv", "date,place,species,density (cells/mL)", f"2019-08-04,라온도,{species},400")
    days = pd.date_range("2019-07-01", "2019-08-31").difference(pd.date_range("2019-08-06", "2019-08-10"))
    write(workspace, "buoy/a.csv", "date,sst (degC)", *(f"{day:%Y-%m-%d},{random.uniform(18, 28):.2f}" for day in days))
    for stage in (data.ingest, data.validate):
        stage(workspace)
    data.grid(workspace, "A")

    shown = []
    served = model(workspace, lambda inputs: shown.append(inputs) or network(inputs))
    cube = CubeInputs(xr.load_dataset(workspace.cube("A")), served.about.box)
    issued = pd.date_range("2019-08-01", DAY)
    hindcast = served.forecast(replace(open_records(workspace.checked), inputs=cube), issued)
    for number, morning in enumerate(mornings(workspace, issued[0], issued[-1])):
        reply = served.answer(
            json.loads(json.dumps(served.request(morning.observations, morning.day, served.about.rules)))
        )
        for name, values in shown[-1].items():
            np.testing.assert_allclose(values[0], shown[0][name][number], atol=1e-5, err_msg=f"{name}, {morning.day}")
        np.testing.assert_allclose(np.array(reply["probability"], float), hindcast.probability[number], atol=1e-5)
        assert reply["flags"] == [flag.as_json() for flag in hindcast.flags[number]]

    kinds = {flag.kind for flags in hindcast.flags for flag in flags}
    assert kinds >= {"unplaced bloom", "unreadable record", "carried input", "missing input"}
    assert kinds >= ({"stale records"} if sampled else {"late reports", "no report since a bloom"})
