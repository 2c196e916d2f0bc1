"""Repairs the programs that supervisord runs on this machine."""
