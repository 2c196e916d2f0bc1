"""Varnish, Apache httpd, a PHP app on php-fpm, MariaDB and memcached."""

import shlex

from lab.servers.clients import http, raw, scanner
from lab.servers.model import Aside, Fault, Request, Service, Stack, app
from lab.servers.steps import (
    announce,
    background,
    burst,
    cached,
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

APP, HTTPD, POOL, VCL = (
    "/srv/forum/index.php",
    "/etc/apache2/httpd.conf",
    "/etc/php/fpm.conf",
    "/etc/varnish/default.vcl",
)
DATA = "/var/lib/mysql"
MODULES = ("mpm_event", "authz_core", "proxy", "proxy_fcgi", "remoteip")
HTTPD_CONFIG = (
    "".join(f"LoadModule {name}_module /usr/lib/apache2/modules/mod_{name}.so\n" for name in MODULES)
    + r"""
ServerName forum.example.org
Listen 127.0.0.1:8080
PidFile /run/httpd.pid
DefaultRuntimeDir /run
User www-data
Group www-data
StartServers 1
ErrorLog /var/log/apache2/error.log
CustomLog /var/log/apache2/access.log "%a %l %u %t \"%r\" %>s %b \"%{Referer}i\" \"%{User-Agent}i\""
RemoteIPHeader X-Forwarded-For
DocumentRoot /srv/forum
ProxyTimeout 6
<Files index.php>
    SetHandler "proxy:fcgi://127.0.0.1:9000"
    Require all granted
</Files>
<LocationMatch "\.(env|git|sql)">
    Require all denied
</LocationMatch>
"""
)
POOL_CONFIG = """[global]
error_log = /var/log/php8.2-fpm.log
[www]
user = www-data
listen = 127.0.0.1:9000
pm = dynamic
pm.max_children = 5
pm.start_servers = 2
pm.min_spare_servers = 1
pm.max_spare_servers = 3
php_admin_value[error_log] = /var/log/php_errors.log
php_admin_value[error_reporting] = -1
php_admin_value[memory_limit] = 64M
php_admin_flag[opcache.enable] = off
"""
VCL_TEXT = """vcl 4.1;
backend default { .host = "127.0.0.1"; .port = "8080"; .first_byte_timeout = 7s; }
sub vcl_recv { return (pass); }
"""
SMALL = f"--datadir={DATA} --innodb-buffer-pool-size=8M --innodb-log-file-size=4M --innodb-use-native-aio=0"
MARIADB = (
    f"mariadbd --no-defaults {SMALL} --bind-address=127.0.0.1 --socket=/run/mysqld/mysqld.sock"
    " --max-connections=15 --skip-name-resolve --lock-wait-timeout=3"
    " --key-buffer-size=1M --aria-pagecache-buffer-size=2M"
)
SCHEMA = """CREATE DATABASE forum; USE forum; CREATE USER forum IDENTIFIED BY 'tulip'; GRANT ALL ON forum.* TO forum;
CREATE TABLE threads AS SELECT seq AS id, 'hello' AS title FROM seq_1_to_200;
CREATE TABLE posts (id serial, thread int, body text)"""
VARNISH = (
    f"varnishd -F -j none -n /var/lib/varnish -a 127.0.0.1:80 -T 127.0.0.1:6082 -f {VCL}"
    " -s malloc,8m -p vsl_space=2m -p thread_pool_min=10"
)


def sql(statement: str, login: str = "") -> str:
    return f"mariadb {login} -e {shlex.quote(statement)}"


def page(action: str, visitor: str = "", agent: str = "") -> Request:
    return http(80, f"GET /index.php?do={action}&id={{n}}", visitor=visitor, agent=agent)


AS_APP = "-h 127.0.0.1 -u forum -ptulip"
GRACEFUL = send("apache", "USR1")
GRACED = {"apache2/error": "SIGUSR1 received"}
RELEASE = announce("forum theme and plugins synced, revision $RANDOM")
RELEASED = {"deploy": "synced"}
POSTING = ("nobody can post", "replies get lost with an error")
SLOW = ("the forum is super slow", "threads spin and then error")
FAULTS = (
    Fault(
        "mariadb-stopped",
        "mariadb",
        "dependency",
        [stop("mariadb")],
        {"mysql": "Normal shutdown|Shutdown complete|Starting shutdown"},
        recover=[restart("mariadb")],
        withhold=["mysql"],
    ),
    Fault("mariadb-killed", "mariadb", "crash", [kill("mariadb")], recover=[restart("mariadb")]),
    Fault("mariadb-aborts", "mariadb", "crash", [send("mariadb", "ABRT")], {"mysql": r"got signal 6|^(?!\d{4}-)"}),
    Fault(
        "mariadb-disk-full",
        "mariadb",
        "exhaustion",
        [fill(DATA)],
        {"": "No space left|is full|error 28|disk is full|Error number 28"},
        recover=[drain(DATA)],
        complaints=POSTING,
    ),
    Fault(
        "mariadb-connections",
        "mariadb",
        "exhaustion",
        [background(f"for i in $(seq 16); do {sql('DO SLEEP(70)', AS_APP)} & done")],
        {"": "Too many connections"},
    ),
    Fault(
        "mariadb-read-only",
        "mariadb",
        "config",
        [sql("SET GLOBAL read_only = 1")],
        {"php_errors": "--read-only"},
        recover=[sql("SET GLOBAL read_only = 0")],
        complaints=POSTING,
    ),
    Fault(
        "password-changed",
        "mariadb",
        "config",
        [sql("ALTER USER forum IDENTIFIED BY 'orchid'")],
        {"": "Access denied for user 'forum'"},
        recover=[sql("ALTER USER forum IDENTIFIED BY 'tulip'")],
    ),
    Fault(
        "table-renamed",
        "mariadb",
        "config",
        [sql("RENAME TABLE forum.posts TO forum.posts_old")],
        {"php_errors": "doesn't exist"},
        complaints=POSTING,
    ),
    Fault("memcached-killed", "memcached", "crash", [kill("memcached")], recover=[restart("memcached")]),
    Fault(
        "memcached-frozen",
        "memcached",
        "dependency",
        [freeze("memcached")],
        recover=[thaw("memcached")],
        complaints=SLOW,
    ),
    Fault(
        "fpm-stopped",
        "php-fpm",
        "dependency",
        [stop("php-fpm")],
        {"fpm": "Terminating|exiting, bye"},
        recover=[restart("php-fpm")],
        withhold=["fpm"],
    ),
    Fault(
        "fpm-children-segfault",
        "php-fpm",
        "crash",
        [edit(APP, "count_visit();", "posix_kill(getmypid(), 11);"), RELEASE],
        {"fpm": "SIGSEGV"},
        RELEASED,
        recover=[revert(APP)],
    ),
    Fault(
        "fpm-bad-config",
        "php-fpm",
        "config",
        [edit(POOL, "max_children = 5", "max_children = 0"), send("php-fpm", "USR2")],
        {"fpm": "must be a positive|failed to post process"},
        {"fpm": "[Rr]eloading"},
        recover=[revert(POOL), restart("php-fpm")],
    ),
    Fault(
        "search-flood",
        "php-fpm",
        "overload",
        [burst(page("search", "203.0.113.18", "MegaCrawler/3.0"), 5, 50, wait=False)],
        {"fpm": "max_children setting", "": "MegaCrawler"},
        complaints=SLOW,
    ),
    Fault(
        "deploy-parse-error",
        "php-fpm",
        "config",
        [edit(APP, "count_visit();", "count_visit()"), RELEASE],
        {"php_errors": "Parse error"},
        RELEASED,
        recover=[revert(APP)],
        withhold=["php_errors", "deploy"],
    ),
    Fault(
        "deploy-eats-memory",
        "php-fpm",
        "exhaustion",
        [edit(APP, "count_visit();", "$all = range(0, 9000000);"), RELEASE],
        {"php_errors": "Allowed memory size"},
        RELEASED,
        recover=[revert(APP)],
    ),
    Fault(
        "docroot-unreadable",
        "apache",
        "config",
        ["chmod 700 /srv/forum"],
        {"apache2/error": "Permission denied"},
        symptom={"": r'index\.php.*" 403 '},
        recover=["chmod 755 /srv/forum"],
    ),
    Fault(
        "apache-denies-all",
        "apache",
        "config",
        [edit(HTTPD, "all granted", "all denied"), GRACEFUL],
        {"apache2/error": r"client denied.*index\.php"},
        GRACED,
        {"": r'index\.php.*" 403 '},
        [revert(HTTPD), GRACEFUL],
    ),
    Fault(
        "apache-port-taken",
        "apache",
        "config",
        [stop("apache"), take_port(8080), pause(1), restart("apache")],
        {"apache2/error": "Address already in use|no listening sockets"},
    ),
    Fault(
        "apache-stopped",
        "apache",
        "dependency",
        [stop("apache")],
        {"apache2/error": "caught SIGTERM"},
        recover=[restart("apache")],
        withhold=["apache2"],
    ),
)

STACK = Stack(
    name="forum",
    part="locked",
    packages="varnish apache2-bin php8.2-fpm php8.2-mysql php8.2-memcached mariadb-server memcached",
    hosts=("lamp-1", "community-web"),
    volumes={DATA: "128m"},  # An hour of posts takes up to 50 MB.
    files={APP: app("forum.php"), HTTPD: HTTPD_CONFIG, POOL: POOL_CONFIG, VCL: VCL_TEXT},
    setup=[
        f"install -d -o mysql /run/mysqld {DATA}; mkdir /var/lib/varnish",
        cached(DATA, f"mariadb-install-db --no-defaults --user=mysql --skip-test-db --skip-name-resolve {SMALL}"),
    ],
    services=[
        Service("mariadb", MARIADB, 3306, "mysql/error.log", "mysql", then=[sql(SCHEMA)]),
        Service("memcached", "memcached -l 127.0.0.1 -t 1", 11211, "memcached.log", "memcache"),
        Service("php-fpm", f"php-fpm8.2 -F -y {POOL}", 9000),
        Service("apache", f"apache2 -f {HTTPD} -DFOREGROUND", 8080, "apache2/error.log"),
        Service("varnish", VARNISH, 80, "varnish/varnishd.log"),
        Service("varnishncsa", "varnishncsa -n /var/lib/varnish -t 30", output="varnish/varnishncsa.log"),
    ],
    logs={
        "varnish/varnishncsa.log": "varnish",
        "varnish/varnishd.log": "varnish",
        "apache2/access.log": "apache",
        "apache2/error.log": "apache",
        "php8.2-fpm.log": "php-fpm",
        "php_errors.log": "php-fpm",
        "mysql/error.log": "mariadb",
        "memcached.log": "memcached",
        "deploy.log": "",
    },
    requests=[page("thread"), page("reply")],
    nuisances=[http(80, "GET /avatars/{n}.png"), raw(3306, b"")],
    noise={"": r"Deprecated|ignored in --skip|/avatars/.* 404 |user: 'unauthenticated'.*(closed normally|error)"},
    symptom={
        "varnishncsa": r'" 5\d\d ',
        "access": r'" 5\d\d ',
        "apache2/error": ":error|:crit",
        "php_errors": "Fatal|Warning",
        "fpm": "WARNING|ERROR",
        "mysql": r"\[(ERROR|Warning)\]",
    },
    recovery={"": "ready for connections|ready to handle|resuming normal"},
    faults=FAULTS,
    decoys=[
        Aside("scanner", [burst(scanner(80), 20)], {"": r"zgrab|\.env|\.git|backup\.sql"}),
        Aside("sitemap-fails", [burst(page("sitemap"), 3)], {"": "build_sitemap|do=sitemap"}, failure=True),
        Aside(
            "old-backup-login",
            [f"for i in $(seq 8); do {sql('DO 1', '-h 127.0.0.1 -u backup -px')}; done; true"],
            {"mysql": "'backup'"},
        ),
        Aside(
            "path-traversal",
            [burst(raw(8080, b"GET /../../etc/passwd HTTP/1.0\r\n\r\n"), 6)],
            {"apache2": "etc/passwd"},
        ),
    ],
    changes=[
        Aside("graceful", [GRACEFUL], {"apache2/error": "SIGUSR1|resuming normal|Command line"}),
        Aside("release", [RELEASE], RELEASED),
        Aside("reopen-logs", [send("php-fpm", "USR1")], {"fpm": "re-opened"}),
    ],
    aliases={
        "mariadb": "mariadb mysql database 3306",
        "memcached": "memcache 11211",
        "php-fpm": "php fpm fcgi 9000 application",
        "apache": "apache httpd backend origin 8080",
    },
    subjects=("the forum", "the community site"),
    complaints=("the forum shows error pages", "members say the site is broken", "uptime check for the forum is red"),
)
