import pytest

from logwitness.domain.action import Incident, Plan, Target
from logwitness.domain.record import LogRecord
from logwitness.errors import InputError
from logwitness.remediation.actions import futility
from logwitness.remediation.peers import peer_of
from logwitness.remediation.policy import Policy
from logwitness.remediation.safety import objection

ACCESS = '203.0.113.5 - - [05/May/2025:10:00:00 +0000] "GET /?client_ip=192.0.2.1 HTTP/1.1" 400 1 "-" "192.0.2.1"'


@pytest.mark.parametrize(
    ("service", "line", "peer"),
    [
        (
            "sshd",
            "Failed password for invalid user x from 192.0.2.1 port 22 ssh2 from 203.0.113.5 port 9 ssh2",
            "203.0.113.5",
        ),
        ("nginx", ACCESS, "203.0.113.5"),
        (
            "app",
            '{"user": "192.0.2.1", "remote_addr": "203.0.113.5:443", "x_forwarded_for": "192.0.2.1"}',
            "203.0.113.5",
        ),
        ("sshd", '{"SYSLOG_IDENTIFIER": "sshd", "MESSAGE": "Invalid user a from 203.0.113.5 port 9"}', "203.0.113.5"),
        ("app", "user=x client_ip=192.0.2.1", None),
        ("app", '{"client_ip": "192.0.2.1", "client_ip": "203.0.113.5"}', None),
        ("app", "login failed for 192.0.2.1", None),
    ],
)
def test_a_peer_comes_only_from_what_the_server_wrote(service, line, peer):
    assert peer_of(LogRecord("f", 1, 1, None, None, service, line, line)) == peer


@pytest.mark.parametrize(
    ("action", "kind", "name", "reason"),
    [
        ("block_ip", "address", "203.0.113.5", None),
        ("block_ip", "address", "127.0.0.1", "always protected"),
        ("block_ip", "address", "10.1.2.3", "is protected"),
        ("block_ip", "address", "0.0.0.0/0", "not a valid"),
        ("block_ip", "service", "shop", "does not apply"),
        ("restart_service", "service", "sshd", "always protected"),
        ("restart_service", "service", "--now", "not a valid"),
        ("restart_service", "service", "shop; true", "not a valid"),
    ],
)
def test_the_safety_schema(action, kind, name, reason):
    target = Target(kind=kind, name=name, evidence=("E1",))
    plan = Plan(id="1", incident="1", action=action, target=target, reason="")
    incident = Incident(id="1", scope="s", time="2025-01-01T00:00:00Z", fault_class="intrusion")
    said = objection(plan, incident, [target], Policy(protect=("10.0.0.0/8",)))
    assert said == reason or reason in said
    assert objection(plan, incident, [], Policy()) is not None


@pytest.mark.parametrize(
    "options", [{"approve": "auto"}, {"allow": ("reboot",)}, {"protect": ("10.0.0",)}, {"per_hour": 0}]
)
def test_a_policy_that_could_mislead_is_refused(options):
    with pytest.raises(InputError):
        Policy(**options)


@pytest.mark.parametrize(
    ("message", "futile"),
    [
        ("write /data/x: no space left on device", True),
        ("Disk quota exceeded", True),
        ("flood stage disk watermark [95%] exceeded", True),
        ("java.lang.OutOfMemoryError: Java heap space", False),
        ("inotify_add_watch failed: No space left on device", False),
    ],
)
def test_a_restart_is_futile_only_where_storage_has_run_out(message, futile):
    assert bool(futility("restart_service", message)) == futile and not futility("reroute_traffic", message)
