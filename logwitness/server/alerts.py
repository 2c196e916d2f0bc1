"""The routes that take Alertmanager's notifications, and say what became of them."""

import re
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Request

from logwitness.analysis.redaction import safe
from logwitness.server.alertmanager import read_alert
from logwitness.server.dispatch import NotStoredError
from logwitness.server.inbox import Accepted
from logwitness.server.schemas import Diagnosis, Notification
from logwitness.server.service import Service


def alert_routes(service: Service) -> APIRouter:
    """Alertmanager sends a notification again only after a 5xx, so nothing here is refused in any other way."""
    routes, options = APIRouter(prefix="/api", tags=["alerts"]), service.options

    @routes.post("/alertmanager", status_code=202, responses={503: {"description": "Not stored; send it again."}})
    def alertmanager(notification: Notification, request: Request) -> list[Diagnosis]:
        """Store the alerts, and give the diagnosis of each that fires. One that is sent again gets the one it had."""
        logs, baseline, zone = options.alert_logs, options.alert_baseline, options.request.timezone
        alerts = [read_alert(alert, logs, baseline, zone is not None) for alert in notification.alerts]
        called = f"{request.scope['scheme']}://{request.headers.get('host', '')}"
        dashboard = options.dashboard_url or (called if re.fullmatch(r"https?://[\w.:\[\]-]{1,200}", called) else None)
        try:
            return [Diagnosis.of(job, whole=False) for job in service.alerts.accept(alerts, dashboard)]
        except NotStoredError as error:
            raise HTTPException(503, safe(str(error)), {"Retry-After": "5"}) from error

    @routes.get("/alerts")
    def alerts(limit: Annotated[int, Query(ge=1, le=1000)] = 100) -> list[Accepted]:
        """What alerts have asked, newest first: whether they still fire, and how each message's delivery went."""
        return service.alerts.inbox.latest(limit)

    return routes
