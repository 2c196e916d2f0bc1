"""The investigator: what a model is shown, the tools that it may call, and the budgets that end its loop."""
