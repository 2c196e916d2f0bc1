"""The graph's nodes. Each is thin: it calls into the folders below and says what it did as a `Step`."""
