"""The scheduler's steps in building an instance."""

import logging
import random
import socket

log = logging.getLogger("fleet.scheduler.placement")
FREE_RAM_MB = {"cmp-01": 65536, "cmp-02": 32768, "cmp-03": 6144}


def claim_quota(job: dict) -> None:
    if "reservation" not in job:
        raise PermissionError("request from fleet-api carries no quota reservation")


def filter_hosts(job: dict) -> None:
    job["hosts"] = [host for host, free in FREE_RAM_MB.items() if free >= job["ram_mb"]]
    log.debug("Filter RamFilter returned %d host(s)", len(job["hosts"]))
    if not job["hosts"]:
        raise LookupError("No valid host was found")


def pick_host(job: dict) -> None:
    job["host"] = random.choice(job.pop("hosts"))
    log.info("[instance: %s] Selected host %s", job["id"], job["host"])


def pick_pool(job: dict) -> None:
    job["pool"] = random.choice(["ssd-a", "ssd-b"])
    log.debug("Selected storage pool %r", job["pool"])


def report() -> None:
    log.warning("Host cmp-07 has not been heard from in a while, ignoring it")


def push_metrics() -> None:
    socket.create_connection(("127.0.0.1", 9091), timeout=1).close()


STEPS = [claim_quota, filter_hosts, pick_host, pick_pool]
