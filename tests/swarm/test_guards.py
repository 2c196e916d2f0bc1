import shutil
from pathlib import Path

import pytest
from watching import Recorder

from logwitness.domain.action import Decision, Incident, Plan, Target, Vote
from logwitness.domain.dossier import Dossier
from logwitness.memory.ledger import Ledger
from logwitness.remediation.policy import Policy
from logwitness.remediation.repairs import Repairs
from logwitness.swarm import promotions
from logwitness.swarm.audit import AuditLog, TamperedError
from logwitness.swarm.jury import SwarmJury
from logwitness.swarm.messages import Ballot, Cast, ConsensusEvent
from logwitness.swarm.quorum import Count, role_weight
from logwitness.swarm.records import Record, recorded, track_records
from logwitness.swarm.tokens import LIFE_SECONDS, Tokens
from logwitness.swarm.wire import Opener, RefusedMessageError, Sealer, decode, encode

SAMPLES = Path(__file__).parents[1] / "samples"
ROLES = {"p1": "patroller", "p2": "patroller", "h1": "hunter", "h2": "hunter", "healer": "healer", "c": "containment"}
BALLOT = Ballot(
    id="b", topic="contain", subject="203.0.113.5", dossier=Dossier(action="block_ip", subject="x", windows=3)
)


def block(address, id="1-1"):
    target = Target(kind="address", name=address, evidence=("E1",))
    return Plan(id=id, incident="1", action="block_ip", target=target, reason="")


def test_a_token_is_for_one_target_one_use_and_a_short_time():
    now = [0.0]
    tokens, plan = Tokens(lambda: now[0]), block("203.0.113.5")
    token, late = tokens.issue(plan), tokens.issue(plan)
    assert "is for block_ip 203.0.113.5" in tokens.redeem(block("203.0.113.6"), token)
    assert "no token" in tokens.redeem(block("203.0.113.6"), token.replace("113.5", "113.6"))
    assert "no token" in tokens.redeem(plan, Tokens().issue(plan))
    assert tokens.redeem(plan, token) is None
    assert "already been used" in tokens.redeem(plan, token)
    now[0] += LIFE_SECONDS + 1
    assert "expired" in tokens.redeem(plan, late)


def test_the_executor_acts_only_on_the_plans_own_token(home):
    ledger, system, jury = Ledger(None), Recorder(), SwarmJury(None, AuditLog(home), None)
    ledger.open_incident(
        Incident(id="1", scope=system.scope, time="2025-01-01T00:00:00Z", fault_class="intrusion"), "s"
    )
    one, other = (ledger.add_plan(block(address)) for address in ("203.0.113.5", "203.0.113.6"))
    repairs = Repairs(system, ledger, Policy("auto", ("*",)), jury=jury)
    approved = jury.warrant(one, Decision(plan=one.id, verdict="approved", reason=""))
    assert repairs.execute(other, approved.model_copy(update={"plan": other.id})).status == "skipped"
    assert repairs.execute(one, approved).status == "applied"
    assert system.applied == ["block_ip 203.0.113.5"] and approved.token not in approved.model_dump_json()


def test_messages_go_as_protobuf_and_cannot_be_replayed_or_changed():
    vote = Vote(agent="a", role="healer", yes=False, weight=1.5, reason="ü")
    for message in (
        BALLOT,
        ConsensusEvent(ballot="b", topic="emergency", subject="", passed=False, votes=(vote, vote)),
    ):
        assert decode(type(message), encode(message)) == message
    assert encode(Cast(ballot="b", agent="a", yes=True, reason="")) == b'\n\x01b\x12\x01a\x18\x01"\x00'
    opener, sealed = Opener({"a": b"key"}), Sealer("a", b"key").seal(BALLOT)
    assert opener.open(sealed) == ("a", BALLOT)
    for data, reason in (
        (sealed, "replayed"),
        (sealed.replace(b"113.5", b"113.6"), "forged"),
        (b"\xff", "not a valid"),
    ):
        with pytest.raises(RefusedMessageError, match=reason):
            opener.open(data)


@pytest.mark.parametrize(
    ("seated", "ayes", "passed"),
    [(ROLES, "h1 h2 healer", True), (ROLES, "h1 h2 c", False), (ROLES, "", False), ({"h1": "hunter"}, "h1", False)],
)
def test_a_vote_that_is_not_cast_is_a_no(seated, ayes, passed):
    count = Count(BALLOT, seated, {})
    for name in ayes.split():
        assert count.add(Cast(ballot="b", agent=name, yes=True, reason=""))
    assert count.result().passed == passed


def test_a_poor_track_record_lowers_a_weight():
    votes = tuple(
        Vote(agent=role, role=role, yes=role == "hunter", weight=1, reason="") for role in ("hunter", "healer")
    )
    track = track_records([Record(BALLOT.dossier, False, votes)] * 20)
    assert role_weight("hunter", track) < role_weight("hunter", {}) and role_weight("healer", track) > role_weight(
        "healer", {}
    )


@pytest.fixture
def audit(home):
    log = AuditLog(home)
    for number in range(4):
        log.append("action", {"plan": f"p{number}", "status": "applied"})
    return log


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda lines: [line.replace(b"p1", b"p9") for line in lines], "line 2 has been edited"),
        (lambda lines: [lines[0], *lines[2:]], "removed"),
        (lambda lines: [lines[1], lines[0], *lines[2:]], "order"),
        (lambda lines: lines[:-1], "cut off"),
        (lambda lines: [], "cut off"),
    ],
)
def test_verify_finds_tampering(audit, cli, change, said):
    assert cli("audit", "verify")[0] == 0
    audit.path.write_bytes(b"".join(change(audit.path.read_bytes().splitlines(keepends=True))))
    status, out, _ = cli("audit", "verify")
    assert status == 1 and said in out


def test_a_cut_cannot_be_hidden_by_removing_the_head_or_writing_on(audit):
    audit.path.write_bytes(b"".join(audit.path.read_bytes().splitlines(keepends=True)[:2]))
    with pytest.raises(TamperedError):
        audit.append("action", {})
    (audit.folder / "head.json").unlink()
    with pytest.raises(TamperedError):
        list(audit.entries())


def test_a_crash_in_mid_write_is_no_tampering(audit):
    head = (audit.folder / "head.json").read_bytes()
    audit.append("action", {})
    (audit.folder / "head.json").write_bytes(head)
    with audit.path.open("ab") as file:
        file.write(b'{"version": 1, "num')
    assert len(list(audit.entries())) == 5
    audit.append("action", {})
    assert [entry["number"] for entry in audit.entries()] == [1, 2, 3, 4, 5, 6]


def test_every_version_of_the_audit_log_and_of_a_policy_still_opens(home):
    shutil.copytree(SAMPLES / "audit-v1", home / "audit")
    assert any(record.attack for record in recorded(AuditLog(home)))
    (home / "swarm/policies").mkdir(parents=True)
    shutil.copy(SAMPLES / "policy-v1.json", home / "swarm/policies/trained-0001.json")
    policy = promotions.current(home)
    assert [policy.vote("patroller", Dossier(action="", subject="", in_baseline=known))[0] for known in (0, 1)] == [
        True,
        False,
    ]
    assert promotions.promote(home, policy).name == "trained-0002"
    assert [promotions.roll_back(home).name for _ in range(2)] == ["trained-0001", "hand-written"]
