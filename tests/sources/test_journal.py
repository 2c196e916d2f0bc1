import json

import pytest

from logwitness.errors import InputError, UnavailableError
from logwitness.sources.inputs import journal
from logwitness.sources.inputs.files import discover
from logwitness.sources.reading import blocks, parse, recognise

ENTRY = {
    "__REALTIME_TIMESTAMP": "1740823200000000",
    "PRIORITY": "3",
    "SYSLOG_IDENTIFIER": "nginx",
    "MESSAGE": "no port",
}


@pytest.fixture
def journalctl(tmp_path, monkeypatch):
    """Put a stand-in for journalctl, and nothing else, on the path. It notes its arguments."""
    monkeypatch.setenv("PATH", str(tmp_path))

    def install(script):
        program = tmp_path / "journalctl"
        program.write_text(f'#!/bin/sh\necho "$@" > "{tmp_path}/arguments"\n{script}\n')
        program.chmod(0o755)
        return tmp_path / "arguments"

    return install


def test_a_unit_is_read(journalctl):
    arguments = journalctl(f"echo '{json.dumps(ENTRY)}'")
    with discover(["journal:nginx.service"]) as found:
        [source] = recognise(found.files)
        [record] = parse(list(blocks(source, []))).to_dicts()
    assert (record["file"], record["level"], record["message"]) == ("journal:nginx.service", "error", "no port")
    assert not source.file.recheckable
    assert found.problems == []
    assert "--unit=nginx.service" in arguments.read_text().split()


def test_a_partial_view_is_a_problem(journalctl, monkeypatch):
    monkeypatch.setattr(journal, "NEWEST_ENTRIES", 1)
    journalctl(f"echo '{json.dumps(ENTRY)}'; echo 'Hint: You are not seeing messages from other users' >&2")
    with discover(["journal:"]) as found:
        hint, limit = found.problems
    assert "other users" in hint.reason
    assert "only the newest 1 entries" in limit.reason


def test_no_entries_is_refused_with_the_cause(journalctl):
    journalctl("echo 'No journal files were found.' >&2; exit 1")
    with pytest.raises(InputError, match="no entries: No journal files were found"):
        discover(["journal:"])


def test_a_unit_cannot_be_an_option(journalctl):
    arguments = journalctl("")
    with pytest.raises(InputError, match="not the name of a unit"):
        discover(["journal:--rotate"])
    assert not arguments.exists()


@pytest.mark.usefixtures("journalctl")
def test_without_journalctl():
    with pytest.raises(UnavailableError, match="needs journalctl"):
        discover(["journal:"])
