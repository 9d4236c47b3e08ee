"""GFS, HYCOM and NIFS stand-ins on loopback, with faults on demand.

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
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

from ruamel.yaml import YAML

from habcast.setup.create import round_trip
from habcast.workspace import PACKAGE
from tests.sources.download import replies

KEY = "s3cret+key/of=the&test"
SHORT_STUDY = ("--from", "2019-08-28", "--to", "2019-09-08")
GFS_NAME = re.compile(r"(?:gfs\.|_4_)(\d{8})[/_](\d\d).*[f_](\d{3})(?:\.gri?b2)?(\.idx|\.inv)?$")


class StandIn(ThreadingHTTPServer):
    def __init__(self, shared):
        super().__init__(("127.0.0.1", 0), Handler)
        self.shared, self.requests, self.faults = shared, [], []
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

    def configure(self, root, *, years=(2019,), **fetch):
        """Point every address of the korea-gfs study here, as /HOST/PATH, and take the waits out."""
        yaml, path = YAML(typ="safe"), Path(root) / "params.yaml"
        study = (PACKAGE / "studies/korea-gfs.yaml").read_text(encoding="utf-8")
        block = yaml.load(re.sub(r"https?://", f"http://127.0.0.1:{self.server_port}/", study))["fetch"]
        hycom = block["hycom"]
        for endpoint in [*block["gfs"]["archives"], *hycom["archives"], hycom["forecast"], block["nifs"]]:
            endpoint["requests_per_minute"] = 10**6
        params = yaml.load(path if path.exists() else study)
        params["study"]["years"] = list(years)
        params["quality"] = params.get("quality", {}) | {"max_missing_share": 0.95}  # a short study is part of a season
        params["fetch"] = block | {"backoff_seconds": 0, "throttle_seconds": 0, "attempts": 2} | fetch
        round_trip().dump(params, path)

    def start_fetch(self, root, *arguments):
        command = [sys.executable, "-c", "from habcast.cli import main; main()", "fetch", *arguments]
        environment = os.environ | {"NIFS_API_KEY": KEY, "no_proxy": "*"}
        return subprocess.Popen(
            command, cwd=root, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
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
            body = self.body(fault) if fault is None or isinstance(fault, str) else fault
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
        if "sdate" in query:
            if query["key"] != [KEY]:
                return json.dumps({"header": {"resultCode": "02", "resultMsg": f"bad key {query['key']}"}}).encode()
            return replies.nifs_reply(shared, query["sdate"][0], query["edate"][0])
        if "var" in query:
            shift = timedelta(days=-1 if fault == "wrong time" else 0)
            zeros = {"zero step": [0], "zeros": range(8)}.get(fault, ())
            depths, feed = (0, 2, 4) if fault == "all depths" else (0,), "FMRC" in address.path
            return replies.hycom_file(shared, query, forecast=feed, shift=shift, zero_steps=zeros, depths=depths)
        day, hour, lead, is_index = GFS_NAME.search(address.path).groups()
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
