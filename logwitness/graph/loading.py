"""Imports the graph without the work that LangGraph's own imports do for features that are not used here.

Nothing is left out: what is put off is done when it is first needed.
"""

import sys
import threading
from importlib import import_module
from importlib.util import find_spec, module_from_spec
from typing import Any

from pydantic import BaseModel

# One small module is imported from each of these, whose `__init__` would load a whole client of a hosted service.
_CLIENT_PACKAGES = ("langgraph_sdk", "langsmith.types")
# These are imported if they are installed, for describing the machine to that service and for reading pictures.
_UNUSED_PACKAGES = ("distro", "filetype", "psutil")

_lock = threading.RLock()


def load_graph() -> None:
    """Import `graph.running`, in about half the time that a plain import takes."""
    with _lock:
        config = BaseModel.model_config
        # Hundreds of models are declared on the way, and a run validates a few of them.
        BaseModel.model_config = {**config, "defer_build": True}
        try:
            for name in (*_CLIENT_PACKAGES, *_UNUSED_PACKAGES):
                put_off(name)
            import_module("logwitness.graph.running")
        finally:
            BaseModel.model_config = config


def put_off(name: str) -> None:
    """Let a package's modules be imported, but run its `__init__` only when a name is asked of it."""
    if name in sys.modules or (spec := find_spec(name)) is None or (loader := spec.loader) is None:
        return
    package = sys.modules[name] = module_from_spec(spec)

    def first_use(attribute: str) -> Any:
        with _lock:
            if vars(package).pop("__getattr__", None):
                loader.exec_module(package)
        return getattr(package, attribute)

    vars(package)["__getattr__"] = first_use
    parent, _, child = name.rpartition(".")
    if parent:
        setattr(sys.modules[parent], child, package)
