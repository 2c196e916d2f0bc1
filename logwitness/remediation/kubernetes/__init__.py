"""Repairs on one namespace of a Kubernetes cluster."""
