"""Stand-ins on loopback for every service of the bundled studies, with their rules and with faults on demand.

with StandIn(shared) as services:
    services.configure(workspace_folder)
    services.fetch(workspace_folder, *SHORT_STUDY)
"""

import json
import os
import re
import subprocess
import sys
import threading
from contextlib import suppress
from datetime import datetime, timedelta
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from io import StringIO
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

from ruamel.yaml import YAML

from habcast.setup.create import round_trip
from habcast.workspace import PACKAGE
from tests.sources.download import agencies, replies, thredds
from tests.sources.download.replies import Refusal

KEY = "s3cret+key/of=the&test"
SHORT_STUDY = ("--from", "2019-08-28", "--to", "2019-09-08")
GFS_NAME = re.compile(r"(?:gfs\.|_4_)(\d{8})[/_](\d\d).*[f_](\d{3})(?:\.gri?b2)?(\.idx|\.inv)?$")
HERE = "http://127.0.0.1:PORT/"
LAST_NCEI_INDEX = "20140630"  # as other clients report


def endpoints(block):
    if isinstance(block, dict) and "url" in block:
        yield block
    elif isinstance(block, dict | list):
        for child in block.values() if isinstance(block, dict) else block:
            yield from endpoints(child)


@cache
def params_text(held, study, years, settings):
    """Cached, since YAML takes longer than most tests do."""
    yaml, text = YAML(typ="safe"), (PACKAGE / f"studies/{study}.yaml").read_text(encoding="utf-8")
    block = yaml.load(re.sub(r"https?://", HERE, text))["fetch"]
    for endpoint in endpoints(block):
        endpoint["requests_per_minute"] = 10**6
    params = yaml.load(held or text)
    params["study"]["years"] = list(years)
    params["quality"] = params.get("quality", {}) | {"max_missing_share": 0.95}  # a short study is part of a season
    params["fetch"] = block | {"backoff_seconds": 0, "throttle_seconds": 0, "attempts": 2} | json.loads(settings)
    round_trip().dump(params, written := StringIO())
    return written.getvalue()


class StandIn(ThreadingHTTPServer):
    def __init__(self, shared):
        super().__init__(("127.0.0.1", 0), Handler)
        self.shared, self.requests, self.faults = shared, [], []
        self.years, self.now = [2019], datetime.now()
        self.run_end = datetime.max  # of the newest ocean forecast
        self.stalling, self.closing, self.making = threading.Event(), threading.Event(), threading.Lock()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def fail(self, pattern, fault, times=10**6):
        """Answer the next requests whose path and query match with a status, a body, or a fault that Handler names."""
        self.faults.append([re.compile(pattern), fault, times])

    def asked(self, pattern=""):
        return [(path, span) for path, span in self.requests if re.search(pattern, path)]

    def configure(self, root, *, years=None, study="korea-gfs", **fetch):
        """Point every address of a bundled study here, as /HOST/PATH, and take the waits out."""
        path, self.years = Path(root) / "params.yaml", list(years or self.years)
        here = f"http://127.0.0.1:{self.server_port}/"
        held = path.read_text(encoding="utf-8").replace(here, HERE) if path.exists() else ""
        text = params_text(held, study, tuple(self.years), json.dumps(fetch).replace(here, HERE))
        path.write_text(text.replace(HERE, here), encoding="utf-8")

    def start_fetch(self, root, *arguments):
        command = [sys.executable, "-c", "from habcast.cli import main; main()", "fetch", *arguments]
        environment = os.environ | {"NIFS_API_KEY": KEY, "no_proxy": "*"}
        return subprocess.Popen(
            command,
            cwd=root,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )

    def fetch(self, root, *arguments):
        with self.start_fetch(root, *arguments) as process:
            output = process.communicate()[0]
        assert process.returncode == 0, output
        return output


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def do_GET(self):
        server, span, fault = self.server, self.headers["Range"], None
        with server.making:
            server.requests.append((self.path, span))
            if rule := next((rule for rule in server.faults if rule[2] and rule[0].search(self.path)), None):
                rule[2] -= 1
                fault = rule[1]
            try:
                body = self.body(fault) if fault is None or isinstance(fault, str) else fault
            except Refusal as refusal:
                fault = refusal.args[0], refusal.args[1].encode()
        if isinstance(fault, int | tuple):
            status, text = fault if isinstance(fault, tuple) else (fault, b"<html>Sorry</html>")
            return self.send(status, text, Location="/followed" + self.path)
        if fault == "page":
            return self.send(200, b"\n<!DOCTYPE html><html>Not here yet: %b</html>" % self.path.encode())
        if fault == "garbled":
            self.close_connection = True
            return self.wfile.write(b"NOT HTTP %b\r\n\r\n" % self.path.encode())
        if span and fault != "no ranges":
            first, last = span.removeprefix("bytes=").split("-")
            part = body[int(first) : int(last) + 1 if last else None]
            return self.send(206 if part else 416, part, fault)
        return self.send(200, body, fault)

    def body(self, fault):
        shared, address = self.server.shared, urlsplit(self.path)
        query = parse_qs(address.query)
        if "/OpenAPI_json" in address.path:
            if query["key"] != [KEY]:
                return json.dumps({"header": {"resultCode": "02", "resultMsg": f"bad key {query['key']}"}}).encode()
            return replies.nifs_reply(shared, query)
        if "/ncss.hycom.org/" in address.path:
            return thredds.hycom(shared, address.path, query, fault, self.server.run_end)
        if "/d084001/" in address.path:
            return thredds.gfs(shared, address.path, query, fault)
        if "/HABSOS_CellCounts/MapServer/0/query" in address.path:
            return agencies.habsos(address.query)
        if re.search(r"/griddap/ncdcOisst21(Nrt)?Agg_LonPM180\.csv$", address.path):
            return agencies.oisst(address.path, address.query, self.server.now)
        if address.path.endswith("/access/services/data/v1"):
            return agencies.ghcn(address.query, self.server.now)
        if address.path.endswith("/collections/daily/items"):
            return agencies.usgs(address.query, self.server.now)
        if not (name := GFS_NAME.search(address.path)):
            raise Refusal(404, "<html>Not Found</html>")
        day, hour, lead, is_index = name.groups()
        if is_index and "/historical/" in address.path and day > LAST_NCEI_INDEX:
            raise Refusal(404, "<html>Not Found</html>")
        cycle = datetime.strptime(day + hour, "%Y%m%d%H") - timedelta(hours=6 if fault == "wrong time" else 0)
        flat, without = ("TMP",) * (fault == "zeros"), ("UFLX",) * (fault == "lacks a field")
        content, index = replies.gfs_file(shared, cycle, int(lead), flat, without)
        if fault in ("stale", "very stale"):
            moved = 1000 if fault == "stale" else 10**8
            index = re.sub(rb"(?m)^(\d+):(\d+)", lambda line: b"%b:%d" % (line[1], int(line[2]) + moved), index)
        return index if is_index else content

    def send(self, status, body, fault=None, **headers):
        half = body[: len(body) // 2]
        self.send_response(status)
        for name, value in {"Content-Length": len(half if fault == "short file" else body), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.close_connection = fault in ("cut off", "stall", "short file")
        self.wfile.write(half if self.close_connection else body)
        if fault == "stall":
            self.server.stalling.set()
            self.server.closing.wait(60)
