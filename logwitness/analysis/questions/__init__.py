"""Exact answers to how many, when, which and did-it-ever questions, with no model."""
