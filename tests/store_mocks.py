"""Mocks of the stores that cannot run here, on loopback. Each keeps the limits that its API reference states."""

import json
import os
import re
import socketserver
import struct
import tempfile
import threading
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import parse_qsl, urlsplit

MILLISECOND = 10**6


class Record(NamedTuple):
    time: int
    service: str
    text: str


def iso(time):
    return f"{datetime.fromtimestamp(time // 10**9, UTC):%Y-%m-%dT%H:%M:%S}.{time % 10**9:09}Z"


class Mock:
    """`refusals` maps the number of a request for records, from 1, to the status, body and headers that it gets."""

    def __init__(self):
        self.records, self.refusals, self.asked, self.headers = [], {}, 0, {}

    def add(self, records):
        self.records += records

    def between(self, start, end):
        """Those records with their ids, by time and then by arrival."""
        found = [(id, one) for id, one in enumerate(self.records) if start <= one.time < end]
        return sorted(found, key=lambda pair: pair[1].time)

    def refusal(self):
        self.asked += 1
        return self.refusals.get(self.asked)

    @contextmanager
    def serving(self, socket_file=None):
        mock = self

        class Handler(BaseHTTPRequestHandler):
            def answer(self):
                url, mock.headers = urlsplit(self.path), self.headers
                body = json.loads(self.rfile.read(int(self.headers.get("Content-Length") or 0)) or "{}")
                status, reply, *more = mock.answer(self.command, url.path, dict(parse_qsl(url.query)), body)
                data = reply if isinstance(reply, bytes) else json.dumps(reply).encode()
                self.send_response(status)
                headers = {"Content-Type": "application/json", "Content-Length": len(data)}
                for name, value in (headers | {"X-Elastic-Product": "Elasticsearch"} | dict(*more)).items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(data)

            do_GET = do_POST = do_DELETE = answer

            def log_message(self, *_):
                pass

        kind = socketserver.ThreadingUnixStreamServer if socket_file else ThreadingHTTPServer
        with kind(socket_file or ("127.0.0.1", 0), Handler) as server:
            threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
            try:
                yield f"unix://{socket_file}" if socket_file else f"http://127.0.0.1:{server.server_port}"
            finally:
                server.shutdown()


class Loki(Mock):
    """`start` is inclusive and `end` is not; a page is the earliest lines, by stream; too large a limit is refused."""

    query, busy = "loki://?env=prod", (429, b"too many outstanding requests")
    limit, warnings = 5000, ()

    @contextmanager
    def running(self):
        with self.serving() as url:
            yield {"LOKI_ADDR": url}

    def answer(self, method, path, query, body):
        if refusal := self.refusal():
            return refusal
        limit, self.logql = int(query.get("limit", 100)), query["query"]
        if limit > self.limit:
            said = f"max entries limit per query exceeded, limit > max_entries_limit_per_query ({limit} > {self.limit})"
            return 400, said.encode()
        found, streams = self.between(int(query["start"]), int(query.get("end", 1 << 63))), {}
        # Which of several streams' lines of one instant come first is not promised.
        found.sort(key=lambda pair: (pair[1].time, hash((pair[1].service, self.asked))))
        for _, one in found[:limit] if query.get("direction") == "forward" else found[::-1][:limit]:
            streams.setdefault(one.service, []).append([str(one.time), one.text])
        result = [{"stream": {"env": "prod", "app": name}, "values": values} for name, values in streams.items()]
        return 200, {
            "status": "success",
            "data": {"resultType": "streams", "result": result},
            "warnings": self.warnings,
        }


class Elasticsearch(Mock):
    """A scroll is a snapshot whose cursor moves on even if the answer is lost."""

    query, setting = "elasticsearch://logs-*", "ELASTICSEARCH_URL"
    busy = (429, {"error": {"type": "circuit_breaking_exception", "reason": "data too large"}})

    def __init__(self):
        super().__init__()
        self.scrolls, self.extra = {}, {}

    @contextmanager
    def running(self):
        with self.serving() as url:
            yield {self.setting: url}

    def answer(self, method, path, query, body):
        if method == "DELETE":
            del self.scrolls[body["scroll_id"][0]]
            return 200, {"succeeded": True}
        if path == "/_search/scroll":
            found, size, given = self.scrolls[id := body["scroll_id"]]
            self.scrolls[id] = found, size, given + size
        else:
            times, epoch = body["query"]["bool"]["filter"][0]["range"]["@timestamp"], datetime.fromtimestamp(0, UTC)
            span = [(datetime.fromisoformat(times[key]) - epoch) // timedelta(milliseconds=1) for key in ("gte", "lt")]
            found, size, given = self.between(*(time * MILLISECOND for time in span)), body["size"], 0
            if size > 10_000:
                return 400, {"error": {"reason": "Batch size is too large"}}
        if refusal := self.refusal():
            return refusal
        if not given:
            self.scrolls[id := str(self.asked)] = found, size, size
        hits = [
            {"_index": "logs-1", "_id": str(number), "fields": {"@timestamp": [iso(one.time)]}}
            | {"_source": {"service": {"name": one.service}, "message": one.text, "agent": {"type": "filebeat"}}}
            for number, one in found[given : given + size]
        ]
        page = {"_scroll_id": id, "timed_out": False, "_shards": {"total": 2, "successful": 2, "failed": 0}}
        return 200, page | {"hits": {"total": {"value": len(found)}, "hits": hits}} | self.extra


class OpenSearch(Elasticsearch):
    query, setting = "opensearch://logs-*", "OPENSEARCH_URL"


def aws_settings(url):
    """Dummy credentials and this one endpoint, so that boto3 looks nowhere else."""
    return {
        **dict.fromkeys(("AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_CLOUDWATCH_LOGS"), url),
        **dict.fromkeys(("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"), "testing"),
        **dict.fromkeys(("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"), os.devnull),
        "AWS_DEFAULT_REGION": "eu-west-1",
        "AWS_EC2_METADATA_DISABLED": "true",
    }


class CloudWatch(Mock):
    """Both times are inclusive; a page has at most 10,000 events or 1 MB; and it may be empty while there is more."""

    query, busy = "cloudwatch:///ecs/shop", (400, {"__type": "ThrottlingException", "message": "Rate exceeded"})
    PAGE = 10_000

    @contextmanager
    def running(self):
        with self.serving() as url:
            yield aws_settings(url)

    def answer(self, method, path, query, body):
        if refusal := self.refusal():
            return refusal
        found = self.between(body["startTime"] * MILLISECOND, (body["endTime"] + 1) * MILLISECOND)
        turn, given = map(int, body.get("nextToken", "0 0").split())
        events, room = [], 1 << 20
        for id, one in found[given : given + self.PAGE] if turn != 1 else ():
            if (room := room - len(one.text) - 26) < 0:
                break
            event = {"eventId": str(id), "timestamp": one.time // MILLISECOND, "message": one.text}
            events.append(event | {"logStreamName": f"ecs/{one.service}/{'0' * 32}"})
        more = {"nextToken": f"{turn + 1} {given + len(events)}"} if given + len(events) < len(found) else {}
        return 200, {"events": events} | more


class Moto:
    query = "cloudwatch:///ecs/*"

    @contextmanager
    def running(self):
        from boto3.session import Session
        from moto.server import ThreadedMotoServer

        server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
        server.start()
        url = f"http://127.0.0.1:{server.get_host_and_port()[1]}"
        self.logs = Session("testing", "testing", region_name="eu-west-1").client("logs", endpoint_url=url)
        self.logs.create_log_group(logGroupName="/ecs/shop")
        self.streams = set()
        try:
            yield aws_settings(url)
        finally:
            self.logs.delete_log_group(logGroupName="/ecs/shop")
            server.stop()

    def add(self, records):
        for service in {one.service for one in records}:
            place = {"logGroupName": "/ecs/shop", "logStreamName": f"ecs/{service}/{'0' * 32}"}
            if service not in self.streams:
                self.logs.create_log_stream(**place)
                self.streams.add(service)
            own = sorted((one for one in records if one.service == service), key=lambda one: one.time)
            events = [{"timestamp": one.time // MILLISECOND, "message": one.text} for one in own]
            self.logs.put_log_events(**place, logEvents=events)


class Docker(Mock):
    """The Engine API on a socket: whole seconds in `since` and `until`, and lines cut into stamped frames of 16 KiB."""

    query, busy = "compose://shop", (503, {"message": "try later"})
    state, tty, last_frame = None, False, b""

    @contextmanager
    def running(self):
        with tempfile.TemporaryDirectory() as folder, self.serving(f"{folder}/engine.sock") as url:
            yield {"DOCKER_HOST": url, "DOCKER_CONFIG": folder, "DOCKER_TLS_VERIFY": "", "DOCKER_CERT_PATH": ""}

    def answer(self, method, path, query, body):
        def container(service):
            labels = {"com.docker.compose.project": "shop", "com.docker.compose.service": service}
            described = {"Id": service.encode().hex().ljust(64, "0"), "Names": [f"/shop-{service}-1"], "Labels": labels}
            return described | {"Config": {"Labels": labels, "Tty": self.tty}, "State": self.state or {"ExitCode": 0}}

        if path == "/version":
            return 200, {"ApiVersion": "1.47"}
        services = {one.service for one in self.records} | {"web"}
        if path == "/v1.47/containers/json":
            return 200, [container(service) for service in services]
        if named := re.fullmatch(r"/v1.47/containers/shop-(\w+)-1/json", path):
            return 200, container(named[1])
        if refusal := self.refusal():
            return refusal
        service, frames = bytes.fromhex(path.split("/")[3]).rstrip(b"\0").decode(), []
        for _, one in self.between(int(query["since"]) * 10**9, int(query["until"]) * 10**9 + 1):
            for line in (one.text + "\n").encode().splitlines(keepends=True) if one.service == service else ():
                pieces = [f"{iso(one.time)} ".encode() + line[at : at + 16384] for at in range(0, len(line), 16384)]
                frames += [piece if self.tty else struct.pack(">BxxxL", 1, len(piece)) + piece for piece in pieces]
        return 200, b"".join(frames) + self.last_frame
