"""Runs real programs, injects one fault, and keeps their logs as labelled incidents; see docs/lab.md."""
