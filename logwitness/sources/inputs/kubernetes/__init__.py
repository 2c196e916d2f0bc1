"""A cluster's pod logs and events."""
