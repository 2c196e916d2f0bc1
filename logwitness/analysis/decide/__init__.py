"""Whether the best candidate is likely enough to blame, and what is missing."""
