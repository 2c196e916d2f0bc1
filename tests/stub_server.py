"""A loopback HTTP server with canned replies, for the failures that a real model server cannot be made to show."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@contextmanager
def stub_server(routes, headers=None):
    """`routes` maps a path to (status, body[, headers]), or to a function of the request's body that gives one.

    A list as a body is sent as JSON lines. Yields the URL and the list of (path, body) received.
    Each request's headers are added to the list `headers`.
    """
    received = []

    class Handler(BaseHTTPRequestHandler):
        def answer(self):
            raw = self.rfile.read(int(self.headers.get("Content-Length") or 0))
            body = json.loads(raw) if raw.startswith(b"{") else raw
            received.append((self.path, body))
            if headers is not None:
                headers.append(self.headers)
            route = routes.get(self.path, (404, {"error": "not found"}))
            status, reply, *more = route(body) if callable(route) else route
            data = "\n".join(map(json.dumps, reply if isinstance(reply, list) else [reply])).encode()
            try:
                self.send_response(status)
                self.send_header("Content-Type", "application/json")
                self.send_header("Content-Length", str(len(data)))
                for name, value in dict(*more).items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(data)
            except ConnectionError:
                pass  # The client gave up, as the time-out tests mean it to.

        do_GET = do_POST = do_PATCH = answer

        def log_message(self, *_):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.01}, daemon=True).start()
    try:
        yield f"http://127.0.0.1:{server.server_port}", received
    finally:
        server.shutdown()
        server.server_close()
