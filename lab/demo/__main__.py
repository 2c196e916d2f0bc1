"""`python -m lab.demo`: a crash that `watch` repairs, and a bad setting that it leaves to a person."""

import os
import re
import shlex
import signal
import subprocess
import sys
import threading
import time
from importlib.util import find_spec
from queue import Empty, Queue

from lab.demo.shop import Shop, open_shop
from lab.servers.model import LabError
from lab.servers.processes import wait_until

_LONGEST_STEP = 90


def say(text: str) -> None:
    print(f"\n>>> {text}", flush=True)


def show_until(lines: Queue[str], pattern: str) -> None:
    """Pass on what `watch` prints, up to the line that is waited for."""
    try:
        while not re.search(pattern, line := lines.get(timeout=_LONGEST_STEP)):
            print(line, end="", flush=True)
    except Empty:
        raise LabError(f"watch printed nothing more for {_LONGEST_STEP} s") from None
    print(line, end="", flush=True)


def play(shop: Shop, lines: Queue[str]) -> None:
    show_until(lines, "^Watching")
    time.sleep(3)
    say("Fault 1 of 2: kill -9 on stock. It logs nothing; only web complains.")
    shop.send("stock", signal.SIGKILL)
    show_until(lines, "^  Done")
    if not wait_until(shop.serves, 10):
        raise LabError("the customer's requests still fail")
    say(f"The customer is served again, after {shop.outcomes.count(False)} failed requests. watch checks for 40 s.")
    show_until(lines, "is over")
    say("Fault 2 of 2: web is deployed with a typo in its settings. No restart can cure that.")
    shop.deploy_typo()
    show_until(lines, "needs a person")
    say("watch has named the line, and left the fault to a person. That is the end.")


def main() -> None:
    if lacking := [name for name in ("supervisor", "gunicorn") if not find_spec(name)]:
        raise LabError(f'this needs {" and ".join(lacking)}: run `make demo-repair`, or pip install ".[lab]"')
    say("Starting supervisord with two servers on loopback, web and stock, and a customer.")
    with open_shop() as shop:
        acting = ["--system", f"supervisor:{shop.config}", "--approve", "auto", "--allow", "restart_service"]
        command = ["logwitness", "watch", str(shop.logs), *acting, "--no-llm", "--no-memory", "--classifier", "none"]
        say(shlex.join(command))
        with subprocess.Popen(
            [sys.executable, "-u", "-m", *command],
            stdout=subprocess.PIPE,
            text=True,
            env=os.environ | {"LOGWITNESS_HOME": str(shop.logs.with_name("home"))},
        ) as watch:
            lines: Queue[str] = Queue()
            threading.Thread(target=lambda: [lines.put(line) for line in watch.stdout or ()], daemon=True).start()
            try:
                play(shop, lines)
            finally:
                watch.terminate()


if __name__ == "__main__":
    try:
        main()
    except LabError as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit(130)
