import pytest

from logwitness.sources.inputs.names import service_of, stream_of


@pytest.mark.parametrize(
    ("place", "stream"),
    [
        ("nova/nova-api.log.2.gz", "nova/nova-api.log"),
        ("syslog.1", "syslog"),
        ("messages-20250301.xz", "messages"),
        ("server.log.2025-03-01-09", "server.log"),
        ("postgresql-2025-03-01_000000.log", "postgresql.log"),
        ("app.3.log", "app.log"),
        ("rabbit@ctl1.log.1", "rabbit@ctl1.log"),
        ("access_log.1", "access_log"),
        ("node1.2.gz", "node1"),
        ("192.0.2.7.log", "192.0.2.7.log"),
        ("192.0.2.7", "192.0.2.7"),
        ("2025-03-01.log", "2025-03-01.log"),
        ("ceph/ceph-osd.3.log", "ceph/ceph-osd.3.log"),
    ],
)
def test_streams(place, stream):
    assert stream_of(place) == stream


@pytest.mark.parametrize(
    ("path", "service"),
    [
        ("nova/nova-compute.log.1", "nova-compute"),
        ("b.tar!/var/log/cinder/api.log", "cinder-api"),
        ("neutron/server.log", "neutron-server"),
        ("keystone/keystone.log", "keystone"),
        ("rabbitmq/rabbit@ctl1.log", "rabbitmq"),
        ("/var/log/nginx/error.log", "nginx"),
        ("logs/error.log", "error"),
        ("logs/ssl_access_log", "ssl_access_log"),
        ("nginx-access.log", "nginx"),
        ("nginx_error.log.1", "nginx"),
        ("mariadb-error.log", "mariadb"),
        ("postgresql-15-main.log", "postgresql"),
        ("postgresql-Thu.log", "postgresql"),
        ("php8.3-fpm.log", "php-fpm"),
        ("hadoop-hdfs-namenode-nn1.log", "namenode"),
        ("shop-api-7d9f8b6c5d-x2k9p.log", "shop-api"),
        ("fluent-bit-x7q2m.log", "fluent-bit"),
        ("proxy-https.log", "proxy-https"),
        ("shop-srv22.log", "shop-srv22"),
        ("kafka-2.log", "kafka-2"),
        (f"/var/log/pods/shop_web-1_{'a' * 32}/proxy/0.log.20250301-100000.gz", "proxy"),
        (f"/var/log/containers/web-1_shop_side-car-{'a' * 64}.log", "side-car"),
        ("namespaces/shop/pods/web-1/web/web/logs/previous.log", "web"),
        (f"{'ab' * 32}-json.log", "ab" * 6),
    ],
)
def test_services(path, service):
    assert service_of(path) == service


CLOUD_INIT = "2025-03-01 10:00:00,123 - util.py[WARNING]: Failed to mount /dev/sr0\n"
POSTGRES = "2025-03-01 10:00:00.123 UTC [77] LOG:  checkpoint starting\n"
OSLO = "2025-03-01 10:00:00.123 7 INFO {} [-] ready\n"


@pytest.mark.parametrize(
    ("name", "content", "service"),
    [
        ("current.log", CLOUD_INIT + "Killed\n", "cloud-init"),
        ("vm-17.txt", CLOUD_INIT, "cloud-init"),
        ("0.log", "2025-03-01T10:00:00Z stderr F " + POSTGRES, "postgresql"),
        ("patroni.log", POSTGRES, "patroni"),
        ("paste.txt", OSLO.format("oslo.messaging") * 3 + OSLO.format("cinder.volume"), "cinder"),
        ("nova-api.log", OSLO.format("nova.api"), "nova-api"),
        ("all.log", POSTGRES + "2025-03-01 10:00:01 INFO ready\n" * 2, "all"),
    ],
)
def test_a_format_of_one_program_names_the_service_unless_the_file_does(logs, name, content, service):
    assert {record["service"] for record in logs.records(content, name=name)} == {service}
    assert logs.sources[name].file.service == service
