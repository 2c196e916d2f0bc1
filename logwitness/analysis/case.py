"""Everything that one run knows: the logs, the question, the catalogue and the evidence so far."""

from dataclasses import dataclass

from logwitness.analysis.evidence.ledger import Ledger
from logwitness.analysis.question.subject import Subject
from logwitness.analysis.scan.logset import LogSet
from logwitness.domain.program import Program
from logwitness.domain.report import Coverage
from logwitness.sources.catalogue import Catalogue


@dataclass(frozen=True)
class Case:
    """An incident's logs beside a healthy baseline, if there is one."""

    question: str
    subject: Subject
    incident: LogSet
    baseline: LogSet | None
    catalogue: Catalogue
    ledger: Ledger
    coverage: Coverage
    ignored: tuple[str, ...] = ()
    # Files given with --current-logs on top of --compare: the incident's newest evidence.
    newest: frozenset[str] = frozenset()
    # In a watch: the programs of the supervisor, if there is one.
    programs: tuple[Program, ...] = ()
    # In a watch: the services whose lines would arrive. One that has no line in the window had nothing to say.
    followed: frozenset[str] = frozenset()
