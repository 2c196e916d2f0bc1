"""Plans a repair, holds it to the safety schema and the policy, and makes or reverts it."""
