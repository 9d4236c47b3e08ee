import bz2
import gzip
import io
import zipfile
from datetime import datetime

import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from habcast.config.tables import Layout
from habcast.errors import HabcastError
from habcast.sources.tables import formats, read_table
from habcast.sources.tables.writing import write_csv

CLEAN = "일시,위도,밀도(개체수/mL)\n2019-08-20,34.125,1200\n2019-08-21,34.5,30\n"


def workbook(**sheets):
    book, stream = openpyxl.Workbook(), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(stream)
    return stream.getvalue()


def zipped(*names):
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        for name in names:
            archive.writestr(name, CLEAN)
    return stream.getvalue()


ROWS = [["일시", "위도", "밀도(개체수/mL)"], [datetime(2019, 8, 20), 34.125, 1200], [datetime(2019, 8, 21), 34.5, 30]]
SAVINGS = {
    **{name: CLEAN.encode(name) for name in ("utf-8", "utf-8-sig", "utf-16", "cp949")},
    "tabs": CLEAN.replace(",", "\t").replace("\n", "\r\n").encode(),
    "semicolons": CLEAN.replace(",", ";").replace(".", ",").replace("1200", "1.200").encode(),
    "spaces": CLEAN.replace(",", "   ").encode(),
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "zip": zipped("export/t.csv", "__MACOSX/._t.csv"),
    "thousands": CLEAN.replace("1200", '"1,200"').encode(),
    "units row": CLEAN.replace("(개체수/mL)", "\n,deg,개체수/mL").encode(),
    "units row with dashes": CLEAN.replace("mL)", "mL)\n-,deg,-").encode(),
    "units row of minutes": CLEAN.replace("mL)", "mL)\n,min,-").replace("위도", "위도(deg)").encode(),
    "workbook": workbook(notes=[["About"]], data=[["Survey"], [], *ROWS]),
    "parquet": pd.DataFrame(ROWS[1:], columns=ROWS[0]).to_parquet(),
}


@pytest.fixture
def read(tmp_path):
    def read(content, **layout):
        (tmp_path / "t").write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(tmp_path / "t", Layout(**layout), name="t.csv", source="mine")

    return read


@pytest.mark.parametrize("saving", SAVINGS)
def test_resavings_read_alike(read, saving):
    table = read(SAVINGS[saving])
    assert table.times("UTC").tolist() == [datetime(2019, 8, 20), datetime(2019, 8, 21)]
    assert table.numbers("lat").tolist() == [34.125, 34.5]
    assert (table.numbers("count").tolist(), table.unit("count")) == ([1200, 30], "개체수/mL")


def test_every_row_is_a_record_or_counted(read):
    table = read('Survey\n\ndate,n\n2019-08-20,1\n,\ndate,n\n2019-08-21,2\nTotal,3\n"Source: us, 2019"\n')
    assert table.cells.index.tolist() == [4, 7]
    assert table.skipped == {"title rows": 2, "blank rows": 1, "repeated headers": 1, "total rows": 1, "notes": 1}


def test_a_merged_cell_belongs_to_each_of_its_rows(read):
    book, stream = openpyxl.load_workbook(io.BytesIO(workbook(data=ROWS))), io.BytesIO()
    book["data"].merge_cells("A2:A3")
    book.save(stream)
    assert read(stream.getvalue()).times("UTC").tolist() == [datetime(2019, 8, 20)] * 2


def test_utf8_is_never_taken_for_another_encoding(read):
    assert read("date,lon\n2019-08-20,−81.8\n2019-08-21,−81.9\n").numbers("lon").tolist() == [-81.8, -81.9]


def test_ambiguous_dates_are_refused_until_configured(read):
    text = "date,n\n1/1/2019,1\n2/1/2019,1\n"
    with pytest.raises(HabcastError, match=r"row 3.*'2/1/2019' is ambiguous.*sources.mine.date_order"):
        read(text).times("UTC")
    assert read(text, date_order="day-first").times("UTC").iloc[1] == datetime(2019, 1, 2)


def test_ambiguous_numbers_are_refused_until_configured(read):
    text = "date;count\n2019-08-20;1.200\n"
    with pytest.raises(HabcastError, match=r"row 2.*'1.200' is ambiguous.*sources.mine.decimal"):
        read(text).numbers("count")
    assert read(text, decimal="comma").numbers("count").tolist() == [1200]


@pytest.mark.parametrize(
    ("text", "layout"),
    [
        ("time,n\n2019-08-19T18:00Z,1", {}),
        ("time (UTC),n\n2019-08-19 18:00,1", {}),
        ("date,time\n2019-08-19,1800", {"timezone": "UTC"}),
        ("year,month,day,hour\n2019,8,20,3", {}),
    ],
)
def test_times_reach_the_local_clock(read, text, layout):
    assert read(text, **layout).times("Asia/Seoul").tolist() == [datetime(2019, 8, 20, 3)]


def test_plain_dates_stay_on_their_day(read):
    assert read("date,n\n2019-08-20,1", timezone="UTC").times("America/New_York").tolist() == [datetime(2019, 8, 20)]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("date,count\n2019-08-20,1,200\n", "row 2: there are more cells than headers"),
        ("date,count,count\n2019-08-20,1,2\n", "could each be the count column"),
        ("date,count\n2019-08-20,lots\n", "row 2, column 'count': 'lots' is not a number"),
        ('date,count\n2019-08-20,"12\n', "cannot be read as a table"),
        ("1,2\n3,4\n", "no header"),
        ("", "is empty"),
        (b"\0\1\2\3\4", "not text"),
        (SAVINGS["workbook"][:900], "damaged"),
        (SAVINGS["parquet"][:900], "damaged"),
        (workbook(a=ROWS, b=ROWS), "several sheets: a, b"),
        (workbook(a=[*ROWS, *[[]] * 5000, {"XFD": 1}]), "the limit is"),
        (SAVINGS["gzip"][:40], "damaged"),
        (zipped("a.csv", "b.csv"), "archive of 2 files"),
        ("date depth count\n2019-08-20 1 5\n2019-08-21 7\n", "row 3.*3 headers but 2 values"),
    ],
    ids=range(14),
)
def test_refusals_name_the_cause(read, content, cause):
    with pytest.raises(HabcastError, match=cause):
        read(content).numbers("count")


def test_size_limit(read, monkeypatch):
    monkeypatch.setattr(formats, "MAX_BYTES", 10)
    with pytest.raises(HabcastError, match="the limit is 10"):
        read(CLEAN)
    monkeypatch.setattr(formats, "MAX_BYTES", 500)
    with pytest.raises(HabcastError, match="unpacked, and the limit is 500"):
        read(gzip.compress(CLEAN.encode() * 100))


@given(st.text('date,lat;\t"#\r\n 1.-', max_size=50))
def test_any_text_is_a_table_or_a_message(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_text(text)
    try:
        table = read_table(path)
    except HabcastError as error:
        assert "any.csv" in str(error)
    else:
        assert set(table.units) == set(table.cells.columns)


def test_written_text_never_runs_as_a_formula(tmp_path):
    write_csv(tmp_path / "a.csv", pd.DataFrame({"=name": ["=1+1", "여수"], "lon": [-82.5, 1]}))
    assert (tmp_path / "a.csv").read_bytes().decode() == "\ufeff'=name,lon\r\n'=1+1,-82.5\r\n여수,1.0\r\n"
