"""`--notify` for a question and for a watch."""

import secrets
import sys
from collections.abc import Callable, Sequence
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

from logwitness.domain.report import Report
from logwitness.errors import InputError, UnavailableError
from logwitness.notify.channels import open_channels
from logwitness.notify.courier import BRIEF, Attempt, Courier
from logwitness.notify.messages import answered, check_dashboard, report_link
from logwitness.server.archive import Archive


class Notifying:
    """The URLs are checked at once, before any log is read."""

    def __init__(self, urls: Sequence[str], dashboard: str | None, home: Path) -> None:
        if dashboard and not urls:
            raise InputError("--dashboard-url is for the link in a message; give --notify too")
        self.channels, self._dashboard, self._home = open_channels(urls), check_dashboard(dashboard), home

    def send(self, report: Report) -> None:
        """Send one answer, and wait for it. Raises if a channel has not taken it in the end."""
        attempts: list[Attempt] = []

        def show(attempt: Attempt) -> None:
            attempts.append(attempt)
            print(f"Message {attempt.said}.", file=sys.stderr)

        courier = Courier(self.channels, show, BRIEF)
        courier.post(answered(report.question, report, self.link(report, lambda said: print(said, file=sys.stderr))))
        courier.finish()
        if failed := [attempt.channel.name for attempt in attempts if attempt.state == "failed"]:
            raise UnavailableError(f"--notify: the answer did not reach {', '.join(failed)}")

    def link(self, report: Report, note: Callable[[str], None]) -> str | None:
        """Store the report where the dashboard finds it. If that fails, the message is still worth sending."""
        if not self._dashboard:
            return None
        try:
            with closing(Archive(self._home)) as archive:
                archive.begin(id := secrets.token_hex(12), datetime.now(UTC), None, report)
        except InputError as error:
            note(f"The message has no link, as {error}")
            return None
        return report_link(self._dashboard, id)
