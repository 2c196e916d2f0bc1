"""Says what broke and cites the log lines that show it, or says that the logs cannot tell.

The public Python API is what `__all__` lists. Every other module may change between releases.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from logwitness.errors import LogwitnessError

if TYPE_CHECKING:
    from logwitness.app import diagnose
    from logwitness.domain.report import Report

__version__ = "0.1.0"
__all__ = ["LogwitnessError", "Report", "__version__", "diagnose"]

_HOMES = {"diagnose": "logwitness.app", "Report": "logwitness.domain.report"}


def __getattr__(name: str) -> object:
    """Load on first use, so that `--help` does not pay for the graph."""
    if name not in _HOMES:
        raise AttributeError(f"module 'logwitness' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
