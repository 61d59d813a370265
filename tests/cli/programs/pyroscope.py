"""Stands in for a Pyroscope server on loopback while a command runs.

Usage: pyroscope.py STATUS,... COMMAND...

The command finds the server at $URL. Requests that follow the documented ingest API get the
given statuses in turn, the last for ever; 0 never answers. Any other request gets 400. Each
request is a line of JSON in requests.json.

Pyroscope's default limits hold: too many bytes at once get 429, and a profile with too many
samples or too far from now gets 422.
"""

import gzip
import http.server
import json
import os
import re
import subprocess
import sys
import threading
import time
import urllib.parse

NAME = re.compile(r"[\w./-]+(\{[\w.]+=[^,{}]+(,[\w.]+=[^,{}]+)*\})?")
METRIC = re.compile(r"[A-Za-z_]\w*", re.ASCII)

MOST_SAMPLES = 16000
BURST_BYTES = 2 << 20
BYTES_PER_SECOND = 4 << 20
OLDEST_SECONDS, NEWEST_SECONDS = 3600, 600


def varint(data: bytes, at: int) -> tuple[int, int]:
    value = shift = 0
    while True:
        value |= (data[at] & 0x7F) << shift
        at, shift = at + 1, shift + 7
        if data[at - 1] < 0x80:
            return value, at


def fields(data: bytes, wanted: int) -> list:
    """The values of one field of a protocol buffer."""
    found, at = [], 0
    while at < len(data):
        tag, at = varint(data, at)
        value, at = varint(data, at)
        if tag & 7 == 2:
            value, at = data[at : at + value], at + value
        if tag >> 3 == wanted:
            found.append(value)
    return found


def first_value(sample: bytes) -> int:
    value = fields(sample, 2)[0]
    return value if isinstance(value, int) else varint(value, 0)[0]


class Limits:
    def __init__(self) -> None:
        self.room, self.filled_at = float(BURST_BYTES), time.monotonic()

    def refusal(self, entry: dict) -> int | None:
        now = time.monotonic()
        self.room = min(self.room + (now - self.filled_at) * BYTES_PER_SECOND, BURST_BYTES)
        self.filled_at = now
        if entry["bytes"] > self.room:
            return 429
        self.room -= entry["bytes"]
        age = time.time() - entry["time_ms"] / 1000
        if entry["stacks"] > MOST_SAMPLES or not -NEWEST_SECONDS < age < OLDEST_SECONDS:
            return 422
        return None


class Ingest(http.server.BaseHTTPRequestHandler):
    def check(self) -> dict:
        url = urllib.parse.urlsplit(self.path)
        query = dict(urllib.parse.parse_qsl(url.query, strict_parsing=True))
        profile = gzip.decompress(self.rfile.read(int(self.headers["Content-Length"])))
        assert url.path == "/ingest" and query["format"] == "pprof"
        assert NAME.fullmatch(query["name"]) and 10**9 < int(query["from"]) < int(query["until"])
        strings = [text.decode() for text in fields(profile, 6)]
        types = [strings[fields(value_type, 1)[0]] for value_type in fields(profile, 1)]
        assert all(METRIC.fullmatch(name) for name in types)
        samples = fields(profile, 2)
        return {
            "name": query["name"],
            "tenant": self.headers["X-Scope-OrgID"],
            "authorization": self.headers["Authorization"],
            "samples": sum(first_value(sample) for sample in samples),
            "stacks": len(samples),
            "bytes": len(profile),
            "time_ms": fields(profile, 9)[0] // 10**6,
            "types": types,
            "strings": strings,
        }

    def do_POST(self) -> None:
        try:
            entry = self.check()
            entry["status"] = limits.refusal(entry) or (
                statuses.pop(0) if len(statuses) > 1 else statuses[0]
            )
        except (AssertionError, KeyError, ValueError, OSError, IndexError):
            entry = {"status": 400}
        print(json.dumps(entry), file=log, flush=True)
        if not entry["status"]:
            threading.Event().wait()
        self.send_response(entry["status"])
        self.send_header("Content-Length", "0")
        self.end_headers()

    def log_message(self, *_: object) -> None:
        pass


statuses = [int(status) for status in sys.argv[1].split(",")]
limits = Limits()
log = open("requests.json", "w", encoding="utf-8")
server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Ingest)
threading.Thread(target=server.serve_forever, daemon=True).start()
os.environ.update(URL=f"http://127.0.0.1:{server.server_port}", no_proxy="*")
sys.exit(subprocess.call(sys.argv[2:]))
