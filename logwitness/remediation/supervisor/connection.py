"""Calls supervisord's XML-RPC interface, which it finds as supervisorctl does."""

import configparser
import xmlrpc.client
from ipaddress import ip_address
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from xml.parsers.expat import ExpatError

from logwitness.errors import InputError
from logwitness.remediation.executor import ExecutionError

USUAL_PLACES = ("supervisord.conf", "etc/supervisord.conf", "/etc/supervisord.conf", "/etc/supervisor/supervisord.conf")
# A question is answered at once. A stop may take as long as the program's `stopwaitsecs`.
QUESTION_SECONDS = 3.0
ACTION_SECONDS = 200.0


class Connection:
    """`place` is supervisord's configuration file or its socket. If it is empty, the usual files are looked for."""

    def __init__(self, place: str) -> None:
        places = [Path(one).expanduser() for one in ([place] if place else USUAL_PLACES)]
        if (found := next((path for path in places if path.exists()), None)) is None:
            lacking = f"{place}: no such file" if place else "supervisord.conf is in none of its usual places"
            raise InputError(f"{lacking}; write --system supervisor:PATH, with its configuration file or its socket")
        self.path = found.absolute()
        self._url, self._login = (f"unix://{self.path}", None) if found.is_socket() else _read(self.path)

    def call(self, method: str, *arguments: str, seconds: float = QUESTION_SECONDS) -> Any:
        """The answer. Raises `ExecutionError`."""
        import httpx

        socket = self._url.removeprefix("unix://") if self._url.startswith("unix://") else None
        url = f"{'http://localhost' if socket else self._url.rstrip('/')}/RPC2"
        body = xmlrpc.client.dumps(arguments, f"supervisor.{method}")
        try:
            # supervisord speaks no TLS, and loading the certificates would take longer than the call.
            with httpx.Client(transport=httpx.HTTPTransport(uds=socket, verify=False), trust_env=False) as client:
                response = client.post(url, content=body, auth=self._login or httpx.Auth(), timeout=seconds)
            if response.status_code == httpx.codes.UNAUTHORIZED:
                raise ExecutionError("supervisord wants the username and password of its [supervisorctl] section")
            return xmlrpc.client.loads(response.raise_for_status().text)[0][0]
        except xmlrpc.client.Fault as fault:
            raise ExecutionError(f"it answered {fault.faultString}") from fault
        except (httpx.HTTPError, xmlrpc.client.ResponseError, ExpatError) as error:
            raise ExecutionError(f"supervisord does not answer at {self._url}: {error}") from error


def _read(path: Path) -> tuple[str, tuple[str, str] | None]:
    parser = configparser.RawConfigParser(strict=False, inline_comment_prefixes=(";", "#"))
    try:
        parser.read_string(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except (UnicodeError, configparser.Error) as error:
        raise InputError(f"{path} is neither a socket nor a configuration file of supervisord") from error

    def setting(key: str) -> str:
        value = parser.get("supervisorctl", key, fallback="")
        if "%(" in value.replace("%(here)s", ""):
            raise InputError(f"{path}: {key} has an expansion other than %(here)s; give a file that spells it out")
        return value.replace("%(here)s", str(path.parent)).replace("%%", "%")

    if not (url := setting("serverurl")):
        raise InputError(f"{path} has no serverurl in a [supervisorctl] section; add one, or give the socket's path")
    if not url.startswith("unix://") and not _is_local(url):
        raise InputError(f"{path}: serverurl must be unix://PATH, or http:// on this machine's loopback")
    return url, (setting("username"), setting("password")) if setting("username") else None


def _is_local(url: str) -> bool:
    try:
        parts = urlsplit(url)
        host = parts.hostname or ""
        return parts.scheme == "http" and parts.port != 0 and (host == "localhost" or ip_address(host).is_loopback)
    except ValueError:
        return False
