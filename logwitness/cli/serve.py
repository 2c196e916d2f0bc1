"""`logwitness serve`: the dashboard and the HTTP API."""

from importlib.util import find_spec
from typing import Annotated

from logwitness.cli import options
from logwitness.cli.options import INPUT, described, new_app, option
from logwitness.config import load_settings
from logwitness.errors import InputError, missing_extra

app = new_app()

SHORTEST_TOKEN = 16


@app.command(
    **described(
        "logwitness serve",
        "logwitness serve --root /var/log --alert-logs nginx",
        "LOGWITNESS_TOKEN=$(openssl rand -hex 24) logwitness serve --host 0.0.0.0",
    )
)
def serve(
    host: options.Host = "127.0.0.1",
    port: options.Port = 8000,
    workers: Annotated[int, option(None, "How many diagnoses run at once.", metavar="N", min=1, max=64)] = 2,
    root: options.Roots = None,
    store: options.Stores = None,
    metric: options.Metrics = None,
    max_upload: Annotated[int, option(INPUT, "The largest upload, in MiB.", metavar="N", min=1)] = 200,
    keep_logs: Annotated[
        float,
        option(INPUT, "How long logs stay open after the last question.", metavar="MINUTES", min=0.01, max=10_080),
    ] = 60,
    alert_logs: Annotated[
        list[str] | None, option(INPUT, "The logs to read when Alertmanager calls. Repeatable.", metavar="LOGS")
    ] = None,
    alert_baseline: Annotated[str | None, option(INPUT, "What to compare them with.", metavar="HEALTHY")] = None,
    notify: options.Notify = None,
    dashboard_url: options.DashboardUrl = None,
    timezone: options.Timezone = None,
    ignore: options.Ignore = None,
    definitions: options.Definitions = None,
    llm: options.Llm = "auto",
    classifier: options.Classifier = "auto",
    protect: options.Protect = None,
) -> None:
    """Serve the dashboard and the HTTP API. On any address but loopback it needs LOGWITNESS_TOKEN."""
    if not all(map(find_spec, ("fastapi", "uvicorn", "python_multipart", "prometheus_client"))):
        raise missing_extra("serve", "logwitness serve")
    from logwitness.cli.listening import answering, listen
    from logwitness.server.api import create_app
    from logwitness.server.guard import is_loopback
    from logwitness.server.service import Service, ServiceOptions

    settings = load_settings()
    if not is_loopback(host) and len(settings.token or "") < SHORTEST_TOKEN:
        raise InputError(
            f"--host {host} can be reached by others: set LOGWITNESS_TOKEN to {SHORTEST_TOKEN} or more characters"
        )
    request = answering(settings, llm, classifier, timezone, ignore, definitions, metric)
    limits = ServiceOptions(
        tuple(root or ()),
        request,
        workers,
        max_upload << 20,
        tuple(alert_logs or ()),
        alert_baseline,
        tuple(protect or ()),
        stores=tuple(store or ()),
        keep_minutes=keep_logs,
        notify=tuple(notify or ()),
        dashboard_url=dashboard_url,
    )
    listen(create_app(Service(settings, limits)), host, port, "The dashboard")
