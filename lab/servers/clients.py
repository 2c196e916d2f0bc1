"""Requests, all to loopback. Each raises OSError if it fails."""

import random
import socket
import ssl
import time
import uuid
from http.client import HTTPConnection, HTTPException, HTTPSConnection

from lab.servers.model import Request
from lab.servers.processes import shell

_AGENTS = (
    "Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0",
    "Mozilla/5.0 (iPhone; CPU iPhone OS 17_5 like Mac OS X) Mobile/15E148",
    "okhttp/4.12.0",
    "Go-http-client/1.1",
)
_PROBED = ("/.env", "/wp-login.php", "/.git/config", "/phpmyadmin/", "/actuator/env", "/backup.sql", "/xmlrpc.php")


def exchange(
    port: int, line: str, body: bytes = b"", visitor: str = "", agent: str = "", ca: str = "", timeout: float = 9
) -> bytes:
    """Send `METHOD PATH`. The visitor's address, from a documentation range, is only claimed in a header."""
    method, path = line.split()
    headers = {
        "User-Agent": agent or random.choice(_AGENTS),
        "X-Forwarded-For": visitor or f"{random.choice(('192.0.2', '198.51.100'))}.{random.randrange(2, 250)}",
        "X-Request-Id": uuid.uuid4().hex[:16],
    }
    if ca:
        connection = HTTPSConnection("127.0.0.1", port, timeout=timeout, context=ssl.create_default_context(cafile=ca))
    else:
        connection = HTTPConnection("127.0.0.1", port, timeout=timeout)
    try:
        connection.request(method, path, body or None, headers)
        response = connection.getresponse()
        answer = response.read()
    except (OSError, HTTPException) as error:
        raise OSError(f"{line} failed: {error}") from error
    finally:
        connection.close()
    if response.status >= 400:
        raise OSError(f"{line} -> {response.status} {response.reason}")
    return answer


def http(port: int, line: str, size: int = 0, visitor: str = "", agent: str = "", ca: str = "") -> Request:
    """In the line, `{n}` is a random number, and `{probed}` a path that scanners ask for."""

    def request() -> str:
        filled = line.format(n=random.randrange(1, 200), probed=random.choice(_PROBED))
        exchange(port, filled, b"x" * size, visitor, agent, ca)
        return f"{filled} ok"

    return request


def scanner(port: int, ca: str = "") -> Request:
    return http(port, "GET {probed}", visitor="203.0.113.77", agent="Mozilla/5.0 zgrab/0.x", ca=ca)


def raw(port: int, data: bytes, hold: float = 0.1) -> Request:
    """Send some bytes, and keep the connection open for a while."""

    def request() -> str:
        with socket.create_connection(("127.0.0.1", port), timeout=3) as connection:
            connection.sendall(data)
            time.sleep(hold)
        return "sent"

    return request


def command(title: str, line: str) -> Request:
    def request() -> str:
        if status := shell(f"timeout 8 bash -c '{line}'").returncode:
            raise OSError(f"{title} failed with exit status {status}")
        return f"{title} ok"

    return request
