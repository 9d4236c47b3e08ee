"""Florida's feeds, with simulated values and the rules that their documentation and other clients report."""

import json
import re
from datetime import datetime, timedelta
from urllib.parse import parse_qs, unquote

import numpy as np
import pandas as pd

from tests.sources.download.replies import Refusal

PAGE = 2  # an ArcGIS layer's maxRecordCount
SAMPLES = [  # time in UTC, latitude, longitude, genus, species, cells/L
    ("2025-06-30 15:00", 27.33, -82.58, "Karenia", "brevis", 333),
    ("2025-07-01 00:00", 27.33, -82.58, "Karenia", "brevis", 0),
    ("2025-07-15 14:30", 27.33, -82.58, "Karenia", "brevis", 2_500_000),
    ("2025-07-15 14:30", 27.33, -82.58, "Karenia", "mikimotoi", 7),
    ("2025-07-16 14:30", 29.90, -93.00, "Karenia", "brevis", 8),
    ("2025-07-31 18:00", 26.45, -82.10, "Karenia", "brevis", 1000),
    ("2025-08-01 13:00", 26.45, -82.10, "Karenia", "brevis", 150_000),
]


def habsos(text):
    """ArcGIS: errors come with status 200, and a long answer is cut short with a flag."""
    query = {key: values[0] for key, values in parse_qs(text).items()}
    layer = pd.DataFrame(SAMPLES, columns=["SAMPLE_DATE", "LATITUDE", "LONGITUDE", "GENUS", "SPECIES", "CELLCOUNT"])
    layer = layer.assign(SAMPLE_DATE=pd.to_datetime(layer.SAMPLE_DATE), SAMPLE_DEPTH=0.5, CELLCOUNT_UNIT="cells/L")
    if query.get("f") not in ("json", "pjson"):
        return b"<html>ArcGIS REST Services Directory</html>"
    names = query["outFields"].split(",")
    for clause in query["where"].split(" AND "):
        parts = re.fullmatch(r"(\w+) (=|>=|<=|<|>) (DATE '[-\d]{10}'|'\w+'|[-.\d]+)", clause)
        if not parts or not {parts[1], *names} <= set(layer) or (parts[1] == "SAMPLE_DATE") != ("DATE '" in clause):
            return json.dumps({"error": {"code": 400, "message": "Failed to execute query.", "details": []}}).encode()
        layer = layer.query(f"{parts[1]} {'==' if parts[2] == '=' else parts[2]} {parts[3].removeprefix('DATE ')}")
    layer = layer.assign(SAMPLE_DATE=layer.SAMPLE_DATE.astype("M8[ms]").astype(int))[names]
    rest = layer[int(query.get("resultOffset", 0)) :]
    reply = {
        "fields": [
            {"name": name, "type": "esriFieldType" + ("Date" if "DATE" in name else "Double")} for name in names
        ],
        "features": [{"attributes": row} for row in rest[:PAGE].to_dict("records")],
    }
    return json.dumps(reply | ({"exceededTransferLimit": True} if len(rest) > PAGE else {})).encode()


def oisst(path, text, now):
    """ERDDAP's griddap: brackets must be escaped, every axis named, and a time off the axis is a 404."""
    if re.search(r"[\[\]<>\"]", text):
        raise Refusal(400, "Invalid character found in the request target.")
    axes = r"\[\((.+?)\):\((.+?)\)\]\[\(0\.0\)\]" + r"\[\((.+?)\):(\d+):\((.+?)\)\]" * 2
    if not (asked := re.fullmatch(f"sst{axes}", unquote(text))):
        raise Refusal(400, 'Error {code=400; message="Query error: a constraint is missing";}')
    newest = datetime(now.year, now.month, now.day, 12) - timedelta(days=2 if "Nrt" in path else 16)
    start, end = (newest if time == "last" else datetime.fromisoformat(time[:-1]) for time in asked.groups()[:2])
    if max(start, end) > newest:
        raise Refusal(404, 'Error {code=404; message="Not Found: Stop is greater than the axis maximum";}')
    lats, lons = (
        np.arange(float(low) // 0.25, float(high) // 0.25 + 1, int(stride)) * 0.25 + 0.125
        for low, stride, high in (asked.groups()[2:5], asked.groups()[5:])
    )
    lines = ["time,zlev,latitude,longitude,sst", "UTC,m,degrees_north,degrees_east,degree_C"]
    for time in pd.date_range(start, end):
        value = 29 + time.day / 100
        lines += [f"{time:%Y-%m-%dT%XZ},0.0,{y},{x},{'NaN' if x > -82 else value}" for y in lats for x in lons]
    return "\n".join(lines).encode()


def ghcn(text, now):
    """NCEI's data service sends tenths of metric units unless it is told otherwise."""
    query = {key: values[0] for key, values in parse_qs(text).items()}
    if not {"dataset", "stations", "startDate", "endDate"} <= set(query):
        raise Refusal(400, '{"errorMessage": "Bad Request", "errorCode": 400}')
    values = (
        {"AWND": "10.00", "PRCP": "0.50"} if query.get("units") == "standard" else {"AWND": "   45", "PRCP": "  127"}
    )
    days = pd.date_range(query["startDate"], min(pd.Timestamp(query["endDate"]), now - timedelta(days=3)))
    table = pd.DataFrame({"STATION": query["stations"], "DATE": days, **values, "WDF2": "  270"})
    return table[["STATION", "DATE", *sorted(query["dataTypes"].split(","))]].to_csv(index=False, quoting=1).encode()


def usgs(text, now):
    """An OGC features service: ten records unless `limit` says more, in no order, and no body if there are none."""
    query = {key: values[0] for key, values in parse_qs(text).items()}
    if query.get("f") != "csv":
        return b'{"type": "FeatureCollection", "features": []}'
    start, end = map(pd.Timestamp, query["datetime"].split("/"))
    days = pd.date_range(start, min(end, now - timedelta(days=1)))[::-1][: int(query.get("limit", 10))]
    if query["monitoring_location_id"] != "USGS-02292900" or days.empty:
        return b""
    return pd.DataFrame({"time": days, "value": 1000})[query["properties"].split(",")].to_csv(index=False).encode()
