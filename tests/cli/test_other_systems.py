"""Logs that other systems saved, and Python as other systems have it."""

import json
import os
import subprocess
import sys

import logwitness

LOG = "".join(f"2025-03-01T10:00:{s:02}Z INFO order {s} placed\n" for s in range(30))
LOG += "2025-03-01T10:00:30Z ERROR cannot write /srv/café.db: No space left on device\n" * 5

# What Windows or macOS lack. Every command is imported, and the last arguments are run.
WITHOUT_LINUX = """
import importlib, os, sys
sys.modules.update(dict.fromkeys(["fcntl", "grp", "pwd", "resource", "termios"]))
for name in ("pread", "pwrite", "fdatasync", "sched_getaffinity"):
    delattr(os, name)
from logwitness.cli.main import COMMANDS, main
for command in COMMANDS:
    importlib.import_module(f"logwitness.cli.{command}")
main(sys.argv[1:])
"""


def test_bytes_that_are_not_utf8_get_a_note_that_names_the_option(tmp_path):
    (path := tmp_path / "shop.log").write_bytes(LOG.encode("latin-1"))
    [note] = logwitness.diagnose(current_logs=path, llm="none", classifier="none").coverage.notes
    assert "shop.log:31" in note
    assert "--encoding" in note


def test_a_question_in_another_encoding_is_answered_and_verified_without_linux(tmp_path):
    def run(*arguments):
        command = [sys.executable, "-c", WITHOUT_LINUX, *arguments]
        done = subprocess.run(
            command, capture_output=True, encoding="utf-8", env=os.environ | {"PYTHONIOENCODING": "ascii"}, check=False
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    (path := tmp_path / "shop.log").write_bytes(LOG.encode("latin-1"))
    said = run("--current-logs", path, "--encoding", "latin-1", "--llm=none", "--classifier=none", "--format=json")
    assert any("café" in (item["text"] or "") for item in json.loads(said)["evidence"])
    (report := tmp_path / "report.json").write_text(said)
    assert "still hold" in run("verify", report)
