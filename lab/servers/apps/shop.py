"""A Flask shop on PostgreSQL, with its sessions in Redis."""

import hashlib
import logging
import time
from contextlib import closing
from pathlib import Path

import psycopg2
import redis
from flask import Flask, Response, abort, request

DSN = "host=127.0.0.1 dbname=shop user=shop password=tulip connect_timeout=3"
TAX = {"standard": 0.2, "reduced": 0.05}

logging.basicConfig(
    filename="/var/log/shop/app.log", level="INFO", format="%(asctime)s %(levelname)s [%(name)s] %(message)s"
)
log = logging.getLogger("shop")
app = Flask("shop")
sessions = redis.Redis("127.0.0.1", socket_timeout=2, socket_connect_timeout=2)


def query(sql: str, *values: object) -> list[tuple]:
    with closing(psycopg2.connect(DSN)) as connection, connection, connection.cursor() as cursor:
        cursor.execute(sql, values)
        return cursor.fetchall()


@app.errorhandler(redis.RedisError)
def sessions_failed(error: Exception) -> tuple[str, int]:
    log.error("session store failed on %s: %s: %s", request.path, type(error).__name__, error)
    return "try again", 503


@app.errorhandler(psycopg2.OperationalError)
def database_failed(error: Exception) -> tuple[str, int]:
    log.error("%s %s aborted: %s", request.method, request.path, str(error).strip())
    return "try again", 500


@app.get("/products/<int:number>")
def product(number: int) -> dict:
    [(price,)] = query("SELECT price FROM products WHERE id = %s", number)
    return {"price": price * (1 + TAX["standard"])}


@app.post("/cart/<int:number>")
def cart(number: int) -> dict:
    sessions.setex(f"cart:{time.time_ns()}", 600, "x" * 200)
    log.info("added product %d to cart", number)
    return {}


@app.post("/checkout")
def checkout() -> dict:
    [(order,)] = query("INSERT INTO orders (note) VALUES (repeat('x', 1800)) RETURNING id")
    Path(f"/srv/receipts/{order}.txt").write_text("paid")
    log.info("order %d placed, request %s", order, request.headers.get("X-Request-Id"))
    return {"order": order}


@app.get("/search")
def search() -> Response:
    time.sleep(0.4)
    return Response(hashlib.sha1(request.query_string).hexdigest())


@app.post("/coupons/<int:number>")
def coupon(number: int) -> dict:
    try:
        query("INSERT INTO coupons VALUES (1) RETURNING id")
    except psycopg2.IntegrityError:
        log.warning("coupon %d rejected: already redeemed", number)
        abort(409)
    return {}


@app.get("/admin/export")
def export() -> str:
    return b"caf\xe9".decode()
