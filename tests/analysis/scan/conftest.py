import random
import uuid
from datetime import datetime, timedelta

import pytest

START = datetime(2026, 3, 2, 9, 0)
TRACE = """Traceback (most recent call last):
  File "/srv/shop/api.py", line 12, in handle
    order = load(request)
  File "/srv/shop/{module}.py", line {line}, in {function}
    return rows[key]
KeyError: 'order-{line}'"""


def shop_log(count, seed=0):
    """An application's log with requests, traces, equal times and a few lines out of order."""
    rng, time, lines = random.Random(seed), START, []
    for _ in range(count):
        time += timedelta(milliseconds=rng.choice([0, 0, 3, 40, 900, 2500, -200]))
        stamp, order = f"{time:%Y-%m-%d %H:%M:%S.%f}"[:-3], uuid.UUID(int=rng.getrandbits(128))
        trace = TRACE.format(module="db", line=rng.randrange(1, 99), function=rng.choice(["fetch", "refund"]))
        choices = {
            f'INFO "GET /orders/{order} HTTP/1.1" {rng.choice([200, 200, 404])} took {rng.randrange(1, 900)}ms': 50,
            f"DEBUG pool holds {rng.randrange(20)} connections": 30,
            f"INFO order {order} was paid by {rng.choice(['card', 'invoice'])}": 15,
            f"WARNING Zahlung für {order} verzögert": 3,
            f"ERROR request failed\n{trace}": 2,
        }
        lines.append(f"{stamp} {rng.choices(list(choices), list(choices.values()))[0]}\n")
    return "".join(lines)


@pytest.fixture(scope="session")
def make_log():
    return shop_log


@pytest.fixture(scope="session")
def shop(tmp_path_factory):
    """A folder of three logs that overlap in time, one of them compressed, and one with no times."""
    import gzip

    folder = tmp_path_factory.mktemp("shop")
    (folder / "api.log").write_text(shop_log(900, 1), encoding="utf-8")
    (folder / "worker.log").write_text(shop_log(500, 2), encoding="utf-8")
    (folder / "worker.log.1.gz").write_bytes(gzip.compress(shop_log(400, 3).encode()))
    (folder / "notes.log").write_text("".join(f"step {number} of the rollout\n" for number in range(300)))
    return folder
