import shutil
import sqlite3
from pathlib import Path

import pytest

from logwitness.config import load_settings
from logwitness.errors import InputError
from logwitness.memory.ledger import Ledger
from logwitness.memory.recall import Recall

SAMPLES = Path(__file__).parents[1] / "samples"


@pytest.mark.parametrize("version", [1, 2])
def test_every_ledger_version_still_opens_whole(home, version):
    shutil.copy(SAMPLES / f"ledger-v{version}.sqlite", home / "ledger.sqlite")
    ledger = Ledger.at(home)
    assert {bool(incident.diagnosis) for incident in ledger.incidents()} == {version > 1}
    attempts = [attempt for incident in ledger.incidents() for attempt in ledger.attempts(incident.id)]
    assert {attempt.outcome.status for attempt in attempts} >= {"success", "skipped"}
    assert any(attempt.decision and len(attempt.decision.votes) == 6 for attempt in attempts)


@pytest.mark.parametrize(
    ("statement", "said"), [("PRAGMA user_version = 99", "newer"), ("CREATE TABLE t (x)", "another program")]
)
def test_a_file_that_is_not_ours_to_change_is_left_alone(home, statement, said):
    sqlite3.connect(home / "ledger.sqlite").execute(statement).connection.close()
    before = (home / "ledger.sqlite").read_bytes()
    with pytest.raises(InputError, match=said):
        Ledger.at(home)
    assert (home / "ledger.sqlite").read_bytes() == before


def test_recall_finds_the_same_fault_in_other_words(cli, home):
    shutil.copy(SAMPLES / "ledger-v1.sqlite", home / "ledger.sqlite")
    status, out, _ = cli("memory", "index")
    assert status == 0 and "Indexed 0" not in out
    others = [
        "Failed password for invalid user <*> from <*> port <*>",
        "PANIC: could not locate a valid checkpoint record",
    ]
    near = Recall(Ledger.at(home), load_settings()).nearest("Failed password for root from <*> port <*>", others)
    assert list(near) == others[:1]
