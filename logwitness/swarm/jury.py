"""The swarm as the control plane sees it: started, asked, and ended. Tokens and the last word stay on this side."""

import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from datetime import datetime
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from logwitness.config import Settings
from logwitness.domain.action import Decision, Outcome, Plan
from logwitness.domain.dossier import Dossier
from logwitness.errors import UnavailableError, missing_extra
from logwitness.remediation.jury import Advice
from logwitness.swarm import promotions
from logwitness.swarm.adapter import READER, base_of
from logwitness.swarm.audit import AuditLog
from logwitness.swarm.messages import Case, Role, SwarmStatus
from logwitness.swarm.records import recorded
from logwitness.swarm.tokens import Tokens

if TYPE_CHECKING:
    from logwitness.swarm.link import Link


class SwarmJury:
    """A `Jury` whose votes come from a running swarm."""

    def __init__(self, link: "Link", audit: AuditLog, process: "subprocess.Popen[bytes]") -> None:
        self.link, self.process, self._audit, self._tokens = link, process, audit, Tokens()

    def advise(self, plan: Plan, dossier: Dossier, now: datetime) -> Advice:
        try:
            result = self.link.review(Case(plan=plan.id, dossier=dossier, time=now.timestamp()))
        except UnavailableError as error:
            return Advice("silent", str(error))
        against = "; ".join(dict.fromkeys(f"{vote.role}: {vote.reason}" for vote in result.votes if not vote.yes))
        said = f"the jury voted {'yes' if result.passed else 'no'}, with {result.ayes:.1f} of the weight in favour"
        said += f" and over {result.needed:.1f} needed" + (f" ({against})" if against else "")
        return Advice("yes" if result.passed else "no", result.note or said, result.votes)

    def warrant(self, plan: Plan, decision: Decision) -> Decision:
        self._audit.append("decision", decision.model_dump(exclude={"votes", "shown"}) | {"action": plan.title})
        return decision.model_copy(
            update={"token": self._tokens.issue(plan) if decision.verdict == "approved" else None}
        )

    def redeem(self, plan: Plan, token: str | None) -> str | None:
        return self._tokens.redeem(plan, token)

    def record(self, outcome: Outcome) -> None:
        self._audit.append("action", outcome.model_dump())


@contextmanager
def convene(settings: Settings, audit_home: Path, roles: Sequence[Role] = ()) -> Iterator[SwarmJury]:
    """Start a swarm with the policy and the adapter that the settings name, and wait until every agent is ready."""
    _require_extra()
    from logwitness.swarm.link import SOCKET, Link, Setup
    from logwitness.swarm.roster import DEFAULT_ROLES, LOADING_SECONDS, START_SECONDS, python_module

    audit, adapter = AuditLog(audit_home), settings.jury_adapter and settings.jury_adapter.resolve()
    policy = promotions.named(settings.jury_policy) if settings.jury_policy else promotions.current(settings.home)
    if adapter:
        base_of(adapter)
    recorded(audit)  # A log that has been tampered with is refused here, with its reason.
    # A socket's path may have about 100 characters, so the folder is a short one, and `home` only points to it.
    with tempfile.TemporaryDirectory(prefix="logwitness-", ignore_cleanup_errors=True) as name:
        setup = Setup(
            folder=name, audit_home=str(audit_home), policy=policy, roles=tuple(roles or DEFAULT_ROLES), adapter=adapter
        )
        process = subprocess.Popen(python_module("logwitness.swarm.service"), stdin=subprocess.PIPE)
        pointer = audit_home / "swarm" / "running" / str(process.pid)
        try:
            assert process.stdin
            with process.stdin:
                process.stdin.write(f"{setup.model_dump_json()}\n".encode())
            pointer.parent.mkdir(parents=True, exist_ok=True)
            pointer.write_text(name)
            deadline = time.monotonic() + (LOADING_SECONDS if adapter else START_SECONDS)
            with closing(Link(Path(name))) as link:
                readers: set[str] = set()
                while not (status := link.status() if Path(name, SOCKET).exists() else SwarmStatus()).ready:
                    readers |= {one.id for one in status.agents if adapter and one.role == READER}
                    if len(readers) > setup.roles.count(READER):
                        raise UnavailableError(f"LOGWITNESS_JURY_ADAPTER: the juror could not load {adapter}")
                    if process.poll() is not None or time.monotonic() > deadline:
                        raise UnavailableError("the swarm did not start; logwitness swarm check tests it by itself")
                    time.sleep(0.05)
                yield SwarmJury(link, audit, process)
        finally:
            process.terminate()
            process.wait()
            pointer.unlink(missing_ok=True)


def running(home: Path) -> list[SwarmStatus]:
    """The status of each swarm that a watch of this user has running."""
    _require_extra()
    from logwitness.swarm.link import Link

    found = []
    for pointer in sorted((home / "swarm" / "running").glob("*")):
        with closing(Link(Path(pointer.read_text()))) as link:
            try:
                found.append(link.status())
            except UnavailableError:
                continue  # Its watch was killed, and could not take the pointer away.
    return found


def _require_extra() -> None:
    if not (find_spec("zmq") and find_spec("grpc") and find_spec("google") and find_spec("google.protobuf")):
        raise missing_extra("swarm", "The swarm")
