"""Spoil one record at a time beside a known bloom."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.evidence.bay import DAY, FAR, FARM, HEADER, SAMPLED, Issue, bay, none, row, write

DATE, SPECIES, LAT, LON, COUNT = range(5)


def changed(fields, column, value):
    return [[*fields[:column], value, *fields[column + 1 :]]]


@st.composite
def spoilt(draw, fields):
    """The rows that a record becomes."""
    kind = draw(st.sampled_from(["drop", "misspell", "duplicate", "shift", "flip", "garble"]))
    if kind == "drop":
        return changed(fields, draw(st.integers(DATE, COUNT)), "")
    if kind == "misspell":
        name = fields[SPECIES]
        for _ in range(draw(st.integers(1, 2))):
            at = draw(st.integers(0, len(name) - 1))
            name = name[:at] + draw(st.sampled_from(["", "a", "x", name[at] * 2])) + name[at + 1 :]
        return changed(fields, SPECIES, draw(st.sampled_from([name, name.split()[0], name[:5] + "."])))
    if kind == "shift":
        return changed(fields, DATE, str(DAY.replace(day=DAY.day - draw(st.integers(1, 6))).date()))
    if kind == "flip":
        return changed(fields, column := draw(st.integers(LAT, COUNT)), f"-{fields[column]}")
    if kind == "garble":
        return changed(fields, column := draw(st.sampled_from([DATE, LAT, LON, COUNT])), f"{fields[column]}x")
    return [fields, fields]


@pytest.mark.parametrize("sampled", [False, True])
def test_no_spoilt_record_turns_a_warning_into_low(tmp_path, sampled):
    workspace = bay(tmp_path, **({"labels": SAMPLED} if sampled else {}))
    species = "Karenia brevis" if sampled else "Cochlodinium polykrikoides"
    beside = (FARM[0] + 0.05, FARM[1])
    clear = [row(ago, species, at, 0) for ago in (7, 0) for at in (beside, FAR)] + ([] if sampled else none(7, 0))
    bloom = row(0, species)

    def says(*rows):
        write(workspace, "reports/a.csv", HEADER, *clear, *rows)
        return Issue(workspace).says()

    assert (says(), says(bloom)) == ("low", "warning")  # so the one record is all that stands between the two

    @settings(max_examples=60)
    @given(spoilt(bloom.split(",")))
    def check(rows):
        assert says(*map(",".join, rows)) != "low"

    check()


@pytest.mark.parametrize("days", [1, 365, 3650, -40])
def test_a_date_shifted_far_leaves_the_warning_of_the_records_beside_it(tmp_path, days):
    workspace = bay(tmp_path)
    write(workspace, "reports/a.csv", HEADER, row(2), row(1), row(-days))
    assert Issue(workspace).says() == "warning"
