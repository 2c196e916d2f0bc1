"""A stack as it is run for a trial of repairs: supervisord has every server, and each can be killed or frozen."""

from dataclasses import replace

from lab.servers.model import Fault, Stack
from lab.servers.processes import SUPERVISOR_CONFIG, SUPERVISORD, supervisor_config
from lab.servers.steps import freeze, kill


def for_trial(stack: Stack) -> Stack:
    """Its faults are those that the client can feel."""
    servers = [
        replace(service, supervised=True, adopted=not service.supervised)
        for service in stack.services
        if service != SUPERVISORD
    ]
    return replace(
        stack,
        packages=f"{stack.packages} supervisor",
        services=[SUPERVISORD, *servers],
        files={**stack.files, SUPERVISOR_CONFIG: supervisor_config(servers)},
        logs={**stack.logs, "supervisor/supervisord.log": "supervisord"},
        faults=[*(fault for fault in stack.faults if fault.felt), *added_faults(stack)],
    )


def added_faults(stack: Stack) -> list[Fault]:
    """A kill and a freeze of each server, where the stack declares none."""
    declared = {fault.name for fault in stack.faults}
    faults = (
        Fault(f"{service.name}-{word}", service.name, "crash", [step(service.name)])
        for service in stack.services
        if service != SUPERVISORD
        for word, step in (("killed", kill), ("frozen", freeze))
    )
    return [fault for fault in faults if fault.name not in declared]
