"""What differs from healthy, and when it began."""
