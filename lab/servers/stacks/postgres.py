"""PostgreSQL, for the stacks that use it."""

import shlex

from lab.servers.model import Aside, Service, Step
from lab.servers.steps import cached

VOLUME = "/var/lib/postgresql"
DATA = f"{VOLUME}/15/main"
LOG = "postgresql/postgresql-15-main.log"
SETUP = (
    f"install -d -o postgres {DATA} /run/postgresql",
    cached(DATA, f"runuser -u postgres -- initdb -N --wal-segsize=1 --auth-local=trust --auth-host=md5 {DATA}"),
)
SHUTDOWN = r"received \w+ shutdown request"
SYMPTOM = "ERROR|FATAL|PANIC|WARNING|shutting down|is shut down|aborting any|still waiting|terminating"


def sql(statement: str, database: str = "postgres", user: str = "postgres") -> str:
    return f"psql -qAt -U {user} -d {database} -c {shlex.quote(statement)}"


def setting(name: str, value: str) -> tuple[Step, ...]:
    return sql(f"ALTER SYSTEM SET {name} = '{value}'"), sql("SELECT pg_reload_conf()")


def service(owner: str, schema: str, options: str, supervised: bool = False) -> Service:
    """A server with one database, named after its owner, whose password is `tulip`."""
    command = (
        f"postgres -D {DATA} -h 127.0.0.1 -c shared_buffers=4MB -c max_connections=20 -c fsync=off -c jit=off"
        f" -c log_lock_waits=on -c checkpoint_timeout=30 {options}"
    )
    then = (
        "until pg_isready -q -U postgres; do sleep 0.3; done",
        sql(f"SET password_encryption = md5; CREATE ROLE {owner} LOGIN PASSWORD 'tulip'"),
        sql(f"CREATE DATABASE {owner} OWNER {owner} STRATEGY file_copy"),
        sql(schema, owner, owner),
    )
    return Service("postgresql", command, 5432, LOG, "postgres", "INT", supervised, then)


DECOYS = (
    Aside(
        "stale-dashboard",
        [f"for i in 1 2 3 4 5 6 7; do {sql('SELECT 1', user='grafana')}; done; true"],
        {"postgresql": "grafana"},
    ),
    Aside(
        "analyst-typos",
        [f"{sql(query)}; true" for query in ("SELEC * FROM kpi", "SELECT * FROM kpi_2019", "SELECT 1/0 AS kpi")],
        {"postgresql": "kpi"},
    ),
)
TUNING = Aside(
    "tune-postgresql", setting("work_mem", "8MB"), {"postgresql": "SIGHUP|parameter .* changed|contains errors"}
)
