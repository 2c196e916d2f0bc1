"""From an address to its store. A client is loaded only when its store is named."""

from logwitness.config import Settings
from logwitness.sources.inputs.stores.address import Address
from logwitness.sources.inputs.stores.cloudwatch import CloudWatch
from logwitness.sources.inputs.stores.containers import Containers
from logwitness.sources.inputs.stores.loki import Loki
from logwitness.sources.inputs.stores.search import Search
from logwitness.sources.inputs.stores.ssh import Journal
from logwitness.sources.inputs.stores.store import Store


def connect(address: Address, settings: Settings) -> Store:
    """The caller closes it."""
    match address.scheme:
        case "opensearch":
            return Search(address, settings.opensearch)
        case "elasticsearch":
            return Search(address, settings.elasticsearch)
        case "loki":
            return Loki(address, settings.loki)
        case "cloudwatch":
            return CloudWatch(address)
        case "docker" | "compose":
            return Containers(address)
        case _:
            return Journal(address, settings.ssh_config)
