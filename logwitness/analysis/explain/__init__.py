"""The conclusion as a colleague would say it."""
