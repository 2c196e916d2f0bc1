"""Delivers messages in the background, tries again after a failure, and tells of every attempt."""

import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from logwitness.analysis.phrases import counted, lasting
from logwitness.notify.channels import Channel
from logwitness.notify.messages import Message

# The seconds between attempts: about an hour of them for a process that stays, and a few for one that is waited for.
PATIENT = (2, 5, 15, 30, 60, 120, 300, 600, 900, 1800)
BRIEF = (1, 3)


@dataclass(frozen=True)
class Attempt:
    """How a delivery stands. `number` is the one that its message was posted with."""

    number: int
    message: Message
    channel: Channel
    state: Literal["sent", "waiting", "failed"]
    said: str


@dataclass(eq=False)
class _Delivery:
    number: int
    message: Message
    failures: int = 0
    due: float = 0.0


class Courier:
    """Each channel has a thread, so one that is down holds up no other. `tell` is called on those threads."""

    def __init__(
        self, channels: Sequence[Channel], tell: Callable[[Attempt], None], waits: Sequence[float] = PATIENT
    ) -> None:
        self.channels, self._tell, self._waits = channels, tell, waits
        self._queues: dict[str, list[_Delivery]] = {channel.key: [] for channel in channels}
        self._changed, self._closed = threading.Condition(), False
        for channel in channels:
            threading.Thread(target=self._deliver, args=(channel,), daemon=True).start()

    def post(self, message: Message, number: int = 0, key: str | None = None) -> None:
        """To the channel with this key, or else to all."""
        with self._changed:
            for queue in [self._queues[key]] if key else self._queues.values():
                queue.append(_Delivery(number, message))
            self._changed.notify_all()

    def finish(self) -> None:
        """Wait until each message is sent or given up. One that had a long wait ahead gets one more attempt, now."""
        with self._changed:
            self._waits = min(self._waits, BRIEF, key=sum)
            for queue in self._queues.values():
                for delivery in queue:
                    delivery.due = 0.0
            self._changed.notify_all()
            self._changed.wait_for(lambda: not any(self._queues.values()))
        self.close()

    def close(self) -> None:
        """Begin no further attempt."""
        with self._changed:
            self._closed = True
            self._changed.notify_all()

    def _deliver(self, channel: Channel) -> None:
        queue = self._queues[channel.key]
        while delivery := self._next(queue):
            attempt = self._attempt(channel, delivery)
            try:
                self._tell(attempt)
            finally:
                with self._changed:
                    if attempt.state != "waiting":
                        queue.remove(delivery)
                    self._changed.notify_all()

    def _next(self, queue: list[_Delivery]) -> _Delivery | None:
        """A message waits only behind those of its own incident, so that "resolved" never comes first."""
        with self._changed:
            while not self._closed:
                heads = {delivery.message.title: delivery for delivery in reversed(queue)}
                first = min(heads.values(), key=lambda delivery: (delivery.due, queue.index(delivery)), default=None)
                if first and first.due <= time.monotonic():
                    return first
                self._changed.wait(first.due - time.monotonic() if first else None)
        return None

    def _attempt(self, channel: Channel, delivery: _Delivery) -> Attempt:
        if (reason := channel.send(delivery.message)) is None:
            after = f", at attempt {delivery.failures + 1}" if delivery.failures else ""
            return Attempt(delivery.number, delivery.message, channel, "sent", f"sent to {channel.name}{after}")
        with self._changed:
            delivery.failures += 1
            if delivery.failures > len(self._waits):
                said = f"not sent to {channel.name} ({reason}); given up after {counted(delivery.failures, 'attempt')}"
                return Attempt(delivery.number, delivery.message, channel, "failed", said)
            delivery.due = time.monotonic() + (wait := self._waits[delivery.failures - 1])
        said = f"not sent to {channel.name} ({reason}); trying again in {lasting(wait)}"
        return Attempt(delivery.number, delivery.message, channel, "waiting", said)
