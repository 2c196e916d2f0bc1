"""The WSGI app of the demonstration. Every page needs an answer from the stock server."""

import logging
from collections.abc import Callable
from urllib.request import ProxyHandler, build_opener

log = logging.getLogger("gunicorn.error")


def application(stock_url: str) -> Callable[..., list[bytes]]:
    direct = build_opener(ProxyHandler({}))

    def page(environ: dict, start_response: Callable[..., object]) -> list[bytes]:
        try:
            with direct.open(stock_url, timeout=2) as answer:
                status, body = "200 OK", answer.read()
        except OSError as error:
            log.error("stock lookup at %s failed: %s", stock_url, error)
            status, body = "503 Service Unavailable", b"try again"
        start_response(status, [])
        return [body]

    return page
