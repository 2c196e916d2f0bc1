"""Runs typed queries on the records: for an answer, for a page of the explorer, and for the comparison table."""
