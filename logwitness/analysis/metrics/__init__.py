"""Series of Prometheus that shifted when the trouble began."""
