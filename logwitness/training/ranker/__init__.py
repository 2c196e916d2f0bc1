"""Learns the models of `analysis/roles` and `analysis/rank` from the open part of the corpus."""
