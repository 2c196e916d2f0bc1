"""The types that every other folder shares. Nothing here reads, writes or decides."""
