"""Trials of `logwitness watch` on live stacks. Only the client says whether a repair worked."""
