"""Caddy, a Ruby app on Puma, Mosquitto, and lighttpd behind Squid."""

from lab.servers.clients import http, raw, scanner
from lab.servers.model import Aside, Fault, Service, Stack, app
from lab.servers.steps import (
    announce,
    burst,
    drain,
    edit,
    fill,
    freeze,
    kill,
    pause,
    restart,
    revert,
    send,
    stop,
    take_port,
    thaw,
)

APP, CADDY, BROKER = "/srv/telemetry/config.ru", "/etc/caddy/Caddyfile", "/etc/mosquitto/mosquitto.conf"
PROXY, ORIGIN, MANIFEST = "/etc/squid/squid.conf", "/etc/lighttpd/lighttpd.conf", "/srv/files/firmware/manifest.json"
SPOOL, PASSWORDS = "/var/spool/readings", "/etc/mosquitto/passwd"
CADDY_CONFIG = """{
\tadmin 127.0.0.1:2019
\tauto_https off
}

:80 {
\tbind 127.0.0.1
\tlog
\treverse_proxy 127.0.0.1:9292 {
\t\ttransport http {
\t\t\tresponse_header_timeout 6s
\t\t}
\t}
}
"""
BROKER_CONFIG = f"listener 1883 127.0.0.1\npassword_file {PASSWORDS}\nmax_connections 12\n"
PROXY_CONFIG = """http_port 127.0.0.1:3128
acl files port 8081
http_access allow files
http_access deny all
cache deny all
cache_mem 1 MB
pinger_enable off
dns_nameservers 127.0.0.1
udp_incoming_address 127.0.0.1
visible_hostname egress
max_filedescriptors 512
shutdown_lifetime 1 second
access_log stdio:/var/log/squid/access.log
cache_log /var/log/squid/cache.log
"""
ORIGIN_CONFIG = """server.bind = "127.0.0.1"
server.port = 8081
server.username = "www-data"
server.document-root = "/srv/files"
server.modules = ("mod_accesslog")
server.errorlog = "/var/log/lighttpd/error.log"
accesslog.filename = "/var/log/lighttpd/access.log"
debug.log-request-header-on-error = "enable"
"""
RELOAD_CADDY = f"caddy reload --force --config {CADDY}"
CADDY_RELOADED = {"caddy": '"uri":"/load"|load complete'}
RELEASE = (announce("telemetry v3.$((RANDOM % 20)) shipped"), restart("puma"))
RELEASED = {"deploy": "shipped"}
READINGS = ("sensor readings stopped arriving", "devices get errors when they upload")
FIRMWARE = ("devices can't check for firmware", "ota update checks are failing")
FAULTS = (
    Fault(
        "broker-stopped",
        "mosquitto",
        "dependency",
        [stop("mosquitto")],
        {"mosquitto": "terminating"},
        recover=[restart("mosquitto")],
        withhold=["mosquitto"],
        complaints=READINGS,
    ),
    Fault(
        "broker-frozen",
        "mosquitto",
        "dependency",
        [freeze("mosquitto")],
        recover=[thaw("mosquitto")],
        complaints=READINGS,
    ),
    Fault(
        "broker-password-changed",
        "mosquitto",
        "config",
        [f"mosquitto_passwd -b {PASSWORDS} ingest orchid", send("mosquitto", "HUP")],
        {"mosquitto": "not authorised", "production": "Not authorized"},
        {"mosquitto": "Reloading config"},
        complaints=READINGS,
    ),
    Fault(
        "broker-bad-config",
        "mosquitto",
        "config",
        [edit(BROKER, "max_connections", "max_conections"), restart("mosquitto")],
        {"mosquitto": "Unknown configuration variable|Error found at"},
        recover=[revert(BROKER), restart("mosquitto")],
    ),
    Fault(
        "spool-full",
        "puma",
        "exhaustion",
        [fill(SPOOL)],
        {"production": "ENOSPC"},
        recover=[drain(SPOOL)],
        withhold=["production"],
        complaints=READINGS,
    ),
    Fault("puma-killed", "puma", "crash", [kill("puma")], recover=[restart("puma")]),
    Fault(
        "puma-port-taken",
        "puma",
        "config",
        [stop("puma"), take_port(9292), pause(1), restart("puma")],
        {"puma": "EADDRINUSE"},
    ),
    Fault(
        "deploy-lacks-gem",
        "puma",
        "config",
        [edit(APP, 'require "open3"', 'require "open3"\nrequire "msgpack"'), *RELEASE],
        {"puma": "LoadError"},
        RELEASED,
        recover=[revert(APP), restart("puma")],
    ),
    Fault(
        "deploy-nil-error",
        "puma",
        "crash",
        [edit(APP, "device.to_i % 5", "device[/z/].size % 5"), *RELEASE],
        {"production": "NoMethodError"},
        RELEASED,
        recover=[revert(APP), restart("puma")],
    ),
    Fault(
        "proxy-denies",
        "squid",
        "config",
        [edit(PROXY, "port 8081", "port 443"), send("squid", "HUP")],
        {"squid/access": "TCP_DENIED.*manifest"},
        {"squid/cache": "Reconfiguring Squid"},
        recover=[revert(PROXY), send("squid", "HUP")],
        withhold=["squid"],
        complaints=FIRMWARE,
    ),
    Fault(
        "proxy-stopped",
        "squid",
        "dependency",
        [stop("squid")],
        {"squid/cache": "Preparing for shutdown|Shutting down|Exiting normally"},
        recover=[restart("squid")],
        complaints=FIRMWARE,
    ),
    Fault(
        "proxy-bad-config",
        "squid",
        "config",
        [edit(PROXY, "allow files", "allow file"), send("squid", "HUP")],
        {"squid/cache": "ACL not found|Bungled"},
        {"squid/cache": "Reconfiguring Squid"},
        recover=[revert(PROXY), restart("squid")],
    ),
    Fault(
        "origin-stopped",
        "lighttpd",
        "dependency",
        [stop("lighttpd")],
        {"lighttpd/error": "server stopped"},
        recover=[restart("lighttpd")],
        withhold=["lighttpd"],
        complaints=FIRMWARE,
    ),
    Fault(
        "origin-frozen", "lighttpd", "dependency", [freeze("lighttpd")], recover=[thaw("lighttpd")], complaints=FIRMWARE
    ),
    Fault(
        "manifest-corrupt",
        "lighttpd",
        "config",
        [f"echo '<html>' > {MANIFEST}"],
        {"production": "JSON::ParserError"},
        recover=[revert(MANIFEST)],
        complaints=FIRMWARE,
    ),
    Fault(
        "caddy-wrong-upstream",
        "caddy",
        "config",
        [edit(CADDY, ":9292", ":9229"), RELOAD_CADDY],
        trigger=CADDY_RELOADED,
        recover=[revert(CADDY), RELOAD_CADDY],
    ),
)

STACK = Stack(
    name="telemetry",
    part="locked",
    packages="caddy puma mosquitto mosquitto-clients squid lighttpd",
    hosts=("iot-hub", "ingest-3"),
    volumes={SPOOL: "32m"},  # An hour of readings takes up to 15 MB.
    files={
        APP: app("telemetry.ru"),
        CADDY: CADDY_CONFIG,
        BROKER: BROKER_CONFIG,
        PROXY: PROXY_CONFIG,
        ORIGIN: ORIGIN_CONFIG,
        MANIFEST: '{"version": "1.8.2"}',
    },
    setup=[
        f"chown www-data {SPOOL}; chmod 1777 /dev/shm",
        # The sandbox hides the package's own folder, in which Squid saves its statistics about once an hour.
        "install -d -o proxy -g proxy /var/spool/squid",
        f"mosquitto_passwd -c -b {PASSWORDS} ingest tulip; chown mosquitto {PASSWORDS}",
    ],
    services=[
        Service("mosquitto", f"mosquitto -c {BROKER}", 1883, "mosquitto.log"),
        Service("lighttpd", f"lighttpd -D -f {ORIGIN}", 8081, "lighttpd/error.log"),
        Service("squid", "squid -N", 3128),
        Service(
            "puma", f"puma -e production -b tcp://127.0.0.1:9292 -t 1:12 {APP}", 9292, "telemetry/puma.log", "www-data"
        ),
        Service("caddy", f"caddy run --config {CADDY}", 80, "caddy.log"),
    ],
    logs={
        "caddy.log": "caddy",
        "telemetry/puma.log": "puma",
        "telemetry/production.log": "puma",
        "mosquitto.log": "mosquitto",
        "squid/access.log": "squid",
        "squid/cache.log": "squid",
        "lighttpd/access.log": "lighttpd",
        "lighttpd/error.log": "lighttpd",
        "deploy.log": "",
    },
    requests=[http(80, "POST /readings/{n}"), http(80, "GET /firmware/{n}")],
    requests_per_second=1.3,
    nuisances=[http(80, "GET /healthz"), raw(1883, b"")],
    noise={"": 'clock is|HTTPS is completely|healthz.*"status":404|<unknown> closed its connection'},
    symptom={
        "caddy": r'"status":5\d\d',
        "production": "ERROR",
        "puma": "Error|Unable",
        "squid/access": r"/(5\d\d|000|403) ",
        "squid/cache": "ERROR|FATAL|Terminated abnormally",
    },
    recovery={"": " running$|Listening on|Accepting HTTP|server started|load complete"},
    faults=FAULTS,
    decoys=[
        Aside("scanner", [burst(scanner(80), 14)], {"caddy": "zgrab"}),
        Aside("report-fails", [burst(http(80, "GET /reports/quarter"), 3)], {"": "/reports/quarter"}, failure=True),
        Aside("tls-to-puma", [burst(raw(9292, b"\x16\x03\x01\x02\x00\x01\r\n\r\n"), 6)], {"puma": "HTTP parse error"}),
        Aside(
            "http-to-broker",
            [burst(raw(1883, b"GET / HTTP/1.1\r\n\r\n" * 6), 9)],
            {"mosquitto": "protocol error|malformed packet"},
        ),
        Aside(
            "garbage-to-origin",
            [burst(raw(8081, b"GET /%00 HTTP/9\r\n\r\n"), 8)],
            {"lighttpd": "HTTP/9|-> 505|-> 400| (400|505) "},
        ),
    ],
    changes=[
        Aside("reload-caddy", [RELOAD_CADDY], {"caddy": '"logger":"admin|autosaved'}),
        Aside("reload-broker", [send("mosquitto", "HUP")], {"mosquitto": "Reloading config"}),
        Aside("reopen-logs", [send("lighttpd", "HUP")], {"lighttpd/error": "logfiles cycled"}),
    ],
    aliases={
        "mosquitto": "mosquitto mqtt broker 1883",
        "puma": "puma ruby upstream application 9292",
        "squid": "squid proxy 3128 8081",
        "lighttpd": "lighttpd origin firmware 8081",
    },
    subjects=("the device api", "telemetry ingest"),
    complaints=("the device api is erroring", "devices are showing as offline", "ingest error rate alert fired"),
)
