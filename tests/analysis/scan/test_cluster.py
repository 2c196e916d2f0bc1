import socket

import pytest
from polars.testing import assert_frame_equal

from logwitness.analysis.scan import cluster
from logwitness.analysis.scan.batch import Job
from logwitness.analysis.scan.logset import Limits, ScanOptions, scan
from logwitness.analysis.scan.selection import Selection
from logwitness.errors import UnavailableError


def test_a_worker_of_another_version_refuses():
    with pytest.raises(UnavailableError, match="install logwitness 0 on every node"):
        cluster._summarise_as("logwitness 0", Job([], Selection()))


def test_an_address_where_nothing_listens_is_refused_at_once():
    with socket.socket() as reserved, pytest.raises(UnavailableError, match="no Ray cluster answers"):
        reserved.bind(("127.0.0.1", 0))
        cluster._check_listening(f"127.0.0.1:{reserved.getsockname()[1]}")


@pytest.fixture
def two_nodes(tmp_path, monkeypatch):
    """Two nodes with a CPU each. Nothing leaves the loopback interface."""
    # Without this file a head asks the clouds' metadata addresses where it runs, even with usage statistics off.
    (tmp_path / "ray_bootstrap_config.yaml").write_text("{}")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
    monkeypatch.setenv("RAY_AUTH_MODE", "disabled")
    ray = pytest.importorskip("ray")
    from ray.cluster_utils import Cluster

    # Ray reads the setting above on import, which another test may have done.
    monkeypatch.setattr(ray._private.ray_constants, "ENABLE_RAY_CLUSTER", False)
    node = {"num_cpus": 1, "num_gpus": 0, "object_store_memory": 100 << 20, "node_ip_address": "127.0.0.1"}
    nodes = Cluster(initialize_head=True, head_node_args=node | {"include_dashboard": False})
    try:
        nodes.add_node(**node)
        yield nodes
    finally:
        ray.shutdown()
        nodes.shutdown()


@pytest.mark.slow
def test_two_nodes_give_the_local_result(shop, two_nodes, monkeypatch):
    import ray

    limits = Limits(batch_bytes=20_000, shapes=3)
    local = scan([str(shop)], ScanOptions(limits=limits))
    spread = scan([str(shop)], ScanOptions(engine="ray", ray_address=two_nodes.address, limits=limits))
    assert_frame_equal(spread.shapes, local.shapes, check_exact=True)
    assert_frame_equal(spread.timeline, local.timeline, check_row_order=False)
    assert_frame_equal(spread.records(limit=5000), local.records(limit=5000))
    assert spread.files == local.files and not ray.is_initialized()

    monkeypatch.setattr(cluster, "_summarise_as", lambda versions, job: ray.get_runtime_context().get_node_id())
    assert len(set(cluster.on_ray([Job([], Selection())] * 20, two_nodes.address))) == 2
