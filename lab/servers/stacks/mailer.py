"""An API on uvicorn, RabbitMQ and a Celery worker."""

from lab.servers.clients import http, raw, scanner
from lab.servers.model import Aside, Fault, Service, Stack, Step, app
from lab.servers.steps import announce, burst, drain, edit, fill, freeze, kill, restart, revert, stop, thaw

APP, TEMPLATE, OUTBOX = "/srv/mailer/mailer.py", "/srv/mailer/welcome.txt", "/var/spool/outbox"
BROKER_CONFIG = """listeners.tcp.1 = 127.0.0.1:5672
distribution.listener.interface = 127.0.0.1
default_user = mailer
default_pass = tulip
log.file = /var/log/rabbitmq/rabbit.log
"""
BROKER_ENVIRONMENT = """NODENAME=rabbit@localhost
export ERL_EPMD_ADDRESS=127.0.0.1
SERVER_ADDITIONAL_ERL_ARGS="+S 1:1 +sbwt none +sbwtdcpu none +sbwtdio none"
CTL_ERL_ARGS="+S 1:1 +sbwt none -kernel inet_dist_use_interface {127,0,0,1}"
"""
API_LOGGING = """{"version": 1, "disable_existing_loggers": false, "root": {"level": "INFO", "handlers": ["out"]},
"formatters": {"plain": {"format": "%(asctime)s | %(levelname)-7s | %(name)s | %(message)s"}},
"handlers": {"out": {"class": "logging.StreamHandler", "formatter": "plain"}}}"""
BROKER = "env HOME=/var/lib/rabbitmq /usr/lib/rabbitmq/bin/rabbitmq"
WORKER = "python3 -m celery --workdir /srv/mailer -A mailer.queue worker -c 2 -l info --without-mingle --without-gossip"
API = "uvicorn --app-dir /srv/mailer mailer:api --lifespan off --log-config /srv/mailer/logging.json"


def broker(command: str) -> Step:
    return f"runuser -u rabbitmq -- {BROKER}ctl {command}"


DEPLOYED = {"deploy": "worker"}
FAULTS = (
    Fault(
        "broker-memory-alarm",
        "rabbitmq",
        "exhaustion",
        [broker("set_vm_memory_high_watermark absolute 20MB")],
        {"rabbit": "high_watermark set|memory resource limit alarm|Publishers will be blocked"},
        {"rabbit": "Memory high watermark set to 19"},
        recover=[broker("set_vm_memory_high_watermark 0.4")],
    ),
    Fault(
        "broker-disk-alarm",
        "rabbitmq",
        "exhaustion",
        [fill("/var/lib/rabbitmq")],
        {"rabbit": "disk space is insufficient|disk resource limit alarm|Publishers will be blocked|enospc"},
        recover=[drain("/var/lib/rabbitmq")],
        withhold=["rabbit"],
    ),
    Fault("broker-killed", "rabbitmq", "crash", [kill("rabbitmq")]),
    Fault(
        "broker-stopped",
        "rabbitmq",
        "dependency",
        [broker("stop_app")],
        {"rabbit": "asked to stop|Stopping RabbitMQ|Stopping application .rabbit.|stopped TCP listener"},
        recover=[broker("start_app")],
    ),
    Fault(
        "broker-permission-lost",
        "rabbitmq",
        "config",
        [broker("set_permissions mailer '.*' '^$' '.*'")],
        {"": "access to exchange .* refused"},
        {"rabbit": "set permissions"},
    ),
    Fault(
        "worker-stopped",
        "celery",
        "dependency",
        [stop("celery")],
        {"celery": "Warm shutdown"},
        recover=[restart("celery")],
    ),
    Fault("worker-frozen", "celery", "dependency", [freeze("celery")], recover=[thaw("celery")]),
    Fault(
        "template-broken",
        "celery",
        "config",
        [edit(TEMPLATE, "{name}", "{first_name}")],
        {"celery": "KeyError"},
        recover=[revert(TEMPLATE)],
        withhold=["celery"],
    ),
    Fault(
        "outbox-read-only",
        "celery",
        "config",
        [f"mount -o remount,ro {OUTBOX}"],
        {"celery": "Read-only file system"},
        recover=[f"mount -o remount,rw {OUTBOX}"],
    ),
    Fault(
        "task-renamed",
        "celery",
        "config",
        [
            edit(APP, "@queue.task", '@queue.task(name="mail.welcome")'),
            announce("mailer worker updated"),
            restart("celery"),
        ],
        {"celery": "unregistered task|KeyError: .mailer.send"},
        DEPLOYED,
        recover=[revert(APP), restart("celery")],
    ),
)

STACK = Stack(
    name="mailer",
    part="open",
    packages="uvicorn python3-celery rabbitmq-server",
    hosts=("mq-1", "jobs-prod-a"),
    volumes={OUTBOX: "8m", "/var/lib/rabbitmq": "80m"},
    files={
        APP: app("mailer.py"),
        TEMPLATE: "Welcome, {name}!",
        "/srv/mailer/logging.json": API_LOGGING,
        "/etc/rabbitmq/rabbitmq.conf": BROKER_CONFIG,
        "/etc/rabbitmq/rabbitmq-env.conf": BROKER_ENVIRONMENT,
    },
    setup=[f"chown www-data {OUTBOX}; chown rabbitmq /var/lib/rabbitmq; chmod 1777 /dev/shm"],
    services=[
        Service("rabbitmq", f"{BROKER}-server", 5672, user="rabbitmq"),
        Service("celery", WORKER, output="celery-worker.log", user="www-data"),
        Service("uvicorn", API, 8000, "signup-api.log", "www-data"),
    ],
    logs={
        "signup-api.log": "uvicorn",
        "celery-worker.log": "celery",
        "rabbitmq/rabbit.log": "rabbitmq",
        "deploy.log": "",
    },
    requests=[http(8000, "POST /signup")],
    requests_per_second=0.6,
    nuisances=[http(8000, "GET /metrics"), raw(8000, b"PING\r\n\r\n")],
    noise={"": "pt_BR|/metrics|Invalid HTTP request"},
    symptom={"": r'ERROR|CRITICAL|WARNING|\[(error|warning)\]|" 5\d\d'},
    recovery={"": r"alarm cleared|alarms? across|startup complete| ready\.|Connected to"},
    faults=FAULTS,
    decoys=[
        Aside("http-to-broker", [burst(raw(5672, b"GET / HTTP/1.1\r\n\r\n"), 8)], {"rabbit": "bad_header"}),
        Aside("crm-sync-fails", [burst(http(8000, "POST /crm/sync"), 2)], {"celery": "CRM sandbox"}, failure=True),
        Aside("scanner", [burst(scanner(8000), 20)], {"api": r"203\.0\.113\.77"}),
    ],
    changes=[
        Aside(
            "new-wording", [edit(TEMPLATE, "Welcome", "Hello"), announce("mail templates synced")], {"deploy": "synced"}
        )
    ],
    aliases={"rabbitmq": "rabbit broker amqp 5672 queue", "celery": "celery worker task consumer"},
    subjects=("signups", "the mail queue"),
    complaints=("welcome mails are not going out", "signup spins and then errors", "new users can't register"),
    calm_takes=2,
)
