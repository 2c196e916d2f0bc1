"""Answers sent to where people are paged: what a message says, and its delivery through Apprise."""
