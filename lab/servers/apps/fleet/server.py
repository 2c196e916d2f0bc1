"""The fleet's HTTP API. A request to create an instance is answered when the build has ended."""

import time
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from runtime import NEXT, configure, request_id, run_steps, store

PATIENCE_SECONDS = 5
log = configure("api")


def create() -> int:
    job = {"id": str(uuid.uuid4()), "request": request_id.get()}
    run_steps("api", job, log)
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (found := store.hgetall(job["id"])) and time.monotonic() < deadline:
        time.sleep(0.1)
    if not found:
        queues = " ".join(f"{name}={store.llen(f'queue:{name}')}" for name in NEXT.values())
        log.error("[instance: %s] Timed out waiting for ACTIVE, still BUILD (queued: %s)", job["id"], queues)
        return 504
    if found["state"] == "ERROR":
        log.error("[instance: %s] Went to ERROR state in the %s stage", job["id"], found["stage"])
        return 500
    log.info("[instance: %s] is ACTIVE at %s", job["id"], found["address"])
    return 201


class Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        request_id.set(f"req-{uuid.uuid4()}")
        try:
            self.answer(create())
        except Exception:
            log.exception("Unexpected exception in API method")
            self.answer(500)

    def do_GET(self) -> None:
        request_id.set(f"req-{uuid.uuid4()}")
        if "admin" in self.path:
            log.warning("Authorization failed for token of user legacy-cmdb: token has expired")
            self.answer(401)
        elif "keypairs" in self.path:
            log.info("HTTP exception thrown: Keypair default not found")
            self.answer(404)
        else:
            self.answer(200)

    def answer(self, status: int) -> None:
        log.info('%s "%s" status: %d', self.headers["X-Forwarded-For"], self.requestline, status)
        self.send_response_only(status)
        self.end_headers()


ThreadingHTTPServer(("127.0.0.1", 8774), Handler).serve_forever()
