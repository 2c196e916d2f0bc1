"""nginx, and under supervisord a Flask app on gunicorn, PostgreSQL and Redis."""

from lab.servers.clients import http, raw, scanner
from lab.servers.model import Aside, Fault, Service, Stack, Step, app
from lab.servers.processes import SUPERVISOR_CONFIG, SUPERVISORD, supervisor_config
from lab.servers.stacks import nginx, postgres
from lab.servers.stacks.postgres import setting, sql
from lab.servers.steps import (
    announce,
    background,
    burst,
    drain,
    edit,
    fill,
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

APP = "/srv/shop/shop.py"
SCHEMA = """CREATE TABLE products AS SELECT n AS id, n * 3 AS price FROM generate_series(1, 200) n;
CREATE TABLE orders (id serial, note text); ALTER TABLE orders ALTER note SET STORAGE plain;
CREATE TABLE coupons (id int PRIMARY KEY); INSERT INTO coupons VALUES (1)"""
GUNICORN = "gunicorn -b 127.0.0.1:8000 -w 2 --timeout 8 --graceful-timeout 3 --chdir /srv/shop shop:app"
SERVICES = (
    SUPERVISORD,
    postgres.service("shop", SCHEMA, "-c log_line_prefix='%m [%p] %q%u@%d '", supervised=True),
    Service("redis", "redis-server /etc/redis/redis.conf", 6379, "redis/redis-server.log", "redis", supervised=True),
    Service("gunicorn", GUNICORN, 8000, "shop/gunicorn.log", "www-data", supervised=True),
    nginx.service(80),
)
RELEASE = announce("shop release $(openssl rand -hex 4) rolled out by ci")
DEPLOY = (RELEASE, send("gunicorn", "HUP"))
DEPLOYED = {"deploy": "release", "gunicorn": "Handling signal: hup|Hang up"}
ROLL_BACK = (revert(APP), announce("shop rolled back"), restart("gunicorn"))
CART = ("adding to cart fails", "people can't put anything in their basket", "cart errors are way up")
CHECKOUT = ("checkout is failing", "no orders are coming in", "customers get an error when they pay")
SLOW = ("the shop hangs", "pages take forever and then time out", "shop latency went through the roof")


def redis(command: str) -> Step:
    return f"redis-cli {command}"


def everywhere(pattern: str) -> dict[str, str]:
    return {"": pattern}


FAULTS = (
    Fault(
        "redis-killed",
        "redis",
        "crash",
        [kill("redis")],
        {"supervisor": "exited: redis"},
        recover=[restart("redis")],
        withhold=["redis", "supervisor"],
        complaints=CART,
    ),
    Fault(
        "redis-stopped",
        "redis",
        "dependency",
        [stop("redis")],
        {
            "redis": "Received SIGTERM|User requested shutdown|ready to exit",
            "supervisor": "stopped: redis|waiting for redis",
        },
        recover=[restart("redis")],
        complaints=CART,
    ),
    Fault("redis-frozen", "redis", "dependency", [freeze("redis")], recover=[thaw("redis")]),
    Fault(
        "redis-disk-full",
        "redis",
        "exhaustion",
        [fill("/var/lib/redis"), redis("bgsave")],
        {"redis": "No space left"},
        recover=[drain("/var/lib/redis"), redis("bgsave")],
        complaints=CART,
    ),
    Fault(
        "redis-folder-unwritable",
        "redis",
        "config",
        ["chown root /var/lib/redis", redis("bgsave")],
        {"redis": "Permission denied"},
        recover=["chown redis /var/lib/redis"],
        withhold=["redis"],
    ),
    Fault(
        "redis-maxmemory",
        "redis",
        "exhaustion",
        [redis("config set maxmemory 100kb")],
        {"app": "maxmemory"},
        recover=[redis("config set maxmemory 0")],
        complaints=CART,
    ),
    Fault(
        "redis-made-replica",
        "redis",
        "config",
        [redis("replicaof 127.0.0.1 6380")],
        {"redis": "REPLICAOF|turning into a replica", "app": "read only replica"},
        symptom={"redis": "MASTER"},
        recover=[redis("replicaof no one")],
    ),
    Fault(
        "redis-password-set",
        "redis",
        "config",
        [redis("config set requirepass orchid"), redis("-a orchid client kill type normal")],
        {"app": "Authentication"},
        complaints=CART,
    ),
    Fault(
        "redis-bad-config",
        "redis",
        "config",
        [edit("/etc/redis/redis.conf", "maxclients", "max-clients"), restart("redis")],
        {"redis": "FATAL CONFIG|Bad directive|max-clients|Reading the configuration"},
        withhold=["redis", "supervisor"],
    ),
    Fault(
        "postgresql-stopped",
        "postgresql",
        "dependency",
        [stop("postgresql")],
        {"postgresql": postgres.SHUTDOWN, "supervisor": "stopped: postgresql|waiting for postgresql"},
        recover=[restart("postgresql")],
        withhold=["postgresql", "supervisor"],
    ),
    Fault(
        "postgresql-killed",
        "postgresql",
        "crash",
        [kill("postgresql")],
        {"supervisor": "exited: postgresql"},
        recover=[restart("postgresql")],
    ),
    Fault(
        "postgresql-disk-full",
        "postgresql",
        "exhaustion",
        [fill(postgres.VOLUME)],
        everywhere("No space left"),
        recover=[drain(postgres.VOLUME)],
    ),
    Fault(
        "connections-used-up",
        "postgresql",
        "exhaustion",
        [background(f"for i in $(seq 19); do {sql('SELECT pg_sleep(60)', 'shop', 'shop')} & done")],
        everywhere("remaining connection slots|too many clients"),
        recover=[restart("postgresql")],
    ),
    Fault(
        "password-rotated",
        "postgresql",
        "config",
        [sql("ALTER ROLE shop PASSWORD 'orchid'")],
        everywhere('password authentication failed for user "shop"'),
        recover=[sql("ALTER ROLE shop PASSWORD 'tulip'")],
    ),
    Fault(
        "table-locked",
        "postgresql",
        "dependency",
        [background(sql("BEGIN; LOCK orders; SELECT pg_sleep(50)", "shop"))],
        {"postgresql": "still waiting for"},
        withhold=["postgresql"],
        complaints=SLOW,
    ),
    Fault(
        "grant-revoked",
        "postgresql",
        "config",
        [sql("REVOKE INSERT ON orders FROM shop", "shop")],
        everywhere("permission denied for table"),
        recover=[sql("GRANT INSERT ON orders TO shop", "shop")],
        complaints=CHECKOUT,
    ),
    Fault(
        "made-read-only",
        "postgresql",
        "config",
        setting("default_transaction_read_only", "on"),
        everywhere("read-only transaction"),
        {"postgresql": "default_transaction_read_only|SIGHUP"},
        complaints=CHECKOUT,
    ),
    Fault(
        "deploy-key-error",
        "gunicorn",
        "crash",
        [edit(APP, 'TAX["standard"]', 'TAX["default"]'), *DEPLOY],
        {"app": "KeyError"},
        DEPLOYED,
        recover=ROLL_BACK,
    ),
    Fault(
        "deploy-lacks-module",
        "gunicorn",
        "config",
        [edit(APP, "import redis", "import redis, stripe"), *DEPLOY],
        {"gunicorn": "ModuleNotFoundError"},
        DEPLOYED,
        recover=ROLL_BACK,
        withhold=["shop/", "deploy", "supervisor"],
    ),
    Fault(
        "workers-killed",
        "gunicorn",
        "crash",
        [
            repeat(45, 0.3, send("gunicorn", "KILL", slice(1, None))),
            repeat(1, 0, burst(http(80, "GET /search?q={n}"), 6)),
        ],
        {"gunicorn": "signal 9"},
    ),
    Fault(
        "gunicorn-port-taken",
        "gunicorn",
        "config",
        [stop("gunicorn"), take_port(8000), pause(1), restart("gunicorn")],
        {"gunicorn": "Connection in use|Can't connect to"},
    ),
    Fault(
        "receipts-unwritable",
        "gunicorn",
        "config",
        ["chown root /srv/receipts"],
        {"app": "PermissionError"},
        recover=["chown www-data /srv/receipts"],
        withhold=["shop/"],
        complaints=CHECKOUT,
    ),
    Fault(
        "search-flood",
        "nginx",
        "overload",
        [burst(http(80, "GET /search?q={n}", visitor="203.0.113.9", agent="PriceBot/2.1"), 5, 45, wait=False)],
        {"access": "PriceBot"},
        complaints=SLOW,
    ),
    Fault(
        "wrong-upstream",
        "nginx",
        "config",
        [edit(nginx.CONFIG, ":8000", ":8080"), nginx.RELOAD],
        trigger={"nginx/error": nginx.RELOADING},
        recover=[revert(nginx.CONFIG), nginx.RELOAD],
    ),
    Fault(
        "nginx-out-of-files",
        "nginx",
        "exhaustion",
        [limit("nginx", "nofile=9:", slice(1, None))],
        {"nginx/error": "Too many open files"},
        recover=[nginx.RELOAD],
    ),
)

STACK = Stack(
    name="shop",
    part="open",
    packages="nginx-light supervisor gunicorn python3-flask python3-psycopg2 python3-redis"
    " postgresql-15 redis-server rsync",
    hosts=("shop-web1", "shop-prod-2", "store01"),
    volumes={postgres.VOLUME: "64m", "/var/lib/redis": "1m"},
    files={
        APP: app("shop.py"),
        nginx.CONFIG: nginx.config("listen 127.0.0.1:80; location / { proxy_pass http://127.0.0.1:8000; }"),
        "/etc/redis/redis.conf": "bind 127.0.0.1\ndir /var/lib/redis\nsave 15 1\nmaxclients 200\n",
        SUPERVISOR_CONFIG: supervisor_config(SERVICES),
    },
    setup=[*postgres.SETUP, "chown redis /var/lib/redis; install -d -o www-data /srv/receipts /var/lib/nginx"],
    services=SERVICES,
    logs={
        **nginx.LOGS,
        "shop/app.log": "flask",
        "shop/gunicorn.log": "gunicorn",
        postgres.LOG: "postgresql",
        "redis/redis-server.log": "redis",
        "supervisor/supervisord.log": "supervisord",
        "media-sync.log": "rsync",
        "deploy.log": "",
    },
    requests=[http(80, "GET /products/{n}"), http(80, "POST /cart/{n}"), http(80, "POST /checkout")],
    nuisances=[http(80, "GET /static/apple-touch-icon.png"), http(80, "POST /coupons/{n}")],
    noise={
        "": "apple-touch-icon|coupons_pkey|already redeemed|/coupons.* 409 ",
        "redis": "WARNING",
        "supervisor": "CRIT",
    },
    symptom={
        "access": r'" (5\d\d|499) ',
        "nginx/error": r"\[(error|crit|alert)\]",
        "app": " ERROR ",
        "gunicorn": "ERROR|CRITICAL|WARNING|Worker failed|Shutting down",
        "postgresql": postgres.SYMPTOM,
        "redis": "[Ee]rror",
        "supervisor": "not expected|gave up",
    },
    recovery=everywhere(
        "[Rr]eady to accept|success:|Listening at|saving terminated with success|MASTER MODE|rolled back|reconfiguring"
    ),
    faults=FAULTS,
    decoys=[
        *postgres.DECOYS,
        Aside("scanner", [burst(scanner(80), 22)], nginx.SCANNED),
        Aside(
            "export-fails",
            [burst(http(80, "GET /admin/export"), 3)],
            {"app": "/admin/export", "access": "export.* 500 "},
            failure=True,
        ),
        Aside("huge-uploads", [burst(http(80, "POST /reviews/photo", 1_100_000), 6)], {"nginx": "/reviews/photo"}),
        Aside(
            "http-to-redis",
            [burst(raw(6379, b"POST / HTTP/1.1\r\nHost: cache\r\n\r\n"), 2)],
            {"redis": "SECURITY ATTACK"},
        ),
        Aside(
            "media-sync-fails",
            ["rsync -a --log-file=/var/log/media-sync.log /srv/media/2019/ /var/backups/media; true"],
            {"media-sync": "error|failed"},
            failure=True,
        ),
    ],
    changes=[
        nginx.HARMLESS_RELOAD,
        postgres.TUNING,
        Aside("deploy", DEPLOY, {**DEPLOYED, "shop/gunicorn": "hup|Hang up|signal 15"}),
    ],
    aliases={
        "redis": "redis 6379 session",
        "postgresql": "postgres database 5432",
        "gunicorn": "gunicorn flask upstream backend application 8000",
    },
    subjects=("the shop", "the storefront", "prod"),
    complaints=("the shop is throwing 5xx", "error rate on the storefront jumped", "customers are seeing error pages"),
)
