"""A real kube-apiserver with etcd, on loopback. It has no kubelet: no pod runs, and nothing enforces a policy."""

import json
import secrets
import ssl
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import httpx
from rigs import START_SECONDS, RigError, free_port, program, run, serving


class Cluster:
    def __init__(self, url, folder, token):
        self.url, self.folder = url, folder
        self.certificate = folder / "certs/apiserver.crt"
        trust = ssl.create_default_context(cafile=self.certificate)
        self.admin = httpx.Client(
            base_url=url, verify=trust, headers={"Authorization": f"Bearer {token}"}, trust_env=False
        )

    def call(self, method, path, body=None):
        kind = "application/merge-patch+json" if method == "PATCH" else "application/json"
        response = self.admin.request(method, path, json=body, headers={"Content-Type": kind})
        assert response.is_success, response.text
        return response.json()

    def create(self, namespace, resource):
        version, kind = resource["apiVersion"], resource["kind"].lower()
        plural = f"{kind[:-1]}ies" if kind.endswith("y") else f"{kind}s"
        return self.call(
            "POST", f"/{'api' if version == 'v1' else 'apis'}/{version}/namespaces/{namespace}/{plural}", resource
        )

    def kubeconfig(self, namespace, account):
        """A configuration that signs in as a service account."""
        path = f"/api/v1/namespaces/{namespace}/serviceaccounts/{account}/token"
        token = self.call("POST", path, {"spec": {}})["status"]["token"]
        config = {
            "current-context": "rig",
            "contexts": [{"name": "rig", "context": {"cluster": "rig", "user": "rig"}}],
            "clusters": [
                {"name": "rig", "cluster": {"server": self.url, "certificate-authority": str(self.certificate)}}
            ],
            "users": [{"name": "rig", "user": {"token": token}}],
        }
        (file := self.folder / f"{namespace}.kubeconfig").write_text(json.dumps(config))
        return file


@contextmanager
def kube_apiserver():
    with tempfile.TemporaryDirectory() as name:
        folder, token, (store, peer, port) = Path(name), secrets.token_hex(16), (free_port() for _ in range(3))
        (folder / "tokens.csv").write_text(f"{token},admin,admin,system:masters\n")
        run("openssl", "genrsa", "-out", folder / "sa.key", "2048")
        etcd, peers, url = f"http://127.0.0.1:{store}", f"http://127.0.0.1:{peer}", f"https://127.0.0.1:{port}"
        etcd_flags = {
            "data-dir": folder / "etcd",
            "listen-client-urls": etcd,
            "advertise-client-urls": etcd,
            "listen-peer-urls": peers,
            "initial-advertise-peer-urls": peers,
            "initial-cluster": f"default={peers}",
        }
        flags = {
            "etcd-servers": etcd,
            "bind-address": "127.0.0.1",
            "advertise-address": "127.0.0.1",
            "secure-port": port,
            "endpoint-reconciler-type": "none",
            "cert-dir": folder / "certs",
            "token-auth-file": folder / "tokens.csv",
            "authorization-mode": "RBAC",
            "service-account-issuer": url,
            "service-account-key-file": folder / "sa.key",
            "service-account-signing-key-file": folder / "sa.key",
            "service-cluster-ip-range": "10.0.0.0/24",
        }
        with serving([program("etcd"), *_spelt(etcd_flags)], store, "/health"), (folder / "log").open("w") as log:
            server = subprocess.Popen([program("kube-apiserver"), *_spelt(flags)], stdout=log, stderr=log)
            try:
                yield _when_ready(server, url, folder, token)
            finally:
                server.kill()
                server.wait()


def _spelt(flags):
    return [f"--{name}={value}" for name, value in flags.items()]


def _when_ready(server, url, folder, token):
    deadline = time.monotonic() + START_SECONDS
    while server.poll() is None and time.monotonic() < deadline:
        try:
            if (cluster := Cluster(url, folder, token)).admin.get("/readyz").is_success:
                return cluster
        except (OSError, httpx.HTTPError):
            pass
        time.sleep(0.3)
    raise RigError(f"kube-apiserver did not start:\n{(folder / 'log').read_text()[-2000:]}")
