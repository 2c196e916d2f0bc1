"""HAProxy, a Django app on uWSGI, PgBouncer and PostgreSQL."""

from lab.servers.clients import http, raw, scanner
from lab.servers.model import Aside, Fault, Service, Stack, Step, app
from lab.servers.stacks import postgres
from lab.servers.stacks.postgres import sql
from lab.servers.steps import (
    announce,
    background,
    burst,
    edit,
    freeze,
    kill,
    limit,
    pause,
    repeat,
    restart,
    revert,
    send,
    stop,
    take_port,
    thaw,
)

APP, BALANCER, POOLER = "/srv/billing/billing.py", "/etc/haproxy/haproxy.cfg", "/etc/pgbouncer/pgbouncer.ini"
SCHEMA = """CREATE TABLE invoices AS SELECT n AS id, n * 950 AS total FROM generate_series(1, 200) n;
CREATE TABLE payments (id serial, invoice int)"""
BALANCER_CONFIG = """global
    log stdout format rfc3164 local0
    maxconn 200
defaults
    mode http
    log global
    option httplog
    timeout connect 2s
    timeout client 8s
    timeout server 5s
    timeout queue 3s
    timeout http-request 2s
frontend web
    bind 127.0.0.1:80
    http-request set-src hdr(x-forwarded-for)
    default_backend billing
backend billing
    server app1 127.0.0.1:8001 check inter 2s maxconn 4
backend legacy_soap
    server soap1 127.0.0.1:8099 check inter 5s
"""
POOLER_CONFIG = """[databases]
billing = host=127.0.0.1 port=5432
[pgbouncer]
listen_addr = 127.0.0.1
unix_socket_dir = /run/postgresql
auth_type = md5
auth_file = /etc/pgbouncer/userlist.txt
admin_users = billing
pool_mode = transaction
default_pool_size = 4
max_client_conn = 20
query_wait_timeout = 3
server_login_retry = 2
stats_period = 20
"""
UWSGI = (
    "uwsgi --plugin python3 --http-socket 127.0.0.1:8001 --master -p 2 --chdir /srv/billing --module billing"
    " --harakiri 7 --die-on-term --need-app --log-date --worker-reload-mercy 2"
)
RELOAD_BALANCER = send("haproxy", "USR2")
DEPLOY = (announce("billing build $RANDOM is live"), send("uwsgi", "HUP"))
DEPLOYED = {"deploy": "is live", "uwsgi": "gracefully killing workers|binary reloading"}
ROLL_BACK = (revert(APP), restart("uwsgi"))
PAYING = ("payments are failing", "customers cannot pay invoices")
SLOW = ("billing is crawling", "invoice pages time out", "billing api p99 is awful")


def pooler(command: str) -> Step:
    return f"PGPASSWORD=tulip psql -h 127.0.0.1 -p 6432 -U billing pgbouncer -c '{command}'"


def migrate(statement: str) -> Step:
    return sql(statement, "billing")


DDL = {"postgresql": "LOG:  statement: (BEGIN; )?(ALTER|DROP)"}
FAULTS = (
    Fault("uwsgi-killed", "uwsgi", "crash", [kill("uwsgi")], recover=[restart("uwsgi")]),
    Fault(
        "uwsgi-stopped",
        "uwsgi",
        "dependency",
        [stop("uwsgi")],
        {"uwsgi": "SIGINT/SIG|goodbye to uWSGI"},
        recover=[restart("uwsgi")],
        withhold=["uwsgi"],
    ),
    Fault(
        "workers-segfault",
        "uwsgi",
        "crash",
        [repeat(25, 0.5, send("uwsgi", "SEGV", slice(1, None))), burst(http(80, "GET /statements"), 5)],
        {"uwsgi": "Segmentation Fault|DAMN|backtrace|[+)] ?.0x[0-9a-f]+.$"},
    ),
    Fault(
        "uwsgi-port-taken",
        "uwsgi",
        "config",
        [stop("uwsgi"), take_port(8001), pause(1), restart("uwsgi")],
        {"uwsgi": "Address already in use|another instance"},
    ),
    Fault(
        "deploy-syntax-error",
        "uwsgi",
        "config",
        [edit(APP, "% 9 == 0:", "% 9 = 0:"), *DEPLOY],
        {"uwsgi": "SyntaxError"},
        DEPLOYED,
        recover=ROLL_BACK,
    ),
    Fault(
        "deploy-leaks-memory",
        "uwsgi",
        "exhaustion",
        [
            edit(APP, "    (total,)", "    rows = [None] * 2**36\n    (total,)"),
            *DEPLOY,
            limit("uwsgi", "as=2000000000"),
        ],
        {"django": "MemoryError"},
        DEPLOYED,
        recover=ROLL_BACK,
    ),
    Fault(
        "deploy-wrong-hosts",
        "uwsgi",
        "config",
        [edit(APP, 'HOSTS=["127.0.0.1"]', 'HOSTS=["staging.example.com"]'), *DEPLOY],
        {"django": "Invalid HTTP_HOST header"},
        DEPLOYED,
        {"": r"(invoices.*HTTP/1.1 400)| 400 .*invoices|Bad Request"},
        ROLL_BACK,
    ),
    Fault("pgbouncer-killed", "pgbouncer", "crash", [kill("pgbouncer")], recover=[restart("pgbouncer")]),
    Fault(
        "pgbouncer-stopped",
        "pgbouncer",
        "dependency",
        [stop("pgbouncer")],
        {"pgbouncer": "got SIGTERM"},
        recover=[restart("pgbouncer")],
    ),
    Fault(
        "pgbouncer-paused",
        "pgbouncer",
        "config",
        [pooler("PAUSE")],
        {"pgbouncer": "PAUSE command"},
        recover=[pooler("RESUME")],
        complaints=SLOW,
    ),
    Fault(
        "pgbouncer-client-limit",
        "pgbouncer",
        "exhaustion",
        [background("for i in $(seq 22); do sleep 70 | PGPASSWORD=tulip psql -h 127.0.0.1 -p 6432 -U billing & done")],
        {"": "max_client_conn"},
        recover=[restart("pgbouncer")],
    ),
    Fault(
        "pgbouncer-wrong-port",
        "pgbouncer",
        "config",
        [edit(POOLER, "5432", "5433"), send("pgbouncer", "HUP")],
        trigger={"pgbouncer": "got SIGHUP|database configuration changed"},
        recover=[revert(POOLER), send("pgbouncer", "HUP")],
    ),
    Fault(
        "postgresql-frozen",
        "postgresql",
        "dependency",
        [freeze("postgresql")],
        recover=[thaw("postgresql")],
        complaints=SLOW,
    ),
    Fault(
        "postgresql-immediate-stop",
        "postgresql",
        "dependency",
        [send("postgresql", "QUIT")],
        {"postgresql": postgres.SHUTDOWN},
        recover=[restart("postgresql")],
        withhold=["postgresql"],
    ),
    Fault(
        "checkpointer-killed",
        "postgresql",
        "crash",
        [repeat(14, 1, "kill -9 $(pgrep -f '^postgres: checkpointer'); true")],
        {"postgresql": "terminated by signal 9"},
    ),
    Fault(
        "column-renamed",
        "postgresql",
        "config",
        [migrate("ALTER TABLE invoices RENAME total TO total_cents")],
        {"": 'column "total" does not exist'},
        DDL,
        recover=[migrate("ALTER TABLE invoices RENAME total_cents TO total")],
    ),
    Fault(
        "table-dropped",
        "postgresql",
        "config",
        [migrate("DROP TABLE payments")],
        {"": 'relation "payments" does not exist'},
        DDL,
        complaints=PAYING,
    ),
    Fault(
        "sequence-used-up",
        "postgresql",
        "exhaustion",
        [migrate("SELECT setval('payments_id_seq', 2147483646)")],
        {"": "reached maximum value"},
        withhold=["postgresql", "django"],
        complaints=PAYING,
    ),
    Fault(
        "migration-holds-lock",
        "postgresql",
        "dependency",
        [background(migrate("BEGIN; ALTER TABLE invoices ADD due date; SELECT pg_sleep(50)"))],
        {"postgresql": "still waiting for"},
        DDL,
        complaints=SLOW,
    ),
    Fault(
        "hba-rejects",
        "postgresql",
        "config",
        [f"sed -i '/^host/d' {postgres.DATA}/pg_hba.conf", sql("SELECT pg_reload_conf()"), pooler("RECONNECT")],
        {"": "no pg_hba.conf entry"},
        {"postgresql": "SIGHUP"},
    ),
    Fault(
        "haproxy-wrong-port",
        "haproxy",
        "config",
        [edit(BALANCER, "8001 check", "8010 check"), RELOAD_BALANCER],
        trigger={"haproxy": "Reloading HAProxy"},
        recover=[revert(BALANCER), RELOAD_BALANCER],
    ),
    Fault(
        "haproxy-bad-config",
        "haproxy",
        "config",
        [edit(BALANCER, "timeout queue", "timeout queu"), restart("haproxy")],
        {"haproxy": r"parsing \[|found in configuration"},
        recover=[revert(BALANCER), restart("haproxy")],
    ),
    Fault(
        "statement-flood",
        "haproxy",
        "overload",
        [burst(http(80, "GET /statements?page={n}", visitor="203.0.113.41"), 7, 30, wait=False)],
        {"haproxy": r"203\.0\.113\.41"},
        complaints=SLOW,
    ),
)

STACK = Stack(
    name="billing",
    part="open",
    packages="haproxy uwsgi-core uwsgi-plugin-python3 python3-django python3-psycopg2 pgbouncer postgresql-15",
    hosts=("bill-app-1", "fin-eu-03"),
    volumes={postgres.VOLUME: "64m"},
    files={
        APP: app("billing.py"),
        BALANCER: BALANCER_CONFIG,
        POOLER: POOLER_CONFIG,
        "/etc/pgbouncer/userlist.txt": '"billing" "tulip"\n',
    },
    setup=postgres.SETUP,
    services=[
        postgres.service("billing", SCHEMA, "-c log_statement=ddl -c log_line_prefix='%t [%p]: user=%u,db=%d '"),
        Service("pgbouncer", f"pgbouncer {POOLER}", 6432, "pgbouncer.log", "postgres"),
        Service("uwsgi", UWSGI, 8001, "billing/uwsgi.log", "www-data"),
        Service("haproxy", f"haproxy -W -db -f {BALANCER}", 80, "haproxy.log"),
    ],
    logs={
        "haproxy.log": "haproxy",
        "billing/uwsgi.log": "uwsgi",
        "billing/django.log": "django",
        "pgbouncer.log": "pgbouncer",
        postgres.LOG: "postgresql",
        "deploy.log": "",
    },
    requests=[http(80, "GET /invoices/{n}"), http(80, "POST /invoices/{n}/pay")],
    requests_per_second=1.3,
    nuisances=[http(80, "GET /favicon.ico"), raw(80, b"")],
    noise={
        "": "favicon.*404|404.*favicon|Not Found: /favicon|VAT number"
        "|legacy_soap.*(DOWN|no server)|CR--|harakiri without post"
    },
    symptom={
        "haproxy": r" (5\d\d|-1) \d+ - - |is DOWN|no server available|ALERT",
        "uwsgi": r"HTTP/1.1 5\d\d|HARAKIRI|DAMN|SIGPIPE|Broken pipe|write error|unable to load|GAME OVER",
        "django": "^ERROR",
        "pgbouncer": "WARNING|ERROR|closing because: (?!client close)",
        "postgresql": postgres.SYMPTOM,
    },
    recovery={"": "ready to accept|is UP|process up|RESUME|WSGI app 0|Loading success"},
    faults=FAULTS,
    decoys=[
        *postgres.DECOYS,
        Aside(
            "scanner",
            [burst(scanner(80), 18)],
            {"": r"203\.0\.113\.77|\.env|\.php|\.git/|phpmyadmin|actuator|backup\.sql"},
        ),
        Aside("garbage", [burst(raw(80, b"\x16\x03\x01\x02\x00\x01\r\n\r\n"), 14)], {"haproxy": "PR--"}),
        Aside(
            "ledger-fails",
            [burst(http(80, "GET /internal/ledger?year=FY24"), 2)],
            {"": "/internal/ledger"},
            failure=True,
        ),
        Aside(
            "old-etl-job",
            ["for i in 1 2 3 4 5; do PGPASSWORD=x psql -h 127.0.0.1 -p 6432 -U etl warehouse; done; true"],
            {"pgbouncer": "etl|warehouse"},
        ),
    ],
    changes=[
        postgres.TUNING,
        Aside("reload-haproxy", [RELOAD_BALANCER], {"haproxy": "NOTICE|Proxy .* stopped|Former worker"}),
        Aside("reload-pgbouncer", [send("pgbouncer", "HUP")], {"pgbouncer": "SIGHUP"}),
        Aside("add-index", [migrate("CREATE INDEX ON payments (invoice)")], {"postgresql": "CREATE INDEX"}),
    ],
    aliases={
        "uwsgi": "uwsgi django app1 billing backend 8001",
        "pgbouncer": "pgbouncer pooler 6432 database postgres",
        "postgresql": "postgres database 5432",
    },
    subjects=("billing", "the invoice api"),
    complaints=("billing is down", "invoices won't open", "finance gets errors from the billing portal"),
)
