"""The Kubernetes source, with the official client talking to a mock API server on loopback."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlsplit

import polars as pl
import pytest

from logwitness import diagnose
from logwitness.errors import InputError, UnavailableError
from logwitness.sources.inputs.files import discover
from logwitness.sources.reading import batches, parse, recognise
from logwitness.watch.feed import Troubles
from logwitness.watch.pods import Pods

kube_config = pytest.importorskip("kubernetes.config.kube_config")

TIME = "2025-03-01T10:00:00Z"
KILLED = {"terminated": {"reason": "OOMKilled", "exitCode": 137, "finishedAt": TIME}}
POD = {
    "metadata": {"name": "web-1", "ownerReferences": [{"kind": "ReplicaSet", "name": "web-5d4f8"}]},
    "spec": {"initContainers": [{"name": "migrate"}], "containers": [{"name": "web"}, {"name": "proxy"}]},
    "status": {"containerStatuses": [{"name": "web", "restartCount": 2, "lastState": KILLED}]},
}
EVENTS = [
    {"metadata": {}, "involvedObject": {"kind": kind, "name": name}, "type": "Warning", "lastTimestamp": TIME}
    | {"firstTimestamp": TIME, "reason": "BackOff", "message": f"about {name}"}
    for kind, name in [("Pod", "web-1"), ("Deployment", "web"), ("Pod", "other")]
]


class Api(BaseHTTPRequestHandler):
    log, down = None, False

    def do_GET(self):
        url = urlsplit(self.path)
        query = {key: value.lower() for key, value in parse_qsl(url.query)}
        status, body = 200, {"items": []}
        if "/locked/" in url.path:
            status, body = 403, {"message": "pods is forbidden"}
        elif self.down:
            status, body = 500, {"message": "etcd is not ready"}
        elif query.get("container") == "proxy":
            status, body = 400, {"message": 'container "proxy" is waiting to start'}
        elif url.path.endswith("/log") and query["timestamps"] == "true":
            body = self.log or f"{TIME} INFO {query['container']} previous={query['previous']}\n"
        elif url.path.endswith("/events"):
            body = {"items": EVENTS}
        elif query.get("labelSelector", "") in ("", "app=web") and query.get("fieldSelector", "web-1").endswith(
            "web-1"
        ):
            body = {"items": [POD]}
        self.send_response(status)
        self.end_headers()
        self.wfile.write((body if isinstance(body, str) else json.dumps(body)).encode())

    def log_message(self, *arguments):
        pass


@pytest.fixture(autouse=True)
def kubeconfig(tmp_path, monkeypatch):
    """The client sees only this configuration: never the developer's own cluster, nor the one that runs the tests."""
    monkeypatch.setattr(kube_config, "KUBE_CONFIG_DEFAULT_LOCATION", str(tmp_path / "config"))
    for name in ("KUBERNETES_SERVICE_HOST", "HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"):
        monkeypatch.delenv(name, raising=False)
    return tmp_path / "config"


@pytest.fixture
def cluster(kubeconfig):
    with HTTPServer(("127.0.0.1", 0), Api) as server:
        config = {
            "current-context": "mock",
            "contexts": [{"name": "mock", "context": {"cluster": "mock"}}],
            "clusters": [{"name": "mock", "cluster": {"server": f"http://127.0.0.1:{server.server_port}"}}],
        }
        kubeconfig.write_text(json.dumps(config))
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.usefixtures("cluster")
@pytest.mark.parametrize(("spec", "events"), [("k8s:shop", 3), ("k8s:shop/web-1", 2), ("k8s:shop/app=web", 2)])
def test_containers_exits_and_events_are_read(spec, events):
    with discover([spec]) as found:
        records = pl.concat(parse(batch) for batch in batches(recognise(found.files), []))
    assert records.select("file", "service", "message").rows()[:4] == [
        ("k8s:shop/web-1/migrate", "migrate", "migrate previous=false"),
        ("k8s:shop/web-1/web.previous", "web", "web previous=true"),
        ("k8s:shop/web-1/web", "web", "web previous=false"),
        (f"{spec}/exits", "web", "Container terminated: OOMKilled, exit code 137 pod=web-1 restarts=2"),
    ]
    assert records.filter(file=f"{spec}/events", level="warning").height == events
    assert records["time"].null_count() == 0
    [problem] = found.problems
    assert problem.reason == 'cannot be read: container "proxy" is waiting to start (HTTP 400)'


@pytest.mark.usefixtures("cluster")
@pytest.mark.parametrize(
    ("spec", "error", "cause"),
    [
        ("k8s:locked", UnavailableError, r"pods is forbidden \(HTTP 403\)"),
        ("k8s:shop/gone", InputError, "no pod matches"),
        ("k8s:../nodes", InputError, "write it as k8s:NAMESPACE"),
    ],
)
def test_refusals_name_the_cause(spec, error, cause):
    with pytest.raises(error, match=cause):
        discover([spec])


def test_a_server_that_has_stopped(cluster):
    cluster.shutdown()
    cluster.server_close()
    with pytest.raises(UnavailableError, match="did not answer"):
        discover(["k8s:shop"])


def test_without_a_configuration():
    with pytest.raises(UnavailableError, match="no cluster is configured"):
        discover(["k8s:shop"])


def with_status(monkeypatch, **status):
    monkeypatch.setitem(POD, "status", status | {"startTime": TIME})
    monkeypatch.setitem(POD, "spec", {"containers": [{"name": "web"}]})
    monkeypatch.setitem(globals(), "EVENTS", [])


def container(**state):
    return {"containerStatuses": [{"name": "web", "state": state}]}


@pytest.mark.usefixtures("cluster")
@pytest.mark.parametrize(
    ("status", "said"),
    [
        ({"reason": "Evicted", "message": "The node was low on resource: memory."}, "Evicted: The node was low on"),
        (
            container(waiting={"reason": "CreateContainerConfigError", "message": 'secret "db" not found'}),
            '"db" not found',
        ),
        (container(terminated={"exitCode": 1, "message": "starting\nopen /etc/web: permission denied\n"}), "denied"),
        (container(waiting={"reason": "ContainerCreating"}), None),
        (container(terminated={"exitCode": 0, "reason": "Completed", "message": "done"}), None),
    ],
)
def test_what_only_a_status_says_is_cited(status, said, monkeypatch):
    with_status(monkeypatch, **status)
    report = diagnose(current_logs="k8s:shop")
    assert (report.verdict == "no_anomaly") == (said is None)
    assert said is None or (said in report.evidence[0].summary and report.evidence[0].service == "web")


@pytest.mark.usefixtures("cluster")
@pytest.mark.parametrize("before", ["", f"{TIME} INFO ready\n"])
def test_the_kubelets_excuse_is_a_gap_and_no_line(before, monkeypatch):
    with_status(monkeypatch)
    monkeypatch.setattr(Api, "log", before + "unable to retrieve container logs for containerd://4f2a")
    report = diagnose(current_logs="k8s:shop")
    assert not report.findings and sum(file.lines for file in report.coverage.files) == before.count("\n")
    assert any("unable to retrieve" in gap.reason and gap.missing == "k8s:shop/web-1/web" for gap in report.gaps)


@pytest.mark.usefixtures("cluster")
def test_a_watch_outlives_a_failed_listing_and_repeats_nothing(monkeypatch):
    with_status(monkeypatch)
    monkeypatch.setattr("logwitness.watch.pods.ROUND_SECONDS", 0)
    monkeypatch.setattr(Api, "log", f"{TIME} one\n")
    pods = Pods("shop", Troubles((told := []).append))
    assert pods.read() == [] and "web" in pods.services()
    monkeypatch.setattr(Api, "down", True)
    assert pods.read() == pods.read() == [] and len(told) == 1 and "etcd is not ready" in told[0]
    assert pods.services() == set()
    monkeypatch.setattr(Api, "down", False)
    monkeypatch.setattr(Api, "log", f"{TIME} one\n{TIME} two\n")
    assert [(chunk.first_line, chunk.data) for chunk in pods.read()] == [(2, f"{TIME} two\n".encode())]
