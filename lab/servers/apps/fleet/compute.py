"""The compute worker's steps in building an instance."""

import ipaddress
import logging
import random
import uuid
from pathlib import Path

log = logging.getLogger("fleet.compute.driver")
HYPERVISORS = ("cmp-01", "cmp-02", "cmp-03")


def claim_resources(job: dict) -> None:
    if job["host"] not in HYPERVISORS:
        raise LookupError("The host chosen by the scheduler could not be found")
    log.debug("Claim successful on %s: %d vcpus", job["host"], job["vcpus"])


def allocate_port(job: dict) -> None:
    job["address"] = f"10.20.{random.randrange(4)}.{random.randrange(2, 250)}"
    log.debug("Port %s bound with address %s", uuid.uuid4(), job["address"])


def attach_volume(job: dict) -> None:
    portal, lun = job["volume"]["target"].split("/")
    log.debug("Attached volume %s from %s lun %d", job["volume"]["id"], portal, int(lun))


def spawn(job: dict) -> None:
    ipaddress.ip_address(job["address"])
    if not job["volume"]["bootable"]:
        raise RuntimeError(f"Guest did not boot from volume {job['volume']['id']}")
    log.info("[instance: %s] Instance spawned successfully", job["id"])


def report() -> None:
    log.warning("While synchronizing power states, found %d instances unknown to the database", random.randrange(2, 5))


def prune_console_logs() -> None:
    Path("/srv/consoles/archive").rmdir()


def reload_drivers() -> None:
    log.info("Configuration reloaded, image_cache_interval is now %d", random.choice([600, 1200]))


STEPS = [claim_resources, allocate_port, attach_volume, spawn]
