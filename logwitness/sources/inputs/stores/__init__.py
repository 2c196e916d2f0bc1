"""Logs and metrics that are kept elsewhere. `store.py` is the protocol, and each kind of store has a file."""
