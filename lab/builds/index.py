"""Invented, empty packages for pip and npm, as static files that the sandbox serves on loopback."""

import hashlib
import io
import json
import tarfile
import zipfile
from pathlib import Path
from typing import Any

ADDRESS = "http://127.0.0.1:8081"
_WHEELS = {
    ("acme_core", "1.4.2"): [],
    ("acme_core", "2.1.0"): [],
    ("acme_errors", "0.9.1"): ["acme-core>=1.2"],
    ("acme_client", "3.2.0"): ["acme-core<2,>=1.4", "acme-errors"],
    ("acme_failover", "0.3.7"): ["acme-errors"],
    ("acme_metrics", "5.0.1"): ["acme-core>=2.0"],
}
_MODULES: dict[tuple[str, str], dict[str, Any]] = {
    ("acme-core", "1.4.2"): {"dependencies": {"acme-errors": "^0.9.0"}},
    ("acme-core", "2.1.0"): {},
    ("acme-errors", "0.9.1"): {"deprecated": "This module is not supported, and leaks memory. Do not use it."},
    ("acme-request", "2.88.2"): {"deprecated": "no longer maintained; fails on redirects", "engines": {"node": "<16"}},
    ("acme-plugin", "3.0.0"): {"peerDependencies": {"acme-core": "^2.0.0"}},
    ("acme-native", "1.0.3"): {"scripts": {"install": "cc -c binding.c"}},
}


def write_index(folder: Path) -> None:
    for (name, version), requires in _WHEELS.items():
        _write_wheel(folder / "simple" / name.replace("_", "-"), name, version, requires)
    (folder / "npm/-").mkdir(parents=True)
    versions: dict[str, dict[str, Any]] = {}
    for (name, version), fields in _MODULES.items():
        manifest = {"name": name, "version": version, **fields}
        tarball = folder / f"npm/-/{name}-{version}.tgz"
        _write_module(tarball, manifest)
        dist = {"tarball": f"{ADDRESS}/npm/-/{tarball.name}", "shasum": hashlib.sha1(tarball.read_bytes()).hexdigest()}
        versions.setdefault(name, {})[version] = manifest | {"dist": dist}
        listing = {"name": name, "dist-tags": {"latest": version}, "versions": versions[name]}
        (folder / "npm" / name).write_text(json.dumps(listing))


def _write_wheel(folder: Path, name: str, version: str, requires: list[str]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    info = f"{name}-{version}.dist-info"
    needs = "".join(f"Requires-Dist: {each}\n" for each in requires)
    with zipfile.ZipFile(folder / f"{name}-{version}-py3-none-any.whl", "w") as wheel:
        wheel.writestr(f"{name}.py", f"VERSION = {version!r}\n")
        wheel.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\nName: {folder.name}\nVersion: {version}\n{needs}")
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr(f"{info}/RECORD", "")


def _write_module(tarball: Path, manifest: dict[str, Any]) -> None:
    files = {"package.json": json.dumps(manifest), "index.js": "", "binding.c": "#include <vips/vips8.h>\n"}
    with tarfile.open(tarball, "w:gz") as members:
        for name, text in files.items():
            member = tarfile.TarInfo(f"package/{name}")
            member.size = len(text)
            members.addfile(member, io.BytesIO(text.encode()))
