"""The checks on what a model claims. A model picks evidence ids and explains; code decides what stands."""
