"""nginx with TLS, two Node.js services that log JSON, and etcd."""

from lab.servers.clients import http, scanner
from lab.servers.model import Aside, Fault, Service, Stack, Step, app
from lab.servers.stacks import nginx
from lab.servers.steps import (
    announce,
    burst,
    edit,
    freeze,
    kill,
    limit,
    logged,
    pause,
    restart,
    revert,
    stop,
    take_port,
    thaw,
)

APP, RATES, TLS = "/srv/gateway/gateway.js", "/srv/gateway/rates.json", "/etc/nginx/tls"
SERVER = f"""listen 127.0.0.1:80;
        location / {{
            limit_req zone=api burst=200 nodelay;
            proxy_pass https://127.0.0.1:8443;
            proxy_ssl_verify on;
            proxy_ssl_name api.internal;
            proxy_ssl_session_reuse off;
            proxy_ssl_trusted_certificate {TLS}/ca.pem;
        }}
    }}
    limit_req_zone $server_port zone=api:1m rate=100r/s;
    server {{
        listen 127.0.0.1:8443 ssl;
        ssl_certificate {TLS}/api.pem;
        ssl_certificate_key {TLS}/api.key;
        access_log off;
        location / {{ proxy_pass http://127.0.0.1:3000; }}"""
FORMAT = """'$time_iso8601 client=$remote_addr method=$request_method uri=$request_uri status=$status '
        'upstream=$upstream_addr rt=$request_time ua="$http_user_agent"'"""
NEW_KEY = "-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
ETCD = (
    "etcd --name kv1 --data-dir /var/lib/etcd/data --logger zap --quota-backend-bytes 2000000"
    " --listen-client-urls http://127.0.0.1:2379 --advertise-client-urls http://127.0.0.1:2379"
    " --listen-peer-urls http://127.0.0.1:2380"
)
ANNOUNCE = announce("gateway image 2.$((RANDOM % 40)).0 deployed")
DEPLOYED = {"deploy": "deployed"}
SAVING = ("saving a quote fails", "writes to the quotes api error out, reads look fine")
PRICES = ("quotes come back without prices", "GET /quotes is erroring")


def certificate(days: int = 30, name: str = "api.internal") -> Step:
    return (
        f"cd {TLS}; openssl req {NEW_KEY} -keyout api.key -subj /CN={name}"
        f" | openssl x509 -req -CA ca.pem -CAkey ca.key -days {days} -out api.pem"
    )


def node(name: str, port: int) -> Service:
    return Service(name, f"node --max-old-space-size=48 {APP} {name}", port, f"{name}.log", "www-data")


RELOADED = {"nginx/error": nginx.RELOADING}
FAULTS = (
    Fault(
        "certificate-expired",
        "nginx",
        "config",
        [certificate(days=-1), nginx.RELOAD],
        {"nginx/error": "certificate has expired"},
        RELOADED,
        recover=[certificate(), nginx.RELOAD],
        withhold=["nginx/error"],
    ),
    Fault(
        "certificate-wrong-name",
        "nginx",
        "config",
        [certificate(name="api.staging"), nginx.RELOAD],
        {"nginx/error": "certificate does not match"},
        RELOADED,
        recover=[certificate(), nginx.RELOAD],
    ),
    Fault(
        "key-deleted",
        "nginx",
        "config",
        [f"rm {TLS}/api.key", restart("nginx")],
        {"nginx/error": "cannot load certificate key"},
        recover=[certificate(), restart("nginx")],
    ),
    Fault(
        "rate-limit-too-low",
        "nginx",
        "config",
        [edit(nginx.CONFIG, "100r/s", "10r/m"), edit(nginx.CONFIG, "=200", "=1"), nginx.RELOAD],
        {"nginx/error": "limiting requests"},
        RELOADED,
        recover=[revert(nginx.CONFIG), nginx.RELOAD],
    ),
    Fault("quotes-killed", "quotes", "crash", [kill("quotes")], recover=[restart("quotes")]),
    Fault(
        "quotes-heap-runs-out",
        "quotes",
        "exhaustion",
        [
            edit(APP, "  return 200;", "  kept.push(new Array(400000).fill(0.5));\n  return 200;"),
            ANNOUNCE,
            restart("quotes"),
        ],
        {"quotes": "heap out of memory"},
        DEPLOYED,
        {"quotes": "Last few GCs"},
        [revert(APP), restart("quotes")],
        ["quotes", "deploy"],
    ),
    Fault(
        "quotes-uncaught-error",
        "quotes",
        "crash",
        [edit(APP, "  const began", "  request.session.touch();\n  const began"), ANNOUNCE, restart("quotes")],
        {"quotes": "TypeError"},
        DEPLOYED,
        recover=[revert(APP), restart("quotes")],
    ),
    Fault(
        "quotes-out-of-files",
        "quotes",
        "exhaustion",
        [limit("quotes", "nofile=$(($(ls /proc/$(cat /run/quotes.service)/fd | wc -l) + 1))")],
        {"quotes": "EMFILE"},
        recover=[restart("quotes")],
    ),
    Fault(
        "rates-port-taken",
        "rates",
        "config",
        [stop("rates"), take_port(3001), pause(1), restart("rates")],
        {"rates": "EADDRINUSE"},
        complaints=PRICES,
    ),
    Fault("rates-frozen", "rates", "dependency", [freeze("rates")], recover=[thaw("rates")], complaints=PRICES),
    Fault(
        "rates-stopped",
        "rates",
        "dependency",
        [stop("rates")],
        {"rates": "SIGTERM"},
        recover=[restart("rates")],
        complaints=PRICES,
    ),
    Fault(
        "rates-file-truncated",
        "rates",
        "config",
        [f"truncate -s 9 {RATES}"],
        {"rates": "SyntaxError"},
        recover=[revert(RATES)],
        withhold=["rates"],
        complaints=PRICES,
    ),
    Fault("rates-file-deleted", "rates", "config", [f"rm {RATES}"], {"rates": "ENOENT"}, recover=[revert(RATES)]),
    Fault(
        "etcd-stopped",
        "etcd",
        "dependency",
        [stop("etcd")],
        {"etcd": "received signal|closing etcd server"},
        recover=[restart("etcd")],
        withhold=["etcd"],
        complaints=SAVING,
    ),
    Fault(
        "etcd-quota",
        "etcd",
        "exhaustion",
        ["for i in 1 2 3 4 5 6; do head -c 500000 /dev/zero | tr '\\0' x | etcdctl put blob$i; sleep 0.3; done; true"],
        {"": "space exceeded|NOSPACE"},
        complaints=SAVING,
    ),
    Fault(
        "etcd-loses-quorum",
        "etcd",
        "config",
        ["etcdctl member add kv2 --peer-urls http://127.0.0.1:2390"],
        {"etcd": "quorum is not active"},
        {"etcd": "added member|added remote peer"},
        {"etcd": "election|candidate|lost leader|MsgVote"},
        complaints=SAVING,
    ),
    Fault(
        "etcd-auth-enabled",
        "etcd",
        "config",
        ["etcdctl user add root:orchid; etcdctl user grant-role root root; etcdctl auth enable"],
        {"quotes": "user name is empty"},
        {"etcd": "enabled authentication"},
        complaints=SAVING,
    ),
)

STACK = Stack(
    name="gateway",
    part="open",
    packages="nginx-light nodejs etcd-server etcd-client",
    hosts=("gw-7f9c4", "edge-02"),
    files={APP: app("gateway.js"), RATES: '{"EUR": 1.08, "GBP": 1.27}', nginx.CONFIG: nginx.config(SERVER, FORMAT)},
    setup=[
        f"mkdir -p /var/lib/nginx {TLS}; cd {TLS}; openssl req -x509 {NEW_KEY} -keyout ca.key -out ca.pem -subj /CN=ca",
        certificate(),
    ],
    services=[Service("etcd", ETCD, 2379, "etcd.log"), node("rates", 3001), node("quotes", 3000), nginx.service(80)],
    logs={
        **nginx.LOGS,
        "quotes.log": "node",
        "rates.log": "node",
        "etcd.log": "etcd",
        "snapshot.log": "etcd",
        "deploy.log": "",
    },
    requests=[http(80, "GET /v1/quotes/{n}"), http(80, "POST /v1/quotes/{n}")],
    nuisances=[http(80, "GET /v0/quotes/{n}"), http(80, "GET /static/app.js.map")],
    noise={
        "": r"deprecated API|XAG|app\.js\.map|not cryptographically signed|strongly discouraged|detect default host"
    },
    symptom={
        "access": r"status=(5\d\d|499)",
        "nginx/error": r"\[(error|crit|alert|warn)\]",
        "quotes": '"error"',
        "etcd": '"level":"(warn|error)"',
    },
    recovery={"": '"listening"|ready to serve client|reconfiguring|start worker processes'},
    faults=FAULTS,
    decoys=[
        Aside("scanner", [burst(scanner(80), 16)], nginx.SCANNED),
        Aside("bad-webhooks", [burst(http(80, "POST /webhooks/acme"), 12)], {"": "signature mismatch|webhooks.*401"}),
        Aside(
            "snapshot-fails",
            [logged("etcdctl snapshot save /mnt/backup/etcd.db", "snapshot.log")],
            {"snapshot": "."},
            failure=True,
        ),
        Aside("huge-uploads", [burst(http(80, "POST /v1/attachments", 1_100_000), 5)], {"nginx": "/v1/attachments"}),
    ],
    changes=[
        nginx.HARMLESS_RELOAD,
        Aside(
            "renew-certificate",
            [certificate(), announce("api.internal certificate renewed"), nginx.RELOAD],
            {"deploy": "renewed", **RELOADED},
        ),
        Aside("defragment", ["etcdctl defrag"], {"etcd": "defragment"}),
    ],
    aliases={
        "nginx": "nginx error.log 8443 upstream",
        "quotes": "quotes node 3000 upstream backend",
        "rates": "rates 3001",
        "etcd": "etcd 2379",
    },
    subjects=("the gateway", "the quotes api"),
    complaints=("partners get errors from the api", "the quotes api is failing", "5xx alert on the gateway"),
)
