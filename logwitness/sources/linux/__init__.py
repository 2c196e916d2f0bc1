"""Linux: the systemd journal as a live source, and what is known about its services."""
