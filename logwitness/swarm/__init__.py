"""An advisory jury for risky actions: agents in processes of their own, a quorum, and an audit log."""
