"""Which lines and counts show a claim."""
