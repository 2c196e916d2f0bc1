"""What the fleet's services share: logging, the queue, and running a job's steps."""

import contextvars
import json
import logging
import random
import runpy
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path

import redis

STYLES = {
    "api": "%(asctime)s.%(msecs)03d %(process)d %(levelname)s %(name)s [%(request)s] %(message)s",
    "scheduler": "%(asctime)s.%(msecs)03d %(process)d %(levelname)s %(name)s [%(request)s] %(message)s",
    "volume": "[%(asctime)s,%(msecs)03d] %(levelname)-8s %(name)s:%(lineno)d (%(request)s) %(message)s",
    "compute": "%(asctime)s,%(msecs)03d - %(name)s - %(levelname)s - %(request)s - %(message)s",
}
NEXT = {"api": "scheduler", "scheduler": "volume", "volume": "compute"}

store = redis.Redis("127.0.0.1", decode_responses=True)
request_id = contextvars.ContextVar("request_id", default="-")


def configure(service: str) -> logging.Logger:
    def tag(record: logging.LogRecord) -> bool:
        record.request = request_id.get()
        return True

    handler = logging.StreamHandler()
    handler.addFilter(tag)
    logging.basicConfig(level="DEBUG", format=STYLES[service], datefmt="%Y-%m-%d %H:%M:%S", handlers=[handler])
    log = logging.getLogger(f"fleet.{service}.manager")
    log.info("Starting fleet-%s 4.2.1", service)
    threading.Thread(target=run_chores, args=(service, log), daemon=True).start()
    return log


def load(service: str) -> dict:
    """The steps are read afresh each time, so that a bug goes live with no restart to give it away."""
    return runpy.run_path(str(Path(__file__).with_name(f"{service}.py")))


def run_chores(service: str, log: logging.Logger) -> None:
    while True:
        time.sleep(random.uniform(1, 2))
        chore = store.lpop(f"chores:{service}") or ("report" if random.random() < 0.25 else None)
        if chore:
            log.debug("Running periodic task %s", chore)
            try:
                load(service)[chore]()
            except Exception:
                log.exception("Error during periodic task %s", chore)


def run_steps(service: str, job: dict, log: logging.Logger) -> None:
    steps: list[Callable[[dict], None]] = load(service)["STEPS"]
    for step in steps:
        log.debug("[instance: %s] Step %s started", job["id"], step.__name__)
        step(job)
        time.sleep(random.uniform(0.005, 0.05))
    if service in NEXT:
        store.rpush(f"queue:{NEXT[service]}", json.dumps(job))
        log.debug("[instance: %s] Cast build_instance to %s", job["id"], NEXT[service])
    else:
        store.hset(job["id"], mapping={"state": "ACTIVE", "address": job["address"]})


def handle(service: str, job: dict, log: logging.Logger) -> None:
    request_id.set(job["request"])
    try:
        run_steps(service, job, log)
    except Exception:
        log.exception("[instance: %s] Build failed", job["id"])
        store.hset(job["id"], mapping={"state": "ERROR", "stage": service})


def work(service: str) -> None:
    log = configure(service)
    while True:
        job = json.loads(store.blpop(f"queue:{service}")[1])
        threading.Thread(target=handle, args=(service, job, log), daemon=True).start()


if __name__ == "__main__":
    work(sys.argv[1])
