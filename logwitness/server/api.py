"""The FastAPI application: the routes, the guard, and the dashboard's files."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from logwitness import __version__
from logwitness.analysis.redaction import safe
from logwitness.errors import LogwitnessError
from logwitness.server.alerts import alert_routes
from logwitness.server.diagnoses import diagnosis_routes
from logwitness.server.guard import Guard
from logwitness.server.incidents import incident_routes
from logwitness.server.investigations import investigation_routes
from logwitness.server.jobs import BusyError
from logwitness.server.service import Service
from logwitness.server.workers import ClosedError
from logwitness.views.html import built, dashboard


def create_app(service: Service) -> FastAPI:
    """The service is closed when the application stops."""

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        yield
        service.close()

    # FastAPI's own documentation pages load their scripts from other sites, so only the spec is served.
    app = FastAPI(title="logwitness", version=__version__, docs_url=None, redoc_url=None, lifespan=lifespan)
    app.add_middleware(Guard, token=service.settings.token, largest_upload=service.options.largest_upload)
    app.include_router(diagnosis_routes(service))
    app.include_router(investigation_routes(service))
    app.include_router(alert_routes(service))
    app.include_router(incident_routes(service))

    @app.exception_handler(LogwitnessError)
    async def refuse(_: Request, error: LogwitnessError) -> JSONResponse:
        if isinstance(error, BusyError):
            return JSONResponse({"detail": str(error)}, 429, {"Retry-After": "5"})
        return JSONResponse({"detail": safe(str(error))}, 409 if isinstance(error, ClosedError) else 400)

    @app.exception_handler(RequestValidationError)
    async def explain(_: Request, error: RequestValidationError) -> JSONResponse:
        # The input is left out: it may be a whole log, or not even text.
        faults = [
            {"loc": [safe(str(at)) for at in e["loc"]], "msg": safe(e["msg"]), "type": e["type"]}
            for e in error.errors()
        ]
        return JSONResponse({"detail": faults}, 422)

    @app.get("/health", tags=["service"])
    async def health() -> dict[str, str]:
        """It needs no token."""
        return {"status": "ok", "version": __version__}

    @app.get("/metrics", tags=["service"], response_class=Response)
    async def metrics() -> Response:
        """For Prometheus."""
        return Response(generate_latest(service.registry), media_type=CONTENT_TYPE_LATEST)

    @app.get("/", include_in_schema=False)
    async def page() -> HTMLResponse:
        return HTMLResponse(dashboard())

    @app.get("/app.js", include_in_schema=False)
    async def script() -> Response:
        return Response(built("app.js"), media_type="text/javascript")

    @app.get("/app.css", include_in_schema=False)
    async def styles() -> Response:
        return Response(built("app.css"), media_type="text/css")

    return app
