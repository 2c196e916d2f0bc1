import re
import subprocess
import sys
from pathlib import Path

import pytest

from logwitness.simulation.sample import write_sample

ROOT = Path(__file__).parents[2]


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sample")
    write_sample(folder)
    return contents(folder)


def log_set(sample, name):
    return b"".join(text for path, text in sample.items() if path.startswith(f"sources/{name}/"))


def test_the_command_writes_the_same_bytes_in_another_process(sample, tmp_path):
    subprocess.run([sys.executable, "-m", "logwitness.simulation.sample", tmp_path], check=True, cwd=ROOT)
    assert contents(tmp_path) == sample


def test_another_seed_gives_the_same_files_with_other_values(sample, tmp_path):
    write_sample(tmp_path, seed=2)
    other = contents(tmp_path)
    assert other.keys() == sample.keys()
    assert other["sources/normal/nova-api.log"] != sample["sources/normal/nova-api.log"]


def test_the_committed_files_are_the_generators_output(sample):
    stale = [path for path, text in sample.items() if (ROOT / "data" / path).read_bytes() != text]
    assert not stale, "rebuild with: python -m logwitness.simulation.sample data"


def test_the_sample_stays_small(sample):
    assert sum(map(len, sample.values())) < 400_000


@pytest.mark.parametrize("noise", [b"ERROR nova.virt.libvirt.host", b"Failed password", b"Deprecated: Option"])
def test_both_sets_share_the_noise(sample, noise):
    assert log_set(sample, "normal").count(noise) == log_set(sample, "abnormal").count(noise) > 0


@pytest.mark.parametrize("fault", [b"Killed process", b"is unreachable", b"MessagingTimeout", b"status: 500"])
def test_only_the_abnormal_set_has_the_fault(sample, fault):
    assert fault in log_set(sample, "abnormal")
    assert fault not in log_set(sample, "normal")


def test_the_broker_is_silent_after_the_kill(sample):
    killed = re.search(rb"T(\d\d:\d\d:\d\d).*Killed process", sample["sources/abnormal/syslog"])[1]
    last = {name: sample[f"sources/{name}/rabbitmq.log"].splitlines()[-1][11:19] for name in ("normal", "abnormal")}
    assert last["abnormal"] <= killed < last["normal"]


def test_only_the_new_instance_misses_the_final_stage(sample):
    logs = ["sources/normal/cloud-init.log", "sources/abnormal/cloud-init.log", "incidents/current.log"]
    assert [b"running 'modules:final'" in sample[path] for path in logs] == [True, True, False]
