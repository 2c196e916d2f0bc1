"""The nodes after `plan`, which only `watch` reaches: review, execute, check and remember."""
