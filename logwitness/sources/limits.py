"""The limits on input. Each is far above real use, so that reaching one means that the input is not a log."""

# Longer lines are cut. The longest real ones, such as a JSON event that holds a request body, are some tens of KB.
LINE_BYTES = 1 << 20

# A JSON document is decoded whole, in about ten times its size of memory. Stores export some MB at a time.
DOCUMENT_BYTES = 128 << 20

# A support bundle is at most a zip of tarballs of zips. Compression of a single file does not count.
ARCHIVE_DEPTH = 4

# A large must-gather holds some tens of thousands of files.
ARCHIVE_MEMBERS = 500_000

# Logs compress 10 to 50 times, and one line repeated for ever about 300 times with gzip. Small files are exempt.
EXPANSION = 1000
EXPANSION_FLOOR_BYTES = 256 << 20


def most_expanded(stored_bytes: int) -> int:
    """How many bytes an archive or compressed file of this size may give."""
    return max(EXPANSION_FLOOR_BYTES, stored_bytes * EXPANSION)
