import pytest

from habcast.evidence.taxa import identify

NAMES = {
    "Cochlodinium": {
        "target": [
            "Margalefidinium polykrikoides",
            "C. polykricoides",
            "Noctiluca sp., cochlodinum sp.",
            "코클로디니움",
        ],
        "other": ["Noctiluca sp.", "Karlodinium veneficum", "Pheopolykrikos hartmannii", "Mesodinium", "야광충"],
        "none": ["None", "없음", "not detected", "ND"],
        "doubtful": [
            "미 확인",
            "unidentified",
            "Dinoflagellate sp.",
            "Cochlo",
            "Cocholdnium",
            "C. sp.",
            "red tide",
            "CP",
        ],
        "blank": ["", " ", "-", "?", "N/A"],
    },
    "Karenia brevis": {
        "target": ["K. brevis", "Gymnodinium breve", "KARENIA BREVIS"],
        "other": ["Karenia mikimotoi", "K. papilionacea", "Pyrodinium bahamense", "Dinophysis caudata"],
        "doubtful": ["Karenia sp.", "Karenia", "Karenia brevs", "Karina brevis", "Kareniabrevis", "brevis"],
    },
}


@pytest.mark.parametrize(
    ("species", "name", "expected"),
    [(species, name, taxon) for species, taxa in NAMES.items() for taxon, names in taxa.items() for name in names],
)
def test_only_a_plainly_different_name_is_another_taxon(species, name, expected):
    assert identify(name, species) == expected
