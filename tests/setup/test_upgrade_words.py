"""The `bulletin` block of release 0.1.0, brought up to date."""

import shutil

import pytest

from habcast.config.params import load_params
from habcast.setup.create import STUDIES, round_trip
from habcast.setup.upgrade import upgrade
from habcast.workspace import TEMPLATE

RELEASED = {
    "outlook_days": 3,
    "bands": [{"name": "slim", "korean": "희박", "at_least": 0}, {"name": "likely", "korean": "유력", "at_least": 0.4}],
    "language": "ko",
    "publisher": "Our institute",
    "korean": {"Our institute": "우리 연구소"},
}


@pytest.fixture
def upgraded(tmp_path):
    def upgraded(study, block, **labels):
        params = {**round_trip().load(TEMPLATE / "params.yaml"), **round_trip().load(STUDIES / f"{study}.yaml")}
        params["labels"].update(labels)
        round_trip().dump(params | {"format": 1, "bulletin": block}, tmp_path / "params.yaml")
        shutil.copy(TEMPLATE / "dvc.yaml", tmp_path)
        notes = " ".join(upgrade(tmp_path))
        return load_params(tmp_path / "params.yaml").bulletin, notes

    return upgraded


def test_korean_band_names_and_phrases_become_translations(upgraded):
    bulletin, _ = upgraded("korea", RELEASED)
    assert bulletin.phrases("ko") == {"Our institute": "우리 연구소", "slim": "희박", "likely": "유력"}
    assert (bulletin.languages, bulletin.publisher) == (["ko", "en"], "Our institute")
    assert (bulletin.bloom, bulletin.sites, bulletin.unit) == ("red tide", "farms", "cells/mL")


def test_florida_loses_its_korean_only_if_it_never_asked_for_any(upgraded):
    bulletin, notes = upgraded("florida", {"recent_days": 10})
    assert (bulletin.languages, bulletin.sites, bulletin.unit) == (["en"], "beaches", "cells/L")
    assert "add ko to bulletin.languages" in notes
    assert upgraded("florida", {"korean": {"Sarasota": "새러소타"}})[0].languages == ["en", "ko"]


def test_another_species_is_not_called_red_tide(upgraded):
    bulletin, notes = upgraded("korea", RELEASED, species="Pseudo-nitzschia")
    assert bulletin.bloom == "algal bloom" and "bulletin.bloom" in notes
