"""A real Prometheus with one rule, and a real Alertmanager, on loopback. JSON is YAML, so they are configured in it."""

import json
import shutil
import tempfile
from contextlib import contextmanager
from pathlib import Path

from rigs import FOLDER, free_port, program, run, serving

PACKAGE = "prometheus-alertmanager"
TEMPLATES = "usr/share/prometheus/alertmanager"


def alertmanager_program():
    """Debian's, as conda-forge has none. Installing it would start a daemon on every address, so it is unpacked."""
    if found := shutil.which(PACKAGE):
        return found
    prefix = FOLDER.resolve() / "alertmanager"
    if not (prefix / "usr/bin" / PACKAGE).exists():
        FOLDER.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory() as folder:
            run("apt-get", "update", "-q")
            run("apt-get", "download", PACKAGE, cwd=folder)
            run("dpkg", "-x", *Path(folder).glob("*.deb"), prefix)
    # This build does not start without its templates, and looks for them nowhere else.
    shutil.copytree(prefix / TEMPLATES, Path("/", TEMPLATES), dirs_exist_ok=True)
    return prefix / "usr/bin" / PACKAGE


@contextmanager
def alertmanager(webhook):
    """Yields its address."""
    address = f"127.0.0.1:{(port := free_port())}"
    config = {
        "route": {"receiver": "logwitness", "group_wait": "1s", "group_interval": "2s", "repeat_interval": "4s"},
        "receivers": [{"name": "logwitness", "webhook_configs": [{"url": webhook, "send_resolved": True}]}],
    }
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "config.yml").write_text(json.dumps(config))
        command = [alertmanager_program(), f"--config.file={folder}/config.yml", f"--storage.path={folder}/data"]
        with serving([*command, f"--web.listen-address={address}", "--cluster.listen-address="], port, "/-/ready"):
            yield address


@contextmanager
def alerting_prometheus(port, job, target, rule, manager):
    """It scrapes `target` every second, and tells the Alertmanager at `manager` when `rule` fires."""
    with tempfile.TemporaryDirectory() as folder:
        config = {
            "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
            "scrape_configs": [{"job_name": job, "static_configs": [{"targets": [target]}]}],
            "rule_files": ["rules.yml"],
            "alerting": {"alertmanagers": [{"static_configs": [{"targets": [manager]}]}]},
        }
        Path(folder, "config.yml").write_text(json.dumps(config))
        Path(folder, "rules.yml").write_text(json.dumps({"groups": [{"name": job, "rules": [rule]}]}))
        command = [program("prometheus"), f"--config.file={folder}/config.yml", f"--storage.tsdb.path={folder}/data"]
        with serving([*command, f"--web.listen-address=127.0.0.1:{port}"], port, "/-/ready"):
            yield
