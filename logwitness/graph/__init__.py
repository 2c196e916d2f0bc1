"""The one graph that every way in runs."""
