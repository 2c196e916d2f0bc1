"""From the names of live sources to one feed of them."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing

from logwitness.config import Settings, load_settings
from logwitness.sources.inputs.stores.address import is_address, read_address
from logwitness.watch.feed import Follower, LiveFeed, Troubles
from logwitness.watch.files import Files
from logwitness.watch.hosts import follow_host
from logwitness.watch.pipes import follow_journal, follow_stdin
from logwitness.watch.pods import Pods
from logwitness.watch.stores import Records


def open_feed(
    specs: Sequence[str],
    resources: ExitStack,
    from_start: bool = False,
    settings: Settings | None = None,
    tell: Callable[[str], None] = lambda _: None,
) -> LiveFeed:
    """Follow files, folders, globs, `-`, the journal, pods and stores. `resources` closes them."""
    followers: list[Follower] = []
    paths, troubles = [], Troubles(tell)
    for spec in dict.fromkeys(specs):
        if spec == "-":
            followers.append(follow_stdin())
        elif spec.startswith("journal:"):
            followers.append(resources.enter_context(follow_journal(spec.removeprefix("journal:"))))
        elif spec.startswith("k8s:"):
            followers.append(Pods(spec.removeprefix("k8s:"), troubles, from_start))
        elif not is_address(spec):
            paths.append(spec)
        elif (address := read_address(spec)).scheme == "ssh":
            followers += follow_host(address, settings or load_settings(), resources, from_start)
        else:
            records = Records(address, settings or load_settings(), troubles, from_start)
            followers.append(resources.enter_context(closing(records)))
    if paths:
        followers.append(resources.enter_context(closing(Files(paths, from_start))))
    return LiveFeed(followers, troubles)
