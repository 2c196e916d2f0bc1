"""From a fault in real servers to a message, with a real Prometheus and Alertmanager between."""

import re
import shutil
from contextlib import ExitStack

import pytest
from alert_rigs import alerting_prometheus, alertmanager
from prometheus_client import CollectorRegistry, Gauge, start_http_server
from rigs import free_port
from serving import served
from stub_server import stub_server
from watching import until

from lab.servers import start

METRIC = "shop_recent_failures"
RULE = {
    "alert": "RequestsFailing",
    "expr": f"{METRIC} > 0",
    "for": "5s",
    "annotations": {"summary": "{{ $value }} of the last requests failed"},
}
RECENT, HEALTHY_REQUESTS = 30, 50


@pytest.mark.slow
@pytest.mark.usefixtures("shop_packages")
def test_a_fault_becomes_a_message_with_its_cause_and_then_one_that_it_is_resolved(tmp_path, monkeypatch):
    monkeypatch.setenv("PROMETHEUS_URL", f"http://127.0.0.1:{(port := free_port())}")
    with ExitStack() as parts:
        shop, (hook, received) = parts.enter_context(start("shop")), parts.enter_context(stub_server({"/": (200, {})}))
        # The stack reaches no network, so what its client sees is exported from here.
        failures = Gauge(METRIC, "Failures among the last requests.", registry=(registry := CollectorRegistry()))
        exporter, _ = start_http_server(0, "127.0.0.1", registry)
        parts.callback(exporter.shutdown)

        def requests_made():
            failures.set((outcomes := shop.outcomes())[-RECENT:].count(False))
            return len(outcomes)

        def messages():
            requests_made()
            return [body for _, body in received]

        (healthy := tmp_path / "healthy").mkdir()
        flags = (
            "--root",
            shop.log_folder,
            "--root",
            healthy,
            "--alert-logs",
            shop.log_folder,
            "--alert-baseline",
            healthy,
        )
        api = parts.enter_context(served(*flags, "--metric", METRIC, "--notify", hook.replace("http", "json") + "/"))
        manager = parts.enter_context(alertmanager(f"{api.base_url}api/alertmanager"))
        parts.enter_context(alerting_prometheus(port, "shop", f"127.0.0.1:{exporter.server_port}", RULE, manager))
        before = requests_made()
        until(lambda: requests_made() >= before + HEALTHY_REQUESTS, 300)
        shutil.copytree(shop.log_folder, healthy, dirs_exist_ok=True)
        assert not messages()

        shop.inject("redis-disk-full")
        (first,) = until(messages, 300)
        print(first["title"], first["message"], sep="\n")
        assert re.fullmatch(r"RequestsFailing for shop since [\d-]+ [\d:]+ UTC", first["title"])
        assert first["type"] == "failure" and first["message"].startswith("Diagnosed: redis")
        assert re.search(rf"^Metric: {METRIC}\S* rose from 0 to", first["message"], re.MULTILINE)
        number = re.search(r"^Line: redis-server\.log:(\d+) .*No space left", first["message"], re.MULTILINE)[1]
        assert "No space left" in shop.logs()["redis/redis-server.log"].splitlines()[int(number) - 1]
        id = re.search(rf"^Report: {api.base_url}#investigations/(\w+)$", first["message"], re.MULTILINE)[1]
        assert api.get(f"/api/investigations/{id}").json()["verdict"] == "diagnosed"

        shop.recover("redis-disk-full")
        (second,) = until(lambda: messages()[1:], 300)
        print(second["message"])
        assert (second["type"], second["title"]) == ("success", first["title"])
        assert [(one["id"], one["firing"]) for one in api.get("/api/alerts").json()] == [(id, 0)]
