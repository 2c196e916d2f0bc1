"""A Django invoicing app, behind PgBouncer."""

import logging
import time
from decimal import Decimal

from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.db import connection
from django.http import HttpRequest, JsonResponse
from django.urls import path

DATABASE = {"NAME": "billing", "USER": "billing", "PASSWORD": "tulip", "HOST": "127.0.0.1", "PORT": 6432}
settings.configure(
    SECRET_KEY="not secret",
    ALLOWED_HOSTS=["127.0.0.1"],
    ROOT_URLCONF=__name__,
    TIME_ZONE="UTC",
    MIDDLEWARE=["django.middleware.common.CommonMiddleware"],
    DATABASES={"default": {"ENGINE": "django.db.backends.postgresql", **DATABASE}},
)
logging.basicConfig(
    filename="/var/log/billing/django.log",
    level="INFO",
    format="%(levelname)s %(asctime)s %(name)s %(process)d %(message)s",
)
log = logging.getLogger("billing.views")


def query(sql: str, *values: object) -> tuple:
    with connection.cursor() as cursor:
        cursor.execute(sql, values)
        return cursor.fetchone()


def invoice(request: HttpRequest, number: int) -> JsonResponse:
    (total,) = query("SELECT total FROM invoices WHERE id = %s", number)
    return JsonResponse({"total": Decimal(total) / 100})


def pay(request: HttpRequest, number: int) -> JsonResponse:
    (payment,) = query("INSERT INTO payments (invoice) VALUES (%s) RETURNING id", number)
    log.info("Payment %d booked on invoice %d", payment, number)
    if number % 9 == 0:
        log.warning("VAT number of customer %d could not be verified, using the cached result", number * 7)
    return JsonResponse({})


def statement(request: HttpRequest) -> JsonResponse:
    time.sleep(0.7)
    return JsonResponse({})


def ledger(request: HttpRequest) -> JsonResponse:
    return JsonResponse({"year": int(request.GET["year"])})


urlpatterns = [
    path("invoices/<int:number>", invoice),
    path("invoices/<int:number>/pay", pay),
    path("statements", statement),
    path("internal/ledger", ledger),
]
application = get_wsgi_application()
