"""Whether what a report says is true. These check facts, and have no opinion on the cause."""
