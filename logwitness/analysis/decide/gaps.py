"""What is missing from the logs, most important first, with the command that collects it."""

import re
import shlex
from collections.abc import Iterator
from datetime import datetime, timedelta

from logwitness.analysis.case import Case
from logwitness.analysis.detect.candidate import Candidate
from logwitness.analysis.detect.peers import peers_in
from logwitness.analysis.phrases import clock, counted
from logwitness.analysis.rank.ranking import Ranking
from logwitness.analysis.redaction import safe
from logwitness.domain.report import Gap

# Collect from a little before the trouble, since the cause comes first.
LEAD_TIME = timedelta(minutes=30)
MOST_FILE_GAPS = 5
# A log with fewer lines than this may simply have had nothing to say earlier.
FEWEST_FOR_SPAN = 10
_MOST_PEERS = 2


def find_gaps(case: Case, ranking: Ranking, cause: Candidate | None, is_well: bool = False) -> tuple[Gap, ...]:
    """The gaps. Where there is trouble and no `cause`, the first one is what would most likely show it."""
    wanted = _Wanted(case, ranking)
    gaps = [*wanted.asked(), *wanted.withheld()] if cause or is_well else [*wanted.for_cause()]
    gaps += _file_gaps(case)
    if cause is None and not is_well and case.baseline is None:
        reason = "With logs from a healthy period, everyday errors can be told from new ones."
        gaps.append(
            Gap(missing="a healthy baseline", reason=reason, command="logwitness --compare HEALTHY_LOGS THESE_LOGS")
        )
    firsts = {gap.missing: gap for gap in reversed(gaps)}
    return tuple(firsts[missing] for missing in dict.fromkeys(gap.missing for gap in gaps))


def collect_command(case: Case, ranking: Ranking, family: str | None) -> str:
    """The command that gets a service's log, or with no service the whole host's, from before the trouble."""
    onset, known = ranking.trouble.onset, case.catalogue.services.get(family or "")
    since = clock(onset.time - LEAD_TIME) if onset and onset.time else "1 hour ago"
    unit = f" --unit={shlex.quote(safe(family, 80))}" if family else ""
    return (known.collect if known and known.collect else f"journalctl{unit} --since '{{since}}'").replace(
        "{since}", since
    )


class _Wanted:
    def __init__(self, case: Case, ranking: Ranking) -> None:
        self._case, self._ranking, self._extent = case, ranking, ranking.scene.comparison.extent
        trouble = ranking.trouble
        self._troubles = [one for one in trouble.shares if one in trouble.members] or list(trouble.shares)[:1]

    def for_cause(self) -> Iterator[Gap]:
        yield from self._asked_time()
        yield from self.asked()
        yield from self.withheld()
        yield from self._unfinished()
        yield from self._called()
        yield from self._uncovered()
        for one in self._troubles:
            if one.known and one.known.needs:
                command = one.known.next and one.known.next.replace("{since}", "1 hour ago")
                yield Gap(missing=one.known.needs, reason=one.known.explain, command=command)
        for name in self._case.subject.names:
            if self._extent.lacks(family := self._case.catalogue.names.get(name)):
                yield self._logs_of(family or name, f"The question names {name}, and none of these logs is from it.")
        yield from self._nearest()

    def asked(self) -> Iterator[Gap]:
        subject = self._case.subject
        if subject.focused and not subject.families & self._extent.present and not self._ranking.scene.comparison.runs:
            for name in subject.names:
                family = self._case.catalogue.names.get(name) or min(subject.families)
                yield self._logs_of(family, f"The question is about {name}, and none of these logs is from it.")

    def withheld(self) -> Iterator[Gap]:
        blamed = {one.blames for one in self._troubles}
        for family in sorted(self._extent.withheld, key=lambda family: family not in blamed):
            yield self._logs_of(
                family, "The healthy logs have this source and the incident's do not: it was not collected."
            )

    def _asked_time(self) -> Iterator[Gap]:
        extent = self._extent
        if extent.misses_asked_time and extent.start and extent.end:
            yield Gap(
                missing=f"logs from around {extent.asked[0]:%H:%M} UTC",
                reason=f"These run from {clock(extent.start)} to {clock(extent.end)}. "
                "If you meant another zone, give --timezone.",
                command=f"journalctl --since '{clock(extent.asked[0] - LEAD_TIME)}'",
            )

    def _unfinished(self) -> Iterator[Gap]:
        for path, run in self._ranking.scene.comparison.runs.items():
            if run.outcome == "unfinished":
                reason = f"{safe(path)} stops before the run's end: it was cut off, or the job was killed."
                yield Gap(missing="the rest of the job's log, and the runner's own log", reason=reason)
            elif run.outcome == "failed":
                reason = "The step failed, and its output here does not plainly say why."
                yield Gap(missing="the failed step's full output, or the log file that it wrote", reason=reason)

    def _called(self) -> Iterator[Gap]:
        """The services that the failing lines call, by the catalogue's name or else as the lines name them."""
        named: dict[str, Gap] = {}
        for one in self._troubles:
            peers = [peer for peer in peers_in(one.record) if not self._is_here(peer)] if one.record else []
            at, service = safe(" or ".join(peers[:_MOST_PEERS]), 160), safe(one.service, 80)
            if one.blames and self._extent.lacks(one.blames):
                reason = f"{service} only reports that it failed; the reason is there."
                named.setdefault(one.blames, self._logs_of(one.blames, reason, f"logs ({at})" if at else "logs"))
            elif at and one.blames is None:
                reason = f"{service} fails when it calls that; the reason is there. Run the command on that host."
                command = collect_command(self._case, self._ranking, None)
                named.setdefault(peers[0], Gap(missing=f"the logs of {at}", reason=reason, command=command))
        yield from list(named.values())[:_MOST_PEERS]

    def _uncovered(self) -> Iterator[Gap]:
        """The logs that begin after the trouble had ended, or end before it began."""
        main = self._troubles[0] if self._troubles else None
        spans: dict[str, list[tuple[datetime, datetime, str]]] = {}
        for file in self._extent.files.values():
            if file.first_time and file.last_time and file.records >= FEWEST_FOR_SPAN:
                spans.setdefault(file.service, []).append((file.first_time, file.last_time, safe(file.path)))
        for service, files in spans.items():
            begins, _, path = min(files)
            if main and main.last and begins > main.last:
                yield Gap(
                    missing=f"{safe(service, 80)} log from before {clock(begins)} (an earlier, rotated file)",
                    reason=f"{path} begins after the trouble had ended, so it does not cover it.",
                    command=f"ls -l -- {shlex.quote(path)}*",
                )
        for one in self._ranking.causes:
            if one.kind == "silence":
                yield self._logs_of(one.family, f"{safe(one.measured, 300)}.", "logs after that, and how it exited")

    def _nearest(self) -> Iterator[Gap]:
        catalogue = self._case.catalogue
        for main in self._troubles[:1]:
            family = main.blames or main.family
            if catalogue.layer(family) == "proxy":
                reason = f"{safe(family, 80)} passes on what the application behind it does."
                command = collect_command(self._case, self._ranking, None)
                yield Gap(missing="upstream application (backend) logs", reason=reason, command=command)
            reason = "The trouble shows here, but its reason is not certain."
            if not self._ranking.scene.comparison.runs:
                yield self._logs_of(family, reason, "logs from before the trouble, at debug level")
        if self._extent.lacks("kernel") and "kernel" in catalogue.services:
            yield self._logs_of("kernel", "A host that runs out of memory, disk or connections shows it only there.")

    def _is_here(self, peer: str) -> bool:
        return not self._extent.lacks(self._case.catalogue.family(re.split(r"[.:]", peer)[0]))

    def _logs_of(self, family: str, reason: str, what: str = "logs") -> Gap:
        return Gap(
            missing=f"{safe(family, 80)} {what}",
            reason=reason,
            command=collect_command(self._case, self._ranking, family),
        )


def _file_gaps(case: Case) -> Iterator[Gap]:
    problems = [*case.incident.problems, *(case.baseline.problems if case.baseline else ())]
    for problem in problems[:MOST_FILE_GAPS]:
        path = safe(problem.path)
        yield Gap(
            missing=path, reason=safe(problem.reason), command=None if "://" in path else f"file -- {shlex.quote(path)}"
        )
    if rest := problems[MOST_FILE_GAPS:]:
        yield Gap(
            missing=f"{counted(len(rest), 'more file')}",
            reason=safe("; ".join(f"{p.path}: {p.reason}" for p in rest), 2000),
        )
