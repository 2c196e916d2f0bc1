"""Reads logs once, in bounded memory, into a profile that the rest of the analysis queries."""
