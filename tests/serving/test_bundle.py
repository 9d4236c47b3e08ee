import pytest

from habcast.config.params import load_params
from habcast.errors import HabcastError
from habcast.evidence.rules import Rules
from habcast.files import write_json
from habcast.serving.bundle import read_about
from habcast.workspace import TEMPLATE
from tests.serving.made import made_about
from tests.sources.small import SST

PARAMS = load_params(TEMPLATE / "params.yaml")
ABOUT = made_about(PARAMS, "A", PARAMS.box("A"))


def test_a_description_survives_the_round_trip(tmp_path):
    write_json(tmp_path / "model.json", ABOUT.model_dump(mode="json"))
    assert read_about(tmp_path) == ABOUT


@pytest.mark.parametrize(("threshold", "sampled", "level", "days"), [(None, False, 0, 7), (1e5, True, 1e5, 14)])
def test_a_model_of_format_1_gets_rules_and_uses_all_its_inputs(tmp_path, threshold, sampled, level, days):
    stored = ABOUT.model_dump(mode="json", exclude={"rules", "uses", "fill_days"})
    stored["design"]["threshold"] = threshold
    write_json(tmp_path / "model.json", stored | {"format": 1, "species": "Karenia"})
    about = read_about(tmp_path)
    assert (about.format, about.uses, about.box) == (1, [SST], ABOUT.box)
    assert about.rules == Rules(PARAMS.grid.region, "Karenia", sampled, level, recent_days=days)


def test_a_newer_format_is_refused(tmp_path):
    write_json(tmp_path / "model.json", {"format": 4})
    with pytest.raises(HabcastError, match="Upgrade habcast"):
        read_about(tmp_path)
