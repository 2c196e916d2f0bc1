"""nginx, for the stacks that use it."""

from lab.servers.model import Aside, Service
from lab.servers.steps import send

CONFIG = "/etc/nginx/nginx.conf"
LOGS = {"nginx/access.log": "nginx", "nginx/error.log": "nginx"}
RELOAD = send("nginx", "HUP")
RELOADING = r"SIGHUP|reconfiguring"
HARMLESS_RELOAD = Aside("reload-nginx", [RELOAD], {"nginx/error": RELOADING})
SCANNED = {"nginx": r"zgrab|203\.0\.113\.77"}


def service(port: int) -> Service:
    return Service("nginx", "nginx -e /var/log/nginx/error.log", port)


def config(server: str, log_format: str = "") -> str:
    return f"""daemon off;
user www-data;
pid /run/nginx.pid;
error_log /var/log/nginx/error.log notice;
events {{ worker_connections 256; }}
http {{
    {f"log_format main {log_format};" if log_format else ""}
    access_log /var/log/nginx/access.log {"main" if log_format else "combined"};
    set_real_ip_from 127.0.0.1;
    real_ip_header X-Forwarded-For;
    proxy_read_timeout 5s;
    proxy_connect_timeout 3s;
    server {{
        root /srv/static;
        location /static/ {{ }}
        location ~ (\\.env|\\.git|\\.php|\\.sql) {{ deny all; }}
        {server}
    }}
}}
"""
