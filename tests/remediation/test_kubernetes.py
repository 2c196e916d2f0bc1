"""The source and the executor against a real kube-apiserver, signed in with the Role that ships."""

import itertools
from pathlib import Path

import pytest
import yaml
from kube_rig import kube_apiserver
from kubernetes.config import kube_config

from logwitness import diagnose
from logwitness.remediation.executor import ExecutionError, RefusedError
from logwitness.remediation.kubernetes.cluster import Cluster
from logwitness.watch.feed import Troubles
from logwitness.watch.pods import Pods

ROLE = list(yaml.safe_load_all((Path(__file__).parents[2] / "deploy/role.yaml").read_text()))
NUMBERS = itertools.count()


@pytest.fixture(scope="module")
def server():
    with kube_apiserver() as cluster:
        yield cluster


class Shop:
    """A namespace with a deployment, a service, a live pod and a standby."""

    def __init__(self, server, role):
        self.server, self.name = server, f"shop-{next(NUMBERS)}"
        server.call("POST", "/api/v1/namespaces", {"metadata": {"name": self.name}})
        spec, labels = {"containers": [{"name": "web", "image": "web"}]}, {"app": "web", "track": "live"}
        for resource in role:
            server.create(self.name, resource)
        self.add("v1", "ServiceAccount", "default")
        template = {"metadata": {"labels": labels}, "spec": spec}
        self.add("apps/v1", "Deployment", "web", spec={"selector": {"matchLabels": labels}, "template": template})
        standby = {"annotations": {"logwitness/standby": "track=standby"}}
        self.add("v1", "Service", "web", standby, spec={"selector": labels, "ports": [{"port": 80}]})
        for track in ("live", "standby"):
            self.add("v1", "Pod", f"web-{track}", {"labels": labels | {"track": track}}, spec=spec)
            self.patch(f"pods/web-{track}/status", {"status": {"conditions": [{"type": "Ready", "status": "True"}]}})

    def add(self, version, kind, name, metadata=(), **rest):
        self.server.create(
            self.name, {"apiVersion": version, "kind": kind, "metadata": {"name": name, **dict(metadata)}, **rest}
        )

    def path(self, what):
        groups = {"deployments": "apis/apps/v1", "networkpolicies": "apis/networking.k8s.io/v1"}
        return f"/{groups.get(what.partition('/')[0], 'api/v1')}/namespaces/{self.name}/{what}"

    def get(self, what):
        return self.server.call("GET", self.path(what))

    def patch(self, what, body):
        self.server.call("PATCH", self.path(what), body)


@pytest.fixture
def open_shop(server, monkeypatch):
    def opened(role=ROLE):
        shop = Shop(server, role)
        monkeypatch.setattr(
            kube_config, "KUBE_CONFIG_DEFAULT_LOCATION", str(server.kubeconfig(shop.name, "logwitness"))
        )
        return shop, Cluster(shop.name)

    for name in ("KUBERNETES_SERVICE_HOST", "HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"):
        monkeypatch.delenv(name, raising=False)
    return opened


def do(cluster, action, target):
    cluster.apply(change := cluster.prepare(action, target))
    return change


def test_the_source_reads_exits_and_events(open_shop):
    shop, _ = open_shop()
    killed = {"terminated": {"reason": "OOMKilled", "exitCode": 137, "finishedAt": "2025-03-01T10:00:00Z"}}
    status = {"name": "web", "image": "web", "imageID": "", "ready": False, "restartCount": 3, "lastState": killed}
    shop.patch("pods/web-live/status", {"status": {"containerStatuses": [status]}})
    about = {"kind": "Pod", "name": "web-live", "namespace": shop.name}
    said = {
        "reason": "BackOff",
        "message": "Back-off restarting failed container",
        "lastTimestamp": "2025-03-01T10:00:09Z",
    }
    shop.add("v1", "Event", "one", involvedObject=about, type="Warning", **said)
    report = diagnose(current_logs=f"k8s:{shop.name}", llm="none")
    assert (report.verdict, report.findings[0].service) == ("diagnosed", "web") and "OOMKilled" in report.evidence[
        0
    ].text
    assert b"Back-off" in b"".join(chunk.data for chunk in Pods(shop.name, Troubles(print), True).read())


def test_a_restart_stamps_the_workload_and_preparing_changes_nothing(open_shop):
    shop, cluster = open_shop()
    change = cluster.prepare("restart_service", "web")
    assert "annotations" not in shop.get("deployments/web")["spec"]["template"]["metadata"]
    cluster.apply(change)
    assert (
        "kubectl.kubernetes.io/restartedAt"
        in shop.get("deployments/web")["spec"]["template"]["metadata"]["annotations"]
    )


def test_a_reroute_and_its_undo(open_shop):
    shop, cluster = open_shop()
    change = do(cluster, "reroute_traffic", "web")
    assert shop.get("services/web")["spec"]["selector"] == {"track": "standby"}
    cluster.undo(change)
    assert shop.get("services/web")["spec"]["selector"] == {"app": "web", "track": "live"}


def test_two_blocks_share_one_policy_and_are_undone_one_by_one(open_shop):
    shop, cluster = open_shop()
    first, second = (do(cluster, "block_ip", address) for address in ("203.0.113.5", "203.0.113.6"))
    (policy,) = shop.get("networkpolicies")["items"]
    assert "203.0.113.5/32" in str(policy["spec"]) and "203.0.113.6/32" in str(policy["spec"])
    cluster.undo(first)
    assert "203.0.113.5/32" not in str(shop.get("networkpolicies/logwitness-blocks")["spec"])
    cluster.undo(second)
    assert shop.get("networkpolicies")["items"] == []


def test_an_isolation_and_its_undo(open_shop):
    shop, cluster = open_shop()
    change = do(cluster, "isolate_server", "web-live")
    assert shop.get("pods/web-live")["metadata"]["labels"]["logwitness/isolated"] == "true"
    assert "ingress" not in shop.get("networkpolicies/logwitness-isolation")["spec"]
    cluster.undo(change)
    assert "logwitness/isolated" not in shop.get("pods/web-live")["metadata"]["labels"]


@pytest.mark.parametrize(
    ("ingress", "action", "target"),
    [([{}], "block_ip", "203.0.113.5"), ([{}], "isolate_server", "web-live"), ([], "block_ip", "203.0.113.5")],
    ids=["a block that is defeated", "an isolation that is defeated", "a block that would widen access"],
)
def test_a_policy_that_would_not_do_what_it_says_is_refused(open_shop, ingress, action, target):
    shop, cluster = open_shop()
    shop.add(
        "networking.k8s.io/v1",
        "NetworkPolicy",
        "theirs",
        spec={"podSelector": {}, "policyTypes": ["Ingress"], "ingress": ingress},
    )
    with pytest.raises(RefusedError):
        cluster.prepare(action, target)


def test_a_conflict_overwrites_nothing(open_shop):
    shop, cluster = open_shop()
    change = cluster.prepare("reroute_traffic", "web")
    shop.patch("services/web", {"spec": {"selector": {"track": "canary"}}})
    with pytest.raises(ExecutionError, match="HTTP 409"):
        cluster.apply(change)
    assert shop.get("services/web")["spec"]["selector"]["track"] == "canary"


def test_rbac_denies_a_change_to_the_read_only_role(open_shop):
    _, cluster = open_shop(ROLE[:3])
    with pytest.raises(ExecutionError, match=r"forbidden.*HTTP 403"):
        do(cluster, "restart_service", "web")
