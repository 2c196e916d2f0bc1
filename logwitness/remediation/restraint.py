"""When a restart would only hurt: the supervisor has the program running, and nothing shows it to be stuck."""

from collections.abc import Sequence
from datetime import timedelta

from logwitness.analysis.case import Case
from logwitness.analysis.detect.peers import blamed_service
from logwitness.domain.program import Program
from logwitness.domain.record import LogRecord
from logwitness.remediation.targets import Cause

# A shortage that is over sooner than this was a spike.
SHORTEST_SHORTAGE = timedelta(seconds=5)


def reason_to_leave(program: Program, cause: Cause, records: Sequence[LogRecord], case: Case) -> str | None:
    """Why a running program is left alone. All that a restart can do for one is to free what it has used up."""
    if program.condition != "running":
        return None
    if cause.finding.fault_class != "exhaustion":
        return f"{program.name} is running, and has not run out of anything that a restart would free"
    if other := next(filter(None, (blamed_service(record, None, case.catalogue) for record in records[:1])), None):
        return f"{program.name} is running, and only reports a fault of {other}"
    times = [record.time for record in records if record.time]
    if times and max(times) < program.since.replace(tzinfo=None):
        return f"{program.name} has been started again since"
    if not times or max(times) - min(times) < SHORTEST_SHORTAGE:
        return f"{program.name} is running, and its shortage has not lasted"
    return None
