"""One module for each stack."""

from importlib import import_module

from lab.servers.model import LabError, Stack

NAMES = ("shop", "fleet", "billing", "gateway", "mailer", "bastion", "forum", "telemetry")


def named(name: str) -> Stack:
    if name not in NAMES:
        raise LabError(f"there is no stack {name!r}; there are {', '.join(NAMES)}")
    return import_module(f"{__name__}.{name}").STACK
