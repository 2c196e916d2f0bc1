"""The API's steps in building an instance."""

import logging
import random

log = logging.getLogger("fleet.api.servers")
FLAVORS = {"small": (1, 2048, 20), "medium": (2, 4096, 40), "large": (4, 8192, 80)}
IMAGES = {"debian": "debian-12.qcow2", "alpine": "alpine-3.20.qcow2"}


def resolve_flavor(job: dict) -> None:
    name = random.choice(list(FLAVORS))
    job["vcpus"], job["ram_mb"], job["disk_gb"] = FLAVORS[name]
    log.debug("Flavor %s: vcpus=%s ram_mb=%s disk_gb=%s", name, job["vcpus"], job["ram_mb"], job["disk_gb"])


def resolve_image(job: dict) -> None:
    job["image"] = IMAGES[random.choice(list(IMAGES))]
    log.debug("Resolved image to %r", job["image"])


def reserve_quota(job: dict) -> None:
    job["reservation"] = f"rsv-{random.getrandbits(32):08x}"


def accept(job: dict) -> None:
    log.info("[instance: %s] Accepted, quota reservation %s", job["id"], job.get("reservation"))


def report() -> None:
    log.warning('Option "auth_uri" from group "identity" is deprecated. Use "auth_url" instead.')


def reload_policy() -> None:
    log.info("Policy file changed, reloaded %d rules", random.randrange(140, 150))


STEPS = [resolve_flavor, resolve_image, reserve_quota, accept]
