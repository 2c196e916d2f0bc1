"""Values for the slots in `messages/*.txt`. Names are drawn alike for every class, so that none gives a class away."""

import re
import string
import uuid
from collections.abc import Callable
from random import Random

_WORDS = {
    "svc": "api web app worker checkout billing orders search auth gateway payments inventory catalog mailer reports "
    "scheduler frontend backend ledger media java python3 node nginx postgres mysqld redis kafka ingest notifier "
    "cart sync agent indexer shipping pricing profile exporter portal",
    "user": "alice bob carol dave deploy ops ubuntu app svc_batch jenkins backup analyst",
    "guess": "admin root test oracle guest pi ftpuser support ubnt user postgres administrator",
    "table": "orders users events invoices sessions payments products jobs accounts audit_log items messages",
    "key": "user_id email region timeout currency status amount name created_at tenant mode batch_size price title",
    "env": "DATABASE_URL API_KEY SECRET_KEY REDIS_HOST SMTP_PASSWORD APP_ENV S3_BUCKET JWT_SECRET BROKER_URL",
    "dev": "sda sdb1 sdc nvme0n1 vda1 dm-0 xvdf md0",
    "root": "/var/lib /var/log /srv /opt /data /etc /tmp /mnt /usr/share /run /app",
    "leaf": "data.db main.py app.log index.js state.json server current output.csv 000042.dat settings.yml run.sock",
    "machine": "db web node cache mq app edge store compute auth api mail",
}


def fill(template: str, random: Random) -> str:
    """Replace each known `{slot}`. Other braces are the message's own."""

    def value(match: re.Match[str]) -> str:
        if match[1] in _WORDS:
            return random.choice(_WORDS[match[1]].split())
        return fill(_MAKERS[match[1]](random), random) if match[1] in _MAKERS else match[0]

    return re.sub(r"\{([a-z]+)\}", value, template)


def _noise(random: Random) -> str:
    alphabet = random.choice([string.ascii_lowercase, string.ascii_lowercase, string.ascii_letters + "+/!#"])
    return "".join(random.choices(alphabet, k=random.randint(3, 8)))


_MAKERS: dict[str, Callable[[Random], str]] = {
    "n": lambda random: str(random.randint(2, 10 ** random.randint(1, 5))),
    "port": lambda random: str(random.choice([443, 5432, 6379, 8080, random.randint(1024, 65535)])),
    "ip": lambda random: f"{random.choice(['192.0.2', '198.51.100', '203.0.113'])}.{random.randint(1, 254)}",
    "mac": lambda random: f"00:00:5e:00:53:{random.randrange(256):02x}",
    "hex": lambda random: f"{random.getrandbits(44):011x}7",
    "id": lambda random: str(uuid.UUID(int=random.getrandbits(128))),
    "host": lambda random: random.choice(["{machine}-{n}", "{svc}", "{machine}.example.com"]),
    "pod": lambda _: "{svc}-{hex}",
    "dir": lambda random: random.choice(["{root}", "{root}/{svc}"]),
    "file": lambda _: "{dir}/{leaf}",
    "route": lambda random: random.choice(["/{table}", "/api/{table}", "/api/v1/{table}/{n}", "/{svc}"]),
    "url": lambda _: "https://{host}{route}",
    "size": lambda random: f"{random.randint(1, 900)}{random.choice(['MB', ' MiB', 'GB', 'Gi', 'G'])}",
    "slow": lambda random: random.choice([f"{random.randint(2000, 90000)}ms", f"{random.uniform(2, 300):.1f}s"]),
    "fast": lambda random: f"{random.randint(1, 250)}ms",
    "high": lambda random: f"{random.randint(90, 100)}%",
    "low": lambda random: f"{random.randint(1, 60)}%",
    "noise": _noise,
}
