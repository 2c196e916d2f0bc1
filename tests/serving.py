"""A real `logwitness serve`, for the tests of the API and the dashboard."""

import os
import re
from contextlib import contextmanager
from pathlib import Path

import httpx
from watching import started

from logwitness.config import NAMES

SAMPLE = Path(__file__).parent.parent / "data/sources"
HOSTILE = '<img src=x onerror="document.title=1"></script><script>document.title=1</script> [a](http://a.example)'
HOSTILE_LOG = f"2025-01-01 10:00:00 INFO fine\n2025-01-01 10:00:01 ERROR saving {HOSTILE}: No space left on device\n"


def private_environment(folder):
    """For a server that several tests share, and that so starts before their own settings are made private."""
    return {name: os.environ[name] for name in os.environ.keys() - NAMES} | {"LOGWITNESS_HOME": str(folder / "home")}


@contextmanager
def served(*flags, **options):
    with (
        started("serve", "--port", 0, "--llm", "none", *flags, **options) as (_, line),
        httpx.Client(base_url=re.search(r"http://\S+/", line)[0], timeout=120, trust_env=False) as client,
    ):
        yield client
