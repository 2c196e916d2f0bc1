"""Made-up logs and incidents, for the demo and for tests."""
