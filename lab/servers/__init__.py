"""Stacks of real servers under load, each in a sandbox of its own, and the faults that break them."""

from lab.servers.model import LabError
from lab.servers.remote import RunningStack, start

__all__ = ["LabError", "RunningStack", "start"]
