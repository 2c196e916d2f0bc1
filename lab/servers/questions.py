"""Questions as a person on call would type them."""

import random
from datetime import UTC, datetime

from lab.servers.recording import Take

_WORRIED = (
    "{complaint}{when}, what happened?",
    "{complaint}{when}. why?",
    "got paged: {complaint}{when}. root cause?",
    "{complaint}{when} - can you take a look",
    "support says {complaint}{when}, any idea whats going on",
    "Need the cause for the incident channel: {complaint}{when}.",
    "{complaint}{when}?? what broke",
    "hey, {complaint}{when}. logs attached, where do i start",
    "What went wrong with {subject}{when}?",
    "pls check, {complaint}{when}",
)
_UNSURE = (
    "anything wrong with {subject}{when}?",
    "an alert flapped for {subject}{when}, is it real?",
    "is {subject} ok? saw some scary lines{when}",
    "Can you check {subject}{when} before I hand over?",
    "someone thought {subject} looked off{when}. did anything break",
    "quick sanity check on {subject}{when} pls",
)
_WHEN = (" around {time}", " since about {time}", " at ~{time}", " from {time} or so", " at {time} UTC", " {time}ish")


def ask(take: Take, fault_time: float, chance: random.Random) -> str:
    """Some real faults are asked about unsurely too, so that the wording does not give the verdict away."""
    clock = datetime.fromtimestamp(fault_time + chance.uniform(-10, 30), UTC).strftime("%H:%M")
    complaints = (take.fault and take.fault.complaints) or take.stack.complaints
    return chance.choice(_WORRIED if take.fault and chance.random() < 0.8 else _UNSURE).format(
        complaint=chance.choice(complaints),
        subject=chance.choice(take.stack.subjects),
        when=chance.choice(_WHEN).format(time=clock) if chance.random() < 0.5 else "",
    )
