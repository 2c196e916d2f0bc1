"""The volume worker's steps in building an instance."""

import json
import logging
import random
import uuid
from pathlib import Path

log = logging.getLogger("fleet.volume.driver")
POOLS = {"ssd-a": "vg0", "ssd-b": "vg1"}


def create_volume(job: dict) -> None:
    if job["disk_gb"] <= 0:
        raise ValueError("Invalid input received: volume size must be positive")
    job["volume"] = {"id": str(uuid.uuid4()), "group": POOLS[job["pool"]], "bootable": False, "target": None}
    log.debug("Created volume %s of %s GB in %s", job["volume"]["id"], job["disk_gb"], job["volume"]["group"])


def copy_image(job: dict) -> None:
    Path("/srv/images", job["image"]).read_bytes()
    job["volume"]["bootable"] = True


def export_volume(job: dict) -> None:
    job["volume"]["target"] = f"127.0.0.1:3260/{random.randrange(1, 60)}"


def finish(job: dict) -> None:
    log.info("Volume %(id)s is available, bootable=%(bootable)s target=%(target)s", job["volume"])


def report() -> None:
    log.error("Failed to get capacity of pool archive-hdd: backend is disabled")


def audit_snapshots() -> None:
    json.loads('{"snapshots": [')


STEPS = [create_volume, copy_image, export_volume, finish]
