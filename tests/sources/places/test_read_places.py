import json

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from habcast.errors import HabcastError
from habcast.evidence.records import RECORDS
from habcast.sources.places import read_places
from habcast.sources.places.nifs import FIELDS, parse_reply
from tests.sources.places.island import NAMES, bulletins, island, write

DAY = "2019-08-20"


@pytest.fixture
def workspace(tmp_path):
    return island(tmp_path)


def read(workspace, *paths):
    records, unreadable = read_places(workspace, "bulletins", paths)
    assert not unreadable
    return records


def reply(items, code="00"):
    return json.dumps({"header": {"resultCode": code}, "body": {"item": items}})


def test_every_row_leaves_a_record(workspace):
    rows = [(DAY, "라온도"), (DAY, "모르는곳"), (DAY, "경북 울진"), (DAY, "미르만", 0), (DAY, "누리", 9, "Noctiluca")]
    records = read(workspace, bulletins(workspace, *rows))
    assert records.dtypes.to_dict() == RECORDS and records.from_text.all()
    rows = records.drop_duplicates(["row", "placement", "finding", "value"]).sort_values("row")
    assert rows.placement.tolist() == ["named", "unplaced", "elsewhere", "named", "named"]
    assert rows.finding.tolist() == ["value", "value", "value", "clear", "other taxon"]
    assert rows.value.fillna(-1).tolist() == [1e5, 1e5, 1e5, 0, -1]
    assert (records.lat.notna() == (records.placement == "named")).all() and records.confidence.between(0, 1).all()
    assert records[records.row == 2].lat.between(31.1, 31.3).all()


def test_a_reply_that_overlaps_a_table_counts_once(workspace):
    row = {"txt_seas": "가람 누리 ∼ 다솜", "nam_biology": "Margalefidinium", "min_density": "300", "max_density": ""}
    api = write(workspace, "r.json", reply([{"day_report": "20190820", "item2": row}, {"day_report": "20190821"}]))
    records = read(workspace, bulletins(workspace, (DAY, "가람 누리~다솜")), api)
    rows = records.drop_duplicates(["file", "row"]).sort_values("date")
    assert rows.finding.tolist() == ["value", "called off"]
    assert rows.value.iloc[0] == 3e5
    assert set(records.file) == {"data/r.json"}


@pytest.mark.parametrize("items", [[], "", None])
def test_an_empty_reply(workspace, items):
    assert read(workspace, write(workspace, "r.json", reply(items))).empty


@pytest.mark.parametrize("text", [reply([], "02"), reply([])[:-3], "<html>", "[]", reply([{"day_report": "soon"}])])
def test_a_bad_reply_is_refused_by_name(workspace, text):
    paths = write(workspace, "r.json", text), bulletins(workspace, (DAY, "라온도"))
    records, unreadable = read_places(workspace, "bulletins", paths)
    assert list(unreadable) == ["data/r.json"] and "data/r.json" in unreadable["data/r.json"]
    assert set(records.file) == {"data/bulletins/a.csv"}


KEYS = st.sampled_from(["item2", *FIELDS])


@given(
    st.recursive(st.none() | st.integers() | st.text(), lambda inner: st.lists(inner) | st.dictionaries(KEYS, inner))
)
def test_any_reply_is_read_or_refused(items):
    try:
        assert all(list(record) == FIELDS for record in parse_reply(reply(items).encode(), "r.json"))
    except HabcastError as error:
        assert "r.json" in str(error)


def test_earlier_texts_sharpen_a_vague_one_and_later_ones_do_not(workspace):
    def near_island(*others):
        records = read(workspace, bulletins(workspace, (DAY, "가람군"), *others))
        return records[(records.date == DAY) & (records.lat < 31.3)].confidence.max()

    alone = near_island()
    assert near_island(*[(f"2019-08-0{day}", "라온도") for day in range(1, 9)]) > 2 * alone
    assert near_island(("2019-08-21", "라온도")) == alone


def test_own_names_override_and_renew_the_cache(workspace):
    path = bulletins(workspace, (DAY, "여수 금오도"))
    first = read(workspace, path)
    (stored,) = (workspace.cache / "places").iterdir()
    written = stored.stat().st_mtime_ns
    pd.testing.assert_frame_equal(read(workspace, path), first)
    assert stored.stat().st_mtime_ns == written and first.placement.tolist() == ["elsewhere"]
    write(workspace, "gazetteer/names.csv", NAMES + "금오도,,,,31.1,128.5,\n")
    assert read(workspace, path).lon.mean() == pytest.approx(128.5, abs=0.03)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("names.csv", "name,lat,lon\n가람,128.1,31.2\n", r"names\.csv, row 2"),
        ("names.csv", "name,lat\n가람,31.2\n", "no column lon"),
        ("dongnae.csv", "a,b\n1,2\n", r"dongnae\.csv cannot be read"),
        ("fishing-spots.json", "{", r"fishing-spots\.json cannot be read"),
    ],
)
def test_a_bad_gazetteer_is_refused(workspace, name, text, message):
    write(workspace, f"gazetteer/{name}", text)
    with pytest.raises(HabcastError, match=message):
        read(workspace, bulletins(workspace, (DAY, "가람군")))
