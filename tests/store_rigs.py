"""Real OpenSearch, Prometheus and sshd on loopback, each with a folder of its own."""

import getpass
import json
import os
import shutil
import socket
import struct
import subprocess
import tempfile
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

import httpx
from rigs import RigError, free_port, program, run, serving
from watching import until


@contextmanager
def opensearch():
    """Yields an HTTP client for it. It refuses to run as root."""
    prefix, port = program("opensearch").parent.parent.resolve(), free_port()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        config = shutil.copytree(prefix / "libexec/opensearch/config", folder / "config")
        (prefix / "libexec/opensearch/plugins").mkdir(exist_ok=True)
        options = config / "jvm.options"
        # Those that are left out write to its installation.
        kept = [line for line in options.read_text().splitlines() if "logs/" not in line and "PreTouch" not in line]
        options.write_text("\n".join(kept))
        settings = {
            "discovery.type": "single-node",
            "network.host": "127.0.0.1",
            "http.port": port,
            "transport.port": free_port(),
            "path.data": f"{name}/data",
            "path.logs": f"{name}/logs",
            "cluster.routing.allocation.disk.threshold_enabled": False,
            "indices.breaker.total.use_real_memory": False,
        }
        (config / "opensearch.yml").write_text(json.dumps(settings))
        environment = {
            "PATH": os.environ["PATH"],
            "OPENSEARCH_JAVA_HOME": str(prefix / "lib/jvm"),
            "OPENSEARCH_PATH_CONF": str(config),
            "OPENSEARCH_TMPDIR": name,
            "OPENSEARCH_JAVA_OPTS": "-Xms512m -Xmx512m -XX:TieredStopAtLevel=1",
        }
        command = [prefix / "libexec/opensearch/bin/opensearch"]
        if os.geteuid() == 0:
            run("chown", "-R", "nobody", folder)
            command = ["setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups", *command]
        with (
            serving(command, port, "/_cluster/health?wait_for_status=green&timeout=1s", environment, seconds=900),
            httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=600, trust_env=False) as client,
        ):
            yield client


def index(client, name, documents, shards=2):
    """Load documents, each of which may have an `_id`, into a new index."""
    settings = {"number_of_shards": shards, "number_of_replicas": 0, "refresh_interval": -1}
    client.put(f"/{name}", json={"settings": settings}).raise_for_status()
    documents = iter(documents)
    while batch := list(islice(documents, 10_000)):
        lines = [part for one in batch for part in ({"index": {"_id": one.pop("_id")} if "_id" in one else {}}, one)]
        body = "".join(json.dumps(line) + "\n" for line in lines)
        answer = client.post(
            f"/{name}/_bulk?filter_path=errors", content=body, headers={"Content-Type": "application/x-ndjson"}
        )
        assert answer.json() == {"errors": False}
    client.post(f"/{name}/_refresh").raise_for_status()


@contextmanager
def prometheus(series):
    """Yields its URL. `series` is a list of labels, each with its (seconds since 1970, value) pairs."""
    address = f"127.0.0.1:{(port := free_port())}"
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "config.yml").write_text("{}")
        command = [program("prometheus"), f"--config.file={folder}/config.yml", f"--storage.tsdb.path={folder}/data"]
        with serving(
            [*command, f"--web.listen-address={address}", "--web.enable-remote-write-receiver"], port, "/-/ready"
        ):
            httpx.post(
                f"http://{address}/api/v1/write", content=remote_write(series), trust_env=False
            ).raise_for_status()
            yield f"http://{address}"


def remote_write(series):
    """A WriteRequest in Protocol Buffers, as one literal of Snappy."""

    def varint(number):
        return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)

    def field(number, data):
        return bytes([number << 3 | 2]) + varint(len(data)) + data

    def one(labels, samples):
        names = [field(1, field(1, key.encode()) + field(2, value.encode())) for key, value in sorted(labels.items())]
        points = [field(2, struct.pack("<BdB", 9, value, 16) + varint(time * 1000)) for time, value in samples]
        return field(1, b"".join(names + points))

    body = b"".join(one(*pair) for pair in series)
    return varint(len(body)) + struct.pack("<BI", 63 << 2, len(body) - 1) + body


@contextmanager
def sshd(folder):
    """Yields a client's configuration, in which it is the host `lab`. Programs in `folder`/bin come first there."""
    if not Path("/usr/sbin/sshd").exists():
        if os.geteuid() or not shutil.which("apt-get"):
            raise RigError("These tests run a real sshd. Install it, as with: sudo apt-get install openssh-server")
        run("apt-get", "update", "-q")
        quietly = os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
        run("apt-get", "install", "-y", "-q", "--no-install-recommends", "openssh-server", env=quietly)
    if os.geteuid() == 0:
        Path("/run/sshd").mkdir(exist_ok=True)
    port = free_port()
    for key in ("host", "user"):
        run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / key)
    (folder / "known").write_text(f"[127.0.0.1]:{port} {(folder / 'host.pub').read_text()}")
    (folder / "sshd_config").write_text(
        f"ListenAddress 127.0.0.1:{port}\nHostKey {folder}/host\nAuthorizedKeysFile {folder}/user.pub\nPidFile none\n"
        "StrictModes no\nPasswordAuthentication no\nKbdInteractiveAuthentication no\nPermitUserRC no\n"
        f"KexAlgorithms curve25519-sha256\nSetEnv PATH={folder}/bin:/usr/bin:/bin HOME={folder}\n"
    )
    (folder / "config").write_text(
        f"Host stranger\nUserKnownHostsFile /dev/null\nHost *\nHostName 127.0.0.1\nPort {port}\n"
        f"User {getpass.getuser()}\nIdentityFile {folder}/user\nIdentitiesOnly yes\nIdentityAgent none\n"
        f"UserKnownHostsFile {folder}/known\n"
    )

    def listens():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen(["/usr/sbin/sshd", "-D", "-f", folder / "sshd_config", "-E", folder / "log"]) as server:
        try:
            until(listens)
            yield folder / "config"
        finally:
            server.terminate()
