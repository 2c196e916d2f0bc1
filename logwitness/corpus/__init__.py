"""Labelled incidents, recorded or written, that the models learn from and are scored on; see docs/corpus.md."""
