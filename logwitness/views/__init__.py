"""A report as text or Markdown, and read back from JSON."""
