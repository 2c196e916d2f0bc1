"""A small outage whose every count and time is known: a lock in the database, then 502s for five minutes."""

from datetime import datetime, timedelta
from pathlib import Path

START = datetime(2026, 3, 2, 10)
REQUEST = "req-7f3a9c21"


def at(second: int, day: int = 0) -> datetime:
    return START + timedelta(days=day, seconds=second)


def write_shop(folder: Path, *, healthy: bool = False) -> Path:
    """Twenty minutes. The disk fills at 10:10:00, checkout fails from 10:10:05 to 10:14:55, and then works again."""
    day, out = -healthy, range(0) if healthy else range(605, 900)
    access, app = [], []
    for n, second in enumerate(range(5, 1200, 10)):
        path, failed = ("/checkout", second in out) if n % 3 != 2 else ("/home", False)
        stamp = f"{at(second, day):%d/%b/%Y:%T} +0000"
        access.append(
            f'198.51.100.{n % 4 + 1} - - [{stamp}] "GET {path} HTTP/1.1" {502 if failed else 200} 5 "-" "curl"'
        )
        request = REQUEST if second == 605 else f"req-{n:08x}"
        said = "ERROR order failed: connection timed out" if failed else "INFO order placed"
        took = 3000 + n if failed else n + 1
        app.append(f"{at(second, day):%FT%TZ} {said} user=u{n % 5} request_id={request} duration={took}ms")
    database = [(second, "LOG:  checkpoint complete") for second in range(60, 1200, 240)]
    cron = [f"{at(s, day):%FT%T}+00:00 web1 CRON[7]: error: mailer is not installed" for s in range(30, 1200, 200)]
    if not healthy:
        database += [
            (590, 'LOG:  automatic vacuum of table "orders"'),
            (600, 'ERROR:  could not extend file "base/1/2": No space left on device'),
            (605, f"LOG:  statement cancelled for {REQUEST}"),
            (901, "LOG:  database system is ready to accept connections"),
        ]
    else:
        database += [(second, "LOG:  archived segment to backup") for second in range(10, 1200, 100)]
    files = {
        "nginx-access.log": access,
        "shop.log": app,
        "postgresql.log": [f"{at(second, day):%F %T}.000 UTC [41] {said}" for second, said in sorted(database)],
        "syslog": cron,
    }
    folder.mkdir(parents=True)
    for name, lines in files.items():
        (folder / name).write_text("".join(f"{line}\n" for line in lines))
    return folder
