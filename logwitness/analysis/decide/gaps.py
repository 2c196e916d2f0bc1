"""What is missing from the logs, most important first, with the command that collects it."""

import shlex
from collections.abc import Iterator
from datetime import datetime, timedelta

from logwitness.analysis.case import Case
from logwitness.analysis.detect.events import source_of
from logwitness.analysis.phrases import clock, counted
from logwitness.analysis.rank.ranking import Ranking
from logwitness.analysis.redaction import safe
from logwitness.analysis.scan.logset import FileSummary
from logwitness.analysis.signals import Signal
from logwitness.domain.report import Gap

# Collect from a little before the trouble, since the cause comes first.
LEAD_TIME = timedelta(minutes=30)
MOST_FILE_GAPS = 5
# A log with fewer lines than this may simply have had nothing to say earlier.
FEWEST_FOR_SPAN = 10


class Holes:
    """Which services have logs at hand, and which should have."""

    def __init__(self, case: Case) -> None:
        self._case = case
        family = case.catalogue.family
        self.present = {family(service) for service in case.incident.shapes["service"].unique()}
        self.present |= {family(file.service) for file in case.incident.files}
        self.present |= {role for name in self.present for role in case.catalogue.roles(name)}
        self.withheld = self._withheld()

    def uncovered(self, trouble: Signal) -> list[FileSummary]:
        """For each service whose log has nothing from the time of this trouble, its file that comes nearest."""
        if trouble.time is None or trouble.last is None:
            return []
        spans: dict[str, list[FileSummary]] = {}
        for file in self._case.incident.files:
            if file.first_time and file.last_time and file.records >= FEWEST_FOR_SPAN:
                spans.setdefault(file.service, []).append(file)
        return [
            min(files, key=lambda file: file.first_time or datetime.min)
            for files in spans.values()
            if all(file.first_time and file.first_time > trouble.last for file in files)
        ]

    def _withheld(self) -> list[str]:
        """The services whose files the baseline has and the incident lacks, the busiest first."""
        case = self._case
        if case.baseline is None or len({file.stream for file in case.baseline.files}) == 1:
            return []
        streams = {file.stream for file in case.incident.files}
        sources = {source_of(case, name) for name in self.present}
        records: dict[str, int] = {}
        for file in case.baseline.files:
            if file.records and file.stream not in streams and source_of(case, file.service) not in sources:
                name = case.catalogue.family(file.service)
                records[name] = records.get(name, 0) + file.records
        return sorted(records, key=lambda name: (-records[name], name))

    def lacks(self, family: str | None) -> bool:
        """Whether a named service has no logs at hand."""
        return family is not None and family not in self.present


def find_gaps(case: Case, ranking: Ranking, holes: Holes, cause: Signal | None) -> tuple[Gap, ...]:
    """The gaps. With no `cause`, the first one is what would most likely show it."""
    gaps = [*_service_gaps(case, ranking, holes, cause), *_file_gaps(case)]
    if cause is None and ranking.abnormal and case.baseline is None:
        reason = "With logs from a healthy period, everyday errors can be told from new ones."
        gaps.append(
            Gap(missing="a healthy baseline", reason=reason, command="logwitness --compare HEALTHY_LOGS THESE_LOGS")
        )
    return tuple(
        {gap.missing: gap for gap in reversed(gaps)}[missing] for missing in dict.fromkeys(g.missing for g in gaps)
    )


def _service_gaps(case: Case, ranking: Ranking, holes: Holes, cause: Signal | None) -> Iterator[Gap]:
    start = min((signal.time for signal in ranking.troubles if signal.time), default=None)
    since = clock(start - LEAD_TIME) if start else "1 hour ago"

    def logs_of(family: str, reason: str, what: str = "logs") -> Gap:
        known = case.catalogue.services.get(family)
        name = safe(family, 80)
        command = (
            known.collect if known and known.collect else f"journalctl --unit={shlex.quote(name)} --since '{{since}}'"
        )
        return Gap(missing=f"{name} {what}", reason=reason, command=command.replace("{since}", since))

    symptoms = [s for s in ranking.troubles if s.part == "symptom" and not s.passed and cause is None]
    blamed = [signal for signal in symptoms if holes.lacks(signal.blames)]
    asked = [name for name in case.subject.names if holes.lacks(case.catalogue.names.get(name))]
    if case.subject.focused and not case.subject.families & holes.present:
        for name in asked or case.subject.names:
            family = case.catalogue.names.get(name) or min(case.subject.families)
            yield logs_of(family, f"The question is about {name}, and none of these logs is from it.")
    for signal in sorted(blamed, key=lambda signal: signal.blames not in holes.withheld):
        if signal.blames in holes.withheld or not holes.withheld:
            yield logs_of(
                signal.blames or "",
                f"{safe(signal.service, 80)} only reports that {signal.blames} failed; the reason is there.",
            )
    for family in holes.withheld:
        yield logs_of(family, "The healthy logs have this source and the incident's do not: it was not collected.")
    main = list(ranking.troubles)[:1] if cause is None and ranking.abnormal else []
    for file in [file for signal in main for file in holes.uncovered(signal)][:2]:
        path, begins = safe(file.path), clock(file.first_time or datetime.min)
        yield Gap(
            missing=f"{safe(file.service, 80)} log from before {begins} (an earlier, rotated file)",
            reason=f"{path} begins after the trouble had ended, so it does not cover it.",
            command=f"ls -l -- {shlex.quote(path)}*",
        )
    for signal in ranking.troubles if cause is None else ():
        if signal.known and signal.known.needs:
            yield Gap(missing=signal.known.needs, reason=signal.known.explain, command=signal.known.next)
    if cause is not None or not (ranking.abnormal or case.subject.describes_trouble):
        return
    for name in asked:
        yield logs_of(case.catalogue.names[name], f"The question names {name}, and none of these logs is from it.")
    for signal in symptoms:
        if signal.blames is None and (peer := signal.peer) and holes.lacks(case.catalogue.family(peer)):
            yield logs_of(
                peer, f"{safe(signal.service, 80)} fails when it calls {safe(peer, 80)}; the reason is there."
            )
    for signal in main:
        family = signal.blames or signal.family
        if case.catalogue.layer(family) == "proxy":
            reason = f"{safe(family, 80)} passes on what the application behind it does."
            yield Gap(
                missing="upstream application (backend) logs", reason=reason, command=f"journalctl --since '{since}'"
            )
        yield logs_of(
            family,
            "The trouble shows here, but no line gives its reason.",
            "logs from before the trouble, at debug level",
        )
    if holes.lacks("kernel") and "kernel" in case.catalogue.services:
        yield logs_of("kernel", "A host that runs out of memory, disk or connections shows it only there.")


def _file_gaps(case: Case) -> Iterator[Gap]:
    problems = [*case.incident.problems, *(case.baseline.problems if case.baseline else ())]
    for problem in problems[:MOST_FILE_GAPS]:
        path = safe(problem.path)
        yield Gap(missing=path, reason=safe(problem.reason), command=f"file -- {shlex.quote(path)}")
    if rest := problems[MOST_FILE_GAPS:]:
        yield Gap(
            missing=f"{counted(len(rest), 'more file')}",
            reason=safe("; ".join(f"{p.path}: {p.reason}" for p in rest), 2000),
        )
