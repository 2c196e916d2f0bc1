"""Measures `watch` on simulated incidents, against a truth that the agent never sees."""
