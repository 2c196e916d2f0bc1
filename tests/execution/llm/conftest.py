import os
import socket
import time

import pytest


@pytest.fixture
def loopback_only(monkeypatch, tmp_path):
    """No credentials but the test's own, and any other address fails the test before a packet is sent."""
    for name in [name for name in os.environ if name.upper().startswith(("AWS_", "ANTHROPIC_", "NO_PROXY"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    for name in ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "BOTO_CONFIG"):
        monkeypatch.setenv(name, str(tmp_path / "absent"))
    resolve = socket.getaddrinfo

    def guarded(host, *rest, **options):
        if host != "127.0.0.1":
            pytest.fail(f"a connection to {host} was tried")
        return resolve(host, *rest, **options)

    monkeypatch.setattr(socket, "getaddrinfo", guarded)


@pytest.fixture
def waits(monkeypatch):
    """The sleeps of a tenth of a second or more, which are not slept."""
    asked, sleep = [], time.sleep
    monkeypatch.setattr(time, "sleep", lambda seconds: asked.append(seconds) if seconds >= 0.1 else sleep(seconds))
    return asked
