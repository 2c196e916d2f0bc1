"""Reads questions, and answers those that do not ask for a diagnosis, with no model.

A reply says how it read the question. A question that is not understood is declined, and never gets a near answer.
"""
