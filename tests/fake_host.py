"""Stand-ins for systemctl and nft, which write down their arguments. No test touches the real ones."""

import os

_SYSTEMCTL = """#!/bin/sh
if [ "$1" = show ]; then printf 'Id=%s\\nLoadState=loaded\\nActiveState=failed\\n' "$4"
else echo "systemctl $*" >> "$0.calls"; fi
"""
_NFT = '#!/bin/sh\necho "nft $*" >> "$(dirname "$0")/systemctl.calls"\n'


def fake_host(folder, monkeypatch):
    """Put them first on PATH. Returns a function that gives the changes so far."""
    folder.mkdir()
    for name, script in (("systemctl", _SYSTEMCTL), ("nft", _NFT)):
        (folder / name).write_text(script)
        (folder / name).chmod(0o755)
    (calls := folder / "systemctl.calls").touch()
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
    return lambda: calls.read_text().splitlines()


def attack(address="203.0.113.5", host="localhost", minute=0, user="root"):
    lines = (f"Failed password for {user} from {address} port {40000 + n} ssh2" for n in range(20))
    return "".join(f"2025-06-02T10:{minute:02}:{n:02}+00:00 {host} sshd[7]: {line}\n" for n, line in enumerate(lines))
