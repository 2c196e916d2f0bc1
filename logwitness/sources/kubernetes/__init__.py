"""Kubernetes: pods and events as a live source, and what is known about its services."""
