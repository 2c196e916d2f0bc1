"""The bundled sample: two mornings on a staging OpenStack controller, and the failed first boot of one instance."""

from datetime import UTC, datetime
from pathlib import Path
from random import Random

from logwitness.simulation.sample import cloud_init, host, openstack, outage
from logwitness.simulation.sample.logbook import WINDOW, Logbook

__all__ = ["write_sample"]

HEALTHY_MORNING = datetime(2026, 3, 9, 9, 0, tzinfo=UTC)
BAD_MORNING = datetime(2026, 3, 10, 9, 0, tzinfo=UTC)
FAILED_BOOT = datetime(2026, 3, 10, 11, 12, tzinfo=UTC)


def write_sample(folder: Path, seed: int = 1) -> None:
    """Write `sources/normal/`, `sources/abnormal/` and `incidents/current.log`. Same seed, same bytes."""
    random = Random(seed)

    normal = _morning(Logbook(HEALTHY_MORNING, random), broker_up_until=WINDOW)
    normal.save(folder / "sources" / "normal")

    abnormal = _morning(Logbook(BAD_MORNING, random), broker_up_until=outage.KILLED_AT)
    outage.write(abnormal)
    abnormal.save(folder / "sources" / "abnormal")

    instance = Logbook(FAILED_BOOT, random)
    cloud_init.write_failed_boot(instance, "current.log")
    instance.save(folder / "incidents")


def _morning(book: Logbook, broker_up_until: float) -> Logbook:
    cloud_init.write_healthy_boot(book, "cloud-init.log")
    host.write(book)
    openstack.write(book, broker_up_until)
    return book
