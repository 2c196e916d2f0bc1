"""A sign-up API on uvicorn that has a Celery worker render and spool each mail, through RabbitMQ."""

import asyncio
import logging
import time
from collections.abc import Callable
from pathlib import Path

from celery import Celery

log = logging.getLogger("mailer")
queue = Celery("mailer", broker="amqp://mailer:tulip@127.0.0.1//")
queue.conf.update(task_time_limit=4, task_publish_retry=False, broker_transport_options={"max_retries": 1})


@queue.task
def send_welcome(name: str) -> str:
    text = Path("/srv/mailer/welcome.txt").read_text().format(name=name)
    Path(f"/var/spool/outbox/{name}.eml").write_text(text)
    if name.endswith(("0", "5")):
        log.warning("No translation for locale pt_BR, falling back to en")
    return name


@queue.task
def sync_crm() -> None:
    raise TimeoutError("CRM sandbox did not confirm the nightly import")


def sign_up() -> int:
    name = f"user{time.time_ns() // 1000 % 10**7}"
    task = send_welcome.delay(name)
    for _ in range(30):
        if Path(f"/var/spool/outbox/{name}.eml").exists():
            return 201
        time.sleep(0.2)
    log.error("Welcome mail task %s for %s was not done after 6 s", task.id, name)
    return 504


async def api(scope: dict, receive: Callable, send: Callable) -> None:
    status = 404
    try:
        if scope["path"] == "/signup":
            status = await asyncio.wait_for(asyncio.to_thread(sign_up), 8)
        elif scope["path"] == "/crm/sync":
            await asyncio.to_thread(sync_crm.delay)
            status = 202
    except Exception as error:  # noqa: BLE001
        log.error("Sign-up failed: %r", error)
        status = 503
    await send({"type": "http.response.start", "status": status})
    await send({"type": "http.response.body"})
