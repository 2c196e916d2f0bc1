"""The process in the sandbox: it starts a stack, and does as `remote` asks until its input ends."""

import json
import os
import random
import sys
from pathlib import Path

from lab.servers import sandbox, stacks
from lab.servers.model import LabError
from lab.servers.rig import Rig
from lab.servers.supervised import for_trial


def _reply(**message: object) -> None:
    print(json.dumps(message), flush=True)


def serve(name: str, logs: str, outer_namespace: str, mode: str) -> None:
    on_trial = mode == "trial"
    stack = for_trial(stacks.named(name)) if on_trial else stacks.named(name)
    try:
        sandbox.furnish(random.choice(stack.hosts), Path(logs), outer_namespace, keep_home=on_trial)
        rig = Rig(stack, client_logs=not on_trial)
    except LabError as error:
        _reply(error=str(error))
        return
    _reply(result=None)
    for line in sys.stdin:
        method, *arguments = json.loads(line)
        try:
            _reply(result=getattr(rig, method)(*arguments))
        except LabError as error:
            _reply(error=str(error))


if __name__ == "__main__":
    serve(*sys.argv[1:])
    os._exit(0)
