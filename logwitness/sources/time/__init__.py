"""From time stamps as written to one time line."""
