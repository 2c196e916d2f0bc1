"""The places that messages go to, each named by an Apprise URL. A URL holds a secret, so it is never shown."""

import hashlib
from collections.abc import Sequence
from importlib.util import find_spec

from logwitness.analysis.redaction import safe
from logwitness.errors import InputError, missing_extra
from logwitness.notify.messages import Message

_SECONDS = 30


class Channel:
    """`name` is for people. `key` tells it from the others after a restart."""

    def __init__(self, url: str, number: int | None = None) -> None:
        if not find_spec("apprise"):
            raise missing_extra("notify", "--notify")
        import apprise
        from apprise.plugins.pagerduty import NotifyPagerDuty, PagerDutyAction

        place = f" {number}" if number else ""
        asset = apprise.AppriseAsset(app_id="logwitness", app_desc="logwitness", http_redirects=False)
        if (service := apprise.Apprise.instantiate(url, asset)) is None:
            raise InputError(
                f"--notify: URL{place} is not one that Apprise can use; write one such as slack://TOKEN/#channel, "
                "pagerduty://KEY@TOKEN, mailtos://USER:PASSWORD@HOST, or jsons://HOST/PATH for a webhook"
            )
        if isinstance(service, NotifyPagerDuty) and "action=" not in url:
            # Left as it is, the word that an incident is over would page somebody.
            service.action = PagerDutyAction.MAP
        self._apprise = apprise.Apprise(service, asset)
        self.name, self.key = f"{service.service_name}{place}", hashlib.sha256(url.encode()).hexdigest()[:12]

    def send(self, message: Message) -> str | None:
        """Try once. Gives the reason if it failed."""
        with self._apprise.notify(message.body, message.title, message.kind, "text", timeout=_SECONDS) as result:
            if result:
                return None
            reason = next((entry.message for entry in result.logs()), result.status.name.lower())
            return safe(reason.rstrip("."), 200)


def open_channels(urls: Sequence[str]) -> list[Channel]:
    """A mistake in a URL shows at the start, and not at the first incident."""
    distinct = list(dict.fromkeys(url.strip() for url in urls))
    return [Channel(url, number if len(distinct) > 1 else None) for number, url in enumerate(distinct, 1)]
