"""A two-minute show of `watch` on real servers. It needs no root, and only supervisor and gunicorn."""
