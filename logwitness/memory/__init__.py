"""Past incidents, what was done about them and whether it worked."""
