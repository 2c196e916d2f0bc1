"""The healthy logs that an agent is given: a copy of /var/log from an earlier run of the stack."""

import shutil
import time
from pathlib import Path

from lab.repairs.takes import serving
from lab.servers.model import LabError

SECONDS = 180


def healthy_logs(stack: str, folder: Path) -> Path:
    """They are recorded once."""
    if not (copy := folder / "healthy" / stack).exists():
        with serving(stack) as running:
            time.sleep(SECONDS)
            if running.failures():
                raise LabError(f"a request failed while the healthy logs of {stack} were recorded")
            shutil.copytree(running.log_folder, copy)
    return copy
