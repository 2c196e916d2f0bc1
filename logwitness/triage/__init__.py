"""An OpenEnv environment for log triage, and the agents that play it."""
