"""The nodes of `--mode single`, `rag` and `multi`, and of `--domain knowledge`. Each asks a model at most once."""
