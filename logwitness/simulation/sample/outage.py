"""The incident: the kernel kills RabbitMQ for want of memory, and everything that needs the broker fails."""

from logwitness.simulation.sample.logbook import PIDS, Logbook
from logwitness.simulation.sample.openstack import BROKER, api_call, start_build

KILLED_AT = 26 * 60 + 41.3
RPC_TIMEOUT = 60  # oslo.messaging's default rpc_response_timeout.
BROKER_PID = 1342
PACKAGES = "/usr/lib/python3/dist-packages"
DRIVER = "oslo.messaging._drivers.impl_rabbit"


def write(book: Logbook) -> None:
    build = start_build(book, KILLED_AT - 4)
    _kill(book)
    _reconnects(book)

    failure = f"[instance: {build.instance}] Instance failed to spawn"
    at = KILLED_AT + RPC_TIMEOUT + 2
    _time_out(book, at, "nova-compute", "nova.compute.manager", failure, build.request, "_build_and_run_instance")

    for at in book.every(180, first=KILLED_AT + RPC_TIMEOUT + 24):
        failure = "Error during ComputeManager.update_available_resource"
        logger = "oslo_service.periodic_task"
        _time_out(book, at, "nova-compute", logger, failure, book.request(), "update_available_resource")

    for at in book.every(90, first=KILLED_AT + RPC_TIMEOUT + 35):
        request = book.request()
        _time_out(
            book, at, "nova-api", "nova.api.openstack.wsgi", "Unexpected exception in API method", request, "create"
        )
        api_call(book, at + 0.01, "POST /v2.1/servers", 500, request, RPC_TIMEOUT + book.random.random())


def _kill(book: Logbook) -> None:
    unit = "rabbitmq-server.service"
    kernel = (
        "qemu-img invoked oom-killer: gfp_mask=0x140cca(GFP_HIGHUSER_MOVABLE|__GFP_COMP), order=0, oom_score_adj=0",
        "CPU: 2 PID: 4611 Comm: qemu-img Not tainted 6.8.0-55-generic #57-Ubuntu",
        "Node 0 Normal free:54120kB boost:0kB min:54396kB low:67992kB high:81588kB",
        "Free swap  = 0kB",
        "oom-kill:constraint=CONSTRAINT_NONE,nodemask=(null),cpuset=/,mems_allowed=0,global_oom,"
        f"task_memcg=/system.slice/{unit},task=beam.smp,pid={BROKER_PID},uid=112",
        f"Out of memory: Killed process {BROKER_PID} (beam.smp) total-vm:9874212kB, anon-rss:5912344kB, file-rss:0kB,"
        " shmem-rss:51200kB, UID:112 pgtables:12480kB oom_score_adj:0",
    )
    for step, message in enumerate(kernel):
        book.kernel(KILLED_AT + step * 0.0004, message)
    systemd = (
        "A process of this unit has been killed by the OOM killer.",
        "Main process exited, code=killed, status=9/KILL",
        "Failed with result 'oom-kill'.",
    )
    for step, message in enumerate(systemd, start=1):
        book.syslog(KILLED_AT + step * 0.083, "systemd[1]", f"{unit}: {message}")


def _reconnects(book: Logbook) -> None:
    for service in PIDS:
        connection = book.uuid()
        at, wait, error = KILLED_AT + 0.4 + book.random.random(), 1, "[Errno 104] Connection reset by peer"
        for _ in range(40):
            message = f"[{connection}] AMQP server on {BROKER} is unreachable: {error}. Trying again in {wait} seconds."
            book.oslo(at, service, "ERROR", DRIVER, message)
            at, wait, error = at + wait + 0.02, min(wait + 2, 31), "[Errno 111] ECONNREFUSED"


def _time_out(book: Logbook, at: float, service: str, logger: str, failure: str, request: str, caller: str) -> None:
    error = f"Timed out waiting for a reply to message ID {book.uuid().replace('-', '')}"
    exception = f"oslo_messaging.exceptions.MessagingTimeout: {error}"
    module = "nova/compute/api.py" if service == "nova-api" else "nova/compute/manager.py"
    traceback = (
        "Traceback (most recent call last):",
        f'  File "{PACKAGES}/{module}", line 2214, in {caller}',
        "    return cctxt.call(context, method, **kwargs)",
        f'  File "{PACKAGES}/oslo_messaging/rpc/client.py", line 190, in call',
        "    result = self.transport._send(",
        f'  File "{PACKAGES}/oslo_messaging/_drivers/amqpdriver.py", line 441, in get',
        "    raise oslo_messaging.MessagingTimeout(",
        exception,
    )
    book.oslo(at, service, "ERROR", logger, f"{failure}: {exception}", request, "\n".join(traceback))
