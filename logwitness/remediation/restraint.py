"""Which supervised program to restart. One that runs is left alone, unless a restart would free what it has used up."""

from datetime import timedelta

from logwitness.analysis.case import Case
from logwitness.analysis.decide.programs import programs_of
from logwitness.analysis.detect.lines import recognise
from logwitness.remediation.targets import Cause, records_of

# A shortage that is over sooner than this was a spike.
SHORTEST_SHORTAGE = timedelta(seconds=5)


def program_to_restart(service: str, cause: Cause, case: Case) -> tuple[str, str | None]:
    """The program behind the cause's service, and the reason to leave it alone, if there is one.

    The service keeps its name where no one program fits. That is then for the executor to refuse.
    """
    if len(programs := programs_of(service, case.programs, case.catalogue)) != 1:
        return service, None
    if (program := programs[0]).condition != "running":
        return program.name, None
    records = records_of(cause, case.incident)
    holder = next((known.restart for known in recognise(case, records[:1]) if known), None)
    if holder is None:
        return program.name, f"{program.name} is running, and has not run out of anything that a restart would free"
    if holder != "self":
        # An application often quotes its database.
        if len(holders := programs_of(holder, case.programs, case.catalogue)) != 1:
            return program.name, f"{program.name} only reports a shortage in {holder}"
        program = holders[0]
    times = [record.time for record in records if record.time and record.time >= program.since.replace(tzinfo=None)]
    if not times or max(times) - min(times) < SHORTEST_SHORTAGE:
        return program.name, f"{program.name} is running, and its shortage has not lasted"
    return program.name, None
