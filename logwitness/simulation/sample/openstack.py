"""Nova, Neutron, RabbitMQ and MariaDB at their ordinary work, with the harmless errors that they always log."""

from dataclasses import dataclass

from logwitness.simulation.sample.logbook import HOST, PIDS, Logbook

ADDRESS = "192.0.2.10"
BROKER = f"{ADDRESS}:5672"
SERVICES_UP = 60  # Seconds after boot by which every service has started.
BUILD_PERIOD = 150
BUILD_TIME = 15  # From the API call to a running instance.
LIFETIME = 95  # From the API call to the instance's deletion.


@dataclass(frozen=True)
class Build:
    at: float
    request: str
    instance: str

    def log(self, book: Logbook, after: float, message: str, logger: str = "nova.compute.manager") -> None:
        book.oslo(
            self.at + after, "nova-compute", "INFO", logger, f"[instance: {self.instance}] {message}", self.request
        )


def write(book: Logbook, broker_up_until: float) -> None:
    """Work that needs the broker stops at `broker_up_until`. All else goes on to the end of the window."""
    _start_up(book)
    _reads(book)
    _noise(book)
    _broker_traffic(book, broker_up_until)
    for at in book.every(BUILD_PERIOD, first=SERVICES_UP + 30, until=broker_up_until - LIFETIME - BUILD_TIME):
        build = start_build(book, at)
        _finish_build(book, build)
        _delete(book, Build(at + LIFETIME, book.request(), build.instance))


def api_call(book: Logbook, at: float, call: str, status: int, request: str, seconds: float | None = None) -> None:
    service = "neutron-server" if " /v2.0/" in call else "nova-api"
    logger = "neutron.wsgi" if service == "neutron-server" else "nova.osapi_compute.wsgi.server"
    seconds = seconds or book.random.uniform(0.04, 0.4)
    size = book.random.randrange(400, 2400)
    message = f'192.0.2.50 "{call} HTTP/1.1" status: {status} len: {size} time: {seconds:.7f}'
    book.oslo(at, service, "INFO", logger, message, request)


def start_build(book: Logbook, at: float) -> Build:
    build = Build(at, book.request(), book.uuid())
    api_call(book, at, "POST /v2.1/servers", 202, build.request)
    scheduled = f"[instance: {build.instance}] Selected host: {HOST}; Selected node: {HOST}; Alternates: []"
    book.oslo(at + 0.6, "nova-conductor", "DEBUG", "nova.conductor.manager", scheduled, build.request)
    build.log(book, 1.1, f"Claim successful on node {HOST}", "nova.compute.claims")
    build.log(book, 1.9, "Creating image(s)", "nova.virt.libvirt.driver")
    api_call(book, at + 2.4, "POST /v2.0/ports", 201, build.request)
    return build


def _finish_build(book: Logbook, build: Build) -> None:
    took = book.random.uniform(9, BUILD_TIME)
    event = f"Nova event response: network-vif-plugged for server {build.instance}: completed"
    book.oslo(build.at + took - 1.5, "neutron-server", "INFO", "neutron.notifiers.nova", event)
    build.log(book, took - 1.2, "VM Started (Lifecycle Event)")
    build.log(book, took - 0.4, "Instance spawned successfully.", "nova.virt.libvirt.driver")
    build.log(book, took - 0.3, f"Took {took - 2.2:.2f} seconds to spawn the instance on the hypervisor.")
    build.log(book, took, f"Took {took - 1:.2f} seconds to build instance.")


def _delete(book: Logbook, deletion: Build) -> None:
    api_call(book, deletion.at, f"DELETE /v2.1/servers/{deletion.instance}", 204, deletion.request)
    deletion.log(book, 0.2, "Terminating instance")
    deletion.log(book, 0.9, "Instance destroyed successfully.", "nova.virt.libvirt.driver")
    api_call(book, deletion.at + 1.4, f"DELETE /v2.0/ports/{book.uuid()}", 204, deletion.request)
    deletion.log(book, 1.6, "Took 0.61 seconds to deallocate network for instance.")


def _start_up(book: Logbook) -> None:
    book.mariadb(28, 0, "Note", "Starting MariaDB 10.11.8-MariaDB-0ubuntu0.24.04.1 as process 1104")
    book.mariadb(29, 0, "Note", "InnoDB: Completed initialization of buffer pool")
    book.mariadb(30, 0, "Note", "/usr/sbin/mariadbd: ready for connections.")
    book.rabbitmq(32.1, "info", 230, "Starting RabbitMQ 3.12.1 on Erlang 25.3.2.8 [jit]")
    book.rabbitmq(32.6, "info", 611, "started TCP listener on [::]:5672")
    book.rabbitmq(32.9, "info", 522, "Server startup complete; 0 plugins started.")
    deprecated = (
        'Deprecated: Option "auth_strategy" from group "api" is deprecated for removal.'
        "  Its value may be silently ignored in the future."
    )
    for at, service in zip(book.every(2, first=48), PIDS, strict=False):
        book.oslo(at, service, "INFO", "oslo_service.service", "Starting 1 workers")
        if service.startswith("nova"):
            book.oslo(at + 0.1, service, "WARNING", "oslo_config.cfg", deprecated)
        _connect(book, at + 0.5)


def _reads(book: Logbook) -> None:
    for at in book.every(30, first=SERVICES_UP):
        request = book.request()
        api_call(book, at, "GET /v2.0/ports", 200, request)
        api_call(book, at + 0.2, "GET /v2.1/servers/detail", 200, request)
    for at in book.every(120, first=SERVICES_UP + 11):
        api_call(book, at, "GET /v2.1/flavors/detail", 200, book.request())


def _noise(book: Logbook) -> None:
    """Lines that look like the cause of anything, and are there every day."""
    unreadable = "Failed to read the PCI VPD of device 0000:00:03.0: [Errno 5] Input/output error"
    for at in book.every(120, first=SERVICES_UP + 20):
        book.oslo(at, "nova-compute", "ERROR", "nova.virt.libvirt.host", unreadable, book.request())
    for at in book.every(180, first=SERVICES_UP + 45):
        thread = 30 + int(at) // 20
        peer = f"db: 'nova' user: 'nova' host: '{ADDRESS}'"
        reason = "Got an error reading communication packets"
        book.mariadb(at, thread, "Warning", f"Aborted connection {thread} to {peer} ({reason})")


def _broker_traffic(book: Logbook, until: float) -> None:
    for at in book.every(60, first=SERVICES_UP + 5, until=until):
        updated = f"Compute_service record updated for {HOST}:{HOST}"
        book.oslo(at, "nova-compute", "INFO", "nova.compute.resource_tracker", updated, book.request())
    for at in book.every(45, first=SERVICES_UP + 8, until=until - 1):
        process, connection = _connect(book, at)
        book.rabbitmq(at + 0.3, "info", process, f"closing AMQP {connection[:-1]}, vhost: '/', user: 'openstack')")


def _connect(book: Logbook, at: float) -> tuple[int, str]:
    process = 700 + int(at * 3)
    connection = f"connection <0.{process}.0> ({ADDRESS}:{book.port()} -> {BROKER})"
    book.rabbitmq(at, "info", process, f"accepting AMQP {connection}")
    granted = f"{connection}: user 'openstack' authenticated and granted access to vhost '/'"
    book.rabbitmq(at + 0.01, "info", process, granted)
    return process, connection
