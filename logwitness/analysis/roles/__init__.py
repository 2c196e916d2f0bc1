"""What part a line can play, going by its words."""
